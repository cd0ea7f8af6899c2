//! Time from the CPU's counter, checked against the OS clock after each 2 ms that it counts.

use std::sync::{
    OnceLock,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use super::{
    reading::{Mark, Reading, Stamp},
    units::{Micros, Time},
};
use crate::sys::{fork, time};

/// How far from its anchor the counter is believed. Whatever it does (drift, reset, differ between
/// cores), it therefore cannot put an ID further ahead of the OS clock than this.
pub(crate) const TRUST: Micros = Micros(2000);

/// Calls this far apart never use an anchor before it expires, so they ask the OS and skip the counter.
const QUIET_GAP: Micros = Micros(2 * TRUST.0);
/// If asking the OS took longer, the thread was preempted, and its count does not belong to its time.
const SLOWEST_ANCHOR: Micros = Micros(100);
/// How far the counter's time may fall behind the OS's before the offset between them is renewed.
const LARGEST_LAG: Micros = Micros(10);

/// Fraction bits of the two conversion factors, which replace divisions.
const TO_MICROS_SHIFT: u32 = 48;
const TO_COUNTS_SHIFT: u32 = 16;

/// A counter beside the OS's wall clock. Tests supply faulty ones.
pub(crate) trait Machine {
    fn count(&self) -> u64;
    fn counts_per_ms(&self) -> u64;
    fn wall(&self) -> Time;
}

#[derive(Clone, Debug)]
pub(crate) struct Quanta(quanta::Clock);

impl Quanta {
    pub(crate) fn new() -> Self {
        // quanta calibrates under a lock the first time, and a fork must not copy that lock.
        static CALIBRATED: OnceLock<Quanta> = OnceLock::new();
        fork::once(&CALIBRATED, || Self(quanta::Clock::new())).clone()
    }
}

impl Machine for Quanta {
    #[inline]
    fn count(&self) -> u64 {
        self.0.raw()
    }

    fn counts_per_ms(&self) -> u64 {
        const COUNTS: u64 = 1 << 32;
        COUNTS * 1_000_000 / self.0.delta_as_nanos(0, COUNTS).max(1)
    }

    #[inline(always)]
    fn wall(&self) -> Time {
        Time::after_1970(time::wall())
    }
}

/// The time is the scaled count plus `offset`, and is believed while it lies within `TRUST` after
/// `anchored_at`.
///
/// That bound holds for any pair of the two values, even from different threads' anchors. So they need
/// no lock, and `Relaxed` is enough.
#[derive(Debug)]
#[repr(C)]
pub(crate) struct CounterClock<M = Quanta> {
    /// The time of the last call while calls are far apart; otherwise 0.
    quiet_call_at: AtomicU64,
    /// What the OS said at the last anchor, or 0 for no anchor.
    anchored_at: AtomicU64,
    offset: AtomicU64,
    trusted_counts: u64,
    to_micros: u64,
    to_counts: u64,
    machine: M,
}

impl<M: Machine> CounterClock<M> {
    pub(crate) fn new(machine: M) -> Self {
        let counts_per_ms = machine.counts_per_ms().max(1);
        Self {
            quiet_call_at: AtomicU64::new(0),
            anchored_at: AtomicU64::new(0),
            offset: AtomicU64::new(0),
            trusted_counts: counts_per_ms * TRUST.0 / 1000,
            to_micros: (1000 << TO_MICROS_SHIFT) / counts_per_ms,
            to_counts: (counts_per_ms << TO_COUNTS_SHIFT) / 1000,
            machine,
        }
    }

    /// A stamp is the last count at which it is fresh. One comparison also catches a counter that went back.
    #[inline]
    pub(crate) fn check(&self, stamp: Stamp) -> Result<(), Mark> {
        if stamp == Stamp::STALE {
            return Err(Mark::NONE);
        }
        let count = self.machine.count();
        if stamp.0.wrapping_sub(count) <= self.trusted_counts { Ok(()) } else { Err(Mark(count)) }
    }

    #[inline]
    pub(crate) fn stamp(&self, mark: Mark, span: Micros) -> Stamp {
        match mark {
            Mark::NONE => Stamp::STALE,
            Mark(count) => Stamp(count.wrapping_add(self.counts_in(span.min(TRUST)))),
        }
    }

    #[inline(always)]
    pub(crate) fn read(&self, mark: Mark) -> Reading {
        if let last_call @ 1.. = self.quiet_call_at.load(Relaxed) {
            let wall = self.machine.wall();
            if wall.since(Time(last_call)) < QUIET_GAP {
                return self.end_quiet();
            }
            self.quiet_call_at.store(wall.0, Relaxed);
            return Reading::exact(wall, Mark::NONE);
        }
        let count = if mark == Mark::NONE { self.machine.count() } else { mark.0 };
        let anchored_at = Time(self.anchored_at.load(Relaxed));
        let age = Micros(self.estimate(count).0.wrapping_sub(anchored_at.0));
        if age < TRUST && anchored_at.0 != 0 {
            // Scaling two counts can round the age up by one, and an ID must not come before its tick.
            let wall = anchored_at + Micros(age.0.saturating_sub(1));
            return Reading { wall, confirmed: anchored_at, mark: Mark(count) };
        }
        let wall = self.machine.wall();
        if wall.since(anchored_at) >= QUIET_GAP && anchored_at.0 != 0 {
            self.quiet_call_at.store(wall.0, Relaxed);
            return Reading::exact(wall, Mark::NONE);
        }
        self.anchor(count, wall)
    }

    /// Asks the OS, and anchors the counter to its answer.
    pub(crate) fn read_exact(&self) -> Reading {
        let before = self.machine.count();
        self.anchor(before, self.machine.wall())
    }

    #[cold]
    #[inline(never)]
    fn end_quiet(&self) -> Reading {
        self.quiet_call_at.store(0, Relaxed);
        self.read_exact()
    }

    /// `before` is a count from before the OS said `wall`.
    #[inline(always)]
    fn anchor(&self, before: u64, wall: Time) -> Reading {
        // Usually the counter has kept time since the last anchor, and the offset can stay.
        let has_kept_time = wall.0.wrapping_sub(self.estimate(before).0) <= LARGEST_LAG.0;
        let is_sound = has_kept_time || self.renew_offset(before, wall);
        self.anchored_at.store(if is_sound { wall.0 } else { 0 }, Relaxed);
        // The earlier count makes a stamp expire early, never late.
        Reading::exact(wall, if is_sound { Mark(before) } else { Mark::NONE })
    }

    /// False if no count can be matched with `wall`.
    #[cold]
    #[inline(never)]
    fn renew_offset(&self, before: u64, wall: Time) -> bool {
        let after = self.machine.count();
        // A slow counter, as on many ARM processors, often stands still for a call too. But it keeps time,
        // while a frozen one falls ever further behind.
        let is_frozen = after == before && self.estimate(after) <= wall;
        let is_sound = !is_frozen && after.wrapping_sub(before) <= self.counts_in(SLOWEST_ANCHOR);
        if is_sound {
            // The later count makes later times err behind the OS, never ahead of it.
            self.offset.store(wall.0.wrapping_sub(self.scale(after)), Relaxed);
        }
        is_sound
    }

    #[inline]
    fn estimate(&self, count: u64) -> Time {
        Time(self.scale(count).wrapping_add(self.offset.load(Relaxed)))
    }

    #[inline]
    fn scale(&self, count: u64) -> u64 {
        ((u128::from(count) * u128::from(self.to_micros)) >> TO_MICROS_SHIFT) as u64
    }

    #[inline]
    fn counts_in(&self, span: Micros) -> u64 {
        (span.0 * self.to_counts) >> TO_COUNTS_SHIFT
    }
}
