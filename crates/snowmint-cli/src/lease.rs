//! `snowmint lease`

use std::io::{self, BufWriter, Write};

use serde_json::{Value, json};
use snowmint::{
    Timestamp,
    lease::{self, Growth, Listing, Namespace, Slot, SlotState},
};

use crate::{
    args::{Lease, StoreUrl},
    failure::{Failure, REPAIR, tell},
    settings, stores,
};

pub fn run(command: &Lease) -> Result<(), Failure> {
    match command {
        Lease::Init { store, layout, nodes, max_window, block } => {
            let mut namespace = Namespace::new(
                settings::read(&[("--layout", layout.as_deref())])?.layout().unwrap_or_default(),
            );
            if let Some(nodes) = nodes {
                namespace = namespace.nodes(nodes.clone());
            }
            if let Some(max_window) = max_window {
                namespace = namespace.max_window(*max_window);
            }
            if let Some(block) = block {
                namespace = namespace.block(*block);
            }
            let store = stores::open(&settings::lease_url(store.url.as_deref())?)?;
            lease::init(&store, &namespace)?;
            Ok(summarise(&lease::list(&store)?, &mut io::stdout())?)
        }
        Lease::Grow { nodes: None, max_window: None, .. } => {
            Err(Failure::usage("say what should grow: give --nodes, --max-window or both"))
        }
        Lease::Grow { store: StoreUrl { url }, nodes, max_window } => {
            let mut growth = Growth::new();
            if let Some(nodes) = nodes {
                growth = growth.nodes(nodes.clone());
            }
            if let Some(max_window) = max_window {
                growth = growth.max_window(*max_window);
            }
            let url = &settings::lease_url(url.as_deref())?;
            let store = stores::open(url)?;
            lease::grow(&store, &growth).map_err(stores::failure_at(url))?;
            Ok(summarise(&lease::list(&store)?, &mut io::stdout())?)
        }
        Lease::List { store, json } => {
            let url = &settings::lease_url(store.url.as_deref())?;
            list(&lease::list(&stores::open(url)?).map_err(stores::failure_at(url))?, *json)
        }
        Lease::Fence { store, skew } => {
            let url = &settings::lease_url(store.url.as_deref())?;
            let until = lease::fence(&stores::open(url)?, *skew).map_err(stores::failure_at(url))?;
            Ok(writeln!(io::stdout(), "fenced: minting resumes at {until}")?)
        }
    }
}

/// Programs read this: fields and states may be added, never changed.
fn json_line(slot: &Slot, block: u64) -> String {
    let mut fields: Vec<(&str, Value)> = vec![
        ("node", json!(slot.node())),
        ("state", json!(state_name(slot.state()))),
        ("ceiling", json!(slot.ceiling().map(|time| time.to_string()))),
        ("ceiling_unix_ms", json!(slot.ceiling().map(Timestamp::unix_ms))),
        ("note", json!(slot.note())),
    ];
    fields.extend((block > 1).then(|| ("last_node", json!(slot.node() + block - 1))));
    // Joined here, because a JSON object would sort them by name.
    let fields: Vec<String> = fields.iter().map(|(name, value)| format!("\"{name}\":{value}")).collect();
    format!("{{{}}}", fields.join(","))
}

fn list(listing: &Listing, json: bool) -> Result<(), Failure> {
    let mut out = BufWriter::new(io::stdout().lock());
    if json {
        for slot in listing.slots() {
            writeln!(out, "{}", json_line(slot, listing.block()))?;
        }
    } else {
        summarise(listing, &mut out)?;
        tabulate(listing, &mut out)?;
    }
    out.flush()?;
    warn_if_closed(listing);
    match listing.slots().iter().filter(|slot| slot.state() == SlotState::Damaged).count() {
        0 => Ok(()),
        damaged => Err(Failure::failed(format_args!("damaged slots: {damaged}")).with_hint(REPAIR)),
    }
}

pub fn warn_if_closed(listing: &Listing) {
    if let Some(until) = listing.closed_until() {
        tell("warning", format_args!("the store may have lost writes, so new holders wait until {until}"));
    }
}

fn summarise(listing: &Listing, out: &mut impl Write) -> io::Result<()> {
    let slots = listing.slots();
    let states = [SlotState::Free, SlotState::Held, SlotState::Expired, SlotState::Ahead, SlotState::Damaged];
    let counts =
        states.map(|state| (slots.iter().filter(|slot| slot.state() == state).count(), state_name(state)));
    let counts: Vec<String> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, name)| format!("{count} {name}"))
        .collect();
    writeln!(out, "layout          {}", listing.layout())?;
    if let (Some(first), Some(last)) = (slots.first(), slots.last()) {
        writeln!(
            out,
            "nodes           {} to {}: {}",
            first.node(),
            last.node() + listing.block() - 1,
            counts.join(", ")
        )?;
    }
    if listing.block() > 1 {
        writeln!(out, "block           {} nodes for each holder", listing.block())?;
    }
    writeln!(out, "largest window  {:?}", listing.max_window())
}

/// Leaves out the slots that were never used, which are most of them.
fn tabulate(listing: &Listing, out: &mut impl Write) -> io::Result<()> {
    let used =
        listing.slots().iter().filter(|slot| slot.ceiling().is_some() || slot.state() != SlotState::Free);
    let width = listing.layout().max_node().to_string().len().max("node".len());
    for (at, slot) in used.enumerate() {
        if at == 0 {
            writeln!(out, "\n{:>width$}  {:7}  {:24}  note", "node", "state", "ceiling")?;
        }
        writeln!(
            out,
            "{:>width$}  {:7}  {:24}  {}",
            slot.node(),
            state_name(slot.state()),
            slot.ceiling().map_or("-".into(), |time| time.to_string()),
            slot.note()
        )?;
    }
    Ok(())
}

fn state_name(state: SlotState) -> &'static str {
    match state {
        SlotState::Free => "free",
        SlotState::Held => "held",
        SlotState::Expired => "expired",
        SlotState::Ahead => "ahead",
        SlotState::Damaged => "damaged",
        _ => "unknown",
    }
}
