//! What one call costs at the rates at which servers mint, with warm caches and with cold ones.

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use crate::{
    chart, heading,
    support::{
        contestants::*,
        harness::{Run, median},
    },
};

const ROUNDS: usize = 11;
/// The processor overlaps a quick call with the timer's own work, so a smaller difference means nothing.
const RESOLUTION_NANOS: f64 = 10.0;
/// IDs a second, and the calls in one round.
const RATES: [(u32, usize); 4] = [(100_000, 4000), (2000, 200), (700, 100), (100, 40)];
const NAMES: [&str; 6] = [NEXT_ID, TICKER, STD_MUTEX, PARKING_LOT, FERROID_SPIN, SNOWFLAKE_ME];
/// Ours, and the peers of which the fastest counts.
const MATCHES: [(&str, &str, &[&str]); 4] = [
    (NEXT_ID, "the faster textbook mutex", &[STD_MUTEX, PARKING_LOT]),
    (NEXT_ID, SNOWFLAKE_ME, &[SNOWFLAKE_ME]),
    (NEXT_ID, "ferroid atomic", &[FERROID_SPIN]),
    (TICKER, "ferroid atomic", &[FERROID_SPIN]),
];

/// Stands in for a server's other work: writes to every cache line of a buffer that no cache can hold.
struct OtherWork {
    buffer: Vec<u8>,
    at: usize,
}

impl OtherWork {
    const LINE: usize = 64;
    const PAGE: usize = 4096;

    fn new() -> Self {
        Self { buffer: vec![1; 128 << 20], at: 0 }
    }

    fn until(&mut self, due: Instant) {
        while Instant::now() < due {
            self.buffer[self.at..][..Self::PAGE].iter_mut().step_by(Self::LINE).for_each(|byte| *byte ^= 1);
            self.at = (black_box(self.at) + Self::PAGE) % self.buffer.len();
        }
    }
}

pub fn report() {
    let all = all();
    let runs = NAMES.map(|name| &*all.iter().find(|one| one.name == name).unwrap().run);
    let mut work = OtherWork::new();
    let warm = table("warm", &runs, &mut |due| while Instant::now() < due {});
    table("cold", &runs, &mut |due| work.until(due));
    let labels = RATES.map(|(rate, _)| format!("{rate} a second"));
    chart::draw("paced.svg", "Nanoseconds for one call, warm caches (lower is better)", &labels, &warm);
}

/// Prints the times and the ratios, and returns each contestant's time at each rate.
fn table(
    caches: &str,
    runs: &[&dyn Run; 6],
    between: &mut dyn FnMut(Instant),
) -> [(&'static str, Vec<f64>); 6] {
    let rounds = RATES.map(|(rate, calls)| [(); ROUNDS].map(|()| round(runs, rate, calls, between)));
    let series = |name: &str, rate: usize| {
        let column = NAMES.iter().position(|other| *other == name).unwrap();
        rounds[rate].map(|round| round[column])
    };
    let typical = |name: &str, rate: usize| median(series(name, rate));
    let print_row = |name: &str, digits: usize, cell: &dyn Fn(usize) -> f64| {
        let cells: Vec<String> = (0..RATES.len()).map(|rate| format!("{:.digits$}", cell(rate))).collect();
        println!("| {name} | {} |", cells.join(" | "));
    };

    heading(&format!("One call, {caches} caches"), &["IDs a second", "100,000", "2,000", "700", "100"]);
    for name in NAMES {
        print_row(&format!("{name}, ns"), 0, &|rate| typical(name, rate));
    }
    for (ours, label, peers) in MATCHES {
        print_row(&format!("times faster: {ours} / {label}"), 2, &|rate| {
            let best = peers.iter().min_by(|a, b| typical(a, rate).total_cmp(&typical(b, rate))).unwrap();
            median(series(best, rate).into_iter().zip(series(ours, rate)).map(|(peer, ours)| peer / ours))
        });
    }
    NAMES.map(|name| (name, (0..RATES.len()).map(|rate| typical(name, rate)).collect()))
}

/// Each contestant's nanoseconds for a call, less those of a call that does nothing.
fn round(runs: &[&dyn Run; 6], rate: u32, calls: usize, between: &mut dyn FnMut(Instant)) -> [f64; 6] {
    let mut cost = |run: &dyn Run| {
        let mut nanos = run.paced(Duration::from_secs(1) / rate, calls, between);
        // A mean, because calls that open a tick cost more than the rest. The slowest met an interrupt, and are
        // left out: 5% of the calls, or fewer where that would take all those that open a tick with them.
        let opening_ticks = calls.min(calls * 1000 / rate as usize);
        nanos.sort_unstable();
        nanos.truncate(calls - (calls / 20).min(opening_ticks / 5));
        nanos.iter().sum::<u64>() as f64 / nanos.len() as f64
    };
    let empty = cost(&|| || 0);
    runs.map(|run| (cost(run) - empty).max(RESOLUTION_NANOS))
}
