//! Where a call gets the time from, as cheaply as it can be had.
//!
//! Asking the OS costs more than the rest of a call. So its last answer is kept as the *anchor*, and calls work
//! out the time from that for a while. A wrong anchor makes an ID's time wrong. It never makes an ID repeat.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{
    machine::Machine,
    units::{Micros, Time},
};
use crate::sys::time::out_of_the_way;

/// How long an anchor is believed, unless `Builder::trust_counter` says otherwise.
pub(crate) const DEFAULT_TRUST: Micros = Micros(2000);
/// If asking the OS took longer, the thread was preempted, and its count does not belong to the answer.
const SLOWEST_ANSWER: Micros = Micros(100);
/// Leaves the counter so far behind any anchor that the next call asks the OS.
const NO_OFFSET: u64 = 0;
/// The time from one beat of the ticker to the next.
const BEAT_PERIOD: Micros = Micros(1000);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Source {
    Counter(Counter),
    Ticker,
    /// Every call asks the clock: a user's, or the OS's where there is neither counter nor thread.
    Clock,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Counter {
    /// In units of 2^-64, so that the upper half of a product is the result.
    pub(crate) micros_per_count: u64,
    /// How many microseconds after the anchor the counter is believed. Whatever it does (drift, reset, differ
    /// between cores), it therefore cannot put an ID further ahead of the OS clock than this.
    pub(crate) trust: u32,
    /// False where quanta found no steady counter in the processor, and counts by the OS's monotonic clock.
    pub(crate) is_register: bool,
}

/// The wall time, which may have stepped back.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    pub(crate) wall: Time,
    /// What has to be added to the counter's microseconds to give the wall time.
    pub(crate) offset: u64,
    /// True if a clock has just said `wall`. False if it rests on the anchor.
    pub(crate) is_fresh: bool,
}

/// The last fresh reading at which an ID was issued.
///
/// A time is believed only while it lies shortly after `at`. That bound holds whichever offset is paired with `at`,
/// even another thread's. So the two need no lock, and `Relaxed` is enough.
#[derive(Debug, Default)]
pub(crate) struct Anchor {
    at: AtomicU64,
    offset: AtomicU64,
}

impl Anchor {
    #[inline(always)]
    pub(crate) fn set(&self, at: Time, offset: u64) {
        self.at.store(at.0, Relaxed);
        self.offset.store(offset, Relaxed);
    }

    pub(crate) fn clear(&self) {
        self.set(Time(0), NO_OFFSET);
    }
}

impl Source {
    /// The time, or `None` if it takes `read_exact`. This is inlined into the user's code.
    #[inline(always)]
    pub(crate) fn read(&self, machine: &impl Machine, anchor: &Anchor) -> Option<Reading> {
        if !matches!(self, Self::Counter(Counter { is_register: true, .. })) {
            out_of_the_way();
            if let Self::Ticker = self {
                let wall = machine.beat().time()?;
                // A beat is news unless an ID was issued during it, which would have left the anchor there.
                let is_fresh = anchor.at.load(Relaxed).wrapping_sub(wall.0) >= BEAT_PERIOD.0;
                return Some(Reading { wall, offset: NO_OFFSET, is_fresh });
            }
        }
        let Self::Counter(counter) = self else { return None };
        let count = machine.count(counter.is_register);
        let offset = anchor.offset.load(Relaxed);
        let estimate = counter.micros(count).wrapping_add(offset);
        if estimate.wrapping_sub(anchor.at.load(Relaxed)) >= u64::from(counter.trust) {
            out_of_the_way();
            return Some(counter.ask_os(machine, count, offset));
        }
        // Rounding can add a microsecond, and an ID must not come before its tick.
        Some(Reading { wall: Time(estimate.wrapping_sub(1)), offset, is_fresh: false })
    }

    /// Asks the clock itself, in case the counter or the ticker is stuck.
    pub(crate) fn read_exact(&self, machine: &impl Machine, anchor: &Anchor) -> Reading {
        if let Self::Counter(counter) = self {
            return counter.ask_os(machine, machine.count(counter.is_register), anchor.offset.load(Relaxed));
        }
        if let Self::Ticker = self {
            machine.beat().answer();
        }
        Reading { wall: machine.wall(), offset: NO_OFFSET, is_fresh: true }
    }
}

impl Counter {
    #[inline(always)]
    pub(crate) fn micros(&self, count: u64) -> u64 {
        ((u128::from(count) * u128::from(self.micros_per_count)) >> 64) as u64
    }

    /// Asks the OS, and matches the counter with its answer. `before` is a count that was read just now.
    #[inline(always)]
    fn ask_os(&self, machine: &impl Machine, before: u64, old_offset: u64) -> Reading {
        let wall = machine.os_wall();
        let after = machine.count(self.is_register);
        // The later count makes later times err behind the OS, never ahead of it.
        let mut offset = wall.0.wrapping_sub(self.micros(after));
        // A slow counter, as on many ARM processors, often stands still for a call too. But it keeps time,
        // while a frozen one falls ever further behind.
        let change = offset.wrapping_sub(old_offset).cast_signed();
        if (after == before && change >= 0) || self.micros(after.wrapping_sub(before)) > SLOWEST_ANSWER.0 {
            out_of_the_way();
            offset = if change.unsigned_abs() <= SLOWEST_ANSWER.0 { old_offset } else { NO_OFFSET };
        }
        Reading { wall, offset, is_fresh: true }
    }
}
