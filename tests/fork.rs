//! A forked child never mints from what it inherited.
#![cfg(all(unix, feature = "std"))]

#[path = "support/os.rs"]
mod os;
mod support;

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::Instant,
};

use os::passes_in_child;
use snowmint::{
    BuildErrorKind, Generator, Id, Layout, MintErrorKind,
    lease::{self, FileStore, LeaseErrorKind, Namespace, SlotState},
};
use support::{assert_says, eventually, lead_of, manual, ms};

/// One test, so that no other test's thread holds a lock of std's at the fork.
#[test]
fn forks() {
    inherited_generators_refuse_and_the_parent_goes_on();
    a_child_can_use_no_node_of_the_parents_block();
    a_child_neither_uses_nor_releases_the_lease_but_can_take_its_own();
    a_child_can_build_whatever_the_parents_threads_were_doing();
    #[cfg(target_os = "linux")]
    calls_that_do_not_wait_make_no_system_call();
}

/// Each mode runs in a child, which the kernel ends at its first system call.
#[cfg(target_os = "linux")]
fn calls_that_do_not_wait_make_no_system_call() {
    assert!(!passes_in_child(|| {
        os::forbid_system_calls();
        thread::yield_now();
    }));
    let narrow = || Generator::builder().layout("time:41,node:16,seq:6".parse().unwrap());
    let lease =
        || lease::Lease::new(lease::MemoryStore::new()).create_if_missing(Namespace::new(Layout::DEFAULT));
    let modes: [(&str, &dyn Fn() -> Generator); 7] = [
        ("default", &|| narrow().build(1).unwrap()),
        ("trust_counter", &|| narrow().trust_counter(ms(50)).build(1).unwrap()),
        ("ticker", &|| narrow().ticker(true).build(1).unwrap()),
        ("refuse_rollback", &|| narrow().refuse_rollback(ms(50)).build(1).unwrap()),
        ("SystemClock", &|| narrow().clock(snowmint::SystemClock).build(1).unwrap()),
        ("lease", &|| Generator::builder().lease(lease().node(900)).unwrap()),
        ("expired lease", &|| {
            let store = lease::MemoryStore::new();
            let lease = lease::Lease::new(store.clone()).create_if_missing(Namespace::new(Layout::DEFAULT));
            let ids = Generator::builder().lease(lease.node(900).window(ms(300))).unwrap();
            store.set_fault(Some(lease::Fault::Unreachable));
            eventually(|| ids.try_next_id().err());
            ids
        }),
    ];
    for (mode, build) in modes {
        let passed = passes_in_child(|| {
            let ids = build();
            let mut local = ids.local();
            // Long enough for the ticker to rest. A refusal is logged once, which may take a lock.
            let _ = ids.try_next_id();
            thread::sleep(ms(if mode == "ticker" { 600 } else { 10 }));
            os::forbid_system_calls();
            let (start, mut minted) = (Instant::now(), 0);
            while start.elapsed() < ms(150) {
                let calls =
                    [ids.try_next_id().is_ok(), local.try_next_id().is_ok(), ids.try_reserve(2).is_ok()];
                minted += calls.iter().filter(|is_ok| **is_ok).count();
                let _ = ids.try_fill(&mut [Id::default(); 100]);
            }
            assert_eq!(minted == 0, mode == "expired lease");
            // Dropping them would release the lease.
            std::mem::forget((ids, local));
        });
        assert!(passed, "{mode}");
    }
}

fn inherited_generators_refuse_and_the_parent_goes_on() {
    let builders = [
        Generator::builder(),
        Generator::builder().ticker(true),
        Generator::builder().clock(snowmint::SystemClock),
        manual(5).1,
    ];
    for builder in builders {
        let ids = builder.build(1).unwrap();
        // Many times, so that some forks come while the anchor and the handle's batch are fresh.
        for _ in 0..20 {
            let mut local = ids.local();
            let before = (0..5).map(|_| local.next_id().unwrap()).max().unwrap();
            assert!(passes_in_child(|| {
                let errors = [
                    local.next_id().unwrap_err(),
                    local.try_next_id().unwrap_err(),
                    ids.next_id().unwrap_err(),
                    ids.try_next_id().unwrap_err(),
                    ids.reserve(2).unwrap_err(),
                    ids.fill(&mut [Id::default()]).unwrap_err().into(),
                    ids.local().next_id().unwrap_err(),
                ];
                assert!(
                    errors
                        .iter()
                        .all(|error| (error.kind(), error.retry_after()) == (MintErrorKind::Forked, None))
                );
                assert_says(&errors[0], &["forked"]);
                let error = Generator::new(1).unwrap_err();
                assert_eq!(error.kind(), BuildErrorKind::Forked);
                assert_says(error, &["node 1", "forked"]);
            }));
            assert!(ids.next_id().unwrap() > before);
        }
    }
}

fn a_child_can_use_no_node_of_the_parents_block() {
    let ids = Generator::builder().build_nodes(64..=71).unwrap();
    assert!(passes_in_child(|| {
        assert_eq!(ids.next_id().unwrap_err().kind(), MintErrorKind::Forked);
        for nodes in [64..=71, 69..=69, 64..=127] {
            assert_eq!(Generator::builder().build_nodes(nodes).unwrap_err().kind(), BuildErrorKind::Forked);
        }
        assert_eq!(support::next(&Generator::builder().build_nodes(72..=79).unwrap()).1, 72);
    }));
    assert_eq!(support::next(&ids).1, 64);
}

fn a_child_neither_uses_nor_releases_the_lease_but_can_take_its_own() {
    let dir = tempfile::tempdir().unwrap();
    let store = FileStore::new(&dir).unwrap();
    lease::init(&store, &Namespace::new(Layout::DEFAULT).nodes(10..=11)).unwrap();
    let mut held =
        Some(Generator::builder().lease(lease::Lease::new(store.clone()).window(ms(60_000))).unwrap());
    let node = held.as_ref().unwrap().stats().node();
    assert!(passes_in_child(|| {
        let inherited = held.take().unwrap();
        assert_eq!(inherited.next_id().unwrap_err().kind(), MintErrorKind::Forked);
        assert_eq!(inherited.release().unwrap_err().kind(), LeaseErrorKind::Forked);
        assert_eq!(inherited.stats().lease_time_left(), Some(ms(0)));
        drop(inherited);
        assert_eq!(Generator::new(node).unwrap_err().kind(), BuildErrorKind::Forked);
        assert_eq!(support::next(&Generator::builder().lease(store.clone()).unwrap()).1, 21 - node);
    }));
    assert_eq!(lease::list(&store).unwrap().slots()[node as usize - 10].state(), SlotState::Held);
    assert_eq!(support::next(&held.unwrap()).1, node);
}

fn a_child_can_build_whatever_the_parents_threads_were_doing() {
    let done = AtomicBool::new(false);
    let passed = thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Relaxed) {
                Generator::builder().ticker(true).build(2).unwrap().next_id().unwrap();
            }
        });
        let passed = (0..50).all(|_| {
            passes_in_child(|| {
                let ids = Generator::builder().ticker(true).build(3).unwrap();
                thread::sleep(ms(3));
                ids.next_id().unwrap();
                thread::sleep(ms(3));
                eventually(|| (lead_of(|| ids.next_id().unwrap()) >= -1).then_some(()));
            })
        });
        done.store(true, Relaxed);
        passed
    });
    assert!(passed);
}
