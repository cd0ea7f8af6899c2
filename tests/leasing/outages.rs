//! A store that is down gives a clear error in bounded time, and a brief outage gives none.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    thread,
    time::Instant,
};

use snowmint::{
    Generator,
    lease::{self, Fault, Lease, LeaseErrorKind, MemoryStore, SlotState, Store, StoreError},
};

use crate::{
    leases::{quick, store_of},
    support::{self, assert_says, eventually, manual, ms},
};

/// Times out on its next calls for slots, so that an outage begins after the namespace was read.
#[derive(Clone)]
struct SlotOutage {
    store: MemoryStore,
    failures_left: Arc<AtomicU32>,
}

impl SlotOutage {
    fn new(failures: u32) -> Self {
        Self { store: store_of(0..=0), failures_left: Arc::new(failures.into()) }
    }

    fn connect(&self, key: &str) -> Result<&MemoryStore, StoreError> {
        let fails = key.starts_with("slot-")
            && self.failures_left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok();
        if fails { Err(StoreError::retryable("timed out")) } else { Ok(&self.store) }
    }
}

impl Store for SlotOutage {
    fn get(&self, key: &str, deadline: Instant) -> Result<Option<Vec<u8>>, StoreError> {
        self.connect(key)?.get(key, deadline)
    }

    fn compare_and_swap(
        &self,
        key: &str,
        old: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        self.connect(key)?.compare_and_swap(key, old, new, deadline)
    }
}

#[test]
fn a_denied_store_fails_for_good() {
    let store = store_of(0..=0);
    let ids = Generator::builder().lease(store.clone()).unwrap();
    store.set_fault(Some(Fault::Denied));
    let error = Generator::builder().lease(store).unwrap_err();
    assert_eq!((error.kind(), error.retry_after()), (LeaseErrorKind::Store, None));
    assert_says(ids.release().unwrap_err(), &["not released", "deny access"]);
}

#[test]
fn an_unreachable_store_hangs_neither_start_nor_shutdown() {
    let (store, mute) = (store_of(0..=0), store_of(0..=99));
    let ids = Generator::builder().lease(store.clone()).unwrap();
    store.set_fault(Some(Fault::Unreachable));
    mute.set_fault(Some(Fault::LostReplies));
    thread::scope(|scope| {
        scope.spawn(|| assert_says(ids.release().unwrap_err(), &["not released"]));
        scope.spawn(|| {
            assert_eq!(Generator::builder().lease(quick(&mute)).unwrap_err().kind(), LeaseErrorKind::Store)
        });
        let error = Generator::builder().lease(store).unwrap_err();
        assert!(error.retry_after().is_some());
        assert_says(error, &["did not answer", "reachable"]);
    });
}

#[test]
fn a_brief_outage_fails_no_start_and_no_release() {
    let store = SlotOutage::new(2);
    let ids = Generator::builder().lease(Lease::new(store.clone()).window(ms(3000))).unwrap();
    assert_eq!((store.failures_left.swap(2, Relaxed), support::next(&ids).1), (0, 0));
    ids.release().unwrap();
    assert_eq!(store.failures_left.load(Relaxed), 0);
    assert_ne!(lease::list(&store).unwrap().slots()[0].state(), SlotState::Held);
}

#[test]
fn an_outage_fails_a_listing_and_is_not_listed_as_damage() {
    let error = lease::list(&SlotOutage::new(u32::MAX)).unwrap_err();
    assert!(error.retry_after().is_some());
    assert_says(error, &["timed out"]);
}

#[test]
fn the_keeper_pauses_between_retries_and_ends_after_a_failed_release() {
    let store = SlotOutage::new(0);
    let (clock, builder) = manual(1000);
    let ids = builder.lease(Lease::new(store.clone()).window(ms(3000))).unwrap();
    store.failures_left.store(u32::MAX, Relaxed);
    let start = Instant::now();
    clock.advance(ms(1500));
    eventually(|| ids.stats().lease_error().map(drop));
    thread::sleep(ms(100));
    assert_says(ids.release().unwrap_err(), &["not released", "timed out"]);
    eventually(|| (Arc::strong_count(&store.failures_left) == 1).then_some(()));

    // This window's shortest pause is 50 ms, and the release cuts one short.
    let calls = u32::MAX - store.failures_left.load(Relaxed);
    assert!(ms(50) * (calls - 2) <= start.elapsed(), "{calls} calls");
}
