//! What one call costs at the rates at which servers mint, whatever the thread does between calls.

use std::{hint::black_box, thread, time::Duration};

use crate::{
    chart, heading,
    support::{contestants::*, harness::Run, stopwatch::Stopwatch},
};

/// A contestant makes its calls in this many blocks, each alone, so that none warms the clock's code for another.
const BLOCKS: usize = 8;
/// A smaller difference from an empty call means nothing.
const RESOLUTION_NANOS: f64 = 5.0;
/// IDs a second, and the calls in one block.
const RATES: [(u32, usize); 4] = [(100_000, 1000), (2000, 100), (700, 40), (100, 15)];
const OURS: [&str; 5] = [NEXT_ID, LEASED, TRUSTING, TRUSTING_LEASED, TICKER];
const PEERS: [&str; 2] = [STD_MUTEX, FERROID_SPIN];

#[derive(Clone, Copy, Debug)]
enum Between {
    /// A pipeline that polls.
    Spinning,
    /// A quiet server.
    Sleeping,
    /// A busy server, whose other work evicts the caches.
    Working,
}

struct Pacer {
    stopwatch: Stopwatch,
    /// More than the caches of one core hold.
    memory: Vec<u8>,
    at: usize,
}

impl Pacer {
    const LINE: usize = 64;
    const PAGE: usize = 4096;

    fn pause(&mut self, between: Between, gap: Duration) {
        let start = self.stopwatch.read();
        while self.stopwatch.since(start) < gap {
            match between {
                Between::Spinning => {}
                Between::Sleeping => thread::sleep(gap),
                Between::Working => {
                    self.memory[self.at..][..Self::PAGE]
                        .iter_mut()
                        .step_by(Self::LINE)
                        .for_each(|byte| *byte ^= 1);
                    self.at = (black_box(self.at) + Self::PAGE) % self.memory.len();
                }
            }
        }
    }

    /// Each contestant's nanoseconds for a call, less those of a call that does nothing.
    fn compare(&mut self, runs: &[&dyn Run], between: Between, (rate, calls): (u32, usize)) -> Vec<f64> {
        let nothing: &dyn Run = &|| || 0;
        let runs = [&[nothing], runs].concat();
        let mut samples = vec![Vec::new(); runs.len()];
        for block in 0..BLOCKS {
            for at in (0..runs.len()).map(|at| (at + block) % runs.len()) {
                samples[at].extend(
                    runs[at].paced(calls, &mut || self.pause(between, Duration::from_secs(1) / rate)),
                );
            }
        }
        let means: Vec<f64> = samples.into_iter().map(|nanos| mean_without_interrupts(nanos, rate)).collect();
        means[1..].iter().map(|mean| (mean - means[0]).max(RESOLUTION_NANOS)).collect()
    }
}

/// A mean, because calls that ask the OS for the time cost more than the rest. The slowest met an interrupt, and
/// are left out: 5% of the calls, or fewer where that would take with them all those that open a tick.
fn mean_without_interrupts(mut nanos: Vec<u64>, rate: u32) -> f64 {
    let calls = nanos.len();
    nanos.sort_unstable();
    nanos.truncate(calls - (calls / 20).min(calls * 1000 / rate as usize / 5));
    nanos.iter().sum::<u64>() as f64 / nanos.len() as f64
}

pub fn report() {
    let (all, names) = (all(), [&OURS[..], &PEERS].concat());
    let runs: Vec<&dyn Run> =
        names.iter().map(|name| &*all.iter().find(|one| one.name == *name).unwrap().run).collect();
    let mut pacer = Pacer { stopwatch: Stopwatch::new(), memory: vec![1; 16 << 20], at: 0 };
    let ways = [Between::Spinning, Between::Sleeping, Between::Working];
    let nanos = RATES.map(|pace| {
        // No sleep is as short as the gap at the top rate.
        let possible = ways.iter().filter(|way| pace.0 < 100_000 || !matches!(way, Between::Sleeping));
        possible.map(|way| pacer.compare(&runs, *way, pace)).collect::<Vec<Vec<f64>>>()
    });
    let typical = |name: &str| {
        let column = names.iter().position(|other| *other == name).unwrap();
        let geometric_mean = |ways: &Vec<Vec<f64>>| {
            (ways.iter().map(|way| way[column].ln()).sum::<f64>() / ways.len() as f64).exp()
        };
        nanos.iter().map(geometric_mean).collect::<Vec<f64>>()
    };

    heading(
        "Nanoseconds for one call (times faster than the mutex, and than ferroid)",
        &["IDs a second", "100,000", "2,000", "700", "100"],
    );
    let [mutex, ferroid] = PEERS.map(typical);
    for name in &names {
        let cell = |(at, own): (usize, f64)| match OURS.contains(name) {
            true => format!("{own:.0} ({:.2}, {:.2})", mutex[at] / own, ferroid[at] / own),
            false => format!("{own:.0}"),
        };
        println!(
            "| {name} | {} |",
            typical(name).into_iter().enumerate().map(cell).collect::<Vec<_>>().join(" | ")
        );
    }
    let labels = RATES.map(|(rate, _)| format!("{rate} a second"));
    let lines = [TRUSTING, TICKER, FERROID_SPIN, NEXT_ID, STD_MUTEX].map(|name| (name, typical(name)));
    chart::draw("paced.svg", "Nanoseconds for one call (lower is better)", &labels, &lines);
}
