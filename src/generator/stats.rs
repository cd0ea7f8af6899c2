//! A generator's health.

use std::{sync::atomic::Ordering::Relaxed, time::Duration};

use super::{shared::Shared, step::SEALED};
use crate::{
    Timestamp,
    clock::{counter::TRUST_MICROS, reading::TimeSource},
};

/// A snapshot from [`Generator::stats`](crate::Generator::stats), for metrics and health checks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stats {
    node: u64,
    waits: u64,
    borrowed_ticks: u64,
    rollbacks: u64,
    lead: Duration,
    layout_last_time: Timestamp,
    lease_time_left: Option<Duration>,
    lease_error: Option<String>,
}

impl Stats {
    pub(super) fn of(shared: &Shared) -> Self {
        let minter = &shared.minter;
        let (grant, word_tick) = (minter.grant(), shared.word_tick());
        let now = minter.source.now();
        let word_start = word_tick.map_or(0, |tick| minter.rules.start_micros(tick));
        // In a forked child the lease is the parent's, and so may its lock be.
        let tenancy = shared.tenancy.as_ref().filter(|_| !minter.source.is_inherited());
        let within_reach = word_start <= now.micros + minter.rules.max_lead + TRUST_MICROS;
        let usable = tenancy.is_some() && minter.word.load() != SEALED && within_reach;
        let lease_end = if usable { minter.rules.start_micros(grant.last_tick + 1) } else { 0 };
        Self {
            node: grant.node,
            waits: shared.waits.load(Relaxed),
            borrowed_ticks: minter.borrowed_ticks(),
            rollbacks: minter.source.rollbacks(),
            lead: Duration::from_micros(word_start.saturating_sub(now.micros) + now.rollback),
            layout_last_time: shared.layout.last_time(),
            lease_time_left: shared
                .tenancy
                .is_some()
                .then(|| Duration::from_micros(lease_end.saturating_sub(now.micros))),
            lease_error: tenancy.and_then(|tenancy| tenancy.last_error()),
        }
    }

    /// The node number. A leased one can change.
    pub fn node(&self) -> u64 {
        self.node
    }

    /// Calls that had to wait, on this generator, its clones and its handles.
    pub fn waits(&self) -> u64 {
        self.waits
    }

    /// Ticks opened ahead of the clock under `max_lead`.
    pub fn borrowed_ticks(&self) -> u64 {
        self.borrowed_ticks
    }

    /// Times that the wall clock was found 1 ms or more behind. Real clocks count for the whole process.
    pub fn rollbacks(&self) -> u64 {
        self.rollbacks
    }

    /// How far new IDs are ahead of the wall clock, through borrowing or a rollback.
    pub fn lead(&self) -> Duration {
        self.lead
    }

    /// The last millisecond in which the layout can mint.
    pub fn layout_last_time(&self) -> Timestamp {
        self.layout_last_time
    }

    /// How long minting can go on without another renewal. `None` without a lease.
    ///
    /// While the store is healthy this stays above half the window. It is zero while the node's range
    /// has not begun, as after a fence.
    pub fn lease_time_left(&self) -> Option<Duration> {
        self.lease_time_left
    }

    /// The lease's latest trouble, until a renewal succeeds. The text is for people.
    pub fn lease_error(&self) -> Option<&str> {
        self.lease_error.as_deref()
    }
}
