//! Who gets a tick's IDs when calls wait for it, and the calls that never block.
//!
//! The tests poll futures by hand, which decides who wakes first. Threads wait in the same queue.
#![cfg(feature = "std")]

use std::{
    future::poll_fn,
    pin::Pin,
    task::{Context, Poll, Waker},
    thread,
    time::Duration,
};

use crate::support::{drain, eventually, manual, ms};
use snowmint::{Generator, Id, ManualClock, MintErrorKind};

type Call<'a, T = Id> = Pin<Box<dyn Future<Output = T> + 'a>>;

/// A sleep that ends at the next poll.
async fn one_poll(_: Duration) {
    let mut is_first = true;
    poll_fn(|_| if std::mem::take(&mut is_first) { Poll::Pending } else { Poll::Ready(()) }).await;
}

fn poll<T>(call: &mut Call<'_, T>) -> Poll<T> {
    call.as_mut().poll(&mut Context::from_waker(Waker::noop()))
}

/// A generator with 64 IDs a tick, none of them left.
fn drained(max_wait: Duration) -> (ManualClock, Generator) {
    let (clock, builder) = manual(100);
    let ids = builder.layout("time:41,node:4,seq:6".parse().unwrap()).max_wait(max_wait).build(1).unwrap();
    assert_eq!(drain(&ids), 64);
    (clock, ids)
}

fn waiting_calls(ids: &Generator, count: usize) -> Vec<Call<'_>> {
    let call = |_| {
        let mut call: Call<'_> = Box::pin(async { ids.next_id_async(one_poll).await.unwrap() });
        assert!(poll(&mut call).is_pending());
        call
    };
    (0..count).map(call).collect()
}

#[test]
fn a_caller_that_comes_early_leaves_ids_for_those_that_wait() {
    let greedy_callers: [fn(&Generator) -> usize; 3] = [
        drain,
        |ids| ids.try_reserve(1000).unwrap().len(),
        |ids| ids.try_fill(&mut [Id::default(); 1000]).unwrap_err().filled(),
    ];
    for greedy in greedy_callers {
        let (clock, ids) = drained(ms(1000));
        let mut calls = waiting_calls(&ids, 7);
        clock.advance(ms(1));
        assert_eq!(greedy(&ids), 64 - 7);
        assert!(calls.iter_mut().all(|call| poll(call).is_ready()));
        clock.advance(ms(1));
        assert_eq!(greedy(&ids), 64);
    }
}

#[test]
fn a_thread_that_waits_is_left_an_id() {
    let (clock, ids) = drained(ms(600_000));
    thread::scope(|scope| {
        let waiter = scope.spawn(|| ids.next_id().unwrap());
        eventually(|| (ids.stats().waits() == 1).then_some(()));
        clock.advance(ms(1));
        let before_it_returned = drain(&ids);
        assert_eq!(ids.layout().decode(waiter.join().unwrap()).unwrap().tick(), 101);
        assert_eq!(before_it_returned + drain(&ids), 63);
    });
}

#[test]
fn with_more_callers_than_ids_the_last_to_wake_is_served_too() {
    let (clock, ids) = drained(ms(600_000));
    let mut last_to_wake = waiting_calls(&ids, 1).remove(0);
    let flat_out = |_| -> Call<'_> {
        Box::pin(async {
            loop {
                ids.next_id_async(one_poll).await.unwrap();
            }
        })
    };
    let mut rivals: Vec<_> = (0..100).map(flat_out).collect();
    let mut is_served_in_next_tick = || {
        assert!(rivals.iter_mut().all(|rival| poll(rival).is_pending()));
        clock.advance(ms(1));
        assert!(rivals.iter_mut().all(|rival| poll(rival).is_pending()));
        poll(&mut last_to_wake).is_ready()
    };
    assert!((0..5).any(|_| is_served_in_next_tick()));
}

#[test]
fn a_busy_handle_that_waits_is_served_in_the_next_tick() {
    let (clock, builder) = manual(100);
    let ids = builder.max_lead(ms(50)).build(1).unwrap();
    let mut local = ids.local();
    while local.try_next_id().is_ok() {}
    let mut call: Call<'_> = Box::pin(async { local.next_id_async(one_poll).await.unwrap() });
    drain(&ids);
    assert!(poll(&mut call).is_pending());
    clock.advance(ms(1));
    assert_eq!(drain(&ids), 4095);
    assert!(poll(&mut call).is_ready());
}

#[test]
fn calls_that_are_cancelled_or_forgotten_do_not_stop_others() {
    let (clock, ids) = drained(ms(1000));
    let forgotten = waiting_calls(&ids, 500);
    clock.advance(ms(1));
    assert_eq!(drain(&ids), 8);
    drop(forgotten);
    assert_eq!(drain(&ids), 56);
}

#[test]
fn load_alone_causes_no_error() {
    let (clock, ids) = drained(ms(2));
    let mut calls = waiting_calls(&ids, 64 * 6);
    for served in 1..=6 {
        // Each tick takes longer than `max_wait`.
        thread::sleep(ms(3));
        clock.advance(ms(1));
        calls.retain_mut(|call| poll(call).is_pending());
        assert_eq!(calls.len(), 64 * (6 - served));
    }
}

#[test]
fn try_calls_fail_at_once_and_say_when_to_come_back() {
    let (clock, ids) = drained(ms(600_000));
    let error = ids.try_reserve(5).unwrap_err();
    assert_eq!((error.kind(), error.retry_after()), (MintErrorKind::Exhausted, Some(ms(1))));
    let mut slots = [Id::default(); 100];
    assert_eq!(ids.try_fill(&mut slots).unwrap_err().filled(), 0);
    clock.advance(ms(1));
    assert_eq!(ids.try_fill(&mut slots).unwrap_err().filled(), 64);
    clock.advance(ms(1));
    ids.try_fill(&mut slots[64..]).unwrap();
    assert!(slots[0] > Id::default() && slots.is_sorted_by(|a, b| a < b));
    assert_eq!((ids.try_reserve(100).unwrap().len(), ids.stats().waits()), (28, 0));
}

#[test]
fn async_fills_and_handles_wait_through_the_given_sleep() {
    let (clock, ids) = drained(ms(1000));
    let sleep = |pause| {
        clock.advance(pause);
        std::future::ready(())
    };
    let (mut slots, mut local) = ([Id::default(); 200], ids.local());
    let mut work: Call<'_, Vec<Id>> = Box::pin(async {
        ids.fill_async(&mut slots, sleep).await.unwrap();
        let mut minted = slots.to_vec();
        for _ in 0..200 {
            minted.push(local.next_id_async(sleep).await.unwrap());
        }
        minted
    });
    let Poll::Ready(minted) = poll(&mut work) else { panic!("no sleep was pending") };
    assert!(minted[0] > Id::default() && minted.is_sorted_by(|a, b| a < b));
    assert_eq!(ids.layout().decode(minted[399]).unwrap().tick(), 107);
}

#[test]
fn a_cancelled_fill_keeps_what_it_wrote() {
    let (clock, ids) = drained(ms(1000));
    clock.advance(ms(1));
    let mut slots = [Id::default(); 100];
    let mut fill: Call<'_, _> = Box::pin(ids.fill_async(&mut slots, one_poll));
    assert!(poll(&mut fill).is_pending());
    drop(fill);
    assert_eq!(slots.iter().position(|id| *id == Id::default()), Some(64));
    clock.advance(ms(1));
    assert_eq!(drain(&ids), 64);
}
