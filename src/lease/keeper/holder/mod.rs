//! Runs the protocol against a store, in *rounds*: one attempt to find a slot, renew it or give it back.
//!
//! A round never sleeps. It is `async` only so that it can stop around each call to the store: the keeper's thread
//! goes straight on, and the simulation lets other things happen there. So both drive the same code.
//!
//! The numbered rules are those of `lease::protocol`.

mod link;
mod losses;
mod search;
mod writes;

use std::{collections::BTreeMap, mem, sync::Arc, time::Duration};

pub(crate) use self::link::{Machine, ThisMachine, run_to_end};
use self::{link::Link, losses::Witness, writes::Attempt};
use crate::{
    clock::units::{Micros, Time},
    lease::{
        LeaseError, Store,
        protocol::phase::{Chores, Phase, Search, Sent, Slot},
        record::NamespaceRecord,
    },
    mint::{error::Obstacle, handle::LeaseHandle, step::Grant, ticks::Tick},
    sys::events::event,
};

#[derive(Clone, Debug)]
pub(crate) struct Terms {
    /// As last read. It may have grown since.
    pub(crate) namespace: NamespaceRecord,
    /// The only slot to take, if one was chosen.
    pub(crate) pinned: Option<u64>,
    pub(crate) window: Duration,
    pub(crate) skew: Duration,
    pub(crate) max_skew: Duration,
    /// A longer time without an answer from the store is a break, in which it may have been replaced.
    pub(crate) longest_silence: Duration,
    pub(crate) label: String,
}

/// How a round ended.
#[derive(Debug)]
pub(crate) enum Outcome {
    /// We have a slot, from the tick `floor` on. `warning` is a fault that did not stop us.
    Acquired {
        floor: Tick,
        warning: Option<LeaseError>,
    },
    Renewed,
    /// Nothing is due for this long.
    Idle(Duration),
    /// The store failed, or our clock is far ahead of it.
    Setback(LeaseError),
    /// No slot can be taken. If one seems abandoned, that will be certain after `watch_left`.
    NoSlot {
        error: LeaseError,
        watch_left: Option<Duration>,
    },
    /// No slot may be claimed before the error's `retry_after`.
    Quarantined(LeaseError, Obstacle),
    /// The slot is not ours. The next round looks for another.
    Lost(LeaseError),
    Released,
}

/// Totals for the life of a lease.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    pub(crate) renewals: u64,
    pub(crate) failed_renewals: u64,
    pub(crate) node_changes: u64,
    pub(crate) lost_writes: u64,
}

/// The next phase, and the outcome if the round ends there.
type Transition = (Phase, Option<Outcome>);

#[cfg_attr(test, derive(Clone))]
pub(crate) struct Holder {
    pub(crate) handle: LeaseHandle,
    terms: Terms,
    phase: Phase,
    link: Link,
    witness: Witness,
    /// Those of our writes that the store may hold with nothing lost. The newest is last.
    nonces: Vec<u64>,
    /// The node of the grant, and when the write that earned it was sent. It outlasts a slot that is lost.
    granted: Option<(u64, Sent)>,
    pub(crate) counts: Counts,
}

impl Holder {
    pub(crate) fn new(
        store: Arc<dyn Store>,
        machine: Arc<dyn Machine>,
        handle: LeaseHandle,
        terms: Terms,
    ) -> Result<Self, LeaseError> {
        let mut holder = Self {
            link: Link::new(store, machine, handle.now())?,
            handle,
            terms,
            phase: Phase::Released,
            witness: Witness::default(),
            nonces: Vec::new(),
            granted: None,
            counts: Counts::default(),
        };
        holder.phase = holder.new_search();
        Ok(holder)
    }

    fn new_search(&mut self) -> Phase {
        Phase::Searching(Search { watches: BTreeMap::new(), pass: self.new_pass() })
    }

    /// Makes the next rounds give the slot back. `end` is what sealing the word returned.
    pub(crate) fn seal(&mut self, end: Tick) {
        self.phase = match mem::replace(&mut self.phase, Phase::Released) {
            Phase::Claiming(_, slot) | Phase::Holding(slot, _) | Phase::Releasing(slot, _) => {
                Phase::Releasing(slot, end)
            }
            Phase::Searching(_) | Phase::Released => Phase::Released,
        };
    }

