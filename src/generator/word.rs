//! The state word and its compare-and-swap loop.

use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;

use super::{
    backoff::Backoff,
    step::{Claim, EMPTY, SEALED, Sequence},
};
use crate::sync::AtomicU64;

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
pub(crate) struct Word(CachePadded<AtomicU64>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Miss {
    NeedsTick,
    Lost,
}

impl Word {
    pub(crate) fn new() -> Self {
        Self(CachePadded::new(AtomicU64::new(EMPTY)))
    }

    pub(crate) fn load(&self) -> u64 {
        self.0.load(Relaxed)
    }

    /// One try for one ID in the word's own tick.
    #[inline]
    pub(crate) fn try_successor(&self, sequence: Sequence) -> Result<u64, Miss> {
        let word = self.0.load(Relaxed);
        let next = sequence.successor(word).ok_or(Miss::NeedsTick)?;
        self.0.compare_exchange(word, next, Relaxed, Relaxed).map(|_| next).map_err(|_| Miss::Lost)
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
            let word = self.0.load(Relaxed);
            let claim = step(word)?;
            if self.0.compare_exchange(word, claim.last, Relaxed, Relaxed).is_ok() {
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
        self.0.fetch_max(id.min(SEALED - 1), Relaxed);
    }

    /// Ends minting for good. Returns the final word, to the first caller alone.
    pub(crate) fn seal(&self) -> Option<u64> {
        Some(self.0.swap(SEALED, Relaxed)).filter(|word| *word != SEALED)
    }
}
