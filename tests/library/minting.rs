//! What a generator does at each edge of its clock and its layout.
#![cfg(feature = "std")]

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use crate::support::{assert_says, at, drain, eventually, manual, ms, next, parts};
use snowmint::{
    BuildErrorKind, Clock, Generator, Id, Layout, ManualClock, MintErrorKind,
    lease::{Lease, MemoryStore, Namespace},
};

const HOURS_8: u64 = 8 * 3_600_000;

#[test]
fn the_default_layout_is_the_classic_one_bit_for_bit() {
    let (clock, builder) = manual(1000);
    let ids = builder.build(35).unwrap();
    assert_eq!(ids.next_id().unwrap().to_u64(), (1000 << 22) | (1 << 17) | (3 << 12));
    assert_eq!(next(&ids), (1000, 35, 1));
    clock.advance(ms(1));
    assert_eq!(next(&ids), (1001, 35, 0));
}

#[test]
fn a_node_must_fit() {
    assert_eq!(next(&manual(1).1.build(1023).unwrap()), (1, 1023, 0));
    let error = Generator::new(1024).unwrap_err();
    assert_eq!(error.to_string(), "node 1024 does not fit in 10 bits (0 to 1023)");
    assert_eq!((error.kind(), error.retry_after()), (BuildErrorKind::Settings, None));
}

#[test]
fn a_clock_before_the_epoch_is_refused_with_both_times() {
    let build_at = |time| Generator::builder().clock(ManualClock::new(time)).build(0).unwrap_err();
    let early = build_at(at(0) - ms(1));
    assert_says(&early, &["2023-12-31T23:59:59.999Z", "2024-01-01T00:00:00.000Z"]);
    assert_eq!((early.kind(), early.retry_after()), (BuildErrorKind::OutOfRange, Some(ms(1))));
    assert_eq!(build_at(at(0) - ms(7)).retry_after(), Some(ms(7)));
    assert_says(build_at(UNIX_EPOCH - ms(5)), &["1970-01-01", "2024-01-01"]);
}

#[test]
fn the_last_tick_mints_and_the_next_never_does() {
    let (clock, builder) = manual((1 << 41) - 1);
    let ids = builder.clone().build(1023).unwrap();
    assert_eq!(ids.reserve(9999).unwrap().last().map(i64::try_from), Some(Ok(i64::MAX)));
    for _ in 0..3 {
        let error = ids.next_id().unwrap_err();
        assert_eq!((error.kind(), error.retry_after()), (MintErrorKind::OutOfRange, None));
        assert_says(error, &["ends at 2093-09-06T15:47:35.551Z"]);
        clock.advance(ms(1));
    }
    assert_says(builder.build(0).unwrap_err(), &["35.551Z", "35.554Z"]);
}

#[test]
fn zero_and_all_ones_are_never_issued() {
    assert_eq!(next(&manual(0).1.build(0).unwrap()), (0, 0, 1));
    assert_eq!(drain(&manual(0).1.build(1).unwrap()), 4096);
    let last = Layout::DISCORD.last_time().to_system_time().unwrap();
    let builder = Generator::builder().layout(Layout::DISCORD).clock(ManualClock::new(last));
    let after_the_end = builder.clone().after(Id::from(u64::MAX)).build(1023).unwrap();
    assert_eq!(after_the_end.next_id().unwrap_err().kind(), MintErrorKind::OutOfRange);
    let ids = builder.build(1023).unwrap();
    assert_eq!(ids.reserve(usize::MAX).unwrap().last(), Some(Id::from(u64::MAX - 1)));
    assert_eq!(ids.next_id().unwrap_err().kind(), MintErrorKind::OutOfRange);
}

#[test]
fn a_used_up_tick_gives_a_retry_time_and_then_the_next_tick() {
    let (clock, builder) = manual(100);
    let ids = builder.build(7).unwrap();
    assert_eq!(drain(&ids), 4096);
    clock.advance(Duration::from_micros(300));
    let error = ids.try_next_id().unwrap_err();
    assert_eq!(
        (error.kind(), error.retry_after()),
        (MintErrorKind::Exhausted, Some(Duration::from_micros(700)))
    );
    assert_says(error, &["700µs"]);
    assert_eq!(ids.stats().waits(), 0);
    thread::scope(|scope| {
        let waiter = scope.spawn(|| {
            loop {
                if let Ok(id) = ids.next_id() {
                    break parts(id);
                }
            }
        });
        eventually(|| (ids.stats().waits() > 0).then_some(()));
        clock.advance(ms(1));
        assert_eq!(waiter.join().unwrap(), (101, 7, 0));
    });
}

