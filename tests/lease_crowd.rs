//! A full namespace is taken all at once. This has a process to itself, since its threads starve other tests.
#![cfg(feature = "std")]

mod support;

use std::{sync::Barrier, thread};

use snowmint::{
    Generator, Layout,
    lease::{self, FileStore, Lease, Namespace},
};
use support::{assert_says, ms};

#[test]
#[ignore = "takes 20 s of the processors; CI runs it"]
fn a_thousand_and_24_holders_at_once_get_distinct_nodes_and_the_next_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let store = FileStore::new(&folder).unwrap();
    lease::init(&store, &Namespace::new(Layout::DEFAULT)).unwrap();
    let barrier = Barrier::new(1024);
    let start = || {
        barrier.wait();
        // On a busy machine, so many threads can starve a call to the store for longer than a start waits.
        let attempt = || Generator::builder().lease(Lease::new(store.clone()).window(ms(60_000)));
        attempt().or_else(|error| if error.retry_after().is_some() { attempt() } else { Err(error) }).unwrap()
    };
    let holders: Vec<Generator> = thread::scope(|scope| {
        let starters: Vec<_> = (0..1024).map(|_| scope.spawn(start)).collect();
        starters.into_iter().map(|starter| starter.join().unwrap()).collect()
    });
    let mut nodes: Vec<u64> = holders.iter().map(|ids| support::next(ids).1).collect();
    nodes.sort();
    assert!(nodes.into_iter().eq(0..1024));
    assert_says(
        Generator::builder().lease(Lease::new(store.clone()).wait_for_slot(ms(0))).unwrap_err(),
        &["no node from 0 to 1023 is free: 1024 held"],
    );
}
