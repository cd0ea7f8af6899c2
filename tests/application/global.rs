//! The process's generator. This is one test, since there is one of it.

use std::{error::Error, sync::Barrier, thread};

use snowmint::{
    Generator, Layout, MintErrorKind,
    global::{self, GlobalErrorKind},
    lease::{self, Lease, MemoryStore, Namespace},
    testing,
};

use crate::support::{assert_distinct, assert_says, parts};

fn leased() -> Generator {
    let store = MemoryStore::new();
    lease::init(&store, &Namespace::new(Layout::DEFAULT)).unwrap();
    Generator::builder().lease(Lease::new(store).node(900)).unwrap()
}

#[track_caller]
fn assert_not_installed(cause: &str) {
    let error = global::next_id().unwrap_err();
    assert_eq!(error.kind(), GlobalErrorKind::NotInstalled);
    assert_says(error, &[cause]);
}

#[test]
fn from_before_the_first_install_to_the_last() {
    assert_not_installed("has not been called");
    a_dropped_guard_releases_the_lease_although_clones_live();
    an_async_release_does_too();
    the_generators_own_error_comes_through();
    one_of_many_racing_installs_wins();

    testing::install();
    let first = global::next_id().unwrap();
    testing::install();
    assert_eq!(global::next_id().unwrap().to_u64(), first.to_u64() + 1);
}

fn a_dropped_guard_releases_the_lease_although_clones_live() {
    let ids = leased();
    let guard = global::install(ids.clone()).unwrap();
    assert_eq!(global::install(testing::generator()).unwrap_err().kind(), GlobalErrorKind::AlreadyInstalled);
    let mint = || (0..1000).map(|_| global::next_id().unwrap()).collect::<Vec<_>>();
    let minted = thread::scope(|scope| [scope.spawn(mint), scope.spawn(mint)].map(|it| it.join().unwrap()));
    assert_eq!(parts(minted[1][0]).1, 900);
    assert_distinct(minted.concat());

    drop(guard);
    assert_not_installed("was dropped");
    assert_eq!(ids.next_id().unwrap_err().kind(), MintErrorKind::Released);
}

fn an_async_release_does_too() {
    let ids = leased();
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(global::install(ids.clone()).unwrap().release_async()).unwrap();
    assert_not_installed("released");
    assert_eq!(ids.next_id().unwrap_err().kind(), MintErrorKind::Released);
}

fn the_generators_own_error_comes_through() {
    let _guard = global::install(leased()).unwrap();
    global::generator().unwrap().release().unwrap();
    let error = global::next_id().unwrap_err();
    assert_eq!(error.kind(), GlobalErrorKind::Mint);
    assert_eq!(error.mint_error().unwrap().kind(), MintErrorKind::Released);
    assert!(error.source().is_none(), "the message has the cause already");
}

fn one_of_many_racing_installs_wins() {
    let start = Barrier::new(4);
    let install = || {
        let ids = testing::generator();
        start.wait();
        global::install(ids)
    };
    let results = thread::scope(|scope| [(); 4].map(|()| scope.spawn(install)).map(|it| it.join().unwrap()));
    assert_eq!(results.iter().flatten().count(), 1);
}