/// Stands still, has no monotonic time, and counts its readings.
#[derive(Clone, Default)]
struct Frozen(Arc<AtomicUsize>);

impl Clock for Frozen {
    fn now(&self) -> SystemTime {
        self.0.fetch_add(1, Relaxed);
        // So near the next tick that a call would spin, not sleep.
        at(100) + Duration::from_micros(999)
    }
}

#[test]
fn a_frozen_clock_ends_a_wait_without_burning_a_core() {
    let clock = Frozen::default();
    let ids = Generator::builder().clock(clock.clone()).max_wait(ms(400)).build(0).unwrap();
    assert_eq!(ids.reserve(4096).unwrap().len(), 4096);
    let start = Instant::now();
    assert_eq!(ids.next_id().unwrap_err().kind(), MintErrorKind::Exhausted);
    assert!(start.elapsed() > ms(398));
    // Spinning throughout would read it about a million times.
    assert!(clock.0.load(Relaxed) < 60_000, "{} readings", clock.0.load(Relaxed));
    assert_eq!(ids.stats().waits(), 1);
}

#[test]
fn the_default_wait_covers_two_long_ticks() {
    let (clock, builder) = manual(0);
    let ids = builder.layout("time:30,node:1,seq:1,tick=10s".parse().unwrap()).build(1).unwrap();
    assert_eq!(drain(&ids), 2);
    let mut waiting = std::pin::pin!(ids.next_id_async(|_| async { clock.advance(ms(1000)) }));
    let polled = waiting.as_mut().poll(&mut std::task::Context::from_waker(std::task::Waker::noop()));
    assert_eq!(polled, std::task::Poll::Ready(Ok(Id::from_u64(0b110))));
}

#[test]
fn max_lead_borrows_ticks_up_to_its_bound() {
    let (clock, builder) = manual(100);
    let ids = builder.clone().max_lead(ms(3)).build(0).unwrap();
    assert_eq!(ids.stats().lead(), ms(0));
    assert_eq!(drain(&ids), 4 * 4096);
    assert_eq!((ids.stats().borrowed_ticks(), ids.stats().lead()), (3, ms(3)));
    clock.advance(ms(1));
    assert_eq!(next(&ids), (104, 0, 0));
    assert_eq!(ids.stats().layout_last_time(), Layout::DEFAULT.last_time());
    assert!(builder.clone().max_lead(ms(60_000)).build(0).is_ok());
    assert_says(builder.max_lead(Duration::MAX).build(0).unwrap_err(), &["max_lead", "60s"]);
}

#[test]
fn a_clock_that_dips_or_alternates_repeats_nothing() {
    let (clock, builder) = manual(100);
    let ids = builder.build(0).unwrap();
    let sequences = [100, 100, 99, 100].map(|time| {
        clock.set(at(time));
        next(&ids)
    });
    assert_eq!(sequences, [0, 1, 2, 3].map(|sequence| (100, 0, sequence)));
    let calls = (0..10_000).flat_map(|call| {
        clock.set(at(5000 - call % 2 * 100));
        ids.try_next_id()
    });
    let minted: Vec<Id> = calls.collect();
    assert!(minted.len() == 4096 && minted.is_sorted_by(|a, b| a < b));
}

#[test]
fn a_step_back_is_ridden_out() {
    let (clock, builder) = manual(HOURS_8 + 100);
    let ids = builder.build(0).unwrap();
    assert_eq!((next(&ids).0, ids.stats().rollbacks()), (HOURS_8 + 100, 0));
    clock.set(at(100));
    assert_eq!(next(&ids), (HOURS_8 + 100, 0, 1));
    clock.advance(ms(1000));
    assert_eq!(next(&ids), (HOURS_8 + 1000, 0, 0));
    assert_eq!((ids.stats().rollbacks(), ids.stats().lead()), (1, ms(HOURS_8 - 100)));
    clock.advance(ms(10 * HOURS_8));
    assert_eq!(next(&ids), (10 * HOURS_8 + 1100, 0, 0));
    assert_eq!((ids.stats().rollbacks(), ids.stats().lead()), (1, ms(0)));
}

