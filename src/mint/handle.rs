//! All that a lease can do to minting.

use super::{
    registry,
    state::SharedState,
    step::{Grant, Rules},
    ticks::Tick,
};
use crate::{
    clock::{
        host::BaseClock,
        ticker::BEAT,
        units::{Micros, Time},
    },
    sys::fork::Process,
};

#[derive(Clone)]
pub(crate) struct LeaseHandle {
    state: SharedState,
    pub(crate) rules: Rules,
    clock: BaseClock,
    process: Process,
}

impl LeaseHandle {
    pub(crate) fn new(state: SharedState, rules: Rules, clock: BaseClock) -> Self {
        Self { state, rules, clock, process: Process::current() }
    }

    /// The time that a new ID would have. It goes back with the wall clock, but never behind the anchor
    /// of an issued ID.
    pub(crate) fn now(&self) -> Time {
        self.state.time.measure(|| self.clock.sample()).time
    }

    /// The clock's monotonic time, which on a user's clock may stand still.
    pub(crate) fn monotonic(&self) -> Micros {
        self.clock.sample().after
    }

    pub(crate) fn grant(&self) -> Grant {
        self.state.grant(&self.rules.geometry)
    }

    /// Changes the range of ticks on the node in use.
    pub(crate) fn set_grant(&self, grant: Grant) {
        self.state.set_grant(&self.rules.geometry, grant);
    }

    /// Moves to a node whose ticks below `floor` may belong to someone else. The word never comes down
    /// again, so `floor` must not depend on our own clock, which may be wrong.
    pub(crate) fn switch(&self, floor: Tick, grant: Grant) {
        let held = self.grant();
        if self.clock.is_real && held.node != grant.node {
            registry::leave_node(&self.rules, held);
        }
        // A step back behind the floor is then ridden out, and does not stop minting until it has passed.
        self.state.time.inherit(self.rules.ticks.start(floor).min(self.now()));
        self.state.switch(&self.rules.geometry, floor, grant);
    }

    /// Ends minting for good. Returns the end of the ticks in use, to the first caller alone.
    pub(crate) fn seal(&self) -> Option<Tick> {
        let end = if self.clock.is_real {
            registry::end_lease(&self.rules, &self.state)
        } else {
            self.state.seal(&self.rules.geometry)
        };
        // A `Local` does not look at the word while it has a batch, but it does look at the beat.
        BEAT.disturb();
        end
    }

    /// Call this before taking a slot. Returns false if a generator of this process has `node` as a fixed node.
    /// Otherwise it reserves the node against later fixed builds, and skips the ticks that an earlier one used.
    pub(crate) fn may_take(&self, node: u64) -> bool {
        !self.clock.is_real || registry::enter_lease(&self.rules, node, &self.state, self.now())
    }

    /// Whether this process is a fork of the one that took the lease.
    pub(crate) fn is_inherited(&self) -> bool {
        !self.process.is_current()
    }
}
