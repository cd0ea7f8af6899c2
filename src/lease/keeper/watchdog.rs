//! Keeps a store call that never returns from taking the lease with it.

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc},
    thread,
    time::{Duration, Instant, SystemTime},
};

use crate::lease::{History, Store, StoreError, Swap};

/// How far past its deadline a call is waited for.
const OVERRUN: Duration = Duration::from_secs(1);
/// Each call that hangs keeps a thread. With this many, no more are made until one returns.
const MOST_HUNG_CALLS: usize = 16;

type Job = Box<dyn FnOnce() + Send>;

/// Makes each call on a worker thread, and fails it if it is overdue.
pub(crate) struct Watchdog {
    store: Arc<dyn Store>,
    /// A worker that has answered is kept, so that a process which can start no more threads still renews.
    idle_worker: Mutex<Option<mpsc::Sender<Job>>>,
}

impl Watchdog {
    pub(crate) fn new(store: impl Store) -> Self {
        Self { store: Arc::new(store), idle_worker: Mutex::new(None) }
    }

    fn idle_worker(&self) -> MutexGuard<'_, Option<mpsc::Sender<Job>>> {
        self.idle_worker.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn call<T: Send + 'static>(
        &self,
        deadline: Instant,
        call: impl FnOnce(&dyn Store) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, StoreError> {
        // Besides ours, each reference belongs to a call that is still running.
        if Arc::strong_count(&self.store) > MOST_HUNG_CALLS {
            return Err(StoreError::retryable(format_args!(
                "{MOST_HUNG_CALLS} calls to it have not returned"
            )));
        }
        let (store, (sender, answer)) = (self.store.clone(), mpsc::channel());
        let work = move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| call(&*store)));
            drop(store);
            // This fails only if the call was given up, and then nobody wants the answer.
            drop(sender.send(outcome));
        };
        let idle = self.idle_worker().take();
        let worker = idle.map_or_else(start_worker, Ok)?;
        // A worker runs for as long as it can be sent to.
        drop(worker.send(Box::new(work)));
        let outcome = answer
            .recv_timeout(deadline.saturating_duration_since(Instant::now()) + OVERRUN)
            .map_err(|_| StoreError::retryable("a call to it hangs, and has not returned by its deadline"))?;
        *self.idle_worker() = Some(worker);
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }
}

/// The thread ends once the sender has been dropped and its last job is done.
fn start_worker() -> Result<mpsc::Sender<Job>, StoreError> {
    let (worker, jobs) = mpsc::channel::<Job>();
    let spawned =
        thread::Builder::new().name("snowmint-store".into()).spawn(|| jobs.into_iter().for_each(|job| job()));
    spawned.map(|_| worker).map_err(|error| {
        StoreError::retryable(format_args!("no thread could be started to call it: {error}"))
    })
}

/// A `Swap` that a thread can keep.
struct OwnedSwap(String, Option<Vec<u8>>, Vec<u8>);

impl OwnedSwap {
    fn new(key: &str, expected: Option<&[u8]>, new: &[u8]) -> Self {
        Self(key.into(), expected.map(Vec::from), new.into())
    }
}

impl Store for Watchdog {
    fn get(&self, key: &str, deadline: Instant) -> Result<Option<Vec<u8>>, StoreError> {
        let key = key.to_owned();
        self.call(deadline, move |store| store.get(&key, deadline))
    }

    fn compare_and_swap(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        self.swap_with_history(key, expected, new, deadline).map(|(matched, _)| matched)
    }

    fn now(&self, deadline: Instant) -> Result<Option<SystemTime>, StoreError> {
        self.call(deadline, move |store| store.now(deadline))
    }

    fn default_window(&self) -> Duration {
        self.store.default_window()
    }

    fn swap_with_history(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<(bool, Option<History>), StoreError> {
        let OwnedSwap(key, expected, new) = OwnedSwap::new(key, expected, new);
        self.call(deadline, move |store| store.swap_with_history(&key, expected.as_deref(), &new, deadline))
    }

    fn get_many(&self, keys: &[&str], deadline: Instant) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let keys: Vec<String> = keys.iter().map(|key| key.to_string()).collect();
        self.call(deadline, move |store| {
            store.get_many(&keys.iter().map(String::as_str).collect::<Vec<_>>(), deadline)
        })
    }

    fn swap_many(&self, swaps: &[Swap<'_>], deadline: Instant) -> Result<Vec<bool>, StoreError> {
        let owned: Vec<_> =
            swaps.iter().map(|swap| OwnedSwap::new(swap.key(), swap.expected(), swap.value())).collect();
        self.call(deadline, move |store| {
            let swaps: Vec<_> =
                owned.iter().map(|swap| Swap::new(&swap.0, swap.1.as_deref(), &swap.2)).collect();
            store.swap_many(&swaps, deadline)
        })
    }

    fn may_restart_empty(&self) -> bool {
        self.store.may_restart_empty()
    }

    fn default_skew(&self) -> Duration {
        self.store.default_skew()
    }

    fn other_namespaces(&self, deadline: Instant) -> Result<Vec<String>, StoreError> {
        self.call(deadline, move |store| store.other_namespaces(deadline))
    }

    fn is_namespace_named(&self) -> bool {
        self.store.is_namespace_named()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lease::MemoryStore;

    #[test]
    fn calls_that_hang_take_no_more_threads_than_the_limit() {
        let (watchdog, gate) = (Watchdog::new(MemoryStore::new()), Arc::new(Mutex::new(())));
        let closed = gate.lock().unwrap();
        let call = || {
            let gate = gate.clone();
            watchdog.call(Instant::now(), move |_| gate.lock().map(drop).map_err(StoreError::fatal))
        };
        thread::scope(|scope| {
            for _ in 0..MOST_HUNG_CALLS {
                scope.spawn(|| assert!(call().unwrap_err().to_string().contains("hangs")));
            }
        });
        assert!(call().unwrap_err().to_string().contains("16 calls to it have not returned"));
        drop(closed);
    }
}
