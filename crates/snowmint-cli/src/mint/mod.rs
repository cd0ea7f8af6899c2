//! `snowmint mint`

mod leased;

use std::{
    io::{self, Write},
    thread,
    time::{Duration, Instant},
};

use snowmint::{Config, Generator, MintErrorKind};

use crate::{
    args::Mint,
    failure::{Failure, tell},
    progress::Progress,
    settings, tag,
};

/// IDs are written in whole lines, about this many bytes at a time.
const CHUNK: usize = 32 * 1024;
/// A slow layout would take long to fill a chunk.
const LONGEST_HOLD: Duration = Duration::from_millis(50);

pub fn run(args: &Mint) -> Result<(), Failure> {
    let lease_flags = [
        ("--lease-window", args.lease_window.as_deref()),
        ("--lease-skew", args.lease_skew.as_deref()),
        ("--lease-wait", args.lease_wait.as_deref()),
    ];
    let other_flags = [
        ("--layout", args.layout.as_deref()),
        ("--node", args.node.as_deref()),
        ("--lease", args.lease.as_deref()),
        ("--max-lead", args.max_lead.as_deref()),
    ];
    let config = settings::read(&[&other_flags[..], &lease_flags].concat())?;
    if let Some(url) = config.lease_url() {
        return leased::run(args, &config, url);
    }
    // `Config` would refuse these two as well, but not by the names of the flags.
    if let Some((flag, _)) = lease_flags.iter().find(|(_, value)| value.is_some()) {
        return Err(Failure::usage(format_args!("{flag} needs --lease")));
    }
    if config.nodes()?.is_none() {
        return Err(Failure::usage(
            "give --lease URL, or a --node that nothing else uses: there is no default node, since two processes \
             on one node repeat IDs",
        ));
    }
    mint_on_fixed_node(args, &config)
}

fn mint_on_fixed_node(args: &Mint, config: &Config) -> Result<(), Failure> {
    let max_lead = config.max_lead().unwrap_or_default();
    let start_up = config.layout().unwrap_or_default().tick().saturating_add(max_lead);
    if start_up > Duration::from_secs(2) {
        tell(
            "hint",
            format_args!("waiting up to {start_up:?} for ticks that an earlier run could have used"),
        );
    }
    let ids = config.build()?;
    let printed = print_ids(&ids, args);
    // The next run may have a smaller --max-lead, and would not skip the ticks that we borrowed.
    thread::sleep(ids.stats().lead().min(max_lead));
    printed
}

fn print_ids(ids: &Generator, args: &Mint) -> Result<(), Failure> {
    let tagged = tag::setter(ids.layout(), args.tag)?;
    let mut out = io::stdout().lock();
    let mut progress = Progress::beside_output("IDs", Some(args.count));
    let mut lines = Vec::with_capacity(2 * CHUNK);
    let (mut done, mut last_write) = (0, Instant::now());
    let minted = loop {
        if done == args.count {
            break Ok(());
        }
        let batch = match ids.reserve((args.count - done).min(1024) as usize) {
            Ok(batch) => batch,
            Err(error) => break Err(error),
        };
        done += batch.len() as u64;
        for id in batch {
            args.format.append(tagged(id), &mut lines);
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
