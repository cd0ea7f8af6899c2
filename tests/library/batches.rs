//! `reserve`, `fill` and `Local`.
#![cfg(feature = "std")]

use crate::support::{assert_distinct, assert_says, manual, ms, next, parts};
use snowmint::{
    Generator, Id, Layout, Local, MintError, MintErrorKind,
    lease::{Lease, MemoryStore, Namespace},
};

#[test]
fn a_block_has_an_exact_size_and_ends_with_its_tick() {
    let ids = manual(100).1.build(5).unwrap();
    assert_eq!(ids.reserve(0).unwrap().len(), 0);
    let mut block = ids.reserve(500).unwrap();
    assert_eq!((block.len(), block.next().map(parts), block.len()), (500, Some((100, 5, 0)), 499));
    assert_eq!(next(&ids), (100, 5, 500));
    assert_eq!(block.by_ref().last().map(parts), Some((100, 5, 499)));
    assert_eq!(block.next(), None);
    assert_eq!(ids.reserve(usize::MAX).unwrap().len(), 4096 - 501);
}

/// On a clock for tests every call takes the slow path, so this one runs on the real clock.
#[test]
fn small_batches_leave_no_gap_and_no_overlap() {
    for fields in ["node:2,seq:6", "seq:6,node:2", "high:1,seq:6,low:1", "node:2,seq:6,shard:2,tag=shard"] {
        // The epoch keeps these nodes from those of other tests.
        let layout: Layout = format!("time:41,{fields},epoch=2021-02-03").parse().unwrap();
        let ids = Generator::builder().layout(layout).max_wait(ms(60_000)).build(2).unwrap();
        let place =
            |id| layout.decode(id).map(|parts| (parts.tick(), parts.node(), parts.sequence())).unwrap();
        let mut last = place(ids.next_id().unwrap());
        for count in (1..=5).cycle().take(500) {
            let batch = ids.reserve(count).unwrap();
            let len = batch.len();
            for next in batch.map(place) {
                assert!(
                    next == (last.0, 2, last.2 + 1) || (next.0 > last.0 && (next.1, next.2) == (2, 0)),
                    "{fields}: {next:?} after {last:?}"
                );
                last = next;
            }
            assert!(len == count || (len < count && last.2 == 63), "{fields}: {len} of {count}");
        }
    }
}

#[test]
fn fill_crosses_ticks_in_every_field_order() {
    for text in ["default", "sonyflake", "time:41,high:4,seq:6,low:4"] {
        let layout: Layout = text.parse().unwrap();
        let ids = manual(100).1.layout(layout).max_lead(ms(1000)).build(0b1001_0110).unwrap();
        let first = layout.decode(ids.next_id().unwrap()).unwrap().tick();
        let mut filled = vec![Id::default(); 10_000];
        ids.fill(&mut filled).unwrap();
        let per_tick = layout.max_sequence() + 1;
        for (id, count) in filled.into_iter().chain(ids.reserve(3).unwrap()).zip(1..) {
            let parts = layout.decode(id).unwrap();
            assert_eq!(
                (parts.tick(), parts.node(), parts.sequence()),
                (first + count / per_tick, 0b1001_0110, count % per_tick)
            );
        }
        assert_eq!(ids.fill(&mut []), Ok(()));
    }
}

#[test]
fn a_failed_fill_says_how_far_it_got() {
    let ids = manual(100).1.max_wait(ms(0)).build(5).unwrap();
    let mut slots = vec![Id::default(); 5000];
    let error = ids.fill(&mut slots).unwrap_err();
    assert_eq!((error.filled(), error.mint_error().kind()), (4096, MintErrorKind::Exhausted));
    assert_eq!((parts(slots[4095]), slots[4096]), ((100, 5, 4095), Id::default()));
    assert_says(&error, &["after 4096 IDs", "no ID is left"]);
    assert_eq!(MintError::from(error).kind(), MintErrorKind::Exhausted);
}

