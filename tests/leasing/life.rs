//! A leased generator through its life, on the memory store.

use std::{
    sync::Arc,
    time::{Instant, SystemTime},
};

use crate::leases::{Panicky, quick, store_of};
use crate::support::{assert_says, at, eventually, manual, ms, next};
use snowmint::{
    Generator, Id, Layout, MintErrorKind,
    lease::{self, Fault, Lease, LeaseErrorKind, MemoryStore, Namespace, SlotState, Store, StoreError},
};

#[test]
fn every_way_of_minting_works_until_the_release() {
    let store = store_of(7..=7);
    let (clock, builder) = manual(1000);
    let ids = builder.lease(Lease::new(store.clone()).label("web-1\n")).unwrap();
    let (stats, mut local) = (ids.stats(), ids.local());
    assert_eq!((stats.node(), stats.lease_time_left(), stats.lease_error()), (7, Some(ms(30_000)), None));
    ids.fill(&mut [Id::default(); 3]).unwrap();
    assert_eq!((ids.reserve(2).unwrap().len(), (0..3).flat_map(|_| local.next_id()).count()), (2, 3));
    assert_eq!(next(&ids), (1000, 7, 9));
    assert_eq!(lease::list(&store).unwrap().slots()[0].note(), "web-1?");

    assert_eq!([ids.release(), ids.clone().release()], [Ok(()), Ok(())]);
    for error in [ids.next_id().unwrap_err(), local.next_id().unwrap_err()] {
        assert_eq!((error.kind(), error.retry_after()), (MintErrorKind::Released, None));
        assert_says(error, &["released"]);
    }
    assert_eq!((ids.stats().lease_time_left(), ids.stats().lead()), (Some(ms(0)), ms(0)));
    let successor = Generator::builder().clock(clock).max_lead(ms(1)).lease(quick(&store)).unwrap();
    assert_eq!(next(&successor), (1001, 7, 0));
}

#[test]
fn the_last_clone_or_handle_releases_on_drop() {
    let store = store_of(0..=0);
    let listed = || lease::list(&store).unwrap().slots()[0].clone();
    let mut local = Generator::builder().lease(store.clone()).unwrap().local();
    let last = local.next_id().unwrap();
    assert_eq!(listed().state(), SlotState::Held);
    assert!(listed().note().ends_with(&format!(" pid {}", std::process::id())));
    drop(local);
    eventually(|| (listed().state() == SlotState::Free).then_some(()));
    assert!(Generator::builder().lease(store.clone()).unwrap().try_next_id().unwrap() > last);

    let fixed = Generator::new(1000).unwrap();
    assert_eq!(
        (fixed.release(), fixed.next_id().is_ok(), fixed.stats().lease_time_left()),
        (Ok(()), true, None)
    );
}

#[test]
fn a_successor_waits_for_the_ticks_that_its_predecessor_borrowed() {
    let store = store_of(0..=0);
    let greedy = Generator::builder().max_lead(ms(100)).lease(store.clone()).unwrap();
    let last = (0..100).map(|_| greedy.reserve(4096).unwrap().next().unwrap()).max().unwrap();
    greedy.release().unwrap();
    assert!(Generator::builder().lease(store).unwrap().try_next_id().unwrap() > last);
}

#[test]
fn minting_stops_at_the_ceiling_and_resumes_with_the_store() {
    for fault in [Fault::Unreachable, Fault::LostReplies, Fault::Denied] {
        let store = store_of(3..=3);
        let (clock, builder) = manual(1000);
        let ids = builder.max_wait(ms(20)).lease(quick(&store)).unwrap();
        store.set_fault(Some(fault));
        clock.advance(ms(299));
        assert_eq!(next(&ids), (1299, 3, 0));
        clock.advance(ms(1));
        for error in [ids.try_next_id().unwrap_err(), ids.next_id().unwrap_err()] {
            assert_eq!((error.kind(), error.retry_after().is_some()), (MintErrorKind::LeaseExpired, true));
            assert_says(error, &["node 3", "run out"]);
        }
        assert!(ids.stats().lease_error().is_some() && !ids.stats().is_ready());
        eventually(|| {
            ids.stats().lease_error().filter(|why| why.contains("the memory store is set to")).map(drop)
        });
        store.set_fault(None);
        assert_eq!(crate::support::parts(eventually(|| ids.next_id().ok())), (1300, 3, 0));
        eventually(|| ids.stats().lease_error().is_none().then_some(()));
    }
}

