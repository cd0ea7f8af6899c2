//! `snowmint mint --lease`

use std::{
    ops::RangeInclusive,
    process,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use gethostname::gethostname;
use snowmint::{
    Builder, Generator,
    lease::{self, Lease, Store},
};

use super::print_ids;
use crate::{
    args::Mint,
    failure::{Failure, tell},
    lease::warn_if_closed,
    stores, values,
};

/// After an interrupt, how long a blocked write may hold up the exit.
const LAST_WRITE: Duration = Duration::from_millis(200);
/// After this, it is worth finding out why there is no node yet.
const SLOW_START: Duration = Duration::from_secs(1);
/// How often a long run looks for lost writes.
const REPORT_EVERY: Duration = Duration::from_millis(200);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub fn was_interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}

pub fn run(args: &Mint, builder: Builder, url: &str, node: Option<&str>) -> Result<(), Failure> {
    let store: Arc<dyn Store> = stores::open(url)?.into();
    let label = format!("{} pid {}", gethostname().display(), process::id());
    let mut lease = Lease::new(store.clone()).label(label);
    if let Some(window) = args.lease_window {
        lease = lease.window(window);
    }
    if let Some(skew) = args.lease_skew {
        lease = lease.skew(skew);
    }
    if let Some(wait) = args.lease_wait {
        lease = lease.wait_for_slot(wait);
    }
    if let Some(node) = node {
        let listing = || lease::list(&store).map_err(stores::failure_at(url));
        let nodes = values::nodes(node, || args.layout.map_or_else(|| Ok(*listing()?.layout()), Ok))?;
        if nodes.start() != nodes.end() {
            check_is_block(&nodes, listing()?.block())?;
        }
        lease = lease.node(*nodes.start());
    }
    let held = release_on_signal()?;
    thread::spawn(move || {
        thread::sleep(SLOW_START);
        if held.get().is_none()
            && let Ok(listing) = lease::list(&store)
        {
            warn_if_closed(&listing);
        }
    });
    let ids = builder.lease(lease).map_err(stores::failure_at(url))?;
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

/// A holder gets a whole block of the namespace's size, so a range must be exactly one of those.
fn check_is_block(nodes: &RangeInclusive<u64>, block: u64) -> Result<(), Failure> {
    let (first, last) = (*nodes.start(), *nodes.end());
    let start = first - first % block;
    let end = start.saturating_add(block - 1);
    match block {
        _ if (first, last) == (start, end) => Ok(()),
        1 => Err(Failure::usage(format_args!(
            "this namespace leases single nodes, so --node cannot be {first}-{last}"
        ))
        .with_hint("`snowmint lease init --block 8` makes a namespace with blocks")),
        _ => Err(Failure::usage(format_args!(
            "this namespace leases blocks of {block} nodes, such as {start}-{end}, so --node cannot be {first}-{last}"
        ))),
    }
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
                "the store lost a write, as after a failover or a restore (losses in this run: {losses})"
            ),
        );
    }
}
