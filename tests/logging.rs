//! With the `tracing` feature, an incident is logged once, and not once a call.
#![cfg(feature = "tracing")]

#[path = "support/leases.rs"]
mod leases;
mod support;

use std::{
    fs,
    sync::{Arc, Mutex},
};

use snowmint::{
    Layout,
    lease::{Fault, Lease, MemoryStore, Namespace},
};
use support::{at, eventually, manual, ms};

#[test]
fn incidents_are_logged_once() {
    let log = tempfile::NamedTempFile::new().unwrap();
    tracing_subscriber::fmt().with_writer(Mutex::new(log.reopen().unwrap())).init();
    let count = |text: &str| fs::read_to_string(&log).unwrap().matches(text).count();

    let (clock, builder) = manual(10_000);
    let ids = builder.clone().refuse_rollback(ms(100)).max_wait(ms(0)).build(0).unwrap();
    assert_eq!((0..5000).flat_map(|_| ids.try_next_id()).count(), 4096);
    assert_eq!(count("\n"), 0);
    assert!((0..100).all(|_| ids.next_id().is_err()));
    assert_eq!(count("no ID is left"), 1);

    for incident in 1..=2 {
        clock.set(at(20_000 * incident));
        ids.next_id().unwrap();
        clock.set(at(0));
        assert!((0..100).all(|_| ids.next_id().is_err() && ids.try_next_id().is_err()));
        assert_eq!(
            (count("stepped back by"), count("more than the 100ms allowed")),
            (incident as usize, incident as usize)
        );
    }

    let store = MemoryStore::new();
    let lease = Lease::new(store.clone())
        .create_if_missing(Namespace::new(Layout::DEFAULT).nodes(0..=0))
        .window(ms(300));
    let leased = builder.max_wait(ms(100)).lease(lease).unwrap();
    store.set_fault(Some(Fault::Unreachable));
    clock.advance(ms(310));
    assert!((0..3).all(|_| leased.next_id().is_err()));
    eventually(|| (count("did not answer") == 1).then_some(()));
    store.set_fault(None);
    eventually(|| (count("being renewed again") == 1).then_some(()));
    assert_eq!((count("leased node 0"), count("did not answer"), count("has run out")), (1, 1, 1));
    leased.release().unwrap();
    assert!(leased.next_id().is_err());
    assert_eq!(count("released"), 0);

    // While its clock stands still a holder does not renew, so it loses its slot and then moves to the other.
    let (store, (clock, builder)) = (leases::store_of(2..=3), manual(10_000));
    let lease = || Lease::new(store.clone()).window(ms(300)).skew(ms(0));
    let moving = builder.lease(lease().label("moving")).unwrap();
    let first = moving.stats().node();
    let _successor = manual(11_000).1.lease(lease().node(first)).unwrap();
    clock.set(at(11_000));
    eventually(|| (moving.stats().node_changes() == 1).then_some(()));
    let lines = [first, 5 - first].map(|node| format!("leased node {node} as \"moving\" from 2024"));
    assert_eq!(lines.each_ref().map(|line| count(line)), [1, 1]);

    let is_broken = Arc::default();
    let store = leases::Panicky(leases::store_of(0..=0), Arc::clone(&is_broken));
    let doomed = snowmint::Generator::builder().lease(Lease::new(store).window(ms(100))).unwrap();
    is_broken.set(()).unwrap();
    eventually(|| doomed.try_next_id().err().filter(|error| error.retry_after().is_none()));
    assert_eq!(count("panicked, which ended the lease"), 1);
}
