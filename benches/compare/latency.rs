//! The duration of single calls, from two threads that pause between them.

use std::time::Duration;

use crate::{
    ROUNDS, chart, heading,
    support::{
        contestants::*,
        harness::{median, percentile},
    },
};

const THREADS: usize = 2;
const CALLS: usize = 300_000;
const PAUSE: Duration = Duration::from_nanos(100);
const PERCENTILES: [(&str, f64); 4] = [("p50", 0.5), ("p99", 0.99), ("p99.9", 0.999), ("max", 1.0)];
const P99_9: usize = 2;

pub fn report() {
    let mut contestants = all();
    contestants.retain(|one| one.most_threads >= THREADS && one.ids_per_call == 1 && one.name != CAS);
    let measure = |contestant: &Contestant| {
        let sorted = contestant.run.latencies(THREADS, CALLS, PAUSE);
        PERCENTILES.map(|(_, share)| percentile(&sorted, share))
    };
    let rounds: Vec<Vec<[f64; 4]>> = (0..ROUNDS).map(|_| contestants.iter().map(measure).collect()).collect();
    let series = |name: &str, column: usize| {
        let row = contestants.iter().position(|one| one.name == name).unwrap();
        rounds.iter().map(move |round| round[row][column])
    };
    let typical =
        |name: &str| (0..PERCENTILES.len()).map(|column| median(series(name, column))).collect::<Vec<f64>>();
    let mutex = if typical(STD_MUTEX)[P99_9] < typical(PARKING_LOT)[P99_9] { STD_MUTEX } else { PARKING_LOT };

    heading(
        "Nanoseconds per call, 2 threads that pause 100 ns",
        &[
            "contestant",
            "p50",
            "p99",
            "p99.9",
            "max",
            "p99.9, times lower than the better textbook mutex",
            "than spinning ferroid",
        ],
    );
    for Contestant { name, .. } in &contestants {
        let cells: Vec<String> = typical(name).iter().map(f64::to_string).collect();
        let over = |peer| median(series(peer, P99_9).zip(series(name, P99_9)).map(|(peer, own)| peer / own));
        println!("| {name} | {} | {:.2} | {:.2} |", cells.join(" | "), over(mutex), over(FERROID_SPIN));
    }

    // Each chart shows ferroid with the back-off that suits it.
    let charted = [TICKER_LOCAL, TICKER, FERROID_SPIN, NEXT_ID, SNOWFLAKE_ME, PARKING_LOT, STD_MUTEX];
    let labels = PERCENTILES.map(|(label, _)| label.to_string());
    let lines = charted.map(|name| (name, typical(name)));
    chart::draw("latency.svg", "Nanoseconds per call, 2 threads (lower is better)", &labels, &lines);
}
