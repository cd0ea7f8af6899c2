//! The pure step: from the last ID and the time to the next IDs, or to a refusal.

use super::error::Refusal;
use crate::{
    Timestamp,
    clock::reading::Reading,
    layout::geometry::{Geometry, max_of},
};

/// The word before anything is issued. ID 0 is skipped so that it can mean this.
pub(crate) const EMPTY: u64 = 0;
/// The word after a release. Its sequence is used up in every layout, and it is never issued.
pub(crate) const SEALED: u64 = u64::MAX;

/// The settings that a step depends on. Times are in microseconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    pub(crate) geometry: Geometry,
    pub(crate) max_lead: u64,
    pub(crate) max_rollback: u64,
    pub(crate) spread: bool,
}

/// The right to open ticks up to `last_tick` as `node`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Grant {
    pub(crate) node: u64,
    pub(crate) last_tick: u64,
}

impl Grant {
    /// A fixed node's: good for any width of `time`.
    pub(crate) fn forever(geometry: &Geometry, node: u64) -> Self {
        Self { node, last_tick: geometry.tick_of(u64::MAX) }
    }

    /// Opens nothing once the word has been raised, which uses up tick 0.
    pub(crate) fn expired(node: u64) -> Self {
        Self { node, last_tick: 0 }
    }
}

/// Up to `count` IDs, at least one, leaving the last `spare` of the tick to others.
#[derive(Clone, Copy, Debug)]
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

/// IDs of one tick and node with consecutive sequence numbers. `last` becomes the word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Claim {
    pub(crate) first: u64,
    pub(crate) last: u64,
}

/// Where the sequence sits in an ID, in the form that the common call needs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sequence {
    mask: u64,
    /// The difference between two consecutive IDs.
    pub(crate) stride: u64,
}

impl Sequence {
    pub(crate) fn of(geometry: &Geometry) -> Self {
        Self { mask: max_of(geometry.seq_bits) << geometry.seq_shift, stride: 1 << geometry.seq_shift }
    }

    /// The next IDs in the word's own tick. These need no check, because opening the tick made them all.
    #[inline]
    pub(crate) fn stay(self, word: u64, want: Want) -> Option<Claim> {
        let shift = self.stride.trailing_zeros();
        // The second limit keeps `SEALED` back in the last tick of a 64-bit layout.
        let room = (!word & self.mask).min((SEALED - 1).saturating_sub(word)) >> shift;
        let count = want.count.min(room.saturating_sub(want.spare));
        (count > 0).then(|| Claim { first: word + self.stride, last: word + (count << shift) })
    }

    /// `stay` for one ID, in fewer instructions.
    #[inline]
    pub(crate) fn successor(self, word: u64) -> Option<u64> {
        let next = word.wrapping_add(self.stride);
        (next & self.mask != 0 && next != SEALED).then_some(next)
    }
}

impl Rules {
    pub(crate) fn start_micros(&self, tick: u64) -> u64 {
        self.geometry.start_ms(tick).saturating_mul(1000)
    }

    pub(crate) fn tick_at(&self, micros: u64) -> Result<u64, Refusal> {
        let now = Timestamp::from_unix_ms(micros / 1000);
        match self.geometry.tick_at(now.unix_ms()) {
            None => Err(Refusal::BeforeEpoch { now, epoch: Timestamp::from_unix_ms(self.geometry.epoch_ms) }),
            Some(tick) if tick > self.geometry.last_tick() => Err(self.range_ended(micros)),
            Some(tick) => Ok(tick),
        }
    }

    fn range_ended(&self, micros: u64) -> Refusal {
        let (now, last) = (micros / 1000, self.geometry.last_ms());
        Refusal::RangeEnded { now: Timestamp::from_unix_ms(now), last: Timestamp::from_unix_ms(last) }
    }

    /// Every ID of the claim is greater than `word`, whatever `now` says.
    pub(crate) fn step(&self, word: u64, now: Reading, grant: Grant, want: Want) -> Result<Claim, Refusal> {
        if word == SEALED {
            return Err(Refusal::Released);
        }
        if now.rollback > self.max_rollback {
            return Err(Refusal::Rollback { gap: now.rollback, limit: self.max_rollback });
        }
        let (now_tick, word_tick) = (self.tick_at(now.micros)?, self.geometry.tick_of(word));
        let tick = if word == EMPTY || now_tick > word_tick {
            now_tick
        } else if let Some(claim) = Sequence::of(&self.geometry).stay(word, want) {
            return Ok(claim);
        } else {
            word_tick + 1
        };
        self.open(tick, word, now.micros, grant, want)
    }

    fn open(&self, tick: u64, word: u64, now: u64, grant: Grant, want: Want) -> Result<Claim, Refusal> {
        if tick > self.geometry.last_tick() {
            return Err(self.range_ended(now));
        }
        let wait = self.start_micros(tick).saturating_sub(now + self.max_lead);
        if wait > 0 {
            return Err(Refusal::Exhausted { tick, wait });
        }
        if tick > grant.last_tick {
            return Err(Refusal::LeaseExpired { node: grant.node });
        }
        let start = self.geometry.pack(tick, grant.node, self.first_sequence(tick, word, want));
        let sequence = Sequence::of(&self.geometry);
        let first = if start == EMPTY { sequence.stride } else { start };
        let rest = sequence.stay(first, Want { count: want.count - 1, ..want });
        Ok(Claim { first, last: rest.map_or(first, |rest| rest.last) })
    }

    /// 0, or with `spread` a hash of the tick within the lowest quarter, unless that room is needed.
    fn first_sequence(&self, tick: u64, word: u64, want: Want) -> u64 {
        let max = max_of(self.geometry.seq_bits);
        let busy = self.geometry.seq_of(word).max(want.count) > max / 2;
        if !self.spread || busy {
            return 0;
        }
        // Multiply, fold, multiply: ticks at any regular interval come out evenly in the low bits.
        const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
        let mixed = tick.wrapping_mul(ODD);
        (mixed ^ (mixed >> 32)).wrapping_mul(ODD).rotate_left(32) & (max / 4)
    }
}
