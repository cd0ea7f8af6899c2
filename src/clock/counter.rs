//! Time from the CPU's counter, re-anchored to the OS clock so often that a bad counter cannot matter.

use std::{
    sync::OnceLock,
    time::{Duration, SystemTime},
};

use super::{
    Clock, SystemClock,
    anchor::{Anchor, AnchorCell},
    discipline::Discipline,
    reading::{Reading, STALE},
};
use crate::fork;

/// How far from its anchor the counter is believed. Whatever it does (drift, reset, differ between
/// cores), it therefore cannot put an ID further ahead of the OS clock than this.
pub(crate) const TRUST_MICROS: u64 = 2000;

/// An anchor that took longer to read was preempted.
const SLOWEST_ANCHOR_MICROS: u64 = 100;

/// A counter beside the OS clocks. Tests supply faulty ones.
pub(crate) trait Machine: Clock {
    fn count(&self) -> u64;
    fn counts_per_ms(&self) -> u64;
}

#[derive(Debug)]
pub(crate) struct Quanta(quanta::Clock);

impl Machine for Quanta {
    #[inline]
    fn count(&self) -> u64 {
        self.0.raw()
    }

    fn counts_per_ms(&self) -> u64 {
        const COUNTS: u64 = 1 << 32;
        COUNTS * 1_000_000 / self.0.delta_as_nanos(0, COUNTS).max(1)
    }
}

impl Clock for Quanta {
    fn now(&self) -> SystemTime {
        SystemClock.now()
    }

    fn monotonic(&self) -> Duration {
        SystemClock.monotonic()
    }
}

#[derive(Debug)]
pub(crate) struct CounterClock<M = Quanta> {
    machine: M,
    counts_per_ms: u64,
    trusted_counts: u64,
    discipline: &'static Discipline,
    // Padded, because waiting threads rewrite it while others read the fields above.
    anchor: crossbeam_utils::CachePadded<AnchorCell>,
}

/// One for the process, so that every generator on a real clock agrees on the time.
pub(crate) static OS_DISCIPLINE: Discipline = Discipline::new();

impl CounterClock {
    pub(crate) fn shared() -> &'static Self {
        static SHARED: OnceLock<CounterClock> = OnceLock::new();
        fork::once(&SHARED, || Self::new(Quanta(quanta::Clock::new()), &OS_DISCIPLINE))
    }
}

impl<M: Machine> CounterClock<M> {
    pub(crate) fn new(machine: M, discipline: &'static Discipline) -> Self {
        let counts_per_ms = machine.counts_per_ms().max(1);
        let trusted_counts = counts_per_ms * TRUST_MICROS / 1000;
        Self { machine, counts_per_ms, trusted_counts, discipline, anchor: Default::default() }
    }

    /// A stamp is the last count at which it is fresh. One comparison covers both directions.
    #[inline]
    pub(crate) fn is_fresh(&self, stamp: u64) -> bool {
        stamp.wrapping_sub(self.machine.count()) <= self.trusted_counts && stamp != STALE
    }

    pub(crate) fn stamp(&self, mark: u64, micros: u64) -> u64 {
        match mark {
            STALE => STALE,
            _ => mark.wrapping_add(self.counts_in(micros.min(TRUST_MICROS))),
        }
    }

    pub(crate) fn read(&self) -> Reading {
        if let Some(anchor) = self.anchor.get() {
            let count = self.machine.count();
            let elapsed = count.wrapping_sub(anchor.count);
            if elapsed < self.trusted_counts {
                let micros = anchor.micros + elapsed * 1000 / self.counts_per_ms;
                return Reading { micros, rollback: 0, mark: count };
            }
        }
        self.read_exact()
    }

    /// Reads the OS clock and anchors the counter to it.
    pub(crate) fn read_exact(&self) -> Reading {
        let before = self.machine.count();
        let reading = self.discipline.read(&self.machine);
        let after = self.machine.count();
        // A frozen counter took no time and gets no anchor or mark, so every call then asks the OS.
        let sound = (1..=self.counts_in(SLOWEST_ANCHOR_MICROS)).contains(&after.wrapping_sub(before));
        // During a rollback time runs slower than the counter, and each reading must state the gap.
        let anchored = sound && reading.rollback == 0;
        self.anchor.set(anchored.then_some(Anchor { count: after, micros: reading.micros }));
        Reading { mark: if sound { before } else { STALE }, ..reading }
    }

    fn counts_in(&self, micros: u64) -> u64 {
        micros * self.counts_per_ms / 1000
    }
}
