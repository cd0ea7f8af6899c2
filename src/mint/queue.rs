//! Keeps IDs back for calls that wait, so that the thread that wakes first cannot drain every tick.
//!
//! A call that waits says how many IDs it needs, and others then leave that many at the end of each tick.
//! So it finds its IDs whenever in the tick it wakes. Nobody waits for another thread: if a call is late,
//! what was kept for it goes unused.

use std::sync::atomic::Ordering::Relaxed;

use super::sequence::{Sequence, Want};
use crate::sys::sync::AtomicU64;

/// When more calls wait than a tick has IDs, those that have waited for more ticks come first. Calls that
/// have waited for this many are equal.
const RANKS: usize = 3;
/// One call has no more than this share of a tick kept for it.
const SHARE_OF_A_CALL: u64 = 16;
/// This share of a tick is never kept back, so that futures which are never polled again cannot stop others.
const SHARE_OF_NEWCOMERS: u64 = 8;

/// The IDs kept back for each rank. The counts decide who mints first and never which IDs are free, so
/// `Relaxed` is enough.
#[derive(Debug, Default)]
pub(crate) struct Queue([AtomicU64; RANKS]);

/// A call's standing in the queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Turn {
    /// The ticks that it has waited for, up to `RANKS`.
    rank: usize,
    /// The IDs kept for it.
    kept: u64,
}

impl Turn {
    /// A call that has not waited.
    pub(crate) const NEWCOMER: Self = Self { rank: 0, kept: 0 };
}

impl Queue {
    /// What a call may take of what it wants, given the others that wait.
    #[inline]
    pub(crate) fn limit(&self, want: Want, turn: Turn, sequence: &Sequence) -> Want {
        if self.kept_from(0) <= turn.kept {
            return want;
        }
        let most = sequence.last - sequence.last / SHARE_OF_NEWCOMERS;
        let count = if turn == Turn::NEWCOMER { want.count } else { want.count.min(turn.kept) };
        Want { count, spare: want.spare.max(self.kept_from(turn.rank).min(most)) }
    }

    #[inline]
    fn kept_from(&self, lowest: usize) -> u64 {
        self.0[lowest..].iter().fold(0, |sum, kept| sum.wrapping_add(kept.load(Relaxed)))
    }
}

/// A call's entry in the queue. Dropping it leaves the queue, so a cancelled future keeps nothing back.
#[derive(Debug)]
pub(crate) struct Place<'a> {
    queue: &'a Queue,
    holds: &'a AtomicU64,
    needs: u64,
    pub(crate) turn: Turn,
}

impl<'a> Place<'a> {
    /// For a call that wants `count` IDs. It keeps nothing back until `move_up`.
    pub(crate) fn new(queue: &'a Queue, holds: &'a AtomicU64, count: u64, sequence: &Sequence) -> Self {
        Self { queue, holds, needs: count.min(sequence.last / SHARE_OF_A_CALL + 1), turn: Turn::NEWCOMER }
    }

    /// The call is about to wait for one more tick.
    pub(crate) fn move_up(&mut self) {
        if let Some(higher) = self.queue.0.get(self.turn.rank) {
            // Added before it is taken away, so that the IDs are kept throughout.
            higher.fetch_add(self.needs, Relaxed);
            self.holds.fetch_add(1, Relaxed);
            self.leave_rank();
            self.turn = Turn { rank: self.turn.rank + 1, kept: self.needs };
        }
    }

    fn leave_rank(&self) {
        if let Some(index) = self.turn.rank.checked_sub(1) {
            self.queue.0[index].fetch_sub(self.needs, Relaxed);
            self.holds.fetch_sub(1, Relaxed);
        }
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.leave_rank();
    }
}
