"""The rules of the concurrent code, which the loom models guard."""

from . import Rule

# The arguments of `cargo test` for each suite.
SUITES: dict[str, list[str]] = {"loom": ["--locked", "--manifest-path", "loom-tests/Cargo.toml", "--lib"]}
WORD: str = "src/mint/word.rs"
SEQUENCE: str = "src/mint/sequence.rs"
STEP: str = "src/mint/step.rs"
STATE: str = "src/mint/state.rs"
QUEUE: str = "src/mint/queue.rs"
MINTER: str = "src/mint/minter.rs"
BEAT: str = "src/clock/beat.rs"

RULES: list[Rule] = [
    Rule("loom", "a mint is a compare-and-swap", WORD,
         "self.0.compare_exchange(word, next, Relaxed, Relaxed).is_ok()", "self.0.swap(next, Relaxed) != !word"),
    Rule("loom", "a lost swap is retried", WORD, "if self.try_move(word, claim.last) {", "if self.try_move(word, claim.last) || true {"),
    Rule("loom", "a lost swap opens no tick", MINTER, "next).then_some(())?;", "next);"),
    Rule("loom", "a block moves the word past its last ID", WORD, "(word, claim.last)", "(word, claim.first)"),
    Rule("loom", "a used-up sequence does not carry", SEQUENCE, "next & self.run_mask != 0 && ", ""),
    Rule("loom", "counting skips the node's fixed bits", SEQUENCE, "start + self.bits_of(index + 1)", "word + self.stride"),
    Rule("loom", "a passed tick is left", STEP, "at.word == EMPTY || earliest > word_tick", "at.word == EMPTY"),
    Rule("loom", "a clock that goes back opens nothing", STEP, "earliest > word_tick", "earliest != word_tick"),
    Rule("loom", "no tick is opened ahead of the clock", STEP, "if tick > due {", "if false {"),
    Rule("loom", "the clock is read again before a refusal", MINTER, "now = self.time_of(self.source.read_exact());", ""),
    Rule("loom", "no tick is opened past the ceiling", STEP, "tick >= at.grant.end", "false"),
    Rule("loom", "nor is one by the shortcut", STEP, " || due >= grant.end", ""),
    Rule("loom", "the shortcut never goes back either", STEP, "due > self.tick_of(word)", "due != self.tick_of(word)"),
    Rule("loom", "a switch raises the word before it grants", STATE,
         "self.raise(geometry, floor);\n        self.set_grant(geometry, grant);",
         "self.set_grant(geometry, grant);\n        self.raise(geometry, floor);"),
    Rule("loom", "a tick is opened as the grant's node", STEP, "pack(tick.0, at.grant.node,", "pack(tick.0, 2,"),
    Rule("loom", "a raise never lowers or unseals", STATE, "self.word.0.fetch_max(", "self.word.0.swap("),
    Rule("loom", "the seal is one swap", STATE,
         "self.word.0.swap(SEALED, Relaxed)", "(self.word.load(), self.word.0.swap(SEALED, Relaxed)).0"),
    Rule("loom", "a second seal learns nothing", STATE, "(word != SEALED).then", "true.then"),
    Rule("loom", "IDs are kept for a call that waits", QUEUE, "self.kept_from(turn.rank).min(most)", "0.min(most)"),
    Rule("loom", "a tick is opened with the queue in view", MINTER, " || !self.state.queue.is_empty()", ""),
    Rule("loom", "no stamp hides the queue", MINTER, "if limited.is_some() {", "if false {"),
    Rule("loom", "a call that leaves keeps nothing", QUEUE, "fn drop(&mut self) {\n        self.leave_rank();", "fn drop(&mut self) {"),
    Rule("loom", "an answer wakes a parked ticker", BEAT, "ticker.unpark();", ""),
    Rule("loom", "the ticker looks for an answer before it parks", BEAT,
         "self.0.fetch_or(PARKED, Relaxed);", "self.0.fetch_or(PARKED, Relaxed) | ASKING;"),
    Rule("loom", "a parked ticker gives no time", BEAT, "(word & PARKED == 0).then_some", "true.then_some"),
]
