//! Blocks, growth, calls for many keys, and fixed nodes in a namespace's range.

use std::{
    collections::BTreeSet,
    error::Error,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::Duration,
};

use snowmint::{
    Generator, Layout,
    lease::{self, Growth, Lease, LeaseErrorKind, MemoryStore, Namespace, SlotState, StoreError},
};

use crate::{
    rig::{Call, Rig},
    support::{assert_distinct, assert_says, eventually, manual, ms, next},
};

fn namespace() -> Namespace {
    Namespace::new(Layout::DEFAULT)
}

#[test]
fn each_holder_of_a_block_has_all_its_nodes_in_any_field_order() {
    for (layout, per_node) in [(Layout::DEFAULT, 4096), (Layout::SONYFLAKE, 256)] {
        let rig = Rig::default().init(Namespace::new(layout).nodes(8..=15).block(4));
        assert!(rig.set().values["namespace"].starts_with(b"snowmint-namespace 2\n"));
        let lease = || Lease::new(rig.clone()).wait_for_slot(Duration::ZERO);
        let holders = [lease().node(14), lease()].map(|lease| manual(1000).1.lease(lease).unwrap());
        let mut minted = Vec::new();
        for (ids, nodes) in holders.iter().zip([12..=15, 8..=11]) {
            let tick: Vec<_> = std::iter::from_fn(|| ids.try_next_id().ok()).collect();
            let used: BTreeSet<u64> = tick.iter().map(|id| layout.decode(*id).unwrap().node()).collect();
            assert!(tick.len() == 4 * per_node && tick.is_sorted() && used.into_iter().eq(nodes.clone()));
            assert_eq!(ids.stats().nodes(), nodes);
            minted.extend(tick);
        }
        assert_distinct(minted);
        assert_says(manual(1000).1.lease(lease()).unwrap_err(), &["8 to 15 is free: 2 held"]);
        let listing = lease::list(&rig).unwrap();
        assert_eq!(
            (listing.block(), listing.slots().iter().map(|slot| slot.node()).collect()),
            (4, vec![8, 12])
        );
    }
    assert!(
        Rig::default().init(namespace().block(1)).set().values["namespace"]
            .starts_with(b"snowmint-namespace 1\n")
    );
}

#[test]
fn a_wrong_block_is_named() {
    let cases = [
        (namespace().block(0), "block of 0"),
        (namespace().block(6), "not a power of two"),
        (namespace().block(2048), "the layout's 1024"),
        (namespace().nodes(3..=20).block(8), "as 0 to 23 would be"),
    ];
    for (wrong, cause) in cases {
        assert_says(lease::init(&MemoryStore::new(), &wrong).unwrap_err(), &[cause]);
    }
    let rig = Rig::default().init(namespace().nodes(0..=7).block(4));
    assert_says(lease::init(&rig, &namespace().block(2)).unwrap_err(), &["4 to a slot"]);
    assert_says(lease::grow(&rig, &Growth::new().nodes(0..=8)).unwrap_err(), &["blocks of 4"]);
}

#[test]
fn a_namespace_grows_under_its_holder_and_a_waiting_start_finds_the_new_slots() {
    let first = || namespace().nodes(4..=4).max_window(ms(3000));
    let rig = Rig::default().init(first());
    let holder = Generator::builder().lease(rig.clone()).unwrap();
    let calls = rig.set().calls;
    let waiting = Lease::new(rig.clone()).wait_for_slot(ms(30_000));
    let waiting = thread::spawn(|| Generator::builder().lease(waiting).unwrap());
    eventually(|| (rig.set().calls > calls + 20).then_some(()));

    let growth = Growth::new().nodes(3..=5).max_window(ms(9000));
    lease::grow(&rig, &growth).unwrap();
    assert!([3, 5].contains(&next(&waiting.join().unwrap()).1));
    assert_eq!((next(&holder).1, lease::grow(&rig, &growth)), (4, Ok(())));
    assert!(Generator::builder().lease(Lease::new(rig.clone()).window(ms(9000))).is_ok());

    // Programs that still have the first settings go on starting. Settings that it never had are refused.
    assert_eq!(lease::init(&rig, &first()), Ok(()));
    assert!(lease::init(&rig, &namespace().nodes(5..=5)).is_err());
}

#[test]
fn a_namespace_never_shrinks() {
    let rig = Rig::with_nodes(4..=7);
    let before = rig.set().values.clone();
    let cases = [
        (Growth::new().nodes(5..=9), "do not include the namespace's, 4 to 7"),
        (Growth::new().max_window(ms(59_999)), "below the namespace's, 60s"),
        (Growth::new().max_window(Duration::MAX), "7 days"),
        (Growth::new().nodes(0..=1024), "node 1024 does not fit"),
    ];
    for (growth, cause) in cases {
        let error = lease::grow(&rig, &growth).unwrap_err();
        assert_eq!(error.kind(), LeaseErrorKind::Settings);
        assert!(error.source().is_none(), "the message has the cause");
        assert_says(error, &[cause]);
    }
    assert_eq!(rig.set().values, before);
    assert_eq!(lease::grow(&Rig::default(), &Growth::new()).unwrap_err().kind(), LeaseErrorKind::NoNamespace);
}

