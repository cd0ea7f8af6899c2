//! The budget of a waiting call, and the ticker's and back-off's decisions, without threads.

use std::{cell::Cell, sync::atomic::AtomicU64, thread, time::Duration};

use crate::{
    clock::{
        beat::Beat,
        units::{Micros, Time},
    },
    generator::wait::WaitBudget,
    mint::{backoff::Backoff, error::Refusal, ticks::Tick},
};

const TICK: Duration = Duration::from_millis(1);

fn exhausted(tick: u64, wait_ms: u64) -> Refusal {
    Refusal::Exhausted { tick: Tick(tick), wait: Micros(wait_ms * 1000) }
}

#[test]
fn a_wait_known_to_be_too_long_fails_at_once() {
    let limit = Duration::from_millis(10);
    assert_eq!(WaitBudget::new(limit, TICK).pause_for(exhausted(1, 10)), Some(limit));
    assert_eq!(WaitBudget::new(limit, TICK).pause_for(exhausted(1, 11)), None);
    assert_eq!(
        WaitBudget::new(Duration::MAX, TICK)
            .pause_for(Refusal::Rollback { gap: Micros(2), limit: Micros(1) }),
        None
    );
}

#[test]
fn the_budget_starts_anew_only_when_the_awaited_tick_was_drained() {
    let mut budget = WaitBudget::new(Duration::from_millis(5), TICK);
    for tick in 1..=2 {
        assert!(budget.pause_for(exhausted(tick, 1)).is_some());
        thread::sleep(Duration::from_millis(6));
        budget.begin_attempt();
        assert_eq!(budget.pause_for(exhausted(tick, 1)), None);
    }
    assert_eq!(budget.pause_for(exhausted(3, 2)), None, "that tick was never ours to use");

    let expired = Refusal::LeaseExpired { node: 0 };
    assert!(budget.pause_for(expired).is_some(), "the wait for a renewal is a new one");
    thread::sleep(Duration::from_millis(6));
    budget.begin_attempt();
    assert_eq!(budget.pause_for(expired), None);
}

#[test]
fn a_beat_gives_its_time_unless_the_thread_asks_or_rests() {
    let beat = Beat(AtomicU64::new(Beat::NO_THREAD));
    assert_eq!(beat.time(), None);
    beat.pulse(Time(5000));
    assert_eq!(beat.time(), Some(Time(5000)));

    beat.ask();
    beat.pulse(Time(6000));
    assert_eq!((beat.is_asking(), beat.time()), (true, None), "the question stands until a caller answers");
    beat.answer();
    assert_eq!((beat.is_asking(), beat.time()), (false, Some(Time(6000))));

    for change in [Beat::disturb, Beat::rest, Beat::disturb] {
        let before = beat.mark();
        change(&beat);
        assert_ne!(beat.mark(), before);
    }
    assert_eq!(beat.time(), None);
}

#[test]
fn a_loser_stays_away_only_while_the_word_races() {
    let pauses = |ids_per_look: u64| {
        let mut backoff = Backoff::default();
        [(); 4].map(|()| {
            let looks = Cell::new(0);
            backoff.lost(|| looks.replace(looks.get() + 1) * ids_per_look);
            looks.get() / 2
        })
    };
    assert_eq!(pauses(1), [0, 0, 1, 1]);
    assert_eq!(pauses(5000), [0, 0, 4, 3]);
}
