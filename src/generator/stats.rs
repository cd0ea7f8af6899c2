//! A generator's health.

use std::{ops::RangeInclusive, sync::atomic::Ordering::Relaxed, time::Duration};

use super::shared::Shared;
use crate::{
    Timestamp,
    clock::{
        machine::Machine,
        source::{DEFAULT_TRUST, Source},
        units::{Micros, Time},
    },
    layout::geometry::max_of,
    lease::keeper::holder::Counts,
    mint::{
        error::Refusal,
        sequence::{SEALED, Want},
        ticks::Tick,
    },
};

/// A snapshot from [`Generator::stats`](crate::Generator::stats), for metrics and health checks.
///
/// ```
/// let stats = snowmint::Generator::new(35)?.stats();
/// assert_eq!((stats.node(), stats.failed_calls(), stats.lease_time_left()), (35, 0, None));
/// # Ok::<(), snowmint::BuildError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stats {
    nodes: RangeInclusive<u64>,
    is_ready: bool,
    waits: u64,
    failed_calls: u64,
    borrowed_ticks: u64,
    busy_ticks: u64,
    rollbacks: u64,
    lead: Duration,
    layout_last_time: Timestamp,
    lease_time_left: Option<Duration>,
    lease_error: Option<String>,
    lease_counts: Counts,
}

impl Stats {
    pub(super) fn of(shared: &Shared) -> Self {
        let (minter, rules) = (&shared.minter, &shared.minter.rules);
        let (grant, word, now) = (minter.grant(), minter.state.word.load(), minter.exact_now());
        let is_inherited = minter.machine.is_inherited();
        let step = minter.step(word, &now, Want::ONE);
        let is_ready = match step {
            Ok(_) => true,
            // The tick is used up, and the next one is due and leased.
            Err(Refusal::Exhausted { tick, wait }) => {
                wait.duration() <= shared.layout.tick() && tick < grant.end
            }
            Err(_) => false,
        };
        let last_closed = rules.tick_of(word).0.max(rules.first_tick.0.saturating_sub(1));
        let word_start = if word == SEALED { Time(0) } else { rules.ticks.start(Tick(last_closed)) };
        // In a forked child the lease is the parent's, and so may its lock be.
        let keeper = shared.keeper.as_ref().filter(|_| !is_inherited);
        let report = keeper.map(|keeper| keeper.report()).unwrap_or_default();
        let trust = if let Source::Counter(counter) = minter.source {
            Micros(counter.trust.into())
        } else {
            DEFAULT_TRUST
        };
        let reach = now.time + rules.max_lead + trust;
        let is_leased = keeper.is_some() && word != SEALED;
        let lease_end = if is_leased && word_start <= reach { rules.ticks.start(grant.end) } else { Time(0) };
        let lease_start = rules.ticks.start(report.floor);
        let lease_error = if is_leased && lease_start > reach {
            let (node, start) = (grant.node, lease_start.timestamp());
            Some(format!(
                "node {node} cannot be used before {start}: it was fenced, or used by a clock that is ahead"
            ))
        } else {
            let is_expired = matches!(step, Err(Refusal::LeaseExpired { .. })) && is_leased;
            report.trouble.or(is_expired.then(|| "the lease store has not answered the renewal yet".into()))
        };
        Self {
            nodes: grant.node..=grant.node + max_of(rules.block_bits),
            is_ready: is_ready && !is_inherited,
            waits: shared.waits.load(Relaxed),
            failed_calls: shared.failed_calls.load(Relaxed),
            borrowed_ticks: minter.borrowed_ticks.load(Relaxed),
            busy_ticks: minter.state.busy_ticks.load(Relaxed),
            rollbacks: minter.state.time.rollbacks(),
            lead: word_start.since(now.time).duration() + now.rollback.duration(),
            layout_last_time: shared.layout.last_time(),
            lease_time_left: shared
                .keeper
                .is_some()
                .then(|| lease_end.since(now.time.max(word_start)).duration()),
            lease_error,
            lease_counts: report.counts,
        }
    }

    /// The node number, or a block's lowest. A leased one can change.
    pub fn node(&self) -> u64 {
        *self.nodes.start()
    }

