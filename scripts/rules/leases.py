"""The rules of the lease protocol, which the simulation and its scripted cases guard.

The numbers are those of src/lease/protocol/mod.rs. A rule that rests on several lines is broken once for each.
"""

import os

from . import Rule

# Some faults need more seeds than a plain `cargo test` runs.
os.environ.setdefault("SNOWMINT_SEEDS", "2000")

SUITE: str = "leases"
# The arguments of `cargo test` for each suite.
SUITES: dict[str, list[str]] = {SUITE: ["-p", "snowmint", "--lib", "simulation::"]}
HOLDER: str = "src/lease/keeper/holder/mod.rs"
LINK: str = "src/lease/keeper/holder/link.rs"
LOSSES: str = "src/lease/keeper/holder/losses.rs"
SEARCH: str = "src/lease/keeper/holder/search.rs"
WRITES: str = "src/lease/keeper/holder/writes.rs"
QUARANTINE: str = "src/lease/protocol/quarantine.rs"
SLOTS: str = "src/lease/protocol/slots.rs"

# Each text is a whole expression or whole statements, so that one build can hold both forms of every rule.
BREAKS: list[tuple[str, str, str, str]] = [
    ("1 an error is no confirmation", WRITES, "self.write(slot, ceiling, Usage::Held(Some(tenure))).await?",
     "self.write(slot, ceiling, Usage::Held(Some(tenure))).await.unwrap_or(true)"),
    ("1 a grant ends at the ceiling", WRITES, "window_end.max(floor).max(slot.ceiling)",
     "window_end.saturating_sub(1).max(floor).max(slot.ceiling)"),
    ("2 a claimant mints from the old ceiling", WRITES, "slot.inherited.max(opening)", "opening"),
    ("3 a renewal lowers no ceiling", WRITES, "slot.ceiling.max(reserved)", "slot.ceiling"),
    ("3 a release keeps the last tick", WRITES, "slot.ceiling.min(end.0)", "slot.ceiling.min(end.0.saturating_sub(1))"),
    ("3 a stale read lowers no ceiling", WRITES, "slot.ceiling.max(record.reserved())", "slot.ceiling"),
    ("4 a nonce comes from the OS", LINK, "self.machine.random().inspect(|nonce| self.rng.seed(*nonce))",
     "Ok(self.rng.u64(..))"),
    ("4 a successor's record is left alone", SLOTS, "start >= slot.ceiling", "start > slot.ceiling"),
    ("5 a watch lasts for the skew too", SLOTS, "window.saturating_add(view.skew).saturating_sub(watched)",
     "window.saturating_sub(watched)"),
    ("5 an expired slot is watched too", SLOTS, "!watch_left.is_zero()", "!watch_left.is_zero() && floor > view.long_ago"),
    ("5 a break ends a watch", SLOTS, "watch.since < unbroken_since", "false"),
    ("6 expired slots are freed", SLOTS, "reserved <= view.long_ago", "false"),
    ("6 a freed slot gets a new ceiling", SLOTS, "tick_after(tenure.window.saturating_add(view.skew))", "reserved"),
    ("7 a grant is trimmed", HOLDER, "limit < grant.end", "false"),
    ("8 a new history begins a quarantine", QUARANTINE, "!current.continues(earlier)", "false"),
    ("8 so does a record that went back", WRITES, "self.note_record_went_back(slot, sent);", ""),
    ("8 a quarantine lasts for the skew too", LOSSES, "self.terms.namespace.max_window.saturating_add(self.terms.skew)",
     "self.terms.namespace.max_window"),
    ("9 nobody claims in a quarantine", QUARANTINE, "now < until", "false"),
    ("9 a range begins past it", QUARANTINE, "quarantine.map(|(until, _)| until)", "None"),
    ("9 a claim counts only in its history", WRITES, "self.is_still_admitted()", "true"),
    ("9 a stale read hides no quarantine", LOSSES, "self.link.store.may_restart_empty()", "false"),
    ("9 a holder that ran out is a newcomer", WRITES, "if self.is_secure(slot) { Ok(0) } else { self.admit().await }",
     "if slot.confirmed.is_some() { Ok(0) } else { self.admit().await }"),
    ("10 only a secure holder writes over a loss", WRITES, "!may_write_over", "false"),
    ("10 an older record of ours is a loss", WRITES, "ceiling > slot.ceiling", "false"),
    ("11 a blind client waits", LOSSES, "self.witness.record.is_hidden_from(&self.witness.current)", "false"),
    ("12 slots are tried in random order", SEARCH, "self.link.rng.shuffle(&mut order);", ""),
]
RULES: list[Rule] = [Rule(SUITE, *each) for each in BREAKS]
