//! A per-thread handle that mints from blocks.

use std::{
    fmt,
    panic::{RefUnwindSafe, UnwindSafe},
};

use super::{Block, Generator, MintError, error::Refusal, step::Want};
use crate::{
    Id,
    clock::{
        reading::{STALE, TimeSource},
        source::Source,
    },
};

/// One block is at most this share of a tick, and a busy handle leaves the same share to others.
const SHARE_OF_TICK: u64 = 64;
/// Larger blocks are no faster.
const LARGEST_BLOCK: u64 = 8192;

/// A handle for one thread, from [`Generator::local`]. Between blocks it writes no shared memory.
///
/// Its IDs increase, and are unique among all IDs of the generator. Within a tick they are not ordered
/// against other handles' IDs. A block is dropped when its tick has passed. Each tick begins with a
/// block of one ID and doubles from there, so a quiet handle takes no more than it uses.
///
/// ```
/// let ids = snowmint::Generator::new(7)?;
/// let mut local = ids.local();
/// let worker = std::thread::spawn(move || local.next_id());
/// assert_ne!(worker.join().unwrap()?, ids.next_id()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Local {
    block: Block,
    stamp: u64,
    /// A copy of the generator's, to save following a pointer on each call.
    source: Source,
    /// The tick of `block`, and how many IDs this handle has drawn in it.
    tick: u64,
    drawn: u64,
    generator: Generator,
}

impl Local {
    pub(super) fn new(generator: Generator) -> Self {
        let source = generator.shared.minter.source.clone();
        Self { block: Block::EMPTY, stamp: STALE, source, tick: 0, drawn: 0, generator }
    }

    /// The next ID, waiting as [`Generator::next_id`] does.
    ///
    /// # Errors
    ///
    /// The same as [`Generator::next_id`].
    #[inline]
    pub fn next_id(&mut self) -> Result<Id, MintError> {
        match self.take_fresh() {
            Some(id) => Ok(id),
            None => self.refill_waiting(),
        }
    }

    /// The next ID, without waiting.
    ///
    /// # Errors
    ///
    /// The same as [`Generator::try_next_id`].
    #[inline]
    pub fn try_next_id(&mut self) -> Result<Id, MintError> {
        match self.take_fresh() {
            Some(id) => Ok(id),
            None => self.refill().map_err(|refusal| self.generator.shared.refuse(refusal)),
        }
    }

    #[inline]
    fn take_fresh(&mut self) -> Option<Id> {
        if self.source.is_fresh(self.stamp) { self.block.next() } else { None }
    }

    #[cold]
    fn refill_waiting(&mut self) -> Result<Id, MintError> {
        self.refill().or_else(|refusal| self.generator.clone().shared.wait(refusal, || self.refill()))
    }

    #[cold]
    fn refill(&mut self) -> Result<Id, Refusal> {
        let minter = &self.generator.shared.minter;
        if !self.source.is_fresh(self.stamp) {
            let now = minter.read_clock()?;
            if minter.may_keep(self.tick, now) {
                self.stamp = minter.stamp_for(self.tick, now);
            } else {
                (self.block, self.drawn) = (Block::EMPTY, 0);
            }
        }
        loop {
            if let Some(id) = self.block.next() {
                return Ok(id);
            }
            let share = (1 << minter.rules.geometry.seq_bits) / SHARE_OF_TICK;
            let count = self.drawn.min(share).clamp(1, LARGEST_BLOCK);
            let spare = if self.drawn > share { share } else { 0 };
            let (claim, stamp) = minter.claim(Want { count, spare }, None)?;
            let tick = minter.rules.geometry.tick_of(claim.first);
            self.block = Block::new(claim, minter.sequence);
            self.drawn = self.block.len() as u64 + if tick == self.tick { self.drawn } else { 0 };
            (self.tick, self.stamp) = (tick, stamp);
        }
    }
}

impl RefUnwindSafe for Local {}
impl UnwindSafe for Local {}

impl fmt::Debug for Local {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Local").field("generator", &self.generator).finish_non_exhaustive()
    }
}
