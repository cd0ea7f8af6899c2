//! The pure step: from the last ID and the time to the next IDs, or to a refusal.

use super::{
    error::Refusal,
    sequence::{Claim, EMPTY, SEALED, Sequence, Want},
    ticks::{Tick, Ticks},
};
use crate::{
    clock::units::{Micros, Time},
    layout::geometry::Geometry,
};

/// The settings that a step depends on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    pub(crate) sequence: Sequence,
    pub(crate) ticks: Ticks,
    /// Earlier ticks are not used, because of `after`. It is no part of the word, which other generators
    /// may share.
    pub(crate) first_tick: Tick,
    pub(crate) max_lead: Micros,
    /// `Micros::MAX` to ride out any step back.
    pub(crate) max_rollback: Micros,
    pub(crate) spread: bool,
    /// The generator has a block of 2^`block_bits` nodes.
    #[cfg_attr(not(feature = "std"), allow(dead_code, reason = "the registry needs std"))]
    pub(crate) block_bits: u8,
    pub(crate) geometry: Geometry,
}

/// The right to open ticks below `end` as `node`, which for a block is its lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Grant {
    pub(crate) node: u64,
    pub(crate) end: Tick,
}

impl Grant {
    /// A fixed node's: good for any width of `time`.
    pub(crate) const fn forever(geometry: &Geometry, node: u64) -> Self {
        Self { node, end: Tick(geometry.tick_of(u64::MAX)).next() }
    }

    /// Opens nothing.
    #[cfg(feature = "std")]
    pub(crate) const fn expired(node: u64) -> Self {
        Self { node, end: Tick(0) }
    }
}

/// All that a step reads, besides the settings.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Situation {
    pub(crate) word: u64,
    /// Whether the word was raised to its value, which says nothing about how busy its tick was.
    pub(crate) is_skipped: bool,
    pub(crate) grant: Grant,
    pub(crate) time: Time,
    /// How far the wall clock is behind `time`.
    pub(crate) rollback: Micros,
}

impl Rules {
    /// The default settings.
    pub(crate) const fn new(geometry: Geometry, block_bits: u8) -> Self {
        Self {
            sequence: Sequence::of(&geometry, block_bits),
            ticks: Ticks::of(&geometry),
            first_tick: Tick(0),
            max_lead: Micros::ZERO,
            max_rollback: Micros::MAX,
            spread: false,
            block_bits,
            geometry,
        }
    }

    #[inline]
    pub(crate) fn tick_of(&self, id: u64) -> Tick {
        Tick(self.geometry.tick_of(id))
    }

    /// The tick that `now` lies in, if the layout has it.
    #[inline]
    pub(crate) fn due(&self, now: Time) -> Result<Tick, Refusal> {
        let rate = &self.ticks.rate;
        if now < rate.epoch {
            return Err(Refusal::BeforeEpoch { now: now.timestamp(), epoch: rate.epoch.timestamp() });
        }
        Some(rate.tick_at(now)).filter(|tick| *tick < self.ticks.end).ok_or_else(|| self.ended(now))
    }

    fn ended(&self, now: Time) -> Refusal {
        Refusal::RangeEnded {
            now: now.timestamp(),
            last: Time(self.ticks.start(self.ticks.end).0 - 1).timestamp(),
        }
    }

    /// Every ID of the claim is greater than the word, whatever the time is.
    #[inline(always)]
    pub(crate) fn step(&self, at: Situation, want: Want) -> Result<Claim, Refusal> {
        if at.word == SEALED {
            return Err(Refusal::Released);
        }
        if at.rollback > self.max_rollback {
            return Err(Refusal::Rollback { gap: at.rollback, limit: self.max_rollback });
        }
        let (due, word_tick) = (self.due(at.time)?, self.tick_of(at.word));
        let earliest = due.max(self.first_tick);
        let tick = if at.word == EMPTY || earliest > word_tick {
            earliest
        } else if let Some(claim) = self.sequence.after(at.word, want) {
            return Ok(claim);
        } else {
            word_tick.next()
        };
        if tick > due {
            self.check_lead(tick, at.time)?;
        }
        if tick >= at.grant.end {
            return Err(Refusal::LeaseExpired { node: at.grant.node });
        }
        Ok(self.open(tick, at, want))
    }

    /// Whether a tick that has not begun may be borrowed.
    #[inline]
    fn check_lead(&self, tick: Tick, now: Time) -> Result<(), Refusal> {
        if tick >= self.ticks.end {
            return Err(self.ended(now));
        }
        match self.ticks.start(tick).since(now + self.max_lead) {
            Micros::ZERO => Ok(()),
            wait => Err(Refusal::Exhausted { tick, wait }),
        }
    }

    #[inline(always)]
    fn open(&self, tick: Tick, at: Situation, want: Want) -> Claim {
        let mut first = self.geometry.pack(tick.0, at.grant.node, 0);
        if self.spread {
            first += self.sequence.bits_of(self.spread_index(tick, at, want));
        }
        if first == EMPTY {
            first = self.sequence.stride;
        }
        let rest = self.sequence.after(first, Want { count: want.count - 1, ..want });
        Claim { first, last: rest.map_or(first, |rest| rest.last) }
    }

    /// A hash of the tick within the lowest quarter of its IDs, or 0 if that room is needed.
    #[inline]
    fn spread_index(&self, tick: Tick, at: Situation, want: Want) -> u64 {
        let last_used = if at.is_skipped { 0 } else { self.sequence.index_of(at.word) };
        if last_used.max(want.count) > self.sequence.last / 2 {
            return 0;
        }
        // Multiply, fold, multiply: ticks at any regular interval come out evenly in the low bits.
        const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
        let mixed = tick.0.wrapping_mul(ODD);
        (mixed ^ (mixed >> 32)).wrapping_mul(ODD).rotate_left(32) & (self.sequence.last / 4)
    }
}