#[test]
fn a_wrong_time_in_which_nothing_was_issued_leaves_no_trace() {
    const PAST_THE_END: u64 = 1 << 42;
    for (wrong, is_strict) in [(HOURS_8, false), (HOURS_8, true), (PAST_THE_END, false), (PAST_THE_END, true)]
    {
        let (clock, builder) = manual(100);
        let ids = if is_strict { builder.refuse_rollback(ms(0)) } else { builder }.build(0).unwrap();
        let mut local = ids.local();
        assert_eq!(local.next_id().map(parts), Ok((100, 0, 0)));
        clock.set(at(wrong));
        assert_eq!(ids.stats().is_ready(), wrong == HOURS_8);
        if wrong == PAST_THE_END {
            let errors = [ids.next_id(), ids.try_next_id(), local.next_id()].map(Result::unwrap_err);
            assert!(errors.iter().all(|error| error.kind() == MintErrorKind::OutOfRange));
        }
        clock.advance(ms(1200));
        clock.set(at(1300));
        assert_eq!((next(&ids), local.next_id().map(parts)), ((1300, 0, 0), Ok((1300, 0, 1))));
        assert_eq!((ids.stats().rollbacks(), ids.stats().lead()), (0, ms(0)));
    }
}

#[test]
fn a_refused_rollback_states_the_gap_and_ends_by_itself() {
    let (clock, builder) = manual(HOURS_8 + 100);
    let ids = builder.refuse_rollback(ms(100)).build(0).unwrap();
    let mut local = ids.local();
    let before = (0..3).map(|_| local.next_id().unwrap()).max().unwrap();
    clock.set(at(HOURS_8));
    assert!(ids.next_id().unwrap() > before, "a gap of exactly the limit is allowed");
    clock.set(at(100));
    let error = ids.next_id().unwrap_err();
    assert_says(&error, &["28800s behind", "100ms"]);
    assert_eq!((error.kind(), local.next_id()), (MintErrorKind::Rollback, Err(error.clone())));
    clock.advance(error.retry_after().unwrap() - ms(1));
    assert!(ids.next_id().is_err());
    clock.advance(ms(1));
    assert!(ids.next_id().unwrap() > before);
}

#[test]
fn a_step_back_before_the_first_id_is_refused_too() {
    let (clock, builder) = manual(HOURS_8);
    let ids = builder.refuse_rollback(ms(100)).build(0).unwrap();
    clock.set(at(0));
    assert_eq!(ids.next_id().unwrap_err().kind(), MintErrorKind::Rollback);
}

#[test]
fn a_step_back_before_a_leases_first_id_is_ridden_out() {
    let (clock, builder) = manual(HOURS_8);
    let store = MemoryStore::new();
    let lease = || Lease::new(store.clone()).create_if_missing(Namespace::new(Layout::DEFAULT).nodes(0..=0));
    let earlier_holder = builder.clone().lease(lease()).unwrap();
    let last = earlier_holder.next_id().unwrap();
    earlier_holder.release().unwrap();
    clock.advance(ms(5));
    let ids = builder.lease(lease()).unwrap();
    clock.set(at(100));
    assert!(ids.try_next_id().unwrap() > last);
}

#[test]
fn after_gives_greater_ids_with_our_own_node() {
    for (theirs, ours) in [(1000, 1), (1, 1000)] {
        let last = Id::from_u64((10_000 << 22) | (theirs << 12) | 17);
        let ids = manual(10_000).1.max_lead(ms(1)).after(last).after(Id::from_u64(5)).build(ours).unwrap();
        assert_eq!(next(&ids), (10_001, ours, 0));
    }
}

#[test]
fn after_an_id_of_another_layout_the_error_leads_with_its_date() {
    let tweet = Id::from_u64(1874244142494650368);
    let error = manual(1000).1.after(tweet).build(0).unwrap_err().to_string();
    assert_says(&error, &["in this layout its time is 2038-02-", "another layout or epoch"]);
    assert!(!error.contains("build again"), "{error}");
}

#[test]
fn an_error_does_not_give_its_cause_twice() {
    let ids = manual(1).1.build(0).unwrap();
    let errors: [Box<dyn std::error::Error>; 2] = [
        Generator::new(1024).unwrap_err().into(),
        ids.try_fill(&mut [Id::default(); 5000]).unwrap_err().into(),
    ];
    assert_says(&errors[1], &["4096 IDs", "no ID is left"]);
    assert!(errors.iter().all(|error| error.source().is_none()));
}

