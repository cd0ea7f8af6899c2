"""The rules of the lease protocol, which the simulation and its scripted cases guard."""

from . import Rule

# The arguments of `cargo test` for each suite.
SUITES: dict[str, list[str]] = {
    "simulation": ["-p", "snowmint", "--lib", "ids_stay_unique"],
    "lease cases": ["-p", "snowmint", "--lib", "_cases::"],
}
STEP: str = "src/mint/step.rs"
STATE: str = "src/mint/state.rs"
HOLDER: str = "src/lease/holder/mod.rs"
LINK: str = "src/lease/holder/link.rs"
LOSSES: str = "src/lease/holder/losses.rs"
MISMATCH: str = "src/lease/holder/mismatch.rs"
RELEASE: str = "src/lease/holder/release.rs"
RENEWAL: str = "src/lease/holder/renewal.rs"
SEARCH: str = "src/lease/holder/search.rs"
SLOT: str = "src/lease/holder/slot.rs"
TAKEOVER: str = "src/lease/holder/takeover.rs"
CLOSURE: str = "src/lease/closure.rs"


def simulated(name: str, file: str, intact: str, broken: str) -> Rule:
    return Rule("simulation", name, file, intact, broken)


def scripted(name: str, file: str, intact: str, broken: str) -> Rule:
    return Rule("lease cases", name, file, intact, broken)


# With a store that keeps its writes, on any clock.
CEILINGS: list[Rule] = [
    simulated("the floor is the old ceiling at least", RENEWAL, "slot.inherited.max(opening)", "opening"),
    simulated("a new ceiling is above the floor", RENEWAL, ".max(floor + 1).max(slot.ceiling)", ".max(slot.ceiling)"),
    simulated("a renewal never lowers the ceiling", RENEWAL, ".max(floor + 1).max(slot.ceiling)", ".max(floor + 1)"),
    scripted("a ceiling does not run away", RENEWAL, ".max(floor + 1)", ".max(floor + self.ticks_in(self.terms.window))"),
    simulated("minting starts at the floor", RENEWAL, "self.handle.switch(Tick(floor),", "self.handle.switch(Tick(0),"),
    simulated("minting stops below the ceiling", RENEWAL, "end: Tick(ceiling)", "end: Tick(ceiling + 1)"),
    simulated("the ceiling is checked", STEP, "tick >= at.grant.end", "false"),
    simulated("an error is no acknowledgement", RENEWAL, "&record).await {", "&record).await.or(Ok(true)) {"),
    simulated("a read is no acknowledgement", RENEWAL, "Ok(false) if self.explain_mismatch(slot).await? => {}",
              "Ok(false) if self.explain_mismatch(slot).await? => "
              "return Ok(self.confirm(slot, Written { floor, ceiling, sent: (now, uptime) })),"),
    simulated("every write has a new nonce", SLOT, "self.start.wrapping_add(self.used)", "1"),
    simulated("a successor's record is left alone", MISMATCH, "start < slot.ceiling ||", "start <= slot.ceiling ||"),
    simulated("a stale read is no loss", MISMATCH, "if !self.swap(&key, Some(bytes), bytes).await? {", "if false {"),
    simulated("a release keeps the inherited ceiling", RELEASE, "slot.inherited.max(slot.ceiling", "0.max(slot.ceiling"),
    simulated("a release covers the last tick", RELEASE, ".min(end.0)", ".min(end.0 - 1)"),
    simulated("a release seals the word", STATE, "self.word.0.swap(SEALED, Relaxed)", "self.word.load()"),
    simulated("a wild clock writes nothing", LINK, "self.terms.max_skew)", "Duration::MAX)"),
]

