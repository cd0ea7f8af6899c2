//! IDs that one compare-and-swap reserved.

use std::iter::FusedIterator;

use crate::{
    Id,
    mint::sequence::{Claim, Sequence},
};

/// Increasing IDs of one tick, from [`Generator::reserve`](crate::Generator::reserve).
///
/// They count as minted already: they keep their time however late they are taken, and dropped ones are
/// not issued again. A block is plain data, so after a `fork` use it in one process.
///
/// ```
/// let ids = snowmint::Generator::new(1)?;
/// let keys: Vec<snowmint::Id> = ids.reserve(3)?.collect();
/// assert!(keys.is_sorted() && keys.iter().all(|key| *key < ids.next_id().unwrap()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
// Not `Clone`: a copy would yield the same IDs again.
#[derive(Debug)]
#[must_use = "dropping a block discards its IDs"]
pub struct Block {
    next: u64,
    /// Where `next` stands after the current run of evenly spaced IDs. It may wrap, but a run never spans
    /// all 64 bits. Most blocks are one run; `Sequence` shows when they are not.
    run_end: u64,
    /// The number of IDs in later runs.
    later: u64,
    sequence: Sequence,
}

impl Block {
    pub(super) fn empty(sequence: Sequence) -> Self {
        Self { next: 0, run_end: 0, later: 0, sequence }
    }

    /// `len` IDs that lie one stride apart.
    #[inline]
    pub(super) fn of_run(first: u64, len: u64, sequence: Sequence) -> Self {
        Self { next: first, run_end: first.wrapping_add(len * sequence.stride), later: 0, sequence }
    }

    #[inline]
    pub(super) fn new(claim: Claim, sequence: Sequence) -> Self {
        let later = sequence.index_of(claim.last) - sequence.index_of(claim.first) + 1;
        let mut block = Self { later, ..Self::empty(sequence) };
        block.begin_run(claim.first);
        block
    }

    #[inline]
    fn begin_run(&mut self, first: u64) {
        let left_in_run = ((!first & self.sequence.runs[0]) >> self.sequence.stride.trailing_zeros()) + 1;
        let len = self.later.min(left_in_run);
        (self.next, self.run_end) = (first, first.wrapping_add(len * self.sequence.stride));
        self.later -= len;
    }

    #[inline]
    fn begin_next_run(&mut self) {
        let (last, mask) = (self.run_end - self.sequence.stride, self.sequence.mask());
        // With the other bits set, the carry passes over them into the next run.
        self.begin_run((last & !mask) + ((last | !mask).wrapping_add(1) & mask));
    }

    #[inline]
    fn left_in_run(&self) -> usize {
        (self.run_end.wrapping_sub(self.next) >> self.sequence.stride.trailing_zeros()) as usize
    }

    #[inline]
    pub(super) fn next_in_run(&mut self) -> Option<Id> {
        let id = self.next;
        (id != self.run_end).then(|| {
            self.next = id.wrapping_add(self.sequence.stride);
            id.into()
        })
    }

    /// Writes every ID to the start of `slots`, and returns their number.
    #[inline]
    pub(super) fn write_to(mut self, slots: &mut [Id]) -> usize {
        let mut written = 0;
        loop {
            let (mut next, len) = (self.next, self.left_in_run());
            for slot in &mut slots[written..written + len] {
                *slot = next.into();
                next = next.wrapping_add(self.sequence.stride);
            }
            written += len;
            if self.later == 0 {
                return written;
            }
            self.begin_next_run();
        }
    }
}

impl Iterator for Block {
    type Item = Id;

    #[inline]
    fn next(&mut self) -> Option<Id> {
        if self.next == self.run_end && self.later > 0 {
            self.begin_next_run();
        }
        self.next_in_run()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.left_in_run() + self.later as usize;
        (len, Some(len))
    }
}

impl ExactSizeIterator for Block {}
impl FusedIterator for Block {}
