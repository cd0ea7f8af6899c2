//! The generator that needs no `std`. These tests also run with that feature off.

use std::{thread, time::Duration};

use snowmint::{Id, Layout, MintErrorKind, Timestamp, bare::Generator};

fn at(millis: u64) -> Timestamp {
    Timestamp::from_unix_ms(Layout::DEFAULT.epoch().unix_ms() + millis)
}

fn drain(ids: &Generator, now: Timestamp) -> Vec<Id> {
    std::iter::from_fn(|| ids.next_id_at(now).ok()).collect()
}

#[test]
fn threads_that_share_a_static_get_each_id_of_a_tick_once() {
    static IDS: Generator = Generator::constant(Layout::DEFAULT, 35);
    let threads = [(); 4].map(|()| thread::spawn(|| drain(&IDS, at(100))));
    let mut minted = threads.map(|thread| thread.join().unwrap()).concat();
    minted.sort();
    assert!(minted.into_iter().eq((0..4096).map(|seq| Layout::DEFAULT.compose(at(100), 35, seq).unwrap())));
}

#[test]
fn a_time_that_goes_back_uses_up_the_last_tick_and_then_fails() {
    let ids = Generator::new(Layout::DEFAULT, 1).unwrap();
    let first = ids.next_id_at(at(100)).unwrap();
    let rest = drain(&ids, at(40));
    assert_eq!((rest.len(), rest[0].to_u64()), (4095, first.to_u64() + 1));
    let error = ids.next_id_at(at(40)).unwrap_err();
    assert_eq!(
        (error.kind(), error.retry_after()),
        (MintErrorKind::Exhausted, Some(Duration::from_millis(61)))
    );
    assert_eq!(ids.next_id_at(at(101)).ok(), Layout::DEFAULT.compose(at(101), 1, 0).ok());
}

#[test]
fn max_lead_borrows_ticks() {
    let ids = Generator::new(Layout::SONYFLAKE, 1).unwrap().max_lead(Duration::from_millis(20));
    assert_eq!(drain(&ids, at(100)).len(), 3 * 256);
}

#[test]
fn a_node_or_time_outside_the_layout_is_an_error_that_leaves_no_trace() {
    let error = Generator::new(Layout::DEFAULT, 1024).unwrap_err();
    assert_eq!(error.to_string(), "node 1024 does not fit in 10 bits (0 to 1023)");
    let ids = Generator::new(Layout::DEFAULT, 1).unwrap();
    for time in [Timestamp::from_unix_ms(0), at(1 << 41), Timestamp::from_unix_ms(u64::MAX)] {
        assert_eq!(ids.next_id_at(time).unwrap_err().kind(), MintErrorKind::OutOfRange);
    }
    assert_eq!(ids.next_id_at(at(5)).ok(), Layout::DEFAULT.compose(at(5), 1, 0).ok());
}
