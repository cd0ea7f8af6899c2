//! How a namespace and its slots are printed.

use std::io::{self, BufWriter, Write};

use serde_json::{Value, json};
use snowmint::{
    Timestamp,
    lease::{Listing, Slot, SlotState},
};

use crate::failure::{Failure, REPAIR, tell};

const STATES: [(SlotState, &str); 6] = [
    (SlotState::Free, "free"),
    (SlotState::Held, "held"),
    (SlotState::Expired, "expired"),
    (SlotState::Ahead, "ahead"),
    (SlotState::Assigned, "assigned"),
    (SlotState::Damaged, "damaged"),
];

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
    fields.push(("since", json!(slot.since().map(|time| time.to_string()))));
    fields.push(("since_unix_ms", json!(slot.since().map(Timestamp::unix_ms))));
    // Joined here, because a JSON object would sort them by name.
    let fields: Vec<String> = fields.iter().map(|(name, value)| format!("\"{name}\":{value}")).collect();
    format!("{{{}}}", fields.join(","))
}

pub fn list(listing: &Listing, json: bool) -> Result<(), Failure> {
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
    if let Some((until, cause)) = listing.closed_until().zip(listing.closed_because()) {
        tell("warning", format_args!("new holders wait until {until}, because {cause}"));
    }
}

pub fn summarise(listing: &Listing, out: &mut impl Write) -> io::Result<()> {
    let nodes = listing.nodes();
    let in_range = || listing.slots().iter().filter(|slot| nodes.contains(&slot.node()));
    let counts: Vec<String> = STATES
        .iter()
        .map(|(state, name)| (in_range().filter(|slot| slot.state() == *state).count(), name))
        .filter(|(count, _)| *count > 0)
        .map(|(count, name)| format!("{count} {name}"))
        .collect();
    writeln!(out, "layout          {}", listing.layout())?;
    if let Some(region) = listing.region() {
        writeln!(out, "region          {region}")?;
    }
    writeln!(out, "nodes           {} to {}: {}", nodes.start(), nodes.end(), counts.join(", "))?;
    if listing.block() > 1 {
        writeln!(out, "block           {} nodes for each holder", listing.block())?;
    }
    writeln!(out, "largest window  {:?}", listing.max_window())?;
    let shown = listing.shown_losses().unwrap_or("nothing, so fence it after a restore or a failover");
    writeln!(out, "store detects   {shown}")
}

/// Leaves out the slots that were never used, which are most of them.
fn tabulate(listing: &Listing, out: &mut impl Write) -> io::Result<()> {
    let used =
        listing.slots().iter().filter(|slot| slot.ceiling().is_some() || slot.state() != SlotState::Free);
    let width = listing.layout().max_node().to_string().len().max("node".len());
    let text = |time: Option<Timestamp>| time.map_or("-".into(), |time| time.to_string());
    for (at, slot) in used.enumerate() {
        if at == 0 {
            writeln!(out, "\n{:>width$}  {:8}  {:24}  {:24}  note", "node", "state", "since", "ceiling")?;
        }
        let (state, since, ceiling) = (state_name(slot.state()), text(slot.since()), text(slot.ceiling()));
        writeln!(out, "{:>width$}  {state:8}  {since:24}  {ceiling:24}  {}", slot.node(), slot.note())?;
    }
    Ok(())
}

fn state_name(state: SlotState) -> &'static str {
    STATES.iter().find(|(known, _)| *known == state).map_or("unknown", |(_, name)| name)
}