    pub(crate) async fn round(&mut self) -> Outcome {
        self.trim_grant();
        let is_sealed = matches!(self.phase, Phase::Releasing(..) | Phase::Released);
        let is_due = !is_sealed && self.time_to_renewal().is_zero();
        let mut outcome =
            if is_due { self.read_store_clock().await.err().map(Outcome::Setback) } else { None };
        let outcome = loop {
            if let Some(outcome) = outcome {
                break outcome;
            }
            (self.phase, outcome) = match mem::replace(&mut self.phase, Phase::Released) {
                Phase::Searching(search) => self.search(search).await,
                Phase::Claiming(search, slot) => self.claim(search, slot).await,
                Phase::Holding(slot, chores) if is_due => self.renew(slot, chores).await,
                Phase::Holding(slot, chores) => self.rest(slot, chores).await,
                Phase::Releasing(slot, end) => self.release(slot, end).await,
                // We may be the only one who knows of a loss.
                Phase::Released => match self.report_loss().await {
                    Ok(()) => (Phase::Released, Some(Outcome::Released)),
                    Err(error) => (Phase::Released, Some(Outcome::Setback(error))),
                },
            };
        };
        match outcome {
            Outcome::Renewed => self.counts.renewals += 1,
            Outcome::Acquired { .. } => {}
            _ => self.counts.failed_renewals += u64::from(is_due && self.granted.is_some()),
        }
        outcome
    }

    async fn search(&mut self, mut search: Search) -> Transition {
        let outcome = match self.next_candidate(&mut search).await {
            Ok(Some(slot)) => return (Phase::Claiming(search, slot), None),
            Ok(None) => self.end_of_pass(&search.pass).await,
            Err(error) => Outcome::Setback(error),
        };
        search.pass = self.new_pass();
        (Phase::Searching(search), Some(outcome))
    }

    async fn claim(&mut self, mut search: Search, mut slot: Slot) -> Transition {
        let last_node = self.granted.map(|(node, _)| node);
        match self.raise_ceiling(&mut slot).await {
            Attempt::Confirmed { floor } => {
                event!(info, "leased node {} as {:?} from {}", slot.node, self.terms.label, slot.since);
                self.counts.node_changes += u64::from(last_node.is_some_and(|last| last != slot.node));
                let chores =
                    Chores { renew_after: self.renewal_interval(), passed: search::passed(&search.pass) };
                let warning = search::last_fault(&search.pass.tally).cloned();
                return (Phase::Holding(slot, chores), Some(Outcome::Acquired { floor, warning }));
            }
            Attempt::Later(outcome) => {
                if matches!(outcome, Outcome::Quarantined(..)) {
                    // No slot is read while we wait here, so that is a break in every watch.
                    search.watches.clear();
                }
                return (Phase::Claiming(search, slot), Some(outcome));
            }
            Attempt::Lost(_) => search.pass.tally.held += 1,
            Attempt::Stuck(error) => search.pass.tally.failed_writes.push(error),
        }
        (Phase::Searching(search), None)
    }

    async fn renew(&mut self, mut slot: Slot, mut chores: Chores) -> Transition {
        let outcome = match self.raise_ceiling(&mut slot).await {
            Attempt::Confirmed { .. } => {
                chores.renew_after = self.renewal_interval();
                // On a slow store the next round may be a renewal again. If this fails, `rest` repeats and reports it.
                drop(self.report_loss().await);
                Outcome::Renewed
            }
            // Leaving now lets the watch of a slot run during the quarantine, and not after it.
            Attempt::Later(outcome @ Outcome::Quarantined(..)) if self.is_replaced(&slot).await => {
                return (self.new_search(), Some(outcome));
            }
            Attempt::Later(outcome) => outcome,
            // The range that we reserved stays ours, so minting goes on in it while we search.
            Attempt::Lost(why) | Attempt::Stuck(why) => return (self.new_search(), Some(Outcome::Lost(why))),
        };
        (Phase::Holding(slot, chores), Some(outcome))
    }

    async fn rest(&mut self, slot: Slot, mut chores: Chores) -> Transition {
        // A chore takes up to two swaps, and only a loss is worth a late renewal.
        let has_time = self.time_until_due(&slot, &chores) > 2 * self.link.write_time;
        let mut done = self.report_loss().await;
        if has_time && done.is_ok() && self.is_record_behind() {
            done = self.update_history().await.map(drop);
        } else if has_time && let Some(node) = chores.passed.pop() {
            // Whoever passes next tries again, so a failure only ends our part.
            if self.free_if_expired(node).await.is_err() {
                chores.passed.clear();
            }
        }
        let has_more = has_time && !chores.passed.is_empty();
        let idle = if has_more { Duration::ZERO } else { self.time_until_due(&slot, &chores) };
        (Phase::Holding(slot, chores), Some(done.map_or_else(Outcome::Setback, |()| Outcome::Idle(idle))))
    }

