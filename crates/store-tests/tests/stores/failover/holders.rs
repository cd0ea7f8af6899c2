//! Generators that mint on threads of their own while a test acts on their store.

use std::{
    collections::HashSet,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread::{self, JoinHandle},
    time::{Duration, SystemTime},
};

use snowmint::{
    Clock, Generator, Id, MintError, SystemClock,
    lease::{Lease, LeaseError},
};
use store_tests::wait_until;

/// Minting more often would load the machine, with dozens of holders at once.
const PERIOD_MICROS: u32 = 20_000;

/// Generators on a clock of their own share nothing, so each stands for a process.
struct OwnClock;

impl Clock for OwnClock {
    fn now(&self) -> SystemTime {
        SystemClock.now()
    }

    fn monotonic(&self) -> Duration {
        SystemClock.monotonic()
    }
}

pub struct Holder {
    pub ids: Generator,
    pub first_node: u64,
    calls: Arc<AtomicUsize>,
    stop: Arc<AtomicBool>,
    minting: JoinHandle<Vec<Result<Id, MintError>>>,
}

impl Holder {
    pub fn start(lease: Lease) -> Result<Self, LeaseError> {
        let ids = Generator::builder().clock(OwnClock).lease(lease)?;
        let (calls, stop) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
        let minting = thread::spawn({
            let (ids, calls, stop) = (ids.clone(), calls.clone(), stop.clone());
            move || {
                let mut results = Vec::new();
                while !stop.load(SeqCst) {
                    // This call never waits for the lease, so even a short gap is an error.
                    results.push(ids.try_next_id());
                    calls.fetch_add(1, SeqCst);
                    // All holders wake in the same tick, and open it with sequence 0. So two that have one node soon
                    // mint the same ID.
                    let past = SystemTime::UNIX_EPOCH.elapsed().unwrap().subsec_micros() % PERIOD_MICROS;
                    thread::sleep(Duration::from_micros((PERIOD_MICROS - past).into()));
                }
                results
            }
        });
        let holder = Self { first_node: ids.stats().node(), ids, calls, stop, minting };
        holder.await_more_calls();
        Ok(holder)
    }

    fn await_more_calls(&self) {
        let before = self.calls.load(SeqCst);
        wait_until("a holder makes more calls", || self.calls.load(SeqCst) > before + 10);
    }

    /// Waits until the store has acknowledged a renewal.
    pub fn await_renewal(&self) {
        let mut last = self.ids.stats().lease_time_left();
        wait_until("a holder renews", || {
            let left = self.ids.stats().lease_time_left();
            std::mem::replace(&mut last, left).unwrap() + Duration::from_secs(1) < left.unwrap()
        });
    }

    /// The result of each call since the first ID. Before that, a successor's first tick may lie just ahead.
    fn stop(self) -> Vec<Result<Id, MintError>> {
        self.await_more_calls();
        self.stop.store(true, SeqCst);
        let results: Vec<_> = self.minting.join().unwrap().into_iter().skip_while(Result::is_err).collect();
        assert!(!results.is_empty(), "a holder minted nothing");
        results
    }
}

/// Stops the holders, and checks that no call failed and that no ID repeats.
pub fn assert_no_gap_and_no_duplicate(holders: impl IntoIterator<Item = Holder>) {
    assert_distinct(holders.into_iter().flat_map(Holder::stop).map(|id| id.expect("no gap")));
}

/// Stops the holders, and checks that no ID repeats.
pub fn assert_no_duplicate(holders: impl IntoIterator<Item = Holder>) {
    assert_distinct(holders.into_iter().flat_map(Holder::stop).flatten());
}

fn assert_distinct(ids: impl Iterator<Item = Id>) {
    let mut seen = HashSet::new();
    for id in ids {
        assert!(seen.insert(id), "{id} was minted twice");
    }
    eprintln!("{} distinct IDs", seen.len());
}
