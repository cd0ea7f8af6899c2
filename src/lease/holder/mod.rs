//! The lease protocol. A holder works in *turns*: one attempt to find a slot, renew it or give it back.
//!
//! A turn never sleeps. It is `async` only so that it can stop around each call to the store: the keeper thread
//! goes straight on, and the simulation lets other things happen there. So both drive the same code.
//!
//! Two defences keep IDs unique:
//!
//! 1. A slot's stored ceiling is above every tick that anyone has minted, or still can mint, with that node.
//!    This needs no clock, but a store that keeps its writes. See `renewal.rs`.
//! 2. When the store may have lost writes, new ranges begin after all that it can have forgotten. This needs
//!    clocks that agree within the stated skew. See `losses.rs`.

mod link;
mod losses;
mod mismatch;
mod release;
mod renewal;
mod search;
mod slot;
mod takeover;

use std::{sync::Arc, time::Duration};

pub(crate) use self::link::RealTime;
use self::{
    link::Link,
    losses::Losses,
    search::Memory,
    slot::{Confirmation, HeldSlot, Nonces},
};
use super::{LeaseError, Store, record::NamespaceRecord};
use crate::{
    clock::units::{Micros, Time},
    mint::{handle::LeaseHandle, ticks::Tick},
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
    pub(crate) label: String,
}

/// How a turn ended.
#[derive(Debug)]
pub(crate) enum Progress {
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
    /// The store may have lost writes, so no slot may be taken before the error's `retry_after`.
    Closed(LeaseError),
    /// The slot is not ours. The next turn looks for another.
    Lost(LeaseError),
    Released,
}

impl From<LeaseError> for Progress {
    fn from(error: LeaseError) -> Self {
        Self::Setback(error)
    }
}

/// `Err` ends the turn early.
type Step<T> = Result<T, Progress>;

/// Totals for the life of a lease.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    pub(crate) renewals: u64,
    pub(crate) failed_renewals: u64,
    pub(crate) node_changes: u64,
    pub(crate) lost_writes: u64,
}

pub(crate) struct Holder {
    handle: LeaseHandle,
    terms: Terms,
    fingerprint: u32,
    link: Link,
    rng: fastrand::Rng,
    nonces: Nonces,
    /// The slot that we hold or are trying to take.
    slot: Option<HeldSlot>,
    /// Present once the store has confirmed that `slot` is ours.
    confirmation: Option<Confirmation>,
    /// The node of the latest confirmation, even if its slot has been lost since.
    last_node: Option<u64>,
    memory: Memory,
    losses: Losses,
    /// The end of the ticks in use, once the word is sealed.
    sealed_at: Option<Tick>,
    pub(crate) counts: Counts,
}

impl Holder {
    /// No two holders may have the same `seed`.
    pub(crate) fn new(
        store: Arc<dyn Store>,
        real_time: RealTime,
        handle: LeaseHandle,
        terms: Terms,
        seed: u64,
    ) -> Self {
        Self {
            losses: Losses::since(handle.now()),
            handle,
            fingerprint: terms.namespace.fingerprint(),
            terms,
            link: Link::new(store, real_time),
            rng: fastrand::Rng::with_seed(seed),
            nonces: Nonces::starting_at(seed),
            slot: None,
            confirmation: None,
            last_node: None,
            memory: Memory::default(),
            sealed_at: None,
            counts: Counts::default(),
        }
    }

    /// Makes the next turns give the slot back. `end` is what sealing the word returned.
    pub(crate) fn release(&mut self, end: Tick) {
        self.sealed_at = Some(end);
    }

    /// `turn`, for a thread that has nothing else to do.
    pub(crate) fn run_turn(&mut self) -> Progress {
        link::run_to_end(self.turn())
    }

    pub(crate) async fn turn(&mut self) -> Progress {
        if let Some(end) = self.sealed_at {
            return self.give_back(end).await.unwrap_or_else(|early| early);
        }
        let is_due = self.time_to_renewal().is_zero();
        let progress = if is_due { self.extend().await } else { self.rest().await };
        let progress = progress.unwrap_or_else(|early| early);
        if is_due && self.last_node.is_some() {
            match progress {
                Progress::Renewed => self.counts.renewals += 1,
                Progress::Acquired { .. } => {}
                _ => self.counts.failed_renewals += 1,
            }
        }
        progress
    }

    async fn extend(&mut self) -> Step<Progress> {
        self.read_store_clock().await?;
        let Some(slot) = self.slot.take() else { return self.search().await };
        let progress = self.try_to_hold(slot).await;
        if matches!(progress, Progress::Renewed) && self.losses.is_closure_due() {
            // On a slow store, the next turn may be a renewal again. If this fails, `rest` repeats and reports it.
            drop(self.update_history(false).await);
        }
        Ok(progress)
    }

    /// Between renewals, there may be news about the store's history to write down.
    async fn rest(&mut self) -> Step<Progress> {
        // That takes two swaps, and only a closure is worth a late renewal.
        let has_time = self.time_to_renewal() > 2 * self.link.write_time;
        if self.losses.is_closure_due() || (self.losses.has_news() && has_time) {
            self.read_store_clock().await?;
            self.update_history(false).await?;
        }
        Ok(Progress::Idle(self.time_to_renewal()))
    }

    /// The pause after a turn that failed, with jitter so that a fleet does not retry in step.
    pub(crate) fn pause_after(&mut self, error: &LeaseError) -> Duration {
        let longest = Micros::of(self.terms.window / 30).0.clamp(10_000, 500_000);
        let pause = Duration::from_micros(self.rng.u64(longest / 2..=longest));
        let pause = if error.retry_after().is_none() { 10 * pause } else { pause };
        // Be awake when a renewal falls due, and when the range runs out.
        [self.time_to_renewal(), self.time_left()]
            .into_iter()
            .filter(|time| !time.is_zero())
            .fold(pause, Ord::min)
    }

    /// Sleeps are in monotonic time, and renewals are due in wall time, which can step. So look this often.
    pub(crate) fn longest_sleep(&self) -> Duration {
        (self.terms.window / 60).max(Duration::from_secs(1))
    }

    fn now(&self) -> Time {
        self.handle.now()
    }

    /// How long the range that we may mint in still runs.
    fn time_left(&self) -> Duration {
        self.start_of(self.handle.grant().end.0).since(self.now()).duration()
    }

    fn start_of(&self, tick: u64) -> Time {
        self.handle.rules.ticks.start(Tick(tick))
    }

    /// Cut to the layout's range; the generator reports a clock outside it.
    fn tick_at(&self, time: Time) -> u64 {
        let geometry = &self.handle.rules.geometry;
        geometry.tick_at(time.0 / 1000).unwrap_or(0).min(geometry.last_tick())
    }

    fn ticks_in(&self, span: Duration) -> u64 {
        span.as_millis() as u64 / self.handle.rules.geometry.tick_ms
    }

    /// The ceiling that a write at `now` asks for.
    fn window_end(&self, now: Time) -> u64 {
        (self.tick_at(now) + self.ticks_in(self.terms.window)).min(self.handle.rules.ticks.end.0)
    }
}