    /// All the node numbers in use: one, or a block.
    pub fn nodes(&self) -> RangeInclusive<u64> {
        self.nodes.clone()
    }

    /// Whether a call would get an ID now, or at worst when the next tick begins. For a readiness probe.
    ///
    /// ```
    /// use snowmint::lease::{Lease, MemoryStore, Namespace};
    ///
    /// let lease = Lease::new(MemoryStore::new()).create_if_missing(Namespace::new(Default::default()));
    /// let ids = snowmint::Generator::builder().lease(lease)?;
    /// assert!(ids.stats().is_ready());
    /// ids.release()?;
    /// assert!(!ids.stats().is_ready());
    /// # Ok::<(), snowmint::lease::LeaseError>(())
    /// ```
    pub fn is_ready(&self) -> bool {
        self.is_ready
    }

    /// Calls that had to wait, on this generator, its clones and its handles. A `fill` counts once for each tick
    /// that it waits for.
    pub fn waits(&self) -> u64 {
        self.waits
    }

    /// Calls that returned an error, on this generator, its clones and its handles. That includes a call
    /// such as `try_next_id` that found the tick used up.
    pub fn failed_calls(&self) -> u64 {
        self.failed_calls
    }

    /// Ticks opened ahead of the clock under `max_lead`.
    pub fn borrowed_ticks(&self) -> u64 {
        self.borrowed_ticks
    }

    /// Ticks in which the node used more than half of its IDs. If this grows, the generator is near its cap,
    /// though no call may have waited yet: give it a block of nodes.
    ///
    /// ```
    /// use snowmint::{Generator, ManualClock};
    ///
    /// let ids = Generator::builder().clock(ManualClock::new(std::time::SystemTime::now())).build(1)?;
    /// assert_eq!(ids.reserve(3000)?.len(), 3000); // of 4,096
    /// assert_eq!((ids.stats().busy_ticks(), ids.stats().waits()), (1, 0));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn busy_ticks(&self) -> u64 {
        self.busy_ticks
    }

    /// Times that the wall clock was found 1 ms or more behind an issued ID. Real clocks count for the whole process.
    pub fn rollbacks(&self) -> u64 {
        self.rollbacks
    }

    /// How far new IDs are ahead of the wall clock, through borrowing or a rollback.
    ///
    /// ```
    /// use snowmint::{Generator, ManualClock};
    /// use std::time::{Duration, SystemTime};
    ///
    /// let now = SystemTime::now();
    /// let clock = ManualClock::new(now);
    /// let ids = Generator::builder().clock(clock.clone()).build(1)?;
    /// ids.next_id()?;
    /// clock.set(now - Duration::from_secs(60));
    /// assert_eq!(ids.stats().lead(), Duration::from_secs(60));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn lead(&self) -> Duration {
        self.lead
    }

    /// The last millisecond in which the layout can mint.
    pub fn layout_last_time(&self) -> Timestamp {
        self.layout_last_time
    }

    /// How long minting can go on without another renewal. `None` without a lease.
    ///
    /// While the store is healthy this stays above half the window, less any time that was borrowed under
    /// `max_lead`. It is zero while the node's range has not begun, as after a fence.
    pub fn lease_time_left(&self) -> Option<Duration> {
        self.lease_time_left
    }

    /// Why the lease is in trouble, until a renewal succeeds. It is `Some` whenever calls fail because of the
    /// lease, except after `release`. The text is for people.
    pub fn lease_error(&self) -> Option<&str> {
        self.lease_error.as_deref()
    }

    /// Renewals of the lease that the store confirmed. Zero without a lease, like the next three.
    pub fn renewals(&self) -> u64 {
        self.lease_counts.renewals
    }

    /// Attempts to renew the lease, or to find another node for it, that failed.
    pub fn failed_renewals(&self) -> u64 {
        self.lease_counts.failed_renewals
    }

    /// Times that the lease moved to another node.
    pub fn node_changes(&self) -> u64 {
        self.lease_counts.node_changes
    }

    /// Times that this generator found its record rolled back, or its store on another
    /// [`History`](crate::lease::History), as after a failover or a restore. It never goes down.
    pub fn lost_writes(&self) -> u64 {
        self.lease_counts.lost_writes
    }
}
