//! The real counter and ticker give stamps that are fresh, and then are not.

use std::{
    thread,
    time::{Duration, Instant},
};

use crate::clock::{
    anchor::{Anchor, AnchorCell},
    counter::CounterClock,
    reading::{STALE, TimeSource},
    source::{Choice, Source},
};

/// Retries, because a preemption can spoil any one attempt.
fn sooner_or_later(mut holds: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    std::iter::repeat_with(&mut holds).find(|held| *held || start.elapsed() > Duration::from_secs(5))
        == Some(true)
}

#[test]
fn stamps_are_fresh_at_first_and_stale_later() {
    for (choice, ticker) in [(Choice::Counter, false), (Choice::Counter, true), (Choice::System, true)] {
        let source = Source::new(choice, ticker);
        assert_eq!(source.has_ticker(), ticker);
        let mut stamp = STALE;
        assert!(sooner_or_later(|| {
            stamp = source.stamp(source.read().mark, 1000);
            source.is_fresh(stamp)
        }));
        assert!(sooner_or_later(|| !source.is_fresh(stamp)));
    }
}

#[test]
fn the_counter_is_scaled_to_real_time() {
    let counter = CounterClock::shared();
    let is_fresh_after = |valid_micros, waited| {
        let stamp = counter.stamp(counter.read_exact().mark, valid_micros);
        thread::sleep(Duration::from_micros(waited));
        counter.is_fresh(stamp)
    };
    assert!(sooner_or_later(|| is_fresh_after(2000, 1000)));
    assert!(!is_fresh_after(1000, 1500));
    assert_eq!(counter.stamp(STALE, 1000), STALE);
}

#[test]
fn an_anchor_can_be_set_and_taken_away() {
    let (cell, anchor) = (AnchorCell::default(), Some(Anchor { count: 1, micros: 2 }));
    for value in [None, anchor, anchor, None, anchor] {
        cell.set(value);
        assert_eq!(cell.get(), value);
    }
}