    async fn release(&mut self, mut slot: Slot, end: Tick) -> Transition {
        match self.lower_ceiling(&mut slot, end).await {
            Ok(()) => (Phase::Released, None),
            Err(error) => (Phase::Releasing(slot, end), Some(Outcome::Setback(error))),
        }
    }

    /// Rule 7. If the clock was fast when the grant was made and has been corrected since, the grant would last for
    /// longer than its window.
    fn trim_grant(&self) {
        let Some((_, sent)) = self.granted else { return };
        let left = self.terms.window.saturating_sub(self.monotonic_since(sent));
        let (grant, limit) = (self.handle.grant(), Tick(self.tick_after(self.now(), left)));
        if limit < grant.end {
            self.handle.set_grant(Grant { end: limit, ..grant });
        }
    }

    /// Whether nobody can have claimed the slot since our last write, whatever the store has forgotten. Uptime stands
    /// still while the machine is suspended, so the wall clock must agree.
    fn is_secure(&self, slot: &Slot) -> bool {
        slot.confirmed.is_some_and(|sent| self.uptime() < sent.uptime + self.terms.window)
            && !self.time_left().is_zero()
    }

    /// A quarter to a third of the window.
    fn renewal_interval(&mut self) -> Duration {
        let window = Micros::of(self.terms.window).0;
        Duration::from_micros(self.link.rng.u64(window / 4..=window / 3))
    }

    /// Zero if one is due, or if we hold no slot.
    fn time_to_renewal(&self) -> Duration {
        match &self.phase {
            Phase::Holding(slot, chores) => self.time_until_due(slot, chores),
            _ => Duration::ZERO,
        }
    }

    /// By either clock: if the wall clock steps back, we must still be seen to renew.
    fn time_until_due(&self, slot: &Slot, chores: &Chores) -> Duration {
        // If it then steps forward again, the grant that was trimmed meanwhile is nearly over.
        if self.time_left() < self.terms.window / 2 && self.handle.grant().end < self.handle.rules.ticks.end {
            return Duration::ZERO;
        }
        let elapsed = |sent: Sent| self.now().since(sent.time).duration().max(self.monotonic_since(sent));
        slot.confirmed.map_or(Duration::ZERO, |sent| chores.renew_after.saturating_sub(elapsed(sent)))
    }

    /// The pause after a round that failed, with jitter so that a fleet does not retry in step.
    pub(crate) fn pause_after(&mut self, error: &LeaseError) -> Duration {
        let longest = Micros::of(self.terms.window / 30).0.clamp(10_000, 500_000);
        let pause = Duration::from_micros(self.link.rng.u64(longest / 2..=longest));
        let pause = if error.retry_after().is_none() { 10 * pause } else { pause };
        // Be awake when a renewal falls due, and when the range runs out.
        [self.time_to_renewal(), self.time_left()]
            .into_iter()
            .filter(|time| !time.is_zero())
            .fold(pause, Ord::min)
    }

    /// What a copy of this process's memory would hold, under a label by which a test can tell it apart.
    #[cfg(test)]
    pub(crate) fn copy(&self, handle: LeaseHandle, label: String) -> Self {
        Self { handle, terms: Terms { label, ..self.terms.clone() }, ..self.clone() }
    }

    fn now(&self) -> Time {
        self.handle.now()
    }

    fn monotonic_since(&self, sent: Sent) -> Duration {
        Micros(self.handle.monotonic().0.saturating_sub(sent.monotonic.0)).duration()
    }

    /// How long the range that we may mint in still runs.
    fn time_left(&self) -> Duration {
        self.handle.rules.ticks.start(self.handle.grant().end).since(self.now()).duration()
    }

    /// The tick that is due `span` after `time`. It is cut to the layout's end; the generator reports a clock past it.
    fn tick_after(&self, time: Time, span: Duration) -> u64 {
        let tick = self.handle.rules.geometry.tick_at((time + Micros::of(span)).0 / 1000);
        tick.unwrap_or(0).min(self.handle.rules.ticks.end.0)
    }
}
