//! Turns a wall clock that may step back into time that does not.
//!
//! Time is `max(wall, slow + offset)`. `slow` is monotonic time at 90% of its rate, and `offset` is the
//! largest `wall - slow` seen so far. A healthy wall clock outruns `slow`, so it wins and drags the offset
//! along. After a step back the offset holds, and time goes on at 90% until the wall has caught up.

use std::{
    sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed},
    time::{Duration, UNIX_EPOCH},
};

use super::{
    Clock,
    reading::{CATCH_UP_FACTOR, Reading, STALE, micros_of},
};
use crate::events::event;

/// A smaller gap is rounding or a coarse clock, not a rollback.
const JITTER_MICROS: u64 = 1000;

/// The wall time, read between two monotonic readings.
#[derive(Clone, Copy, Debug)]
struct Sample {
    before: u64,
    wall: u64,
    after: u64,
}

/// The time, and the offset that this sample proves. Each uses the monotonic reading that makes it
/// smaller, so a thread preempted in mid-sample neither runs ahead nor sees a rollback.
fn discipline(offset: i64, sample: Sample) -> (u64, i64) {
    let slow = |monotonic: u64| monotonic - monotonic / CATCH_UP_FACTOR;
    let counted = slow(sample.before).saturating_add_signed(offset);
    (counted.max(sample.wall), sample.wall as i64 - slow(sample.after) as i64)
}

/// Each atomic stands alone and only grows, so `Relaxed` is enough.
#[derive(Debug)]
pub(crate) struct Discipline {
    offset: AtomicI64,
    /// The offset holds still during a rollback, so it identifies one.
    counted_offset: AtomicI64,
    rollbacks: AtomicU64,
}

impl Discipline {
    pub(crate) const fn new() -> Self {
        Self {
            offset: AtomicI64::new(i64::MIN),
            counted_offset: AtomicI64::new(i64::MIN),
            rollbacks: AtomicU64::new(0),
        }
    }

    pub(crate) fn read(&self, clock: &(impl Clock + ?Sized)) -> Reading {
        // Loaded first: an offset newer than our sample would look like a rollback.
        let offset = self.offset.load(Relaxed);
        let sample = Sample {
            before: micros_of(clock.monotonic()),
            wall: micros_of(clock.now().duration_since(UNIX_EPOCH).unwrap_or_default()),
            after: micros_of(clock.monotonic()),
        };
        let (micros, proven) = discipline(offset, sample);
        if proven > offset {
            self.offset.fetch_max(proven, Relaxed);
        }
        let gap = micros - sample.wall;
        if gap < JITTER_MICROS {
            return Reading { micros, rollback: 0, mark: STALE };
        }
        if self.counted_offset.load(Relaxed) < offset
            && self.counted_offset.fetch_max(offset, Relaxed) < offset
        {
            self.rollbacks.fetch_add(1, Relaxed);
            event!(warn, "the wall clock stepped back by {:?}", Duration::from_micros(gap));
        }
        Reading { micros, rollback: gap, mark: STALE }
    }

    pub(crate) fn rollbacks(&self) -> u64 {
        self.rollbacks.load(Relaxed)
    }
}