#[test]
fn a_thousand_slots_take_few_calls() {
    let rig = Rig::with_nodes(0..=511);
    let calls_of = |work: &dyn Fn()| {
        rig.set().calls = 0;
        work();
        rig.set().calls
    };
    assert!(calls_of(&|| lease::grow(&rig, &Growth::new().nodes(0..=1023)).unwrap()) <= 7);
    assert!(calls_of(&|| assert_eq!(lease::list(&rig).unwrap().slots().len(), 1024)) <= 3);
    assert!(calls_of(&|| assert!(lease::fence(&rig, ms(0)).is_ok())) <= 20);
}

#[test]
fn a_fixed_node_and_a_lease_in_one_process_never_share_a_number() {
    // An ID space of its own, since fixed nodes are known to the whole process.
    let layout: Layout = "default,epoch=2021-02-03".parse().unwrap();
    let builder = || Generator::builder().layout(layout);
    let rig = Rig::default().init(Namespace::new(layout).nodes(0..=1));
    let _fixed = builder().build(0).unwrap();

    let error = builder().lease(Lease::new(rig.clone()).node(0)).unwrap_err();
    assert_eq!((error.kind(), error.retry_after()), (LeaseErrorKind::Settings, None));
    assert_says(error, &["node 0", "fixed nodes"]);
    let leased = builder().lease(rig.clone()).unwrap();
    assert_eq!((leased.stats().node(), rig.occupied()), (1, 1));
    assert_says(builder().build(1).unwrap_err(), &["a lease in this process has node 1"]);
    leased.release().unwrap();
    assert!(builder().build(1).is_ok());
}

#[test]
fn a_fixed_node_goes_on_after_the_ids_of_a_lease_that_has_ended() {
    for (epoch, was_fixed_before) in [("2021-02-04", false), ("2021-02-05", true)] {
        let layout: Layout = format!("default,epoch={epoch}").parse().unwrap();
        let builder = || Generator::builder().layout(layout).max_wait(ms(20_000));
        if was_fixed_before {
            builder().build(0).unwrap();
        }
        let rig = Rig::default().init(Namespace::new(layout).nodes(0..=0));
        let leased = builder().max_lead(ms(500)).lease(rig).unwrap();
        let last = (0..400).map(|_| leased.reserve(4096).unwrap().last().unwrap()).max().unwrap();
        leased.release().unwrap();
        assert!(builder().build(0).unwrap().next_id().unwrap() > last);
    }
}

#[test]
fn a_fixed_node_goes_on_after_the_ids_of_a_lease_that_moved_away_from_it() {
    let layout: Layout = "default,epoch=2021-02-06".parse().unwrap();
    let builder = || Generator::builder().layout(layout).max_wait(ms(20_000));
    let rig = Rig::default().init(Namespace::new(layout).nodes(0..=1));
    let leased = builder().max_lead(ms(1500)).lease(Lease::new(rig.clone()).window(ms(3000))).unwrap();
    let last = (0..1500).map(|_| leased.reserve(4096).unwrap().last().unwrap()).max().unwrap();
    let left = leased.stats().node();
    rig.set().values.insert(format!("slot-{left}"), b"damaged".to_vec());
    eventually(|| (leased.stats().node() != left).then_some(()));
    assert!(builder().build(left).unwrap().next_id().unwrap() > last);
}

#[test]
fn a_slot_that_fails_its_whole_batch_is_blamed_alone() {
    let rig = Rig::with_nodes(0..=39);
    rig.set().denied = Some("slot-30");
    let slots_that_are = |state| -> Vec<u64> {
        let listing = lease::list(&rig).unwrap();
        listing.slots().iter().filter(|slot| slot.state() == state).map(|slot| slot.node()).collect()
    };
    assert_eq!(slots_that_are(SlotState::Damaged), [30]);
    for _ in 0..20 {
        let ids = Generator::builder().lease(rig.clone()).unwrap();
        assert_ne!(ids.stats().node(), 30);
    }
    assert_says(lease::fence(&rig, ms(0)).unwrap_err(), &["slot-30 is denied"]);
    assert_eq!(slots_that_are(SlotState::Ahead).len(), 39);
}

#[test]
fn an_outage_ends_a_growth_without_trying_slot_after_slot() {
    let (rig, is_down) = (Rig::with_nodes(0..=0), AtomicBool::new(false));
    rig.after_calls(move |call, _| {
        let fails = is_down.fetch_or(call == Call::ManySwaps, Relaxed) || call == Call::ManySwaps;
        if fails { Err(StoreError::retryable("timed out")) } else { Ok(()) }
    });
    rig.set().calls = 0;
    assert_says(lease::grow(&rig, &Growth::new().nodes(0..=63)).unwrap_err(), &["timed out"]);
    // One call is tried for 5 s, at most ten times a second.
    assert!(rig.set().calls < 70);
}
