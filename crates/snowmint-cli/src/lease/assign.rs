//! `snowmint lease assign`

use std::{
    io::{self, Write},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use snowmint::lease::{self, LeaseErrorKind, Slot, SlotState, Store};

use crate::{
    failure::{Failure, tell},
    settings, stores,
};

/// After this, it is worth saying what the command waits for.
const SLOW: Duration = Duration::from_secs(1);

pub fn run(store: &dyn Store, url: &str, node: &str, label: &str) -> Result<(), Failure> {
    let listing = lease::list(store).map_err(stores::failure_at(url))?;
    let node = settings::one_node(node, listing.layout())?;
    let first = node - node % listing.block();
    let slot = thread::scope(|scope| {
        let (_running, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while ended.recv_timeout(SLOW) == Err(RecvTimeoutError::Timeout) && !announce_wait(store, first) {
            }
        });
        lease::assign(store, node, label)
    });
    // The usual hint for this kind of error is about waiting for a lease.
    let slot = slot.map_err(|error| match error.kind() {
        LeaseErrorKind::NoSlot => Failure::failed(error),
        _ => error.into(),
    })?;

    let mut out = io::stdout().lock();
    match listing.block() {
        1 => writeln!(out, "node {node} is assigned to {:?}", slot.note())?,
        block => writeln!(out, "nodes {first} to {} are assigned to {:?}", first + block - 1, slot.note())?,
    }
    if let Some(ceiling) = slot.ceiling() {
        writeln!(out, "leases may have minted on it until {ceiling}, so backfill no older row with it")?;
    }
    Ok(())
}

/// False if the assignment is not stored yet, or has nothing to wait for.
fn announce_wait(store: &dyn Store, node: u64) -> bool {
    let is_ours = |slot: &&Slot| slot.node() == node && slot.state() == SlotState::Assigned;
    let ceiling = lease::list(store).ok().and_then(|listing| listing.slots().iter().find(is_ours)?.ceiling());
    if let Some(ceiling) = ceiling {
        tell(
            "warning",
            format_args!("a lease may mint on node {node} until {ceiling}; waiting for that and the skew"),
        );
    }
    ceiling.is_some()
}
