//! The budget of a waiting call, and the ticker's and back-off's decisions, without threads.

use std::{cell::Cell, sync::atomic::AtomicU64, thread, time::Duration};

use crate::{
    clock::{beat::Beat, reading::STALE},
    generator::{backoff::Backoff, error::Refusal, wait::Patience},
};

const TICK: Duration = Duration::from_millis(1);

fn exhausted(tick: u64, wait_ms: u64) -> Refusal {
    Refusal::Exhausted { tick, wait: wait_ms * 1000 }
}

#[test]
fn a_wait_known_to_be_too_long_fails_at_once() {
    let limit = Duration::from_millis(10);
    assert_eq!(Patience::new(limit, TICK).pause_for(exhausted(1, 10)), Some(limit));
    assert_eq!(Patience::new(limit, TICK).pause_for(exhausted(1, 11)), None);
    assert_eq!(Patience::new(Duration::MAX, TICK).pause_for(Refusal::Rollback { gap: 2, limit: 1 }), None);
}

#[test]
fn the_budget_starts_anew_only_when_the_awaited_tick_was_drained() {
    let mut patience = Patience::new(Duration::from_millis(5), TICK);
    for tick in 1..=2 {
        assert!(patience.pause_for(exhausted(tick, 1)).is_some());
        thread::sleep(Duration::from_millis(6));
        patience.begin_attempt();
        assert_eq!(patience.pause_for(exhausted(tick, 1)), None);
    }
    assert_eq!(patience.pause_for(exhausted(3, 2)), None, "that tick was never ours to use");

    let expired = Refusal::LeaseExpired { node: 0 };
    assert!(patience.pause_for(expired).is_some(), "the wait for a renewal is a new one");
    thread::sleep(Duration::from_millis(6));
    patience.begin_attempt();
    assert_eq!(patience.pause_for(expired), None);
}

#[test]
fn a_stamp_lasts_one_beat_and_none_is_given_without_a_thread() {
    let (beat, thread) = (Beat(AtomicU64::new(Beat::NO_THREAD)), thread::current());
    assert_eq!([beat.mark(&thread), beat.mark(&thread)], [STALE; 2]);
    assert!(!beat.is_fresh(STALE));
    assert!(beat.pulse());
    let mut stamps = Vec::new();
    for _ in 0..10 {
        assert!(!beat.pulse());
        let stamp = beat.mark(&thread);
        assert!(beat.is_fresh(stamp) && beat.mark(&thread) == stamp && !stamps.contains(&stamp));
        stamps.push(stamp);
        assert!(beat.pulse());
        assert!(!beat.is_fresh(stamp));
    }
    beat.halt();
    assert_eq!(beat.mark(&thread), STALE);
}

#[test]
fn a_loser_stays_away_only_while_the_word_races() {
    let pauses = |mut backoff: Backoff, ids_per_look: u64| {
        [(); 3].map(|()| {
            let looks = Cell::new(0);
            backoff.lost(|| looks.replace(looks.get() + 1) * ids_per_look);
            looks.get() / 2
        })
    };
    assert_eq!(pauses(Backoff::BRIEF, 1), [0, 1, 1]);
    assert_eq!(pauses(Backoff::BRIEF, 5000), [0, 3, 2]);
    assert_eq!(pauses(Backoff::LONG, 2), [2, 1, 1]);
    assert_eq!(pauses(Backoff::LONG, 5000), [4, 3, 2]);
}
