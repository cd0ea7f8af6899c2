//! `snowmint mint`

use std::{
    io::{self, Write},
    process,
    sync::{Arc, OnceLock},
    thread,
    time::{Duration, Instant},
};

use snowmint::{
    Builder, Generator, MintErrorKind,
    lease::{self, Lease, Store},
};

use crate::{
    args::Mint,
    failure::{Failure, tell},
    progress::Progress,
    stores, values,
};

/// IDs are written in whole lines, about this many bytes at a time.
const CHUNK: usize = 32 * 1024;
/// A slow layout would take long to fill a chunk.
const LONGEST_HOLD: Duration = Duration::from_millis(50);
/// After an interrupt, how long a blocked write may hold up the exit.
const LAST_WRITE: Duration = Duration::from_millis(200);

pub fn run(args: &Mint) -> Result<(), Failure> {
    let mut builder = Generator::builder().max_lead(args.max_lead.unwrap_or_default());
    if let Some(layout) = args.layout {
        builder = builder.layout(layout);
    }
    match (&args.lease, &args.node) {
        (Some(url), node) => run_leased(args, builder, url, node.as_deref()),
        (None, _) if args.lease_window.is_some() => Err(Failure::usage("--lease-window needs --lease")),
        (None, Some(node)) => {
            let layout = args.layout.unwrap_or_default();
            let node = values::node(node, || Ok(layout))?;
            let start_up = layout.tick().saturating_add(args.max_lead.unwrap_or_default());
            if start_up > Duration::from_secs(2) {
                tell(
                    "hint",
                    format_args!("waiting up to {start_up:?} for ticks that an earlier run could have used"),
                );
            }
            let ids = builder.build(node)?;
            let printed = print_ids(&ids, args);
            // The next run may have a smaller --max-lead, and would not skip the ticks that we borrowed.
            thread::sleep(ids.stats().lead().min(args.max_lead.unwrap_or_default()));
            printed
        }
        (None, None) => Err(Failure::usage(
            "give --node N or --lease URL: there is no default node, since two processes on one node repeat IDs",
        )),
    }
}

fn run_leased(args: &Mint, builder: Builder, url: &str, node: Option<&str>) -> Result<(), Failure> {
    let store: Arc<dyn Store> = stores::open(url)?.into();
    let mut lease = Lease::new(store.clone());
    if let Some(window) = args.lease_window {
        lease = lease.window(window);
    }
    if let Some(node) = node {
        let stored_layout = || Ok(*lease::list(&store)?.layout());
        lease = lease.node(values::node(node, || args.layout.map_or_else(stored_layout, Ok))?);
    }
    let held = release_on_signal()?;
    let ids = builder.lease(lease).map_err(stores::failure_at(url))?;
    let ids = held.get_or_init(|| ids);
    if let Some(trouble) = ids.stats().lease_error() {
        tell("warning", trouble);
    }
    let printed = print_ids(ids, args);
    release(ids);
    printed
}

/// The handler releases from its own thread, since the main one may be stuck writing to a full pipe.
fn release_on_signal() -> Result<&'static OnceLock<Generator>, Failure> {
    static HELD: OnceLock<Generator> = OnceLock::new();
    let handler = || {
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
}

fn print_ids(ids: &Generator, args: &Mint) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    let mut progress = Progress::new("IDs", Some(args.count));
    let mut lines = Vec::with_capacity(2 * CHUNK);
    let (mut done, mut last_write) = (0, Instant::now());
    let minted = loop {
        if done == args.count {
            break Ok(());
        }
        let block = match ids.reserve((args.count - done).min(1024) as usize) {
            Ok(block) => block,
            Err(error) => break Err(error),
        };
        done += block.len() as u64;
        for id in block {
            args.format.append(id, &mut lines);
            lines.push(b'\n');
        }
        if lines.len() >= CHUNK || last_write.elapsed() >= LONGEST_HOLD {
            out.write_all(&lines)?;
            lines.clear();
            last_write = Instant::now();
        }
        progress.update(done);
    };
    out.write_all(&lines)?;
    out.flush()?;
    minted.map_err(|error| match (error.kind(), ids.stats().lease_error()) {
        (MintErrorKind::Released, _) => Failure::failed("interrupted"),
        (MintErrorKind::LeaseExpired, Some(trouble)) => {
            Failure::failed(format_args!("the lease ran out after {done} IDs: {trouble}"))
        }
        _ => error.into(),
    })
}
