//! The time that the ticker thread publishes each millisecond, and how it learns whether anyone needs that.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::units::Time;
use crate::sys::sync::AtomicU64;

/// The thread asks whether anyone still mints. The next caller answers by clearing this.
const ASKING: u64 = 1;
/// No thread keeps the time up to date. Only the thread clears this, so callers never trust one that is gone.
const RESTING: u64 = 2;
const FLAG_BITS: u32 = 2;
const ONE_MICROSECOND: u64 = 1 << FLAG_BITS;

/// ```text
/// | microseconds since 1970 | RESTING | ASKING |
/// ```
///
/// Callers write to it only when they are asked, so between beats each core keeps it in its cache. They never
/// wake the thread, which would take a system call: it looks for their answer by itself.
#[derive(Debug)]
pub(crate) struct Beat(pub(crate) AtomicU64);

impl Beat {
    pub(crate) const NO_THREAD: u64 = RESTING;

    /// A value that changes with every beat and with `disturb`.
    #[inline(always)]
    pub(crate) fn mark(&self) -> u64 {
        // Acquire pairs with `disturb`: whoever sees the change also sees the release that caused it.
        self.0.load(Acquire)
    }

    /// `None` while the thread rests, or wants an answer.
    #[inline(always)]
    pub(crate) fn time(&self) -> Option<Time> {
        Self::time_in(self.0.load(Relaxed))
    }

    #[inline(always)]
    pub(crate) fn time_in(mark: u64) -> Option<Time> {
        (mark & (ASKING + RESTING) == 0).then_some(Time(mark >> FLAG_BITS))
    }

    /// Tells the thread that someone mints, if it asks.
    pub(crate) fn answer(&self) {
        if self.is_asking() {
            self.0.fetch_and(!ASKING, Relaxed);
        }
    }

    /// Changes the mark, so that every `Local` checks its batch again.
    pub(crate) fn disturb(&self) {
        self.0.fetch_add(ONE_MICROSECOND, Release);
    }

    /// For the thread: publishes the time, and keeps its question standing.
    pub(crate) fn pulse(&self, now: Time) {
        // The closure always gives a value, so this cannot fail.
        let _ = self.0.fetch_update(Relaxed, Relaxed, |word| Some((now.0 << FLAG_BITS) + (word & ASKING)));
    }

    /// For the thread: asks whether anyone still mints.
    pub(crate) fn ask(&self) {
        self.0.fetch_or(ASKING, Relaxed);
    }

    pub(crate) fn is_asking(&self) -> bool {
        self.0.load(Relaxed) & ASKING != 0
    }

    /// The thread stops beating, or is gone: there is no time until the next `pulse`.
    pub(crate) fn rest(&self) {
        self.0.fetch_or(RESTING, Relaxed);
    }
}
