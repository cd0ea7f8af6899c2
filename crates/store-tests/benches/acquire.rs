//! The time from a URL to a first ID, with a new connection, in a namespace of 1,024 nodes.
//!
//! `scripts/servers.sh run cargo bench -p store-tests`

use std::{
    env,
    sync::Barrier,
    thread,
    time::{Duration, Instant},
};

use snowmint::{
    Generator, Layout,
    lease::{self, Namespace},
};
use store_tests::Kind;

const CROWD: usize = 200;
const LONE_ROUNDS: usize = 51;
const CROWD_ROUNDS: usize = 5;

fn main() {
    // `cargo test --all-targets` runs this too, without servers.
    if !env::args().any(|argument| argument == "--bench") {
        return;
    }
    println!("| store | 1 starter, median | {CROWD} at once, median | {CROWD} at once, slowest |");
    println!("|---|--:|--:|--:|");
    for (name, kind) in [("etcd", Kind::Etcd), ("ZooKeeper", Kind::ZooKeeper), ("PostgreSQL", Kind::Postgres)]
    {
        let url = kind.fresh_url();
        lease::init(&kind.open(&url), &Namespace::new(Layout::DEFAULT)).unwrap();
        let [alone, crowded] = [(1, LONE_ROUNDS), (CROWD, CROWD_ROUNDS)].map(|(starters, rounds)| {
            let mut times: Vec<Duration> =
                (0..rounds).flat_map(|_| start_at_once(kind, &url, starters)).collect();
            times.sort_unstable();
            times
        });
        let figures = [alone[alone.len() / 2], crowded[crowded.len() / 2], crowded[crowded.len() - 1]];
        println!(
            "| {name} | {} |",
            figures.map(|time| format!("{:.1} ms", time.as_secs_f64() * 1e3)).join(" | ")
        );
    }
}

/// Each starter's time. All keep their nodes until the last has one.
fn start_at_once(kind: Kind, url: &str, starters: usize) -> Vec<Duration> {
    let gate = Barrier::new(starters);
    let start = || {
        gate.wait();
        let started = Instant::now();
        let ids = Generator::builder().lease(kind.open(url)).unwrap();
        ids.next_id().unwrap();
        (started.elapsed(), ids)
    };
    let started: Vec<(Duration, Generator)> = thread::scope(|scope| {
        let threads: Vec<_> = (0..starters).map(|_| scope.spawn(start)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    started.into_iter().map(|(time, _ids)| time).collect()
}
