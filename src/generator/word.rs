//! The state word and its compare-and-swap loop.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crossbeam_utils::CachePadded;

use super::{
    backoff::Backoff,
    step::{Claim, EMPTY, Grant, SEALED, Sequence},
};
use crate::{layout::geometry::Geometry, sync::AtomicU64};

/// The last ID issued:
///
/// ```text
/// | tick | node | sequence |     (the fields in the layout's order)
/// ```
///
/// **The word only grows**, and a caller owns exactly the IDs that its own swap stepped over. That alone
/// makes IDs unique. All writes are read-modify-writes of one location, which have one order under any
/// memory ordering, and the word publishes nothing else: so `Relaxed` is enough.
#[derive(Debug)]
pub(crate) struct Word(CachePadded<Line>);

/// The grant is read when a tick opens and written once a renewal, so it can share the word's cache line.
#[derive(Debug)]
struct Line {
    last: AtomicU64,
    /// The `Grant`, packed like an ID so that a node is never paired with another node's last tick.
    grant: AtomicU64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Miss {
    NeedsTick,
    Lost,
}

impl Word {
    pub(crate) fn new(geometry: &Geometry, grant: Grant) -> Self {
        let word = Self(CachePadded::new(Line { last: AtomicU64::new(EMPTY), grant: AtomicU64::new(0) }));
        word.set_grant(geometry, grant);
        word
    }

    pub(crate) fn grant(&self, geometry: &Geometry) -> Grant {
        // Acquire pairs with `set_grant`: a swap under this grant comes after the raise that preceded it.
        let packed = self.0.grant.load(Acquire);
        Grant { node: geometry.node_of(packed), last_tick: geometry.tick_of(packed) }
    }

    pub(crate) fn set_grant(&self, geometry: &Geometry, grant: Grant) {
        self.0.grant.store(geometry.pack(grant.last_tick, grant.node, 0), Release);
    }

    pub(crate) fn load(&self) -> u64 {
        self.0.last.load(Relaxed)
    }

    /// One try for one ID in the word's own tick.
    #[inline]
    pub(crate) fn try_successor(&self, sequence: Sequence) -> Result<u64, Miss> {
        let word = self.0.last.load(Relaxed);
        let next = sequence.successor(word).ok_or(Miss::NeedsTick)?;
        self.0.last.compare_exchange(word, next, Relaxed, Relaxed).map(|_| next).map_err(|_| Miss::Lost)
    }

    /// Applies `step` until a swap succeeds. A refusal leaves the word as it was.
    #[inline]
    pub(crate) fn advance<E>(
        &self,
        sequence: &Sequence,
        mut backoff: Backoff,
        mut step: impl FnMut(u64) -> Result<Claim, E>,
    ) -> Result<Claim, E> {
        loop {
            let word = self.0.last.load(Relaxed);
            let claim = step(word)?;
            if self.0.last.compare_exchange(word, claim.last, Relaxed, Relaxed).is_ok() {
                return Ok(claim);
            }
            self.back_off(sequence, &mut backoff);
        }
    }

    #[cold]
    pub(crate) fn back_off(&self, sequence: &Sequence, backoff: &mut Backoff) {
        backoff.lost(|| self.load() >> sequence.stride.trailing_zeros());
    }

    /// Gives up every ID up to `id`. Never lowers the word, seals it or unseals it.
    pub(crate) fn raise(&self, id: u64) {
        self.0.last.fetch_max(id.min(SEALED - 1), Relaxed);
    }

    /// Ends minting for good. Returns the final word, to the first caller alone.
    pub(crate) fn seal(&self) -> Option<u64> {
        Some(self.0.last.swap(SEALED, Relaxed)).filter(|word| *word != SEALED)
    }
}
