//! The thread that gives a holder its rounds, and sleeps in between.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use super::{Mailbox, RELEASE_LIMIT, holder::Outcome, runner::Runner, unreleased};
use crate::{
    lease::{LeaseError, LeaseErrorKind},
    mint::{error::Obstacle, handle::LeaseHandle},
    sys::events::event,
};

/// One failed round proves little: the process may have been paused in the middle of it.
const FAILURES_FOR_A_STALL: u32 = 2;
/// Sleeps are in monotonic time and the wall clock can step, so it is looked at this often. Calls that must not
/// wait cannot wake the thread, since that takes a system call.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);

/// It posts its outcome on drop, so that a panicking store is reported too.
pub(super) struct KeeperThread {
    mailbox: Arc<Mailbox>,
    handle: LeaseHandle,
    /// Failed rounds in a row.
    failures: u32,
    outcome: Option<Result<(), LeaseError>>,
}

impl KeeperThread {
    pub(super) fn new(mailbox: Arc<Mailbox>, handle: LeaseHandle) -> Self {
        Self { mailbox, handle, failures: 0, outcome: None }
    }

    pub(super) fn work(mut self, mut runner: Runner) {
        while self.outcome.is_none() {
            let sealed = self.mailbox.lock().sealed;
            if let Some((end, _)) = sealed {
                runner.holder.seal(end);
            }
            let outcome = runner.round();
            self.mailbox.lock().counts = runner.holder.counts;
            let (error, obstacle) = match outcome {
                Outcome::Setback(error) | Outcome::NoSlot { error, .. } => {
                    let obstacle = obstacle_of(&error);
                    (error, obstacle)
                }
                Outcome::Quarantined(error, obstacle) => (error, obstacle),
                Outcome::Lost(why) => {
                    self.report(why, true);
                    continue;
                }
                success => {
                    self.go_on(success);
                    continue;
                }
            };
            let pause = runner.holder.pause_after(&error);
            self.endure(error, obstacle, pause, sealed.map(|(_, since)| since));
        }
    }

    fn go_on(&mut self, success: Outcome) {
        self.failures = 0;
        self.mailbox.stall.clear();
        match success {
            Outcome::Acquired { floor, warning } => {
                self.mailbox.lock().floor = floor;
                if let Some(fault) = warning {
                    self.report(fault, false);
                }
            }
            Outcome::Idle(time) => thread::park_timeout(time.min(LONGEST_SLEEP)),
            Outcome::Released => self.outcome = Some(Ok(())),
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
        // Until a quarantine ends, an attempt cannot succeed.
        let next_chance = error.retry_after().filter(|_| obstacle == Obstacle::Quarantine).unwrap_or(pause);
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
