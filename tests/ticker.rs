//! The ticker thread rests when idle, and minting never depends on it.
#![cfg(all(target_os = "linux", feature = "std"))]

#[path = "support/os.rs"]
mod os;
mod support;

use std::{fs, thread, time::Instant};

use snowmint::{
    Generator,
    lease::{Lease, MemoryStore, Namespace},
};
use support::{eventually, lead_of, ms};

fn threads() -> impl Iterator<Item = i32> {
    let entries = fs::read_dir("/proc/self/task").unwrap();
    entries.map(|entry| entry.unwrap().file_name().to_str().unwrap().parse().unwrap())
}

fn find_ticker() -> Option<i32> {
    threads().find(|thread| status(*thread, "Name:") == "snowmint-ticker")
}

fn status(thread: i32, field: &str) -> String {
    let status = fs::read_to_string(format!("/proc/self/task/{thread}/status")).unwrap();
    status.lines().find_map(|line| line.strip_prefix(field)).unwrap().trim().to_owned()
}

fn wake_ups(thread: i32) -> u64 {
    status(thread, "voluntary_ctxt_switches:").parse().unwrap()
}

/// One test, because the process has one ticker.
#[test]
fn the_life_of_the_ticker() {
    let threads_before = threads().count();
    let without = [Generator::new(0).unwrap(), support::manual(1).1.ticker(true).build(0).unwrap()];
    assert!(without.iter().all(|ids| ids.next_id().is_ok()));
    assert_eq!(threads().count(), threads_before);

    let [ids, _] = [1, 2].map(|node| Generator::builder().ticker(true).build(node).unwrap());
    assert_eq!(threads().count(), threads_before + 1);
    let lease = Lease::new(MemoryStore::new())
        .create_if_missing(Namespace::new(*ids.layout()).nodes(10..=19))
        .window(ms(300));
    let _renewing = Generator::builder().ticker(true).lease(lease).unwrap();
    let ticker = eventually(find_ticker);
    ids.next_id().unwrap();
    let rested_at = eventually(|| {
        let (before, start) = (wake_ups(ticker), Instant::now());
        thread::sleep(ms(200));
        // At rest it wakes every 10 ms. A thread that the OS keeps waiting wakes seldom too, but is not asleep.
        let is_seldom = wake_ups(ticker) - before <= start.elapsed().as_millis() as u64 / 10 + 1;
        (status(ticker, "State:") == "S (sleeping)" && is_seldom).then_some(before)
    });
    assert_eq!(lead_of(|| ids.next_id().unwrap()), 0, "while it rests, callers read the OS clock");

    // Longer than it idles, so the use must be what keeps it up.
    eventually(|| (ids.try_next_id().is_ok() && wake_ups(ticker) > rested_at + 700).then_some(()));
    os::stop_thread(ticker);
    thread::sleep(ms(50));
    let mut local = ids.local();
    let mut minted: Vec<_> = (0..20_000).map(|_| ids.next_id().unwrap()).collect();
    assert!(minted.is_sorted());
    minted.extend((0..20_000).map(|_| local.next_id().unwrap()));
    support::assert_distinct(minted);

    thread::sleep(ms(50));
    let leads: Vec<i64> = (0..4097).map(|_| lead_of(|| ids.next_id().unwrap())).collect();
    assert!(leads.iter().any(|lead| *lead >= -1), "a used-up tick brings the time back");
}
