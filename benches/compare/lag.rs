//! How stale the ticker makes an ID's time.

use std::{
    thread,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use crate::{
    heading,
    support::{
        contestants::wide,
        harness::{Run, median, percentile},
    },
};

const CALLS: usize = 4_000_000;

pub fn report() {
    heading(
        "Microseconds from the end of an ID's tick to its call",
        &["setting", "p50", "p99", "p99.9", "max"],
    );
    let cores = thread::available_parallelism().map_or(1, usize::from);
    for (ticker, threads) in [(false, 1), (true, 1), (true, 4 * cores)] {
        let ids = wide().ticker(ticker).build(0).unwrap();
        let lag = || {
            let called = SystemTime::now();
            let time = ids.layout().decode(ids.next_id().unwrap()).unwrap().time();
            let tick_end = UNIX_EPOCH + Duration::from_millis(time.unix_ms() + 1);
            called.duration_since(tick_end).unwrap_or_default().as_micros() as u64
        };
        let rounds = [(); 5].map(|()| {
            let mut lags = (|| lag).results(threads, CALLS / threads);
            lags.sort_unstable();
            [0.5, 0.99, 0.999, 1.0].map(|share| percentile(&lags, share))
        });
        let cells = [0, 1, 2, 3].map(|column| median(rounds.iter().map(|round| round[column])).to_string());
        println!(
            "| {}, threads: {threads} | {} |",
            if ticker { "ticker" } else { "counter" },
            cells.join(" | ")
        );
    }
}
