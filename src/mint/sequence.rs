//! Counting through the IDs of one tick.

use crate::layout::geometry::{Geometry, max_of};

/// The word before anything is issued. ID 0 is skipped so that it can mean this.
pub(crate) const EMPTY: u64 = 0;
/// The word after a release. Its sequence is used up in every layout, and it is never issued.
pub(crate) const SEALED: u64 = u64::MAX;

/// Up to `count` IDs, at least one, leaving the last `spare` of the tick to others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Want {
    pub(crate) count: u64,
    pub(crate) spare: u64,
}

impl Want {
    pub(crate) const ONE: Self = Self::up_to(1);

    pub(crate) const fn up_to(count: u64) -> Self {
        Self { count, spare: 0 }
    }
}

/// IDs that follow each other in one tick. `last` becomes the word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Claim {
    pub(crate) first: u64,
    pub(crate) last: u64,
}

/// The bits that count within a tick: the `seq` field and, for a block of 2^k nodes, the node's lowest k
/// bits. Read together they are an ID's *index* in its tick.
///
/// They are mostly one run of bits. The rest of the node and a tag can cut them into two or three:
///
/// ```text
/// | time | run 2: seq | rest of the node | run 1 | tag | run 0 |
/// ```
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sequence {
    /// The difference between two IDs that follow each other in the lowest run.
    pub(crate) stride: u64,
    /// The bits of each run, from the lowest. 0 for a run that is not there.
    pub(crate) runs: [u64; 3],
    /// The highest of those bits, which is set in the upper half of a tick's IDs.
    #[cfg_attr(not(feature = "std"), allow(dead_code, reason = "statistics need std"))]
    pub(crate) half: u64,
    /// The largest index.
    pub(crate) last: u64,
    /// How much higher each run lies in the ID than in the index.
    shifts: [u8; 3],
}

impl Sequence {
    /// For a block of 2^`block_bits` nodes.
    pub(crate) const fn of(geometry: &Geometry, block_bits: u8) -> Self {
        let mut rest = geometry.pack(0, max_of(block_bits), max_of(geometry.seq_bits));
        let (stride, half) = (1 << rest.trailing_zeros(), 1 << rest.ilog2());
        let (mut runs, mut shifts, mut counted, mut at) = ([0; 3], [0; 3], 0, 0);
        while rest != 0 {
            let lowest = rest.trailing_zeros();
            // Adding the lowest bit carries through its run, and clears just that.
            runs[at] = rest & !(rest + (1 << lowest));
            shifts[at] = (lowest - counted) as u8;
            counted += runs[at].count_ones();
            rest -= runs[at];
            at += 1;
        }
        Self { stride, runs, half, last: max_of(counted as u8), shifts }
    }

    #[inline]
    pub(crate) fn index_of(&self, id: u64) -> u64 {
        self.sum_of_runs(|run, shift| (id & run) >> shift)
    }

    /// What an index adds to the first ID of its tick.
    #[inline]
    pub(crate) fn bits_of(&self, index: u64) -> u64 {
        self.sum_of_runs(|run, shift| (index << shift) & run)
    }

    #[inline(always)]
    fn sum_of_runs(&self, part: impl Fn(u64, u8) -> u64) -> u64 {
        let part = |at: usize| part(self.runs[at], self.shifts[at]);
        if self.runs[1] == 0 { part(0) } else { part(0) + part(1) + part(2) }
    }

    #[inline]
    pub(crate) fn mask(&self) -> u64 {
        self.runs.iter().sum()
    }

    /// Takes more IDs from the tick that is already open. The lease and the lead were checked when the
    /// tick was opened, and hold for all of it, so they are not checked again.
    #[inline]
    pub(crate) fn after(&self, word: u64, want: Want) -> Option<Claim> {
        let index = self.index_of(word);
        let start = word & !self.mask();
        // In the last tick of a 64-bit layout, the last ID would be `SEALED`.
        let last = self.last - u64::from(start + self.mask() == SEALED);
        let count = want.count.min(last.saturating_sub(index).saturating_sub(want.spare));
        (count > 0).then(|| Claim {
            first: start + self.bits_of(index + 1),
            last: start + self.bits_of(index + count),
        })
    }

    /// The shortcut gives up when these bits are all set: at the end of the lowest run, and half-way through a tick,
    /// so that the slow path can count busy ticks at no cost to other calls.
    #[cfg(feature = "std")]
    pub(crate) fn quick_bits(&self) -> u64 {
        self.runs[0] & !self.half | (self.stride - 1)
    }
}