#[test]
fn a_paused_holder_loses_its_slot_and_switches_inside_the_live_generator() {
    let store = store_of(0..=1);
    let (clock, builder) = manual(1000);
    let paused = builder.max_wait(ms(30_000)).lease(quick(&store)).unwrap();
    let old = next(&paused).1;
    let successor = manual(1400).1.lease(quick(&store).node(old).label("successor")).unwrap();
    clock.set(at(1400));
    assert_eq!((next(&paused), next(&successor)), ((1400, 1 - old, 0), (1400, old, 0)));
    assert_eq!(paused.stats().node(), 1 - old);
    assert_says(paused.stats().lease_error().unwrap(), &["taken over by \"successor\""]);
}

#[test]
fn a_restart_on_a_clock_set_back_repeats_nothing() {
    let store = store_of(0..=0);
    let earlier = manual(10_000).1.lease(quick(&store)).unwrap();
    assert_eq!((next(&earlier).0, earlier.release()), (10_000, Ok(())));
    let error = manual(9000).1.lease(quick(&store)).unwrap_err();
    assert_says(&error, &["node 0 is not free: 0 held, 1 ahead of this clock, 0 damaged"]);
    let (clock, builder) = manual(9900);
    let ids = builder.lease(quick(&store)).unwrap();
    assert_eq!(ids.try_next_id().unwrap_err().retry_after(), Some(ms(101)));
    assert_eq!(ids.stats().lease_time_left(), Some(ms(0)));
    assert_says(
        ids.stats().lease_error().unwrap(),
        &["node 0 cannot be used before 2024-01-01T00:00:10.001Z"],
    );
    clock.advance(ms(99));
    assert!(ids.stats().lease_time_left() > Some(ms(0)), "the clock may err by that much");
    clock.advance(ms(2));
    assert_eq!(next(&ids), (10_001, 0, 0));
}

#[test]
fn a_starter_waits_for_a_crashed_holders_slot_but_not_for_a_live_ones() {
    let store = store_of(0..=0);
    let patient = || Generator::builder().lease(Lease::new(store.clone()).window(ms(300)));
    // A holder whose clock stands still never renews, like one that crashed.
    let crashed = Generator::builder()
        .clock(snowmint::ManualClock::new(SystemTime::now()))
        .lease(quick(&store))
        .unwrap();
    let live = patient().unwrap();
    assert!(live.next_id().unwrap() > crashed.next_id().unwrap());
    drop(live);

    let _holder = Generator::builder().lease(store.clone()).unwrap();
    let start = Instant::now();
    let error = patient().unwrap_err();
    assert!(start.elapsed() >= ms(400));
    assert_eq!((error.kind(), error.retry_after()), (LeaseErrorKind::NoSlot, Some(ms(100))));
}

#[test]
fn wrong_settings_are_named() {
    let store = store_of(4..=5);
    let builder = Generator::builder;
    let far_ahead = Id::from_u64(1 << 62);
    let create = |layout| Lease::new(MemoryStore::new()).create_if_missing(Namespace::new(layout));
    let cases: [(_, _, &[&str]); 8] = [
        (
            builder().layout(Layout::TWITTER).lease(quick(&store)),
            LeaseErrorKind::Settings,
            &["2010-11-04", "2024-01-01"],
        ),
        (
            builder().layout(Layout::TWITTER).lease(create(Layout::JS_SAFE)),
            LeaseErrorKind::Settings,
            &["differs"],
        ),
        (builder().lease(quick(&store).window(ms(60_001))), LeaseErrorKind::Settings, &["60.001s", "60s"]),
        (builder().lease(quick(&store).window(ms(99))), LeaseErrorKind::Settings, &["99ms", "100ms"]),
        (builder().max_lead(ms(300)).lease(quick(&store)), LeaseErrorKind::Settings, &["max_lead 300ms"]),
        (builder().lease(quick(&store).node(6)), LeaseErrorKind::Settings, &["node 6", "4 to 5"]),
        (builder().after(far_ahead).lease(quick(&store)), LeaseErrorKind::Clock, &["in the future"]),
        (builder().lease(MemoryStore::new()), LeaseErrorKind::NoNamespace, &["no namespace", "initialise"]),
    ];
    for (result, kind, expected) in cases {
        let error = result.unwrap_err();
        assert_eq!((error.kind(), error.retry_after().is_some()), (kind, kind == LeaseErrorKind::Clock));
        assert_says(error, expected);
    }
    assert!(lease::list(&store).unwrap().slots().iter().all(|slot| slot.ceiling().is_none()));
    assert_eq!(*builder().lease(create(Layout::JS_SAFE)).unwrap().layout(), Layout::JS_SAFE);
    let slow = "time:30,node:1,seq:12,tick=10s".parse().unwrap();
    assert_eq!(manual(20_000).1.lease(create(slow)).unwrap().stats().lease_time_left(), Some(ms(100_000)));
}

