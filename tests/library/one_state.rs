//! On a real clock, one node has one state. Each test has nodes of its own.
//!
//! A slow machine cannot fail these: times are compared with readings from before and after the call.
#![cfg(feature = "std")]

use std::{thread, time::SystemTime};

use crate::support::{assert_says, lead_of, ms};
use snowmint::{BuildErrorKind, Clock, Generator, Id, Layout, MintErrorKind, SystemClock, Timestamp};

fn strictly_increase(ids: impl Iterator<Item = Id>) -> bool {
    ids.is_sorted_by(|a, b| a < b)
}

#[test]
fn a_generator_for_each_request_repeats_nothing() {
    assert!(strictly_increase((0..1000).map(|_| Generator::new(1).unwrap().next_id().unwrap())));
}

#[test]
fn names_clocks_and_settings_do_not_split_the_state() {
    let builder = Generator::builder;
    let builders = [
        builder(),
        builder().clock(SystemClock),
        builder().ticker(true),
        builder().clock(SystemClock).ticker(true).spread_sequence(true),
        builder().layout("time:41,node:10,seq:12".parse().unwrap()),
        builder().layout("time:42,node:10,seq:12".parse().unwrap()),
    ];
    let generators = builders.map(|builder| builder.build(2).unwrap());
    assert!(strictly_increase(generators.iter().cycle().take(30_000).map(|ids| ids.next_id().unwrap())));
}

#[test]
fn the_first_build_waits_out_what_a_predecessor_could_have_borrowed() {
    let start = Timestamp::now().unix_ms();
    let ids = Generator::builder().max_lead(ms(50)).build(3).unwrap();
    assert!(Timestamp::now().unix_ms() > start + 52);
    assert!(ids.layout().decode(ids.try_next_id().unwrap()).unwrap().time().unix_ms() > start + 52);
    assert_eq!(ids.stats().borrowed_ticks(), 0);

    assert!(Generator::new(3).is_ok() && Generator::builder().max_lead(ms(50)).build(3).is_ok());
    let error = Generator::builder().max_lead(ms(51)).build(3).unwrap_err();
    assert_eq!(error.kind(), BuildErrorKind::Settings);
    assert_says(error, &["51ms", "50ms"]);
}

#[test]
fn the_first_build_returns_ready_to_mint() {
    let ids = Generator::builder().layout("default,tick=200ms".parse().unwrap()).build(9).unwrap();
    assert!(ids.try_next_id().is_ok());
}

#[test]
fn after_leaves_other_generators_of_the_node_alone() {
    let ids = Generator::new(4).unwrap();
    let in_an_hour = Timestamp::from_unix_ms(Timestamp::now().unix_ms() + 3_600_000);
    let builder = Generator::builder().after(Layout::DEFAULT.compose(in_an_hour, 9, 0).unwrap());
    assert!(builder.clone().build(4).is_err());
    let waiting = builder.max_wait(ms(7_200_000)).build(4).unwrap();
    assert_eq!(waiting.try_next_id().unwrap_err().kind(), MintErrorKind::Exhausted);
    assert!(lead_of(|| ids.next_id().unwrap()).abs() <= 2);
}

#[test]
fn generators_of_any_age_stamp_the_current_time() {
    let old = Generator::new(5).unwrap();
    thread::sleep(ms(300));
    for ids in [old, Generator::new(6).unwrap(), Generator::builder().clock(SystemClock).build(7).unwrap()] {
        assert!((0..20_000).all(|_| lead_of(|| ids.next_id().unwrap()).abs() <= 2));
    }
}

#[test]
fn a_fresh_generator_spreads_its_first_id() {
    let first_sequence =
        |node| crate::support::next(&Generator::builder().spread_sequence(true).build(node).unwrap()).2;
    // The start is a hash of the tick, so one in 1,024 is 0 by chance.
    assert!((100..108).map(first_sequence).any(|sequence| sequence > 0));
}

#[test]
fn the_system_clock_tells_both_times() {
    let before = (SystemTime::now(), SystemClock.monotonic());
    thread::sleep(ms(5));
    assert!(SystemClock.now() > before.0 && SystemClock.monotonic() >= before.1 + ms(5));
}

#[test]
fn the_first_build_waits_for_as_long_as_the_counter_is_trusted() {
    let build = |span| Generator::builder().trust_counter(span).build(40);
    let before = snowmint::Timestamp::now().unix_ms();
    let first = build(ms(200)).unwrap().try_next_id().unwrap();
    assert!(Layout::DEFAULT.decode(first).unwrap().time().unix_ms() > before + 200);

    assert!(build(ms(200)).is_ok() && Generator::new(40).is_ok());
    assert_says(build(ms(201)).unwrap_err(), &["trust_counter 201ms", "200ms"]);
    for span in [ms(1), ms(1001)] {
        assert_says(build(span).unwrap_err(), &[&format!("trust_counter {span:?}"), "2ms to 1s"]);
    }
}

#[test]
fn single_calls_on_a_real_clock_show_a_busy_tick() {
    // Ticks so long that a slow machine fills half of one too.
    let ids =
        Generator::builder().layout("time:41,node:14,seq:8,tick=100ms".parse().unwrap()).build(0).unwrap();
    crate::support::eventually(|| {
        assert!((0..129).all(|_| ids.next_id().is_ok()));
        (ids.stats().busy_ticks() > 0).then_some(())
    });
}
