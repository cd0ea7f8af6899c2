//! Time per ID when minting flat out.

use std::{collections::HashMap, time::Duration};

use crate::{
    ROUNDS, chart, heading,
    support::{
        contestants::*,
        harness::{median, thread_counts},
    },
};

const SAMPLE_TIME: Duration = Duration::from_millis(80);

const TEXTBOOK: (&str, &[&str]) = ("the faster textbook mutex", &[STD_MUTEX, PARKING_LOT]);
const FERROID: (&str, &[&str]) = ("ferroid atomic, better back-off", &[FERROID_SPIN, FERROID_YIELD]);

/// Ours, and the peers of which the fastest counts.
const MATCHES: &[(&str, (&str, &[&str]))] = &[
    (NEXT_ID, (QUANTA, &[QUANTA])),
    (NEXT_ID, (QUANTA_AND_CAS, &[QUANTA_AND_CAS])),
    (NEXT_ID, TEXTBOOK),
    (NEXT_ID, (COUNTER_MUTEX, &[COUNTER_MUTEX])),
    (NEXT_ID, (SNOWFLAKE_ME, &[SNOWFLAKE_ME])),
    (NEXT_ID, FERROID),
    (LEASED, (NEXT_ID, &[NEXT_ID])),
    (TRUSTING, (NEXT_ID, &[NEXT_ID])),
    (TICKER, FERROID),
    (TICKER_LOCAL, FERROID),
    (TICKER_LOCAL, (FERROID_BASIC, &[FERROID_BASIC])),
    (FILL, FERROID),
];

/// Nanoseconds per ID in each round, by contestant and thread count.
type Samples = HashMap<(&'static str, usize), Vec<f64>>;

pub fn report() {
    let (contestants, counts) = (all(), thread_counts());
    let samples = measure(&contestants, &counts);
    let typical = |name, threads| samples.get(&(name, threads)).map(|rounds| median(rounds.iter().copied()));
    let labels: Vec<String> =
        counts.iter().map(|&n| format!("{n} thread{}", if n == 1 { "" } else { "s" })).collect();
    let columns = |first| [first].into_iter().chain(labels.iter().map(String::as_str)).collect::<Vec<&str>>();
    let print_row = |name: &str, cell: &dyn Fn(usize) -> Option<f64>| {
        let cells: Vec<String> =
            counts.iter().map(|&n| cell(n).map_or("-".into(), |x| format!("{x:.2}"))).collect();
        println!("| {name} | {} |", cells.join(" | "));
    };

    heading("Nanoseconds per ID, all threads together", &columns("contestant"));
    for contestant in &contestants {
        print_row(contestant.name, &|threads| typical(contestant.name, threads));
    }

    heading("Times faster (below 1, snowmint loses)", &columns("pair"));
    for (ours, (label, peers)) in MATCHES {
        print_row(&format!("{ours} / {label}"), &|threads| {
            let time = |peer: &&'static str| typical(peer, threads).unwrap_or(f64::MAX);
            let best = peers.iter().min_by(|a, b| time(a).total_cmp(&time(b)))?;
            let rounds = samples.get(&(*best, threads))?.iter().zip(&samples[&(*ours, threads)]);
            Some(median(rounds.map(|(peer, ours)| peer / ours)))
        });
    }

    let charted = [TICKER_LOCAL, TICKER, FERROID_YIELD, NEXT_ID, SNOWFLAKE_ME, PARKING_LOT, STD_MUTEX];
    let lines =
        charted.map(|name| (name, counts.iter().filter_map(|&n| Some(1e3 / typical(name, n)?)).collect()));
    chart::draw("throughput.svg", "Million IDs a second (higher is better)", &labels, &lines);
}

fn measure(contestants: &[Contestant], counts: &[usize]) -> Samples {
    let mut samples = Samples::new();
    for &threads in counts {
        let entered = contestants.iter().filter(|contestant| threads <= contestant.most_threads);
        let sized: Vec<(&Contestant, u64)> =
            entered.map(|one| (one, calls_per_sample(one, threads))).collect();
        for _ in 0..ROUNDS {
            for (contestant, calls) in &sized {
                let ids = calls * threads as u64 * contestant.ids_per_call;
                let nanos = contestant.run.time(threads, *calls).as_nanos() as f64;
                samples.entry((contestant.name, threads)).or_default().push(nanos / ids as f64);
            }
        }
    }
    samples
}

fn calls_per_sample(contestant: &Contestant, threads: usize) -> u64 {
    let mut calls = 1000;
    loop {
        let time = contestant.run.time(threads, calls);
        if time > SAMPLE_TIME / 3 {
            return (calls as f64 * SAMPLE_TIME.div_duration_f64(time)) as u64;
        }
        calls *= 2;
    }
}
