//! `snowmint mint --lease`

use std::{
    process,
    sync::{
        OnceLock,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use gethostname::gethostname;
use snowmint::{Config, Generator};

use super::print_ids;
use crate::{
    args::Mint,
    failure::{Failure, tell},
    stores,
};

/// After an interrupt, how long a blocked write may hold up the exit.
const LAST_WRITE: Duration = Duration::from_millis(200);
/// How often a long run looks for lost writes.
const REPORT_EVERY: Duration = Duration::from_millis(200);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub fn was_interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}

pub fn run(args: &Mint, config: &Config, url: &str) -> Result<(), Failure> {
    let label = format!("{} pid {}", gethostname().display(), process::id());
    let lease = config
        .lease(stores::open(url)?)?
        .label(label)
        .on_wait(|why, until| tell("warning", format_args!("waiting for a node until {until}: {why}")));
    let held = release_on_signal()?;
    let ids = config.builder().lease(lease).map_err(stores::failure_at(url))?;
    let ids = held.get_or_init(|| ids);
    if let Some(trouble) = ids.stats().lease_error() {
        tell("warning", trouble);
    }
    // On a thread of its own, so that a loss is reported even while the output is blocked.
    thread::spawn(|| {
        loop {
            report_lost_writes(ids);
            thread::sleep(REPORT_EVERY);
        }
    });
    let printed = print_ids(ids, args);
    release(ids);
    printed
}

/// The handler releases from its own thread, since the main one may be stuck writing to a full pipe.
fn release_on_signal() -> Result<&'static OnceLock<Generator>, Failure> {
    static HELD: OnceLock<Generator> = OnceLock::new();
    let handler = || {
        INTERRUPTED.store(true, SeqCst);
        if let Some(ids) = HELD.get() {
            release(ids);
            // The main thread normally notices the release and exits first, after a whole line.
            thread::sleep(LAST_WRITE);
        }
        tell("error", "interrupted");
        process::exit(1);
    };
    ctrlc::set_handler(handler)
        .map_err(|error| Failure::failed(format_args!("cannot watch for Ctrl-C: {error}")))?;
    Ok(&HELD)
}

/// The IDs are good whether or not this works, so a failure is only a warning.
fn release(ids: &Generator) {
    if let Err(error) = ids.release() {
        tell("warning", error);
    }
    // The release itself may be the first to find a loss.
    report_lost_writes(ids);
}

/// Says so once for each loss, whichever thread comes by first.
fn report_lost_writes(ids: &Generator) {
    static REPORTED: AtomicU64 = AtomicU64::new(0);
    let losses = ids.stats().lost_writes();
    if REPORTED.fetch_max(losses, SeqCst) < losses {
        tell(
            "warning",
            format_args!(
                "the store may have lost writes, as after a restart, a failover or a restore (times in this run: {losses})"
            ),
        );
    }
}
