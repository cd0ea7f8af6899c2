//! The common call: read the time, work out the next ID, swap. All of it is inlined into the user's code.
//!
//! At a server's pace, a call costs what the processor has forgotten since the last one. So this reads nothing but
//! its own constants, which lie in the `Generator` itself, and the first cache line of `NodeState`. It gives the ID
//! that `Rules::step` would give, or gives up, and `Minter::claim` then decides.

use super::{
    sequence::SEALED,
    state::SharedState,
    step::Rules,
    ticks::{Tick, TickRate},
};
use crate::{
    clock::{machine::Machine, monotonic_wall::Now, source::Source, units::Time},
    layout::geometry::max_of,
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
    /// Ticks from this one on are not opened here.
    end: Tick,
    node_mask: u64,
    /// The lowest run of the sequence, as in `Sequence::quick_run`.
    run: u64,
    time_shift: u8,
}

impl Shortcut {
    pub(crate) fn new(state: SharedState, source: Source, rules: &Rules) -> Self {
        let geometry = &rules.geometry;
        Self {
            state,
            source,
            rate: rules.ticks.rate,
            // Tick 0 is left out, since the word of an unused node lies in it.
            not_before: rules.ticks.start(rules.first_tick.max(Tick(1))),
            // The step chooses where a spread sequence starts.
            end: if rules.spread { Tick(0) } else { rules.ticks.end },
            node_mask: geometry.pack(0, max_of(geometry.node_bits()), 0),
            run: rules.sequence.quick_run(),
            time_shift: geometry.time_shift,
        }
    }

    #[inline(always)]
    pub(crate) fn next(&self, machine: &impl Machine) -> Result<u64, Miss> {
        let state = &**self.state;
        let reading = self.source.read(machine, &state.anchor).ok_or(Miss::Unusual)?;
        if state.holds.any() || (reading.is_fresh && !state.time.accepts(reading.wall)) {
            return Err(Miss::Unusual);
        }
        let word = state.word.load();
        let next = self.after(word, reading.wall).ok_or(Miss::Unusual)?;
        if !state.word.try_move(word, next) {
            return Err(Miss::Lost);
        }
        if reading.is_fresh {
            state.anchor.set(reading.wall, reading.offset);
            state.time.remember(&Now::at(reading.wall));
        }
        Ok(next)
    }

    /// The first ID of the tick that is due, or the word's successor if the word has reached that tick.
    #[inline(always)]
    pub(crate) fn after(&self, word: u64, time: Time) -> Option<u64> {
        if time < self.not_before {
            return None;
        }
        let due = self.rate.tick_at(time);
        if due.0 > word >> self.time_shift {
            let limit = self.state.limit();
            let first = (due.0 << self.time_shift) + (limit & self.node_mask);
            (due < self.end && first < limit).then_some(first)
        } else {
            // The lease and the lead were checked when this tick was opened, and hold for all of it.
            let next = word.wrapping_add(self.run & self.run.wrapping_neg());
            (!word & self.run != 0 && next != SEALED).then_some(next)
        }
    }
}
