//! Times snowmint beside your own generator, flat out and at a server's pace. It takes about half a minute.
//!
//! ```sh
//! cargo run --release --example versus
//! ```
//!
//! This file needs nothing but snowmint. Copy it into your project, and replace the closure `yours` in `main`.

use std::{
    error::Error,
    hint::black_box,
    sync::Mutex,
    thread,
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use snowmint::{Generator, Layout};

/// With the usual 12 sequence bits, every generator stops at 4,096 IDs a millisecond, and so seems to take 244 ns
/// an ID. That measures the layout and not the code, so this one has 21 bits. Give yours as many.
const WIDE: &str = "time:41,node:1,seq:21";
const CAPPED_NANOS: f64 = 1e6 / 4096.0;
const ROUNDS: usize = 7;

fn main() -> Result<(), Box<dyn Error>> {
    // The textbook generator. Put your own here: any closure that returns a new ID.
    let state = Mutex::new((0, 0));
    let yours = || {
        let mut state = state.lock().unwrap();
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as u64;
        *state = if now > state.0 { (now, 0) } else { (state.0, state.1 + 1) };
        (state.0 << 22) + state.1
    };

    if cfg!(debug_assertions) {
        println!("This is a debug build, whose times mean nothing. Add --release.\n");
    }
    let builder = Generator::builder().layout(WIDE.parse::<Layout>()?);
    let (default, trusting) =
        (builder.clone().build(0)?, builder.trust_counter(Duration::from_secs(1)).build(1)?);
    let contestants: [&dyn Contestant; 3] =
        [&yours, &|| default.next_id().unwrap().to_u64(), &|| trusting.next_id().unwrap().to_u64()];
    if !contestants.iter().all(|contestant| contestant.gives_distinct_ids()) {
        return Err("a generator repeated an ID, so its times mean nothing".into());
    }

    println!(
        "snowmint has 21 sequence bits here. With 12, any generator is capped at {CAPPED_NANOS:.0} ns an ID."
    );
    println!("{:24}{:>8}{:>20}{:>20}", "ns an ID (times faster)", "yours", "snowmint", "trust_counter(1 s)");
    for threads in [1, 2, 8] {
        let yours =
            compare(&format!("flat out, threads: {threads}"), &contestants, |one| one.flat_out(threads));
        if (yours / CAPPED_NANOS - 1.0).abs() < 0.03 {
            println!("  Yours is at that cap, so this row says nothing about its code. Widen its sequence.");
        }
    }
    for (rate, calls) in [(2000, 300), (700, 120), (100, 30)] {
        compare(&format!("{rate} a second"), &contestants, |one| one.paced(rate, calls));
    }
    Ok(())
}

/// Prints each contestant's median, and returns the first one's. They take turns, so that noise hits all alike.
fn compare(title: &str, contestants: &[&dyn Contestant; 3], measure: impl Fn(&dyn Contestant) -> f64) -> f64 {
    let rounds = [(); ROUNDS].map(|()| contestants.map(&measure));
    let [yours, default, trusting] = [0, 1, 2].map(|at| {
        let mut nanos = rounds.map(|round| round[at]);
        nanos.sort_by(f64::total_cmp);
        nanos[ROUNDS / 2]
    });
    let cell = |ours: f64| format!("{ours:.0} ({:.1})", yours / ours);
    println!("{title:24}{yours:8.0}{:>20}{:>20}", cell(default), cell(trusting));
    yours
}

/// The loops are compiled for each closure, so that it is inlined as it would be in your code.
trait Contestant {
    fn gives_distinct_ids(&self) -> bool;
    /// Nanoseconds an ID, all threads together.
    fn flat_out(&self, threads: u32) -> f64;
    /// Nanoseconds a call, with a sleep before each.
    fn paced(&self, rate: u32, calls: usize) -> f64;
}

impl<Mint: Fn() -> u64 + Sync> Contestant for Mint {
    fn gives_distinct_ids(&self) -> bool {
        let mut ids: Vec<u64> = (0..100_000).map(|_| self()).collect();
        ids.sort_unstable();
        ids.is_sorted_by(|a, b| a < b)
    }

    fn flat_out(&self, threads: u32) -> f64 {
        const IDS: u32 = 1_000_000;
        let start = Instant::now();
        thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(|| (0..IDS / threads).for_each(|_| _ = black_box(self())));
            }
        });
        start.elapsed().as_nanos() as f64 / f64::from(IDS)
    }

    fn paced(&self, rate: u32, calls: usize) -> f64 {
        let time_one = |_| {
            thread::sleep(Duration::from_secs(1) / rate);
            // The first reading warms the timer's code, which is also the wall clock's, as a server's own timers
            // would. The next two show what the timer itself costs.
            let [_, before, start] = [(); 3].map(|()| Instant::now());
            black_box(self());
            start.elapsed().as_nanos() as f64 - (start - before).as_nanos() as f64
        };
        let mut nanos: Vec<f64> = (0..calls).map(time_one).collect();
        // The slowest calls met an interrupt.
        nanos.sort_by(f64::total_cmp);
        nanos.truncate(calls - calls / 20);
        (nanos.iter().sum::<f64>() / nanos.len() as f64).max(1.0)
    }
}
