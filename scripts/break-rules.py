#!/usr/bin/env python3
"""Breaks each safety rule in turn, in a copy of the source, and shows a model or the simulation failing.

With --check, only confirms that every rule can still be found in the source.
"""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT: Path = Path(__file__).resolve().parent.parent
SCRATCH: Path = ROOT / "target/break-rules"
SUITES: dict[str, list[str]] = {
    "loom": ["--manifest-path", "loom-tests/Cargo.toml", "--lib"],
    "simulation": ["-p", "snowmint", "--lib", "ids_stay_unique"],
    "rollback case": ["-p", "snowmint", "--lib", "a_store_rollback"],
}


@dataclass(frozen=True)
class Rule:
    suite: str
    name: str
    file: str
    intact: str
    broken: str


WORD, STEP, MINTER = (f"src/generator/{name}.rs" for name in ["word", "step", "minter"])
BEAT, ANCHOR, HOLDER = "src/clock/beat.rs", "src/clock/anchor.rs", "src/lease/holder.rs"

RULES: list[Rule] = [
    Rule("loom", "a mint is a compare-and-swap", WORD,
         "self.0.last.compare_exchange(word, next, Relaxed, Relaxed)", "Ok::<u64, ()>(self.0.last.swap(next, Relaxed))"),
    Rule("loom", "a lost swap is retried", WORD,
         "claim.last, Relaxed, Relaxed).is_ok()", "claim.last, Relaxed, Relaxed).map_or(true, |_| true)"),
    Rule("loom", "a block moves the word past its last ID", WORD, "(word, claim.last,", "(word, claim.first,"),
    Rule("loom", "a used-up sequence does not carry", STEP, "next & self.mask != 0 && ", ""),
    Rule("loom", "a passed tick is left", STEP, "word == EMPTY || now_tick > word_tick", "word == EMPTY"),
    Rule("loom", "a clock that goes back opens nothing", STEP, "now_tick > word_tick", "now_tick != word_tick"),
    Rule("loom", "no tick is opened ahead of the clock", STEP, "if wait > 0 {", "if false {"),
    Rule("loom", "the clock is read again before a refusal", MINTER, "now = self.source.read_exact();", ""),
    Rule("loom", "no tick is opened past the ceiling", STEP, "tick > grant.last_tick", "false"),
    Rule("loom", "a switch raises the word before it grants", MINTER,
         "self.skip_through(floor.saturating_sub(1));\n        self.set_grant(grant);",
         "self.set_grant(grant);\n        self.skip_through(floor.saturating_sub(1));"),
    Rule("loom", "a tick is opened as the grant's node", STEP, "pack(tick, grant.node,", "pack(tick, 2,"),
    Rule("loom", "a raise never lowers or unseals", WORD, "fetch_max(", "swap("),
    Rule("loom", "the seal is one swap", WORD,
         "self.0.last.swap(SEALED, Relaxed)", "(self.load(), self.0.last.swap(SEALED, Relaxed)).0"),
    Rule("loom", "a second seal learns nothing", WORD, ".filter(|word| *word != SEALED)", ""),
    Rule("loom", "a use wakes a parked ticker", BEAT, "ticker.unpark();", ""),
    Rule("loom", "the ticker looks for a use before it parks", BEAT,
         "self.0.fetch_or(PARKED, Relaxed);", "self.0.fetch_or(PARKED, Relaxed) & !USED;"),
    Rule("loom", "a parked ticker gives no stamp", BEAT, "if word & PARKED == 0 {", "if true {"),
    Rule("loom", "an anchor's reader checks the version", ANCHOR, " && self.version.load(Relaxed) == version", ""),
    Rule("loom", "an anchor's writer fences", ANCHOR, "fence(Release);", ""),
    Rule("simulation", "the floor is the old ceiling at least", HOLDER, "inherited.max(now_tick)", "now_tick"),
    Rule("simulation", "a new ceiling is above the floor", HOLDER, "self.window_end(now).max(floor + 1)", "floor - 1"),
    Rule("simulation", "a ceiling does not run away", HOLDER,
         "self.window_end(now).max(floor + 1)", "floor + self.terms.window_ticks()"),
    Rule("simulation", "minting starts at the floor", HOLDER, "self.minter.switch(floor, grant)", "self.minter.set_grant(grant)"),
    Rule("simulation", "minting stops below the ceiling", HOLDER, "last_tick: ceiling.saturating_sub(1)", "last_tick: ceiling"),
    Rule("simulation", "the ceiling is checked", STEP, "tick > grant.last_tick", "false"),
    Rule("simulation", "an error is no acknowledgement", HOLDER,
         "Err(error) => self.try_again(write, State::Swap, error.into())", "Err(_) => Ok(self.acknowledged(write))"),
    Rule("simulation", "a read is no acknowledgement", HOLDER,
         "self.send(node, write.to, write.ceiling, write.purpose)", "Ok(self.acknowledged(write))"),
    Rule("simulation", "every write has a new nonce", HOLDER, "nonce: (self.entropy)()?", "nonce: 0"),
    Rule("simulation", "another holder's record is left alone", HOLDER, "if record.ceiling < held_to", "if true"),
    Rule("simulation", "a release keeps the inherited ceiling", HOLDER, "tenure.inherited.max(held_to", "0.max(held_to"),
    Rule("simulation", "a release covers the last tick", HOLDER, "last_tick + 1));", "last_tick));"),
    Rule("simulation", "a release seals the word", WORD, "self.0.last.swap(SEALED, Relaxed)", "self.load()"),
    Rule("simulation", "a wild clock does not renew", HOLDER, "check_clock(now, store.now(deadline)?, self.terms.max_skew)?;", ""),
    Rule("simulation", "a wild clock does not acquire", HOLDER,
         "check_clock(now, time, self.terms.max_skew)", "check_clock(0, time, self.terms.max_skew)"),
    Rule("rollback case", "a rolled-back range is given up", HOLDER, "self.minter.set_grant(Grant::expired(node));", ""),
]


