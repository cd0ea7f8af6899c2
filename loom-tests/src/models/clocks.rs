//! The ticker's handshake and the shared anchor.

use std::sync::Arc;

use loom::{sync::atomic::AtomicU64, thread};

use super::rig::outcomes;
use crate::clock::{
    anchor::{Anchor, AnchorCell},
    beat::Beat,
    reading::STALE,
};

fn beating() -> Arc<Beat> {
    let beat = Beat(AtomicU64::new(Beat::NO_THREAD));
    beat.pulse();
    Arc::new(beat)
}

/// A lost wake-up shows as a deadlock.
#[test]
fn a_use_keeps_the_ticker_up_or_wakes_it() {
    let seen = outcomes(|| {
        let (beat, ticker) = (beating(), thread::current());
        let shared = beat.clone();
        let caller = thread::spawn(move || shared.mark(&ticker));
        beat.park_until_used();
        assert!(beat.pulse());
        let stamp = caller.join().unwrap();
        assert!(!beat.is_fresh(stamp));
        stamp == STALE
    });
    assert_eq!(seen, [false, true]);
}

#[test]
fn no_stamp_is_fresh_once_the_ticker_is_gone() {
    let seen = outcomes(|| {
        let beat = beating();
        let shared = beat.clone();
        // There is no ticker left to wake, so the caller stands in for it.
        let caller = thread::spawn(move || shared.mark(&thread::current()));
        beat.halt();
        let stamp = caller.join().unwrap();
        assert!(!beat.is_fresh(stamp));
        stamp == STALE
    });
    assert_eq!(seen, [false, true]);
}

fn anchor(value: u64) -> Option<Anchor> {
    Some(Anchor { count: value, micros: value })
}

/// Sets anchor 2 while another thread does `rival`.
fn write_against<T: 'static>(rival: fn(&AnchorCell) -> T) -> (T, Option<(u64, u64)>) {
    let cell = Arc::new(AnchorCell::default());
    cell.set(anchor(1));
    let shared = cell.clone();
    let rival = thread::spawn(move || rival(&shared));
    cell.set(anchor(2));
    (rival.join().unwrap(), read(&cell))
}

fn read(cell: &AnchorCell) -> Option<(u64, u64)> {
    cell.get().map(|anchor| (anchor.count, anchor.micros))
}

#[test]
fn a_reader_never_sees_half_an_anchor() {
    assert_eq!(outcomes(|| write_against(read).0), [None, Some((1, 1)), Some((2, 2))]);
}

#[test]
fn two_writers_leave_one_whole_anchor() {
    assert_eq!(outcomes(|| write_against(|cell| cell.set(anchor(3))).1), [Some((2, 2)), Some((3, 3))]);
}
