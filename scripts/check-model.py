#!/usr/bin/env python3
"""Checks the model of the lease protocol with spin: that it is safe, that it needs each rule, and that it mints.

With `--deep`, each condition is checked with one loss more. With the name of a rule, such as `WATCH_SKEW`, the
script prints the steps that repeat a tick without it.
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

MODEL: Path = Path(__file__).resolve().parent.parent / "src/lease/protocol/model.pml"
NUMBERS: dict[str, str] = dict(re.findall(r"^#define (\w+) (\d+)\b", MODEL.read_text(), re.MULTILINE))
RULE_PARTS: set[str] = set(re.findall(r"HAS\(([A-Z_]+)\)", MODEL.read_text()))


@dataclass(frozen=True)
class Check:
    """The names are the model's."""

    condition: str
    losses: int
    without: str = ""
    goal: str = ""

    def settings(self) -> dict[str, str]:
        named = {"CONDITION": self.condition, "WITHOUT": self.without, "GOAL": self.goal}
        return {key: NUMBERS[name] if name else "0" for key, name in named.items()} | {"LOSSES": str(self.losses)}

    def __str__(self) -> str:
        variant = f", without {self.without}" * bool(self.without) + f", from a {self.goal} slot" * bool(self.goal)
        return f"{self.condition}, losses: {self.losses}{variant}"


def without(condition: str, losses: int, *parts: str) -> list[Check]:
    return [Check(condition, losses, part) for part in parts]


SAFE: list[Check] = [
    Check("FORGETS_RENEWALS", 2),
    Check("CORRECTED_CLOCK", 1),
    Check("BLIND_CLIENT", 1),
    Check("SHOWS_LOSSES", 1),
    Check("ANY_CLOCKS", 0),
]
UNSAFE: list[Check] = [
    *without("SHOWS_LOSSES", 1, "QUARANTINE", "QUARANTINE_SKEW", "QUARANTINE_WAIT", "QUARANTINE_FLOOR"),
    *without("SHOWS_LOSSES", 1, "SAME_HISTORY", "SECURE"),
    *without("FORGETS_RENEWALS", 1, "WATCH", "WATCH_SKEW", "WATCH_UNBROKEN", "FREED_CEILING", "FREED_WAIT", "DISOWN"),
    *without("ANY_CLOCKS", 0, "OWN_SWAP", "FLOOR", "LAST_TICK", "NONCE"),
    *without("CORRECTED_CLOCK", 1, "TRIM"),
    *without("BLIND_CLIENT", 1, "BLIND_WAIT"),
    # The risk that remains.
    Check("FORGETS_CLAIMS", 1),
]
REACHABLE: list[Check] = [
    Check(safe.condition, safe.losses, goal=usage)
    for safe in SAFE
    for usage in ("FREE", "HELD", "FREED")
    if (safe.condition, usage) != ("CORRECTED_CLOCK", "FREED")
]


def build(folder: Path) -> None:
    subprocess.run(["spin", "-a", MODEL], cwd=folder, check=True)
    options = ["-w", "-O1", "-DSAFETY", "-DNOREDUCE", "-DNOFAIR", "-DMEMLIM=8000"]
    subprocess.run(["cc", *options, "pan.c", "-o", "pan"], cwd=folder, check=True)


def pan(folder: Path, check: Check, *options: str) -> str:
    return subprocess.run(
        [folder / "pan", *options], cwd=folder, env=os.environ | check.settings(), capture_output=True, text=True
    ).stdout


def search(folder: Path, check: Check) -> tuple[bool, int]:
    """Whether the assertion in `mint` can fail, and the states searched. A search that is cut short stops the script."""
    report = pan(folder, check, "-n", "-m2000000", "-w23")
    states = re.search(r"([\d.e+]+) states, stored", report)
    has_failed = "assertion violated" in report
    is_complete = "errors: 0" in report and not re.search("too small|not completed|MEMLIM", report)
    if not states or not (has_failed or is_complete):
        sys.exit(f"{check}: the search did not finish\n{report}")
    return has_failed, round(float(states[1]))


def check_all(folder: Path, safe: list[Check]) -> bool:
    checks, is_right = safe + UNSAFE + REACHABLE, True
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for check, (has_failed, states) in zip(checks, pool.map(lambda check: search(folder, check), checks)):
            verdicts = ("never mints", "mints") if check.goal else ("is safe", "repeats a tick")
            is_expected = has_failed != (check in safe)
            is_right &= is_expected
            print(f"{str(check):56}{verdicts[has_failed]:16}{states:>10} states{'' if is_expected else '  WRONG'}", flush=True)
    return is_right


def main() -> None:
    removals = {check.without: check for check in UNSAFE if check.without}
    if unchecked := RULE_PARTS - set(removals):
        sys.exit(f"no check removes {sorted(unchecked)}")
    match sys.argv[1:]:
        case [] | ["--deep"] as deep:
            safe = [Check(each.condition, each.losses + bool(deep and each.losses)) for each in SAFE]
            shown = None
        case [part] if part in removals:
            safe, shown = [], removals[part]
        case _:
            sys.exit(f"give nothing, --deep, or one of {', '.join(removals)}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build(folder)
        if shown:
            search(folder, shown)
            print(*re.findall(r"^[\w-]+: .*", pan(folder, shown, "-r", "-S"), re.MULTILINE), sep="\n")
        elif not check_all(folder, safe):
            sys.exit(1)


if __name__ == "__main__":
    main()