/// Owns a tokio runtime, as an async client would, and has a clock.
struct AsyncStore(MemoryStore, tokio::runtime::Runtime, SystemTime);

impl AsyncStore {
    fn new(store: &MemoryStore, now: SystemTime) -> Self {
        Self(store.clone(), tokio::runtime::Builder::new_current_thread().build().unwrap(), now)
    }
}

impl Store for AsyncStore {
    fn get(&self, key: &str, deadline: Instant) -> Result<Option<Vec<u8>>, StoreError> {
        assert!(deadline > Instant::now() - ms(4000) && deadline < Instant::now() + ms(5001));
        self.1.block_on(async { self.0.get(key, deadline) })
    }

    fn compare_and_swap(
        &self,
        key: &str,
        old: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        self.1.block_on(async { self.0.compare_and_swap(key, old, new, deadline) })
    }

    fn now(&self, _: Instant) -> Result<Option<SystemTime>, StoreError> {
        Ok(Some(self.2))
    }
}

#[tokio::test]
async fn building_releasing_and_dropping_are_safe_inside_a_runtime() {
    let store = store_of(0..=1);
    let build = || Generator::builder().lease(AsyncStore::new(&store, SystemTime::now())).unwrap();
    let (released, dropped) = (build(), build());
    assert_ne!(released.next_id_async(tokio::time::sleep).await.unwrap(), dropped.next_id().unwrap());
    released.release().unwrap();
    drop(dropped);
    eventually(|| {
        lease::list(&store).unwrap().slots().iter().all(|slot| slot.state() == SlotState::Free).then_some(())
    });
}

#[test]
fn a_clock_far_ahead_of_the_stores_is_refused() {
    let store: Arc<dyn Store> = Arc::new(AsyncStore::new(&store_of(0..=0), at(0)));
    let error = manual(301_000).1.lease(store.clone()).unwrap_err();
    assert_eq!(error.kind(), LeaseErrorKind::Clock);
    assert_says(error, &["301s ahead", "300s"]);
    assert!(manual(301_000).1.lease(Lease::new(store.clone()).max_skew(ms(301_000))).is_ok());
    assert_eq!(lease::fence(&store, ms(0)).unwrap_err().kind(), LeaseErrorKind::Clock);
}

#[test]
fn a_lead_uses_half_the_window_at_most() {
    let ids = manual(1000).1.max_lead(ms(299)).lease(quick(&store_of(0..=0))).unwrap();
    let ticks = std::iter::from_fn(|| ids.try_next_id().ok()).count() / 4096;
    assert_eq!((ticks, ids.try_next_id().unwrap_err().kind()), (151, MintErrorKind::Exhausted));
    assert_eq!(ids.stats().lease_time_left(), Some(ms(150)), "borrowed time is not left");
}

#[test]
fn a_store_that_panics_ends_the_lease_for_good() {
    let broken = Arc::default();
    let ids = Generator::builder()
        .lease(Lease::new(Panicky(store_of(0..=0), Arc::clone(&broken))).window(ms(100)))
        .unwrap();
    broken.set(()).unwrap();
    let error = eventually(|| ids.try_next_id().err().filter(|error| error.retry_after().is_none()));
    assert_says(error, &["its store panicked"]);
    assert_says(eventually(|| ids.stats().lease_error().map(String::from)), &["panicked"]);
    assert!(ids.release().is_err());
}

#[test]
fn a_call_at_the_ceiling_wakes_the_keeper() {
    // With this window, a keeper that was left alone would look at the clock again only after 24 minutes.
    let day = ms(86_400_000);
    let namespace = Namespace::new(Layout::DEFAULT).nodes(0..=0).max_window(day);
    let (clock, builder) = manual(1000);
    let ids = builder.lease(Lease::new(MemoryStore::new()).create_if_missing(namespace).window(day)).unwrap();
    // Several times, so that it has surely gone to sleep before one of them.
    for renewals in 1..=20 {
        clock.advance(day);
        eventually(|| ids.try_next_id().ok());
        eventually(|| (ids.stats().renewals() == renewals).then_some(()));
    }
}