def failures(suite: str, copy: Path) -> list[str]:
    """The names of the tests that fail. Code that does not build proves nothing, and stops the script."""
    settings = {"CARGO_TARGET_DIR": str(SCRATCH / "target"), "RUST_BACKTRACE": "0"}
    command = ["cargo", "test", *SUITES[suite]]
    ran = subprocess.run(command, cwd=copy, env=os.environ | settings, capture_output=True, text=True, timeout=900)
    if "running " not in ran.stdout or "running 0 " in ran.stdout:
        sys.exit(f"{suite} did not run:\n{ran.stderr}")
    # A deadlock under loom can abort the run before the failure is listed.
    return re.findall(r"(\w+) \.\.\. FAILED", ran.stdout) or (["an aborted model"] if ran.returncode else [])


def main() -> None:
    for rule in RULES:
        if (ROOT / rule.file).read_text().count(rule.intact) != 1:
            sys.exit(f"{rule.file} does not have this rule's code exactly once: {rule.name}")
    if sys.argv[1:] == ["--check"]:
        print(f"all {len(RULES)} rules were found")
        return
    copy = SCRATCH / "source"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns("target", ".git", "fuzz"), copy_function=shutil.copy)
    for suite in SUITES:
        if failed := failures(suite, copy):
            sys.exit(f"{suite} fails with nothing broken: {failed}")
    missed = 0
    for rule in RULES:
        source = (copy / rule.file).read_text()
        (copy / rule.file).write_text(source.replace(rule.intact, rule.broken))
        failed = failures(rule.suite, copy)
        (copy / rule.file).write_text(source)
        missed += not failed
        print(f"{rule.suite:14}{rule.name:46}{'fails ' + failed[0] if failed else 'NOT CAUGHT'}", flush=True)
    print(f"{len(RULES) - missed} of {len(RULES)} broken rules were caught")
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