#[test]
fn a_handle_doubles_its_blocks_and_drops_them_with_the_tick() {
    let (clock, builder) = manual(100);
    let ids = builder.build(5).unwrap();
    let mut local = ids.local();
    for tick in [100, 101, 5000] {
        clock.set(crate::support::at(tick));
        let sequences: Vec<_> = (0..5).map(|_| parts(local.next_id().unwrap())).collect();
        assert_eq!(sequences, [0, 1, 2, 3, 4].map(|sequence| (tick, 5, sequence)));
        assert_eq!(next(&ids), (tick, 5, 8));
        assert_eq!(local.try_next_id().map(parts), Ok((tick, 5, 5)));
    }
    (0..300).for_each(|_| drop(local.next_id()));
    assert!(next(&ids).2 <= 307 + 64, "a block is a 64th of the tick at most");
}

fn drain(local: &mut Local) -> Vec<Id> {
    std::iter::from_fn(|| local.try_next_id().ok()).collect()
}

#[test]
fn sixty_four_quiet_handles_never_wait_even_after_a_burst() {
    let (clock, builder) = manual(100);
    let ids = builder.max_wait(ms(0)).build(5).unwrap();
    let mut handles: Vec<Local> = (0..64).map(|_| ids.local()).collect();
    for handle in &mut handles {
        drain(handle);
        clock.advance(ms(1));
    }
    for _ in 0..100 {
        clock.advance(ms(1));
        assert!(handles.iter_mut().map(|handle| parts(handle.next_id().unwrap()).2).eq(0..64));
    }
}

#[test]
fn a_busy_handle_leaves_room_for_the_others_in_every_tick() {
    let (clock, builder) = manual(100);
    let ids = builder.max_wait(ms(0)).build(5).unwrap();
    let (mut busy, mut quiet): (Local, Vec<Local>) = (ids.local(), (0..64).map(|_| ids.local()).collect());
    let mut all = Vec::new();
    for _ in 0..10 {
        let greedy = drain(&mut busy);
        assert_eq!(greedy.len(), 4096 - 64);
        assert_eq!(busy.next_id().unwrap_err().kind(), MintErrorKind::Exhausted);
        all.extend(greedy.into_iter().chain(quiet.iter_mut().map(|handle| handle.next_id().unwrap())));
        clock.advance(ms(1));
    }
    assert_distinct(all);
}

#[test]
fn a_handle_counts_as_busy_only_above_a_64th_of_the_tick() {
    let ids = manual(100).1.build(5).unwrap();
    let mut local = ids.local();
    assert_eq!((0..64).flat_map(|_| local.try_next_id()).count(), 64);
    assert_eq!(ids.reserve(4096 - 64 - 10).unwrap().len(), 4022);
    assert_eq!(drain(&mut local).len(), 10);
}

#[test]
fn a_handle_gives_up_its_block_when_the_lease_is_released() {
    let builders = [Generator::builder(), Generator::builder().ticker(true), manual(100).1];
    for builder in builders {
        // The tick outlasts the test, so the block is still good when the release comes.
        let namespace = Namespace::new("time:30,node:4,seq:12,tick=10s".parse().unwrap());
        let ids = builder.lease(Lease::new(MemoryStore::new()).create_if_missing(namespace)).unwrap();
        let mut local = ids.local();
        assert_eq!((0..5).flat_map(|_| local.next_id()).count(), 5);
        ids.release().unwrap();
        let errors = [local.try_next_id(), local.next_id()].map(Result::unwrap_err);
        assert!(errors.iter().all(|error| error.kind() == MintErrorKind::Released));
    }
}

#[test]
fn an_idle_handle_on_the_real_clock_issues_no_old_time() {
    let mut local = Generator::new(501).unwrap().local();
    for _ in 0..20 {
        (0..5).for_each(|_| drop(local.next_id()));
        std::thread::sleep(ms(5));
        assert!(crate::support::lead_of(|| local.next_id().unwrap()).abs() <= 2);
    }
}
