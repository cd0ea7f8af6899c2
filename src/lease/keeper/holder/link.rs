//! A holder's calls to its store, and how long each may take.

use std::{
    future::poll_fn,
    pin::pin,
    sync::Arc,
    task::{Context, Poll, Waker},
    time::{Duration, Instant, UNIX_EPOCH},
};

use super::Holder;
use crate::{
    clock::units::{Micros, Time},
    lease::{
        LeaseError, Store, StoreError,
        calls::{CALL_TIMEOUT, check_clock, check_count, os_random},
    },
};

/// What a holder needs from the OS. The simulation has its own.
pub(crate) trait Machine: Send + Sync {
    /// Real time. It is not the generator's clock, which may jump or stand still.
    fn now(&self) -> Instant;
    /// Differs between two copies of one process.
    fn random(&self) -> Result<u64, LeaseError>;
}

pub(crate) struct ThisMachine;

impl Machine for ThisMachine {
    fn now(&self) -> Instant {
        Instant::now()
    }

    fn random(&self) -> Result<u64, LeaseError> {
        os_random()
    }
}

#[cfg_attr(test, derive(Clone))]
pub(super) struct Link {
    pub(super) store: Arc<dyn Store>,
    machine: Arc<dyn Machine>,
    /// For jitter and the order of a search. Each nonce seeds it anew.
    pub(super) rng: fastrand::Rng,
    started: Instant,
    /// As last read, if the store has one.
    store_clock: Option<StoreClock>,
    /// Our uptime and time when the store last answered.
    pub(super) answered_at: (Duration, Time),
    /// The uptime since which every call was answered, each soon after the last, and the history has not changed.
    pub(super) unbroken_since: Duration,
    /// How long the last write of our slot took.
    pub(super) write_time: Duration,
    /// The uptime from which no more calls are made.
    ends_at: Duration,
}

/// The store's clock showed `time` at some moment between two uptimes.
#[derive(Clone, Copy)]
struct StoreClock {
    time: Time,
    asked_at: Duration,
    answered_at: Duration,
}

impl Link {
    pub(super) fn new(
        store: Arc<dyn Store>,
        machine: Arc<dyn Machine>,
        now: Time,
    ) -> Result<Self, LeaseError> {
        Ok(Self {
            store,
            rng: fastrand::Rng::with_seed(machine.random()?),
            started: machine.now(),
            machine,
            store_clock: None,
            answered_at: (Duration::ZERO, now),
            unbroken_since: Duration::ZERO,
            write_time: Duration::ZERO,
            ends_at: Duration::MAX,
        })
    }

    /// Rule 4.
    pub(super) fn new_nonce(&mut self) -> Result<u64, LeaseError> {
        self.machine.random().inspect(|nonce| self.rng.seed(*nonce))
    }
}

impl Holder {
    /// The real time since this holder was made.
    pub(super) fn uptime(&self) -> Duration {
        self.link.machine.now() - self.link.started
    }

    /// Makes every call fail once `limit` has passed, which ends even a long search.
    pub(crate) fn give_up_after(&mut self, limit: Duration) {
        self.link.ends_at = self.uptime().saturating_add(limit);
    }

    /// While the lease runs, a call that is lost in an outage must leave time for another try. But the limit
    /// must not be below what a slow store needs, or no try would succeed.
    fn call_timeout(&self) -> Duration {
        match self.time_left() {
            // This late, there would be no time for another try anyway.
            left if left < self.terms.window / 6 => CALL_TIMEOUT,
            left => (left / 2).max(self.terms.window / 8).max(2 * self.link.write_time).min(CALL_TIMEOUT),
        }
    }

    async fn call<T>(
        &mut self,
        call: impl FnOnce(&dyn Store, Instant) -> Result<T, StoreError>,
    ) -> Result<T, LeaseError> {
        if self.uptime() >= self.link.ends_at {
            return Err(StoreError::retryable("it was too slow for the time allowed").into());
        }
        let timeout = self.call_timeout();
        stop_once().await;
        let answer = call(&*self.link.store, self.link.machine.now() + timeout);
        stop_once().await;
        // A round can be long, and the clock may have been corrected during it.
        self.trim_grant();
        let (uptime, now) = (self.uptime(), self.now());
        let (last_uptime, last_time) = std::mem::replace(&mut self.link.answered_at, (uptime, now));
        let silence = (uptime - last_uptime).max(now.since(last_time).duration());
        if silence > self.terms.longest_silence || answer.as_ref().is_err_and(StoreError::is_retryable) {
            self.link.unbroken_since = uptime;
        }
        Ok(answer?)
    }

    pub(super) async fn get(&mut self, key: &str) -> Result<Option<Vec<u8>>, LeaseError> {
        self.call(|store, deadline| store.get(key, deadline)).await
    }

    /// The values of the first of `keys`: at least one.
    pub(super) async fn get_many(&mut self, keys: &[&str]) -> Result<Vec<Option<Vec<u8>>>, LeaseError> {
        self.call(|store, deadline| check_count(store.get_many(keys, deadline)?, keys.len())).await
    }

    /// Every swap also tells the store's history, which is noted here.
    pub(super) async fn swap(
        &mut self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, LeaseError> {
        let sent_at = self.now().timestamp();
        let (matched, history) =
            self.call(|store, deadline| store.swap_with_history(key, expected, new, deadline)).await?;
        self.note_history(history.unwrap_or_default(), sent_at);
        Ok(matched)
    }

    pub(super) async fn read_store_clock(&mut self) -> Result<(), LeaseError> {
        let asked_at = self.uptime();
        let time = self.call(|store, deadline| store.now(deadline)).await?;
        let since_1970 = time.map(|time| time.duration_since(UNIX_EPOCH).unwrap_or_default());
        self.link.store_clock = since_1970.map(|since| StoreClock {
            time: Time::after_1970(since),
            asked_at,
            answered_at: self.uptime(),
        });
        self.checked_now().map(drop)
    }

    /// Our time or the store's, whichever is earlier. A fast clock alone then finds no slot expired.
    pub(super) fn earlier_clock(&self, now: Time) -> Time {
        self.link
            .store_clock
            .map_or(now, |clock| now.min(clock.time + Micros::of(self.uptime() - clock.answered_at)))
    }

    /// Our time or the store's, whichever is later. A wait that began on a slow clock would end too soon.
    pub(super) fn later_clock(&self, now: Time) -> Time {
        self.link
            .store_clock
            .map_or(now, |clock| clock.time.clamp(now, now + Micros::of(self.terms.max_skew)))
    }

    /// Our time, unless it is far ahead of the store's. Any time that is written down comes from here.
    pub(super) fn checked_now(&self) -> Result<Time, LeaseError> {
        let now = self.now();
        let Some(StoreClock { time, asked_at, answered_at }) = self.link.store_clock else { return Ok(now) };
        let check =
            |read_at| check_clock(now, Some(time + Micros::of(self.uptime() - read_at)), self.terms.max_skew);
        check(asked_at)?;
        // Only a long pause during the call can make the two checks differ.
        check(answered_at)
            .map_err(|_| StoreError::retryable("its time came too late to check this clock against"))?;
        Ok(now)
    }
}

async fn stop_once() {
    let mut has_stopped = false;
    poll_fn(|_| if std::mem::replace(&mut has_stopped, true) { Poll::Ready(()) } else { Poll::Pending })
        .await;
}

/// For a round, which stops only in `stop_once` and so never needs waking.
pub(crate) fn run_to_end<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(result) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return result;
        }
    }
}
