//! `snowmint mint`

mod leased;

use std::{
    io::{self, Write},
    thread,
    time::{Duration, Instant},
};

use snowmint::{Generator, MintErrorKind};

use crate::{
    args::Mint,
    failure::{Failure, tell},
    progress::Progress,
    values,
};

/// IDs are written in whole lines, about this many bytes at a time.
const CHUNK: usize = 32 * 1024;
/// A slow layout would take long to fill a chunk.
const LONGEST_HOLD: Duration = Duration::from_millis(50);

pub fn run(args: &Mint) -> Result<(), Failure> {
    let mut builder = Generator::builder().max_lead(args.max_lead.unwrap_or_default());
    if let Some(layout) = args.layout {
        builder = builder.layout(layout);
    }
    let lease_flags = [
        ("--lease-window", args.lease_window),
        ("--lease-skew", args.lease_skew),
        ("--lease-wait", args.lease_wait),
    ];
    if let (None, Some((flag, _))) = (&args.lease, lease_flags.iter().find(|(_, value)| value.is_some())) {
        return Err(Failure::usage(format_args!("{flag} needs --lease")));
    }
    match (&args.lease, &args.node) {
        (Some(url), node) => leased::run(args, builder, url, node.as_deref()),
        (None, Some(node)) => {
            let layout = args.layout.unwrap_or_default();
            let nodes = values::nodes(node, || Ok(layout))?;
            let start_up = layout.tick().saturating_add(args.max_lead.unwrap_or_default());
            if start_up > Duration::from_secs(2) {
                tell(
                    "hint",
                    format_args!("waiting up to {start_up:?} for ticks that an earlier run could have used"),
                );
            }
            let ids = builder.build_nodes(nodes)?;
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
        (MintErrorKind::Released, _) if leased::was_interrupted() => Failure::failed("interrupted"),
        (MintErrorKind::LeaseExpired, Some(trouble)) => {
            Failure::failed(format_args!("the lease ran out after {done} IDs: {trouble}"))
        }
        _ => error.into(),
    })
}
