//! Threads that mint against each other and against the clock.

use super::rig::{NODE, REST_OF_TICK, Rig, assert_distinct, outcomes};
use crate::mint::{error::Refusal, queue::Turn};

const FOREVER: u64 = 1000;

#[test]
fn racing_threads_share_out_the_sequence() {
    let seen = outcomes(|| {
        let rig = Rig::new(1, FOREVER);
        let other = rig.spawn(|rig| rig.mint().unwrap().2);
        let ours = [rig.mint().unwrap().2, rig.mint().unwrap().2];
        (ours, other.join().unwrap())
    });
    assert_eq!(seen, [([1, 2], 3), ([1, 3], 2), ([2, 3], 1)]);
}

#[test]
fn one_of_two_racers_opens_the_first_tick() {
    let seen = outcomes(|| {
        let rig = Rig::new(0, FOREVER);
        let other = rig.spawn(|rig| rig.mint().unwrap());
        (rig.mint().unwrap(), other.join().unwrap())
    });
    let (first, second) = ((100, NODE, 0), (100, NODE, 1));
    assert_eq!(seen, [(first, second), (second, first)]);
}

#[test]
fn a_tick_change_races_a_mint() {
    let seen = outcomes(|| {
        let rig = Rig::new(1, FOREVER);
        let other = rig.spawn(|rig| rig.mint().unwrap());
        rig.set_tick(101);
        (rig.mint().unwrap(), other.join().unwrap())
    });
    let (old, first, second) = ((100, NODE, 1), (101, NODE, 0), (101, NODE, 1));
    assert_eq!(seen, [(first, old), (first, second), (second, first)]);
}

#[test]
fn the_last_id_of_a_tick_goes_to_one_thread() {
    let seen = outcomes(|| {
        let rig = Rig::new(3, FOREVER);
        let other = rig.spawn(Rig::mint_or_wait);
        (rig.clone().mint_or_wait(), other.join().unwrap())
    });
    let last = Ok((100, NODE, 3));
    assert_eq!(seen, [(last, Err(REST_OF_TICK)), (Err(REST_OF_TICK), last)]);
}

#[test]
fn a_stale_reading_is_neither_a_rollback_nor_a_long_wait() {
    let seen = outcomes(|| {
        let rig = Rig::new(4, FOREVER);
        let other = rig.spawn(|rig| {
            rig.set_tick(105);
            let drained = rig.reserve(4);
            rig.set_tick(106);
            drained
        });
        rig.stall_after_next_reading();
        let late = rig.claim(1, Turn::NEWCOMER).map(|ids| ids[0]).map_err(wait_of);
        let drained = other.join().unwrap();
        assert_distinct(&[drained, late.into_iter().collect()].concat());
        late
    });
    // A wait of more than one tick would have come from a reading older than the word.
    assert_eq!(seen, [Ok((105, NODE, 0)), Ok((106, NODE, 0)), Err(REST_OF_TICK)]);
}

#[test]
fn a_clock_going_back_repeats_nothing() {
    let seen = outcomes(|| {
        let rig = Rig::new(1, FOREVER);
        rig.set_tick(101);
        let other = rig.spawn(|rig| rig.mint().unwrap());
        rig.set_tick(99);
        let ours = rig.mint().unwrap();
        let theirs = other.join().unwrap();
        rig.set_tick(100);
        let last = rig.mint().unwrap();
        assert_distinct(&[(100, NODE, 0), ours, theirs]);
        assert!(last > ours.max(theirs));
        ours < theirs
    });
    assert_eq!(seen, [false, true]);
}

#[test]
fn a_batch_races_single_mints() {
    let seen = outcomes(|| {
        let rig = Rig::new(1, FOREVER);
        let single = rig.spawn(|rig| rig.mint().ok().map(|id| id.2));
        let batch: Vec<u64> = rig.reserve(3).iter().map(|id| id.2).collect();
        (batch, single.join().unwrap())
    });
    assert_eq!(seen, [(vec![1, 2, 3], None), (vec![2, 3], Some(1))]);
}

#[test]
fn a_batch_and_a_mint_race_to_open_a_tick() {
    let seen = outcomes(|| {
        let rig = Rig::new(1, FOREVER);
        rig.set_tick(101);
        let single = rig.spawn(|rig| rig.mint().unwrap());
        (rig.reserve(2), single.join().unwrap())
    });
    let id = |sequence| (101, NODE, sequence);
    assert_eq!(seen, [(vec![id(0), id(1)], id(2)), (vec![id(1), id(2)], id(0))]);
}

impl Rig {
    fn mint_or_wait(self) -> Result<super::rig::Minted, u64> {
        self.mint().map_err(wait_of)
    }
}

fn wait_of(refusal: Refusal) -> u64 {
    match refusal {
        Refusal::Exhausted { wait, .. } => wait.0,
        other => panic!("refused with {other:?}"),
    }
}
