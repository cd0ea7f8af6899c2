"""The rules of the concurrent code, which the loom models guard.

Each text is a whole expression or whole statements, so that one build can hold both forms of every rule.
"""

from . import Rule

WORD: str = "src/mint/word.rs"
SEQUENCE: str = "src/mint/sequence.rs"
STEP: str = "src/mint/step.rs"
STATE: str = "src/mint/state.rs"
QUEUE: str = "src/mint/queue.rs"
SHORTCUT: str = "src/mint/shortcut.rs"
MINTER: str = "src/mint/minter.rs"
BEAT: str = "src/clock/beat.rs"
SOURCE: str = "src/clock/source.rs"

RULES: list[Rule] = [
    Rule("loom", "a mint is a compare-and-swap", WORD,
         "self.0.compare_exchange(word, next, Relaxed, Relaxed).is_ok()", "self.0.swap(next, Relaxed) != !word"),
    Rule("loom", "a batch moves the word past its last ID", WORD,
         "self.try_move(word, claim.last)", "self.try_move(word, claim.first)"),
    Rule("loom", "a lost swap is retried", WORD, "lost();", "return Ok(claim);"),
    Rule("loom", "counting skips the node's fixed bits", SEQUENCE, "start + self.bits_of(index + 1)", "word + self.stride"),
    Rule("loom", "a passed tick is left", STEP, "at.word == EMPTY || earliest > word_tick", "at.word == EMPTY"),
    Rule("loom", "a clock that goes back opens nothing", STEP, "earliest > word_tick", "earliest != word_tick"),
    Rule("loom", "no tick is opened ahead of the clock", STEP, "tick > due", "false"),
    Rule("loom", "no tick is opened past the ceiling", STEP, "tick >= at.grant.end", "false"),
    Rule("loom", "a tick is opened as the grant's node", STEP,
         "self.geometry.pack(tick.0, at.grant.node, 0)", "self.geometry.pack(tick.0, 2, 0)"),
    Rule("loom", "the clock is read again before a refusal", MINTER, "moment = self.exact_moment();", ""),
    Rule("loom", "shortcut: a lost swap gives no ID", SHORTCUT, "Err(Miss::Lost)", "Ok(first)"),
    Rule("loom", "shortcut: a run moves the word past its last ID", SHORTCUT,
         "self.state.word.try_move(word, last)", "self.state.word.try_move(word, first)"),
    Rule("loom", "shortcut: a run does not carry", SHORTCUT, "last < self.carry_from(first)", "true"),
    Rule("loom", "shortcut: a used-up sequence does not carry", SHORTCUT, "self.carry_from(word)", "u64::MAX"),
    Rule("loom", "shortcut: a passed tick is left", SHORTCUT, "due > word", "word == 0"),
    Rule("loom", "shortcut: it never goes back", SHORTCUT, "due > word", "due >> self.time_shift != word >> self.time_shift"),
    Rule("loom", "shortcut: no tick past the ceiling", SHORTCUT, "next < bound", "next < bound || is_new"),
    Rule("loom", "shortcut: the node is the grant's", SHORTCUT,
         "limit & self.node_mask", "(if word == 0 { limit } else { word }) & self.node_mask"),
    Rule("loom", "shortcut: it is closed while calls wait", SHORTCUT, "self.state.holds.load(Relaxed)", "0"),
    Rule("loom", "a switch raises the word before it grants", STATE,
         "self.raise(geometry, floor);\n        self.set_grant(geometry, grant);",
         "self.set_grant(geometry, grant);\n        self.raise(geometry, floor);"),
    Rule("loom", "a raise never lowers or unseals", STATE, "self.word.0.fetch_max(id, Release)", "self.word.0.swap(id, Release)"),
    Rule("loom", "the seal is one swap", STATE,
         "self.word.0.swap(SEALED, Relaxed)", "(self.word.load(), self.word.0.swap(SEALED, Relaxed)).0"),
    Rule("loom", "a second seal learns nothing", STATE,
         "(word != SEALED).then(|| Tick(geometry.tick_of(word)).next())", "Some(Tick(geometry.tick_of(word)).next())"),
    Rule("loom", "IDs are kept for a call that waits", QUEUE, "self.kept_from(turn.rank).min(most)", "0"),
    Rule("loom", "a call that leaves keeps nothing", QUEUE, "self.queue.0[index].fetch_sub(self.needs, Relaxed);", ""),
    Rule("loom", "a call that leaves opens the shortcut", QUEUE, "self.holds.fetch_sub(1, Relaxed);", ""),
    Rule("loom", "a caller answers the ticker", SOURCE, "machine.beat().answer()", "()"),
    Rule("loom", "an answer leaves a rest as it is", BEAT,
         "self.0.fetch_and(!ASKING, Relaxed)", "self.0.fetch_and(!(ASKING + RESTING), Relaxed)"),
    Rule("loom", "a resting ticker gives no time", BEAT, "mark & (ASKING + RESTING) == 0", "mark & ASKING == 0"),
]
