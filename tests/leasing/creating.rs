//! When a new namespace may be used at once, and when none may be made.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use snowmint::{
    Generator, Layout,
    lease::{self, History, Lease, Namespace, StoreError},
};

use crate::{
    rig::{Call, Rig},
    support::assert_says,
};

fn cache() -> Rig {
    let rig = Rig::default();
    rig.set().may_restart_empty = true;
    rig.set().history = Some(History::new("run 1"));
    rig
}

fn namespace() -> Namespace {
    Namespace::new(Layout::DEFAULT).region(&[("datacenter", 1)])
}

#[test]
fn where_a_wipe_is_ordinary_defaults_that_would_be_unsafe_after_one_are_refused() {
    let (default, minutes) =
        (|| Namespace::new(Layout::DEFAULT), |count: u64| Duration::from_secs(60 * count));
    for stored in [default().nodes(0..=511), namespace(), default().max_window(minutes(2))] {
        let rig = cache().init(stored.clone());
        assert_says(lease::init(&rig, &default()).unwrap_err(), &["may restart empty", "give"]);
        let lease = Lease::new(rig.clone()).create_if_missing(default());
        assert_says(Generator::builder().lease(lease).unwrap_err(), &["may restart empty"]);
        assert_eq!(lease::init(&rig, &stored), Ok(()));
    }
    let short = cache().init(default().max_window(minutes(1) / 2));
    assert_eq!(lease::init(&short, &default()), Ok(()));
}

#[test]
fn holders_start_at_once_only_after_a_first_time() {
    let start = |rig: &Rig| Generator::builder().lease(Lease::new(rig.clone()).wait_for_slot(Duration::ZERO));
    let (first, plain) = (cache(), cache().init(namespace()));
    lease::init_first_time(&first, &namespace()).unwrap();
    assert_eq!(lease::list(&first).unwrap().region(), Some("datacenter=1"));
    start(&first).unwrap();

    assert_says(start(&plain).unwrap_err(), &["has just been created"]);
    assert_says(lease::list(&plain).unwrap().closed_because().unwrap(), &["has just been created"]);
    for rig in [first, plain] {
        let before = rig.set().values.clone();
        assert_says(lease::init_first_time(&rig, &namespace()).unwrap_err(), &["the namespace exists"]);
        assert_eq!(rig.set().values, before);
    }
}

#[test]
fn a_first_time_knows_its_own_write_when_the_reply_is_lost() {
    let (rig, has_failed) = (cache(), AtomicBool::new(false));
    let seen = rig.clone();
    rig.after_calls(move |_, _| {
        if seen.set().values.contains_key("namespace") && !has_failed.swap(true, Relaxed) {
            return Err(StoreError::retryable("the reply was lost"));
        }
        Ok(())
    });
    lease::init_first_time(&rig, &namespace()).unwrap();
    rig.heal();
    assert_eq!(lease::list(&rig).unwrap().closed_until(), None);
}

#[test]
fn a_restore_to_just_after_the_start_of_a_young_store_is_noticed() {
    let (rig, at) = (Rig::default(), |position| Some(History::new("cluster 7").at(position)));
    rig.set().history = at(10);
    let seen = rig.clone();
    rig.after_calls(move |call, _| {
        if call == Call::ManySwaps {
            seen.set().history = at(15);
        }
        Ok(())
    });
    lease::init(&rig, &namespace()).unwrap();
    rig.heal();
    rig.set().history = at(12);
    let start = Generator::builder().lease(Lease::new(rig).wait_for_slot(Duration::ZERO));
    assert_says(start.unwrap_err(), &["may have lost writes"]);
}
