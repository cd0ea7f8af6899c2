//! What a block of nodes gives in layouts whose sequence is narrow.

use std::{
    hint::spin_loop,
    sync::Mutex,
    time::{Duration, Instant},
};

use ferroid::{generator::AtomicSnowflakeGenerator, id::SnowflakeTwitterId, time::CachedClock};
use snowmint::{Generator, Id, Layout};

use crate::{
    heading,
    support::{
        harness::median,
        mutexes::{EPOCH, Textbook},
    },
};

const ROUNDS: usize = 5;
const LENGTH: Duration = Duration::from_millis(400);

/// A name, and something that mints for `LENGTH` and returns its IDs a second.
type Row<'a> = (&'a str, &'a dyn Fn() -> f64);

pub fn report() {
    let block = |layout, nodes| Generator::builder().layout(layout).build_nodes(nodes).unwrap();
    let next_id = |ids: &Generator| rate(1, || ids.next_id().unwrap().to_u64());

    let [one, eight, many] = [30..=30, 32..=39, 64..=127].map(|nodes| block(Layout::DEFAULT, nodes));
    let ticker = Generator::builder().ticker(true).build_nodes(128..=191).unwrap();
    let ferroid =
        AtomicSnowflakeGenerator::<SnowflakeTwitterId, _>::new(0, CachedClock::<1>::with_epoch(EPOCH));
    let (std_mutex, parking_lot) =
        (Mutex::new(Textbook::<12>::default()), parking_lot::Mutex::new(Textbook::<12>::default()));
    let fill = || {
        let mut buffer = [Id::default(); 1024];
        rate(1024, || many.fill(&mut buffer).map(|()| buffer[1023].to_u64()).unwrap())
    };
    table(
        "The default layout, one thread",
        4_096_000.0,
        &[
            ("snowmint next_id, 1 node", &|| next_id(&one)),
            ("snowmint next_id, 8 nodes", &|| next_id(&eight)),
            ("snowmint next_id, 64 nodes", &|| next_id(&many)),
            ("snowmint next_id, ticker, 64 nodes", &|| next_id(&ticker)),
            ("snowmint fill of 1,024, 64 nodes", &fill),
            ("ferroid atomic", &|| rate(1, || ferroid.next_id(|_| spin_loop()).to_raw())),
            ("textbook, std mutex", &|| rate(1, || std_mutex.lock().unwrap().next_id())),
            ("textbook, parking_lot mutex", &|| rate(1, || parking_lot.lock().next_id())),
        ],
    );

    let [one, eight] = [30..=30, 32..=39].map(|nodes| block(Layout::SONYFLAKE, nodes));
    table(
        "Sonyflake's layout, one thread",
        25_600.0,
        &[
            ("snowmint next_id, 1 node", &|| next_id(&one)),
            ("snowmint next_id, 8 nodes", &|| next_id(&eight)),
        ],
    );
}

fn table(title: &str, cap: f64, rows: &[Row<'_>]) {
    heading(title, &["contestant", "million IDs a second", "times one node's cap"]);
    let rounds = [(); ROUNDS].map(|()| rows.iter().map(|row| row.1()).collect::<Vec<f64>>());
    for (at, (name, _)) in rows.iter().enumerate() {
        let rate = median(rounds.iter().map(|round| round[at]));
        println!("| {name} | {:.3} | {:.2} |", rate / 1e6, rate / cap);
    }
}

/// IDs a second. The first part is not timed, so that a tick which filled up while we idled is no gift.
fn rate(ids_per_call: u64, mut call: impl FnMut() -> u64) -> f64 {
    const BATCH: u64 = 256;
    let mut last = 0;
    let mut run_for = |length| {
        let (start, mut calls) = (Instant::now(), 0);
        while start.elapsed() < length {
            for _ in 0..BATCH {
                let id = call();
                assert!(id > std::mem::replace(&mut last, id));
            }
            calls += BATCH;
        }
        (calls * ids_per_call) as f64 / start.elapsed().as_secs_f64()
    };
    run_for(LENGTH / 10);
    run_for(LENGTH)
}
