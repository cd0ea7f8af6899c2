//! The states of a holder.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    Timestamp,
    clock::units::{Micros, Time},
    lease::LeaseError,
    mint::ticks::Tick,
};

/// Where a holder stands. A failed call to the store leaves it where it is.
///
/// | from | step | result | to |
/// |---|---|---|---|
/// | `Searching` | `search` | a slot may be taken | `Claiming` |
/// | | | the pass over the slots ends with none | `Searching` |
/// | `Claiming` | `claim` | the store confirms the write | `Holding` |
/// | | | the namespace is in quarantine | `Claiming` |
/// | | | another was quicker, or the slot takes no write | `Searching` |
/// | `Holding` | `renew` | the store confirms the write, or a lapsed holder meets a quarantine | `Holding` |
/// | | | the slot is another's, or takes no write | `Searching` |
/// | | `rest` | between renewals: a loss is reported, or an expired slot is freed | `Holding` |
/// | `Claiming`, `Holding` | `seal` | minting has ended | `Releasing` |
/// | `Searching` | `seal` | minting has ended | `Released` |
/// | `Releasing` | `release` | the slot is free, or another's | `Released` |
#[derive(Clone, Debug)]
pub(crate) enum Phase {
    Searching(Search),
    Claiming(Search, Slot),
    Holding(Slot, Chores),
    /// With the end of the ticks in use.
    Releasing(Slot, Tick),
    Released,
}

/// A slot that we hold or are claiming.
#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub(crate) node: u64,
    /// What we believe to be stored.
    pub(crate) expected: Option<Vec<u8>>,
    /// Below this tick, a paused predecessor may still mint.
    pub(crate) inherited: u64,
    /// We write no lower ceiling, and so no successor starts lower.
    pub(crate) ceiling: u64,
    /// When we claimed it, or when our range began if that was later.
    pub(crate) since: Timestamp,
    pub(crate) confirmed: Option<Sent>,
    /// Failed rounds since a write last landed.
    pub(crate) failures: u32,
}

/// When a write was sent, on each of a holder's clocks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sent {
    /// The generator's time, which may step.
    pub(crate) time: Time,
    /// The generator's monotonic time, which stands still on a clock for tests.
    pub(crate) monotonic: Micros,
    /// Real time since the holder was made, which stands still while the machine is suspended.
    pub(crate) uptime: Duration,
}

/// What a holder has to do next.
#[derive(Clone, Debug)]
pub(crate) struct Chores {
    /// How long after the last confirmed write a renewal is due.
    pub(crate) renew_after: Duration,
    /// Slots to free if they have expired.
    pub(crate) passed: Vec<u64>,
}

#[derive(Clone, Debug)]
pub(crate) struct Search {
    pub(crate) watches: BTreeMap<u64, Watch>,
    pub(crate) pass: Pass,
}

/// A held slot's record as we last saw it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Watch {
    pub(crate) nonce: u64,
    /// The uptime from which we have seen it stand still.
    pub(crate) since: Duration,
    /// Whether an earlier look showed another record, which means that the holder was alive.
    pub(crate) has_changed: bool,
}

/// One look at each slot, in random order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pass {
    pub(crate) order: Vec<u64>,
    /// How many of `order` have been read.
    pub(crate) read: usize,
    /// The free slots among those, with the next to claim last.
    pub(crate) free: Vec<Slot>,
    /// Slots to claim if none is free.
    pub(crate) second_best: Vec<Slot>,
    pub(crate) expired: Vec<u64>,
    pub(crate) tally: Tally,
}

/// Why the slots of a pass could not be taken.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) held: u32,
    pub(crate) ahead: u32,
    /// Fixed nodes of this process.
    pub(crate) fixed: u32,
    /// The label of each assigned slot.
    pub(crate) assigned: Vec<String>,
    pub(crate) damaged: Vec<LeaseError>,
    pub(crate) failed_reads: Vec<LeaseError>,
    pub(crate) failed_writes: Vec<LeaseError>,
    /// The soonest that a slot which seems abandoned can be taken.
    pub(crate) watch_left: Option<Duration>,
}
