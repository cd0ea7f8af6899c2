//! What a generator asks of its clock.

use std::time::Duration;

/// A stamp or mark that is never fresh.
pub(crate) const STALE: u64 = 0;

/// After a step back, time is counted slow by one part in this many, so the gap closes in this many
/// times its size.
pub(crate) const CATCH_UP_FACTOR: u64 = 10;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    /// The time for new IDs, in microseconds since 1970.
    pub(crate) micros: u64,
    /// How far that is ahead of a wall clock that stepped back; otherwise 0.
    pub(crate) rollback: u64,
    /// Where the source's cheap signal (counter or beat) stood, or `STALE`.
    pub(crate) mark: u64,
}

/// Working out the time takes a division, and now and then a call to the OS. So a generator does it
/// once a tick and keeps a *stamp*, which answers "is it still that tick?" with one comparison.
/// A wrong answer makes an ID's time old, never a repeat.
pub(crate) trait TimeSource {
    /// Always false in a forked child.
    fn is_fresh(&self, stamp: u64) -> bool;

    /// A stamp that is fresh for about `micros` after the mark, or for less.
    fn stamp(&self, mark: u64, micros: u64) -> u64;

    /// May be extrapolated from the counter.
    fn read(&self) -> Reading;

    /// Asks the underlying clock.
    fn read_exact(&self) -> Reading;

    /// Whether this process is a fork of the one that made the source.
    fn is_inherited(&self) -> bool;
}

/// Saturates at 146,000 years, which leaves room to add and subtract.
pub(crate) fn micros_of(duration: Duration) -> u64 {
    duration.as_micros().min(1 << 62) as u64
}
