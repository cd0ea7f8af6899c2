//! A two-stage pipeline. One stage stamps events one by one with a `Local`, the next gives whole batches
//! their row keys with `fill`, and each prints what that cost.
//!
//! ```sh
//! cargo run --release --example pipeline
//! ```

use std::{
    error::Error,
    sync::mpsc::{self, Receiver, SyncSender},
    thread,
    time::{Duration, Instant},
};

use snowmint::{Generator, Id, Local, MintError};

const BATCH: usize = 256;
const BATCHES: usize = 2000;

fn main() -> Result<(), Box<dyn Error>> {
    // One node allows 4 million IDs a second, and a block of 16 allows 65 million. The lead absorbs bursts.
    let builder = Generator::builder().max_lead(Duration::from_millis(5));
    // Calls then ask the OS for the time once a second, and need no thread. In return this build waits a second.
    let ids = builder.trust_counter(Duration::from_secs(1)).build_nodes(16..=31)?;

    let (sender, receiver) = mpsc::sync_channel(16);
    let local = ids.local();
    let intake = thread::spawn(move || stamp_events(local, &sender));
    let (mut all, fill_times) = key_rows(&ids, receiver)?;
    let stamp_times = intake.join().expect("the intake stage panicked")?;

    println!("nanoseconds, timer included     p50     p99   p99.9     max");
    report("Local::next_id", stamp_times);
    report(&format!("fill of {BATCH}"), fill_times);
    all.sort_unstable();
    all.dedup();
    assert_eq!(all.len(), 2 * BATCH * BATCHES);
    println!("{} distinct IDs, {} waits", all.len(), ids.stats().waits());
    Ok(())
}

fn stamp_events(mut ids: Local, batches: &SyncSender<Vec<Id>>) -> Result<Vec<Duration>, MintError> {
    let mut times = Vec::with_capacity(BATCH * BATCHES);
    for _ in 0..BATCHES {
        let mut events = Vec::with_capacity(BATCH);
        for _ in 0..BATCH {
            let start = Instant::now();
            let id = ids.next_id()?;
            times.push(start.elapsed());
            events.push(id);
        }
        if batches.send(events).is_err() {
            break;
        }
    }
    Ok(times)
}

fn key_rows(ids: &Generator, batches: Receiver<Vec<Id>>) -> Result<(Vec<Id>, Vec<Duration>), MintError> {
    let (mut all, mut times) = (Vec::new(), Vec::new());
    let mut keys = [Id::default(); BATCH];
    for events in batches {
        let start = Instant::now();
        ids.fill(&mut keys)?;
        times.push(start.elapsed());
        all.extend(events.into_iter().chain(keys));
    }
    Ok((all, times))
}

fn report(name: &str, mut times: Vec<Duration>) {
    times.sort_unstable();
    let cells = [500, 990, 999, 1000]
        .map(|per_mille: usize| format!("{:8}", times[(times.len() - 1) * per_mille / 1000].as_nanos()));
    println!("{name:27}{}", cells.concat());
}
