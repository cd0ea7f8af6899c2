//! Many threads on the real clock: no repeat and no step back.
#![cfg(feature = "std")]

use std::{
    sync::atomic::{AtomicU64, Ordering::SeqCst},
    thread,
};

use snowmint::{Generator, Id, Layout};

/// Runs `work` on 8 threads, and checks each thread's order and that all IDs are distinct.
fn race(work: impl Fn(usize) -> Vec<Id> + Sync) {
    let work = &work;
    let lists: Vec<Vec<Id>> = thread::scope(|scope| {
        let threads: Vec<_> = (0..8).map(|at| scope.spawn(move || work(at))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert!(lists.iter().all(|list| list.is_sorted_by(|a, b| a < b)));
    crate::support::assert_distinct(lists.concat());
}

#[test]
fn a_million_ids_on_eight_threads() {
    race_in_order(500, 1_000_000);
}

#[test]
#[ignore = "takes 20 s of the processors; CI runs it"]
fn twenty_million_ids_on_eight_threads() {
    race_in_order(502, 20_000_000);
}

fn race_in_order(node: u64, count: usize) {
    let ids = Generator::new(node).unwrap();
    let greatest = AtomicU64::new(0);
    race(|_| {
        let mint = |_| {
            let seen = greatest.load(SeqCst);
            let id = ids.next_id().unwrap();
            assert!(id.to_u64() > seen, "a step back across threads");
            greatest.fetch_max(id.to_u64(), SeqCst);
            id
        };
        (0..count / 8).map(mint).collect()
    });
}

#[test]
fn every_way_of_minting_at_once() {
    const EACH: usize = 30_000;
    for (layout, nodes) in [
        ("default", 0..=0),
        ("time:41,node:1,seq:21", 0..=0),
        ("time:41,seq:13,node:9", 0..=0),
        ("default", 32..=39),
        ("time:41,seq:13,node:9", 8..=15),
    ] {
        let layout: Layout = layout.parse().unwrap();
        let build =
            |ticker| Generator::builder().layout(layout).ticker(ticker).build_nodes(nodes.clone()).unwrap();
        let (plain, ticker) = (build(false), build(true));
        race(|at| {
            let ids = if at % 2 == 0 { &plain } else { &ticker };
            let (mut local, mut minted) = (ids.local(), Vec::new());
            let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
            while minted.len() < EACH {
                match at / 2 {
                    0 => minted.push(local.next_id().unwrap()),
                    1 => minted.extend(ids.try_next_id().into_iter().chain([ids.next_id().unwrap()])),
                    2 => minted.extend(
                        ids.reserve(37)
                            .unwrap()
                            .chain(runtime.block_on(ids.next_id_async(tokio::time::sleep))),
                    ),
                    _ => {
                        let mut slots = [Id::default(); 1000];
                        ids.fill(&mut slots).unwrap();
                        minted.extend(slots);
                    }
                }
            }
            assert!(minted.iter().all(|id| nodes.contains(&layout.decode(*id).unwrap().node())));
            minted
        });
    }
}
