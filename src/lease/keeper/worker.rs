//! The thread that gives a holder its turns, and sleeps in between.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use super::{Mailbox, RELEASE_LIMIT, unreleased};
use crate::{
    lease::{
        LeaseError, LeaseErrorKind,
        holder::{Holder, Progress},
    },
    mint::{error::Obstacle, handle::LeaseHandle},
    sys::events::event,
};

/// One failed turn proves little: the process may have been paused in the middle of it.
const FAILURES_FOR_A_STALL: u32 = 2;

/// It posts its outcome on drop, so that a panicking store is reported too.
pub(super) struct KeeperThread {
    mailbox: Arc<Mailbox>,
    handle: LeaseHandle,
    /// Failed turns in a row.
    failures: u32,
    outcome: Option<Result<(), LeaseError>>,
}

impl KeeperThread {
    pub(super) fn new(mailbox: Arc<Mailbox>, handle: LeaseHandle) -> Self {
        Self { mailbox, handle, failures: 0, outcome: None }
    }

    pub(super) fn work(mut self, mut holder: Holder) {
        while self.outcome.is_none() {
            let sealed = self.mailbox.lock().sealed;
            if let Some((end, _)) = sealed {
                holder.release(end);
            }
            let progress = holder.run_turn();
            self.mailbox.lock().counts = holder.counts;
            let (error, obstacle) = match progress {
                Progress::Setback(error) | Progress::NoSlot { error, .. } => {
                    let obstacle = obstacle_of(&error);
                    (error, obstacle)
                }
                Progress::Closed(error) => (error, Obstacle::Closure),
                Progress::Lost(why) => {
                    self.report(why, true);
                    continue;
                }
                success => {
                    self.go_on(success, holder.longest_sleep());
                    continue;
                }
            };
            let pause = holder.pause_after(&error);
            self.endure(error, obstacle, pause, sealed.map(|(_, since)| since));
        }
    }

    fn go_on(&mut self, success: Progress, longest_sleep: Duration) {
        self.failures = 0;
        self.mailbox.stall.clear();
        match success {
            Progress::Acquired { floor, warning } => {
                self.mailbox.lock().floor = floor;
                if let Some(fault) = warning {
                    self.report(fault, false);
                }
            }
            Progress::Idle(time) => thread::park_timeout(time.min(longest_sleep)),
            Progress::Released => self.outcome = Some(Ok(())),
            _ => self.recover(),
        }
    }

    fn endure(
        &mut self,
        error: LeaseError,
        obstacle: Obstacle,
        pause: Duration,
        releasing_since: Option<Instant>,
    ) {
        let needs_a_person = error.retry_after().is_none();
        if releasing_since.is_some_and(|since| needs_a_person || since.elapsed() > RELEASE_LIMIT) {
            self.outcome = Some(Err(unreleased(Some(&error))));
        }
        // Until a closure ends, an attempt cannot succeed.
        let next_chance = error.retry_after().filter(|_| obstacle == Obstacle::Closure).unwrap_or(pause);
        self.report(error, false);
        self.failures = self.failures.saturating_add(1);
        if needs_a_person || self.failures >= FAILURES_FOR_A_STALL {
            self.mailbox.stall.set(obstacle, next_chance);
        }
        if self.outcome.is_none() {
            // Not `park`: callers stuck at the ceiling wake us all the time. Only a release cuts this short.
            drop(
                self.mailbox.wait_until(pause, |status| status.sealed.is_some() && releasing_since.is_none()),
            );
        }
    }

    /// Logs the first trouble of an incident, and any that `stands_out`.
    pub(super) fn report(&self, trouble: LeaseError, stands_out: bool) {
        let is_first = self.mailbox.lock().trouble.replace(trouble.clone()).is_none();
        if is_first || stands_out {
            event!(warn, "{trouble}");
        }
    }

    fn recover(&self) {
        let was_troubled = self.mailbox.lock().trouble.take().is_some();
        if was_troubled {
            event!(info, "the lease is being renewed again");
        }
    }
}

impl Drop for KeeperThread {
    fn drop(&mut self) {
        let outcome = self.outcome.take().unwrap_or_else(|| {
            let error =
                LeaseError::new(LeaseErrorKind::Store, "the lease store panicked, which ended the lease");
            event!(error, "{error}");
            self.mailbox.lock().trouble = Some(error.clone());
            // Nothing will renew the lease, so minting must fail for good and not ask for retries.
            self.mailbox.has_panicked.store(true, Relaxed);
            self.handle.seal();
            Err(error)
        });
        self.mailbox.lock().outcome = Some(outcome);
        self.mailbox.changed.notify_all();
    }
}

fn obstacle_of(error: &LeaseError) -> Obstacle {
    match error.kind() {
        LeaseErrorKind::Clock => Obstacle::Clock,
        LeaseErrorKind::NoSlot | LeaseErrorKind::Settings => Obstacle::NoSlot,
        LeaseErrorKind::Damaged => Obstacle::Damage,
        _ => Obstacle::Store,
    }
}
