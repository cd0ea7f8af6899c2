//! The common call: read the time, work out the next ID, swap. All of it is inlined into the user's code.
//!
//! At a server's pace, a call costs what the processor has forgotten since the last one. So this reads nothing but
//! its own constants, which lie in the `Generator` itself, and the first cache line of `NodeState`. It gives the ID
//! that `Rules::step` would give, or gives up, and `Minter::claim` then decides.

use std::{hint::select_unpredictable, sync::atomic::Ordering::Relaxed};

use super::{
    state::SharedState,
    step::Rules,
    ticks::{Tick, TickRate},
};
use crate::{
    clock::{
        machine::Machine,
        monotonic_wall::Now,
        source::Source,
        units::{Micros, Time},
    },
    layout::geometry::max_of,
    sys::time::out_of_the_way,
};

/// Why the shortcut gave no ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Miss {
    /// There is more to decide.
    Unusual,
    /// Another thread swapped first.
    Lost,
}

#[derive(Clone, Debug)]
pub(crate) struct Shortcut {
    state: SharedState,
    pub(crate) source: Source,
    rate: TickRate,
    not_before: Time,
    /// The time from `not_before` to the end of the layout.
    span: Micros,
    node_mask: u64,
    stride: u64,
    /// When these bits of the word are all set, the next ID is left to the slow path.
    counted: u64,
    time_shift: u8,
}

impl Shortcut {
    pub(crate) fn new(state: SharedState, source: Source, rules: &Rules) -> Self {
        let node_mask = rules.geometry.pack(0, max_of(rules.geometry.node_bits()), 0);
        // Tick 0 is left out, since the word of an unused node lies in it.
        let not_before = rules.ticks.start(rules.first_tick.max(Tick(1)));
        Self {
            state,
            source,
            rate: rules.ticks.rate,
            not_before,
            span: rules.ticks.start(rules.ticks.end).since(not_before),
            // The step chooses where a spread tick starts. With all bits in the mask, no first ID is below the limit.
            node_mask: if rules.spread { u64::MAX } else { node_mask },
            stride: rules.sequence.stride,
            counted: rules.sequence.quick_bits(),
            time_shift: rules.geometry.time_shift,
        }
    }

    #[inline(always)]
    pub(crate) fn next(&self, machine: &impl Machine) -> Result<u64, Miss> {
        self.next_run(machine, 0)
    }

    /// The first of a run of IDs, in which `more` follow it, each one stride after the last.
    #[inline(always)]
    pub(crate) fn next_run(&self, machine: &impl Machine, more: u64) -> Result<u64, Miss> {
        let state = &**self.state;
        let Some(reading) = self.source.read(machine, &state.anchor) else { return Err(Miss::Unusual) };
        if !reading.is_fresh {
            return self.take(reading.wall, more);
        }
        out_of_the_way();
        if !state.time.accepts(reading.wall) {
            return Err(Miss::Unusual);
        }
        let first = self.take(reading.wall, more)?;
        state.anchor.set(reading.wall, reading.offset);
        state.time.remember(&Now::at(reading.wall));
        Ok(first)
    }

    #[inline(always)]
    fn take(&self, time: Time, more: u64) -> Result<u64, Miss> {
        let word = self.state.word.load();
        let is_open = self.state.holds.load(Relaxed) == 0;
        let first = self.after(word, time).filter(|_| is_open).ok_or(Miss::Unusual)?;
        let last = self.end_of_run(first, more).ok_or(Miss::Unusual)?;
        if self.state.word.try_move(word, last) { Ok(first) } else { Err(Miss::Lost) }
    }

    /// For a single ID this compiles to nothing.
    #[inline(always)]
    pub(crate) fn end_of_run(&self, first: u64, more: u64) -> Option<u64> {
        let last = first.saturating_add(more.saturating_mul(self.stride));
        (more == 0 || last < self.carry_from(first)).then_some(last)
    }

    /// Where counting on from `id` would carry into another field. For a released word, whose bits are all set, it
    /// wraps to 0.
    #[inline(always)]
    fn carry_from(&self, id: u64) -> u64 {
        (id | self.counted).wrapping_add(1)
    }

    /// The first ID of the tick that is due, or the word's successor if the word has reached that tick.
    #[inline(always)]
    pub(crate) fn after(&self, word: u64, time: Time) -> Option<u64> {
        if time.0.wrapping_sub(self.not_before.0) >= self.span.0 {
            return None;
        }
        let due = self.rate.tick_at(time).0 << self.time_shift;
        let limit = self.state.limit();
        // At a server's pace the processor cannot guess whether the tick is new, so this does not branch on it.
        let is_new = due > word;
        let next =
            select_unpredictable(is_new, due | (limit & self.node_mask), word.wrapping_add(self.stride));
        // The lease and the lead were checked when the word's tick was opened, so there the one bound is the carry.
        let bound = select_unpredictable(is_new, limit, self.carry_from(word));
        (next < bound).then_some(next)
    }
}