# With a store that loses writes, on clocks that agree within the skew.
LOST_WRITES: list[Rule] = [
    simulated("a new history closes the namespace", LOSSES, "self.losses.is_record_left() || !", "!"),
    simulated("a lower position is a new history", "src/lease/history.rs", " && self.position >= earlier.position", ""),
    simulated("a record that went back closes it too", MISMATCH, "self.note_loss(Sign::RecordWentBack);", ""),
    scripted("a closure lasts for the largest window", LOSSES, "self.terms.namespace.max_window.saturating_add", "self.terms.window.saturating_add"),
    simulated("a closure lasts for the skew too", LOSSES, "max_window.saturating_add(self.terms.skew)", "max_window"),
    simulated("nobody takes a slot during a closure", LOSSES, "if now < end {", "if false {"),
    scripted("a new range begins after the closure", LOSSES, "Ok(self.tick_at(end) + 1)", "Ok(0)"),
    simulated("a claim counts only in its history", LOSSES, "is_recorded && !losses.is_record_left() && !losses.is_closure_due()", "true"),
    scripted("a holder that ran out is a newcomer", RENEWAL, "let is_newcomer = !self.is_secure();", "let is_newcomer = self.confirmation.is_none();"),
    scripted("a late reply does not make one secure", LOSSES, "losses.sign.is_none() || self.is_secure()", "true"),
    simulated("only a secure holder writes over a loss", MISMATCH, "if !self.is_secure() {", "if false {"),
    scripted("security ends by real time", SLOT, "self.uptime() < confirmation.secure_until", "true"),
    scripted("a takeover allows for the skew", TAKEOVER, "has_passed(time, self.terms.skew)", "has_passed(time, grace)"),
    simulated("one loss gives one closure", LOSSES, "closure.from >= due", "false"),
    simulated("one loss is counted once", LOSSES, "if self.losses.sign.is_none() {", "if true {"),
    scripted("a range that a rival has is given up", MISMATCH, "self.handle.set_grant(Grant::expired(node));", ""),
    scripted("writing over a loss lowers no ceiling", MISMATCH, "found.map_or(0, |found| found.ceiling)", "0"),
    scripted("the stored position keeps up", CLOSURE, "current.position / 2 > recorded.position", "false"),
    scripted("a closure spares who outlived it", LOSSES, "Some(*closure) != outlived", "true"),
    scripted("a slow clock shortens no closure", LOSSES, "self.later_clock(self.checked_now()?)", "self.checked_now()?"),
    scripted("a wild closure costs no more", LOSSES, "needed.end().min(self.later_clock(now) + needed.length())", "needed.end()"),
    scripted("a newcomer waits out its own skew", LOSSES, "Closure::starting(closure.from, length)", "Closure::starting(closure.from, length.min(stored))"),
    scripted("an old closure covers no starter's loss", HOLDER, "Losses::since(handle.now())", "Losses::default()"),
]

# A healthy store means minting.
PROGRESS: list[Rule] = [
    simulated("a secure holder goes on after a loss", MISMATCH, "if !self.is_secure() {", "if true {"),
    simulated("our own clock decides no takeover", TAKEOVER, "store_time.is_some_and(|time| has_passed(time, self.terms.skew))", "true"),
    simulated("a record that stands still is free", TAKEOVER, "watch_left.is_zero() &&", "false &&"),
    simulated("a watch lasts for the holder's window", TAKEOVER, "window.saturating_sub(uptime - watch.since)", "(window / 4).saturating_sub(uptime - watch.since)"),
    simulated("a holder renews by monotonic time too", SLOT, ".min(by_monotonic)", ""),
    simulated("a starter stays while replies are lost", RENEWAL, "if found != slot.expected &&", "if false &&"),
    simulated("a slow write is given time", LINK, "(left / 2).max(self.terms.window / 8).max(2 * self.link.write_time)", "(self.terms.window / 8)"),
    simulated("a call's limit follows the last write", LINK, ".max(2 * self.link.write_time)", ""),
    scripted("a wrong time leaves no floor", RENEWAL, "slot.inherited.max(opening)", "slot.inherited.max(opening).max(self.tick_at(self.now()))"),
    scripted("a holder knows a record that it left", SEARCH, "self.memory.set_aside.get(&node);", "None::<&HeldSlot>;"),
    scripted("owned time is used up first", SEARCH, "if self.time_left().is_zero() {", "if true {"),
    scripted("the slot that was used last is first", SEARCH, "Reverse(ceiling)", "Reverse(0)"),
    scripted("starters who lose a race scatter", SEARCH, "[ours..usable_at_once]", "[ours..usable_at_once][..0]"),
    scripted("time moves on after a change of slot", "src/clock/monotonic_wall.rs", "self.offset.store(NO_OFFSET, Relaxed);", ""),
]

RULES: list[Rule] = CEILINGS + LOST_WRITES + PROGRESS
