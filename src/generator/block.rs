//! IDs that one compare-and-swap reserved.

use std::iter::FusedIterator;

use super::step::{Claim, Sequence};
use crate::Id;

/// Increasing IDs of one tick, from [`Generator::reserve`](crate::Generator::reserve).
///
/// They count as minted already: they keep their time however late they are taken, and dropped ones are
/// not issued again. A block is plain data, so after a `fork` use it in one process.
// Not `Clone`: a copy would yield the same IDs again.
#[derive(Debug)]
#[must_use = "dropping a block discards its IDs"]
pub struct Block {
    next: u64,
    /// Where `next` stands after the last ID. It may wrap, but a block never spans all 64 bits.
    end: u64,
    stride: u64,
}

impl Block {
    pub(super) const EMPTY: Self = Self { next: 0, end: 0, stride: 1 };

    #[inline]
    pub(super) fn new(claim: Claim, sequence: Sequence) -> Self {
        Self { next: claim.first, end: claim.last.wrapping_add(sequence.stride), stride: sequence.stride }
    }

    /// Fills `slots`, which is no longer than the block.
    #[inline]
    pub(super) fn write_to(self, slots: &mut [Id]) {
        let mut next = self.next;
        for slot in slots {
            *slot = next.into();
            next = next.wrapping_add(self.stride);
        }
    }
}

impl Iterator for Block {
    type Item = Id;

    #[inline]
    fn next(&mut self) -> Option<Id> {
        let id = self.next;
        (id != self.end).then(|| {
            self.next = id.wrapping_add(self.stride);
            id.into()
        })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = (self.end.wrapping_sub(self.next) >> self.stride.trailing_zeros()) as usize;
        (len, Some(len))
    }
}

impl ExactSizeIterator for Block {}
impl FusedIterator for Block {}