#[test]
fn a_busy_tick_is_counted_once_before_any_call_waits() {
    for (layout, half) in [("default", 4096), ("sonyflake", 256)] {
        let (clock, builder) = manual(1000);
        let ids = builder.layout(layout.parse().unwrap()).build_nodes(0..=1).unwrap();
        for (minted, busy_ticks) in [(half, 0), (half + 1, 1), (2 * half, 2), (1, 2)] {
            clock.advance(ms(10));
            assert!((0..minted).all(|_| ids.try_next_id().is_ok()));
            assert_eq!(ids.stats().busy_ticks(), busy_ticks, "{minted} IDs in {layout}");
        }
    }
}

#[test]
fn after_fails_with_the_gap_when_the_clock_is_too_far_behind() {
    let last = Id::from_u64(10_000 << 22);
    let error = manual(9000).1.after(last).build(0).unwrap_err();
    assert_says(
        &error,
        &["41943040000", "in the future", "cover 1s", "build again in 1.001s", "set max_wait"],
    );
    assert_eq!((error.kind(), error.retry_after()), (BuildErrorKind::ClockBehind, Some(ms(1001))));
    assert!(manual(10_000).1.max_wait(ms(0)).after(last).build(0).is_ok());

    let (clock, builder) = manual(9001);
    let ids = builder.after(last).build(0).unwrap();
    assert_eq!(ids.try_next_id().unwrap_err().retry_after(), Some(ms(1000)));
    clock.advance(ms(1000));
    assert!(ids.next_id().unwrap() > last);
    assert_says(manual(0).1.after(Id::from(u64::MAX)).build(0).unwrap_err(), &["63 bits"]);
}

#[test]
fn a_spread_sequence_fills_shards_evenly_and_keeps_order_and_capacity() {
    for interval in [1, 10, 16, 1000] {
        let (clock, builder) = manual(100);
        let ids = builder.spread_sequence(true).build(3).unwrap();
        let minted = [(); 16_000].map(|()| {
            clock.advance(ms(interval));
            ids.next_id().unwrap().to_u64()
        });
        assert!(minted.is_sorted_by(|a, b| a < b));
        for shard in 0..16 {
            let share = minted.iter().filter(|id| *id % 16 == shard).count();
            assert!((870..1130).contains(&share), "shard {shard} has {share} at an interval of {interval}");
        }
        assert_eq!(minted.iter().map(|id| id % 4096).max(), Some(1023));
        assert!(drain(&ids) >= 3072);
        for _ in 0..3 {
            clock.advance(ms(1));
            assert_eq!(drain(&ids), 4096);
        }
    }
}

#[test]
fn a_spread_sequence_starts_at_0_once_a_tick_is_more_than_half_used() {
    let (clock, builder) = manual(100);
    let ids = builder.spread_sequence(true).build(3).unwrap();
    let mut starts = Vec::new();
    for last_used in [2047, 2048, 2047, 0] {
        starts.push(next(&ids).2);
        while last_used > 0 && next(&ids).2 < last_used {}
        clock.advance(ms(1));
    }
    assert_eq!(starts, [83, 731, 0, 269]);
}

#[tokio::test]
async fn the_async_call_sleeps_through_the_runtime_and_is_safe_to_cancel() {
    let (clock, builder) = manual(100);
    let ids = builder.clone().max_wait(ms(60_000)).build(0).unwrap();
    drain(&ids);
    // The runtime has one thread, so the timeout fires only if the call lets go of it.
    assert!(tokio::time::timeout(ms(20), ids.next_id_async(tokio::time::sleep)).await.is_err());
    let waiter = tokio::spawn(async move { ids.next_id_async(tokio::time::sleep).await });
    tokio::time::sleep(ms(5)).await;
    clock.advance(ms(1));
    assert_eq!(parts(waiter.await.unwrap().unwrap()), (101, 0, 0));

    let impatient = builder.max_wait(ms(20)).build(0).unwrap();
    drain(&impatient);
    assert_eq!(
        impatient.next_id_async(tokio::time::sleep).await.unwrap_err().kind(),
        MintErrorKind::Exhausted
    );
}
