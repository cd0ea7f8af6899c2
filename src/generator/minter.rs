//! Joins the word, the step and the clock into calls that never wait.

use std::sync::{
    Arc,
    atomic::Ordering::{Acquire, Relaxed, Release},
};

use super::{
    backoff::Backoff,
    error::Refusal,
    step::{Claim, Grant, Rules, SEALED, Sequence, Want},
    word::{Miss, Word},
};
use crate::{
    clock::reading::{Reading, STALE, TimeSource},
    sync::AtomicU64,
};

#[derive(Debug)]
pub(crate) struct Minter<T> {
    pub(crate) source: T,
    pub(crate) rules: Rules,
    pub(crate) sequence: Sequence,
    pub(crate) word: Arc<Word>,
    backoff: Backoff,
    /// While this is fresh, the clock has not passed the word's tick. Stored with Release after a swap
    /// and loaded with Acquire, so whoever finds it fresh also sees the tick that the swap opened.
    stamp: AtomicU64,
    borrowed_ticks: AtomicU64,
}

impl<T: TimeSource> Minter<T> {
    pub(crate) fn new(source: T, rules: Rules, word: Arc<Word>, backoff: Backoff) -> Self {
        Self {
            source,
            sequence: Sequence::of(&rules.geometry),
            word,
            backoff,
            stamp: AtomicU64::new(STALE),
            borrowed_ticks: AtomicU64::new(0),
            rules,
        }
    }

    /// The common call: read the clock, load, compare, swap. After a miss, call `claim`.
    #[inline]
    pub(crate) fn try_one(&self) -> Result<u64, Miss> {
        if !self.source.is_fresh(self.stamp.load(Acquire)) {
            return Err(Miss::NeedsTick);
        }
        self.word.try_successor(self.sequence)
    }

    /// The next IDs, and a stamp that stays fresh while the clock has not passed their tick.
    /// `miss` is how `try_one` ended, if the caller came from there.
    #[inline]
    pub(crate) fn claim(&self, want: Want, miss: Option<Miss>) -> Result<(Claim, u64), Refusal> {
        let mut backoff = self.backoff;
        if miss == Some(Miss::Lost) {
            self.word.back_off(&self.sequence, &mut backoff);
        }
        let stamp = self.stamp.load(Acquire);
        // Reading the counter again before a retry would make it a slow one.
        if (miss == Some(Miss::Lost) || self.source.is_fresh(stamp))
            && let Ok(claim) =
                self.word.advance(&self.sequence, backoff, |word| self.sequence.stay(word, want).ok_or(()))
        {
            return Ok((claim, stamp));
        }
        self.claim_by_the_clock(want)
    }

    #[cold]
    fn claim_by_the_clock(&self, want: Want) -> Result<(Claim, u64), Refusal> {
        let mut now = self.read_clock()?;
        let mut stepped_from = 0;
        let claim = self.word.advance(&self.sequence, self.backoff, |word| {
            stepped_from = word;
            self.rules.step(word, now, self.grant(), want).or_else(|_| {
                // Our reading may be older than the word, or from a stuck counter: ask again first.
                now = self.source.read_exact();
                self.rules.step(word, now, self.grant(), want)
            })
        })?;
        let tick = self.rules.geometry.tick_of(claim.last);
        let opened = tick != self.rules.geometry.tick_of(stepped_from);
        if opened && self.rules.start_micros(tick) > now.micros {
            self.borrowed_ticks.fetch_add(1, Relaxed);
        }
        let stamp = self.stamp_for(tick, now);
        // Some clocks never give a fresh stamp; do not dirty the cache line for them.
        if self.stamp.load(Relaxed) != stamp {
            self.stamp.store(stamp, Release);
        }
        Ok((claim, stamp))
    }

    pub(crate) fn read_clock(&self) -> Result<Reading, Refusal> {
        if self.source.is_inherited() { Err(Refusal::Forked) } else { Ok(self.source.read()) }
    }

    /// Whether IDs that were claimed in `tick` may still be handed out.
    pub(crate) fn may_keep(&self, tick: u64, now: Reading) -> bool {
        now.micros < self.rules.start_micros(tick + 1)
            && now.rollback <= self.rules.max_rollback
            && self.word.load() != SEALED
    }

    pub(crate) fn stamp_for(&self, tick: u64, now: Reading) -> u64 {
        self.source.stamp(now.mark, self.rules.start_micros(tick + 1).saturating_sub(now.micros))
    }

    pub(crate) fn grant(&self) -> Grant {
        self.word.grant(&self.rules.geometry)
    }

    pub(crate) fn set_grant(&self, grant: Grant) {
        self.word.set_grant(&self.rules.geometry, grant);
    }

    /// Moves to a node whose ticks below `floor` may belong to someone else.
    pub(crate) fn switch(&self, floor: u64, grant: Grant) {
        self.skip_through(floor.saturating_sub(1));
        self.set_grant(grant);
    }

    /// Makes sure that every later ID is in a later tick.
    pub(crate) fn skip_through(&self, tick: u64) {
        self.word.raise(self.rules.geometry.last_id_of(tick));
    }

    /// Ends minting for good. Returns the last tick in use, to the first caller alone.
    pub(crate) fn seal(&self) -> Option<u64> {
        self.word.seal().map(|word| self.rules.geometry.tick_of(word))
    }

    pub(crate) fn borrowed_ticks(&self) -> u64 {
        self.borrowed_ticks.load(Relaxed)
    }
}
