//! The threads that run the protocol against a store, and the generator's handle on them.

pub(super) mod first_slot;
pub(crate) mod holder;
pub(super) mod runner;
mod stall;
pub(super) mod watchdog;
mod worker;

use std::{
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::{self, Thread},
    time::{Duration, Instant},
};

use self::{
    first_slot::{Patience, acquire},
    holder::Counts,
    runner::Runner,
    stall::Stall,
    worker::KeeperThread,
};
use super::{LeaseError, LeaseErrorKind, calls::no_thread};
use crate::mint::{error::Refusal, handle::LeaseHandle, ticks::Tick};

/// A release is a courtesy to the successor: without it the slot frees itself. So shutdown need not hang.
const RELEASE_LIMIT: Duration = Duration::from_secs(3);
/// A drop may happen on an async runtime's thread. After this long, its release goes on in the background.
const DROP_LIMIT: Duration = Duration::from_millis(500);

/// What `Stats` shows of a lease.
#[derive(Default)]
pub(crate) struct Report {
    pub(crate) counts: Counts,
    pub(crate) floor: Tick,
    pub(crate) trouble: Option<String>,
}

#[derive(Default)]
struct Status {
    counts: Counts,
    /// Where the range of the latest slot begins.
    floor: Tick,
    trouble: Option<LeaseError>,
    /// The end of the ticks in use, and when the release was asked for.
    sealed: Option<(Tick, Instant)>,
    outcome: Option<Result<(), LeaseError>>,
}

#[derive(Default)]
struct Mailbox {
    status: Mutex<Status>,
    changed: Condvar,
    stall: Stall,
    has_panicked: AtomicBool,
}

impl Mailbox {
    fn lock(&self) -> MutexGuard<'_, Status> {
        self.status.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_until(&self, limit: Duration, ready: impl Fn(&Status) -> bool) -> MutexGuard<'_, Status> {
        let waited = self.changed.wait_timeout_while(self.lock(), limit, |status| !ready(status));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

pub(crate) struct Keeper {
    handle: LeaseHandle,
    thread: Thread,
    mailbox: Arc<Mailbox>,
    blocks_on_drop: AtomicBool,
}

impl Keeper {
    /// Takes a slot and starts renewing it. Also returns the tick at which the slot's range begins.
    pub(super) fn start(mut runner: Runner, patience: &Patience) -> Result<(Self, Tick), LeaseError> {
        let (floor, trouble) = acquire(&mut runner, patience)?;
        let (mailbox, handle) = (Arc::new(Mailbox::default()), runner.holder.handle.clone());
        *mailbox.lock() = Status { counts: runner.holder.counts, floor, ..Status::default() };
        let worker = KeeperThread::new(mailbox.clone(), handle.clone());
        if let Some(trouble) = trouble {
            worker.report(trouble, false);
        }
        let thread = thread::Builder::new().name("snowmint-keeper".into()).spawn(move || worker.work(runner));
        let thread = thread.map_err(no_thread)?.thread().clone();
        Ok((Self { handle, thread, mailbox, blocks_on_drop: true.into() }, floor))
    }

    /// Ends minting and tells the thread, without waiting for the store.
    pub(crate) fn begin_release(&self) -> Result<(), LeaseError> {
        if self.handle.is_inherited() {
            return Err(LeaseError::new(
                LeaseErrorKind::Forked,
                "the lease belongs to the process that this one was forked from",
            ));
        }
        if let Some(end) = self.handle.seal() {
            self.mailbox.lock().sealed = Some((end, Instant::now()));
            self.mailbox.changed.notify_all();
            self.thread.unpark();
        }
        Ok(())
    }

    pub(crate) fn release(&self) -> Result<(), LeaseError> {
        self.begin_release()?;
        let mut status = self.mailbox.wait_until(RELEASE_LIMIT, |status| status.outcome.is_some());
        let trouble = status.trouble.clone();
        status.outcome.get_or_insert_with(|| Err(unreleased(trouble.as_ref()))).clone()
    }

    /// Wakes the thread, for a call that is about to wait for a renewal.
    pub(crate) fn hurry(&self) {
        self.thread.unpark();
    }

    /// Gives a refused call's cause as the lease knows it. It runs inside `try_next_id`, so it takes no lock.
    pub(crate) fn explain(&self, refusal: Refusal) -> Refusal {
        match refusal {
            Refusal::LeaseExpired { node } => {
                let stall = self.mailbox.stall.get();
                stall.map_or(refusal, |(obstacle, retry)| Refusal::LeaseStalled { node, obstacle, retry })
            }
            Refusal::Released if self.mailbox.has_panicked.load(Relaxed) => Refusal::StorePanicked,
            _ => refusal,
        }
    }

    pub(crate) fn report(&self) -> Report {
        let status = self.mailbox.lock();
        let trouble = status.trouble.as_ref().map(LeaseError::to_string);
        Report { counts: status.counts, floor: status.floor, trouble }
    }

    pub(crate) fn never_block_on_drop(&self) {
        self.blocks_on_drop.store(false, Relaxed);
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        // The thread logs any failure, and nothing more can be done about it.
        if self.begin_release().is_ok() && *self.blocks_on_drop.get_mut() {
            drop(self.mailbox.wait_until(DROP_LIMIT, |status| status.outcome.is_some()));
        }
    }
}

fn unreleased(trouble: Option<&LeaseError>) -> LeaseError {
    let cause = trouble.map_or("the lease store did not answer".into(), LeaseError::to_string);
    let message = format!("the node was not released, and will free itself when its window ends: {cause}");
    LeaseError::new(LeaseErrorKind::Store, message)
}
