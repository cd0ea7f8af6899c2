#!/usr/bin/env python3
"""Breaks each safety rule in turn, in a copy of the source, and shows a model or the simulation failing.

Arguments choose the suites whose rules are broken, such as `loom`; the default is all of them. Every rule must
be found in the source, chosen or not.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from rules import Rule, leases, minting

ROOT: Path = Path(__file__).resolve().parent.parent
SCRATCH: Path = ROOT / "target/break-rules"
COPY: Path = SCRATCH / "source"
LOOM: str = "loom"
# It takes longer than all others together, so it runs only for a rule that they miss.
SLOW_MODEL: str = "a_waiting_call_gets_an_id_whenever_in_the_tick_it_wakes"
# The arguments of `cargo test` for each suite.
SUITES: dict[str, list[str]] = {LOOM: ["--locked", "--manifest-path", "loom-tests/Cargo.toml", "--lib"]} | leases.SUITES
RULES: list[Rule] = minting.RULES + leases.RULES
SWITCH: str = """
fn is_broken(rule: &str) -> bool {
    static BROKEN: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| std::env::var("BROKEN_RULE").unwrap());
    *BROKEN == rule
}
"""


def failures(suite: str, broken_rule: str = "", *test_arguments: str) -> list[str]:
    """The names of the tests that fail. Code that does not build proves nothing, and stops the script."""
    target = ROOT / "loom-tests/target" if suite == LOOM else SCRATCH / "target"
    settings = {"CARGO_TARGET_DIR": str(target), "RUST_BACKTRACE": "0", "BROKEN_RULE": broken_rule}
    command = ["cargo", "test", *SUITES[suite], *test_arguments]
    ran = subprocess.run(command, cwd=COPY, env=os.environ | settings, capture_output=True, text=True, timeout=900)
    if "running " not in ran.stdout or "running 0 " in ran.stdout:
        sys.exit(f"{suite} did not run:\n{ran.stderr}")
    failed = re.findall(r"(\w+) \.\.\. FAILED", ran.stdout)
    if failed or ran.returncode == 0:
        return failed
    # A deadlock under loom can abort the run before the failure is listed.
    if suite == LOOM and "SIGABRT" in ran.stderr:
        return ["an aborted model"]
    sys.exit(f"{suite} ended without a result:\n{ran.stderr}")


def replace(file: str, old: str, new: str) -> None:
    (COPY / file).write_text((COPY / file).read_text().replace(old, new))


def add_switches(rules: list[Rule]) -> None:
    """Lets a variable choose the broken rule, so that the models are built once for all of them."""
    for rule in rules:
        either = f'if crate::is_broken("{rule.name}") {{ {rule.broken} }} else {{ {rule.intact} }}'
        replace(rule.file, rule.intact, either if rule.intact.endswith(";") else f"({either})")
    replace("loom-tests/src/lib.rs", "mod models {", SWITCH + "mod models {")
    # Under another name, the copy can share the built dependencies without being taken for the original.
    for file in ["Cargo.toml", "Cargo.lock"]:
        replace(f"loom-tests/{file}", '"snowmint-loom-tests"', '"snowmint-loom-with-switches"')
    # The models also use the library as a crate, which has no switch.
    replace("loom-tests/Cargo.toml", 'path = ".."', f'path = "{ROOT}"')


def break_each(suite: str) -> Iterator[tuple[Rule, list[str]]]:
    """Each rule of the suite, with the tests that fail without it."""
    rules = [rule for rule in RULES if rule.suite == suite]
    shutil.rmtree(COPY, ignore_errors=True)
    shutil.copytree(ROOT, COPY, ignore=shutil.ignore_patterns("target", ".git", "fuzz"), copy_function=shutil.copy)
    if suite == LOOM:
        add_switches(rules)
    if failed := failures(suite):
        sys.exit(f"{suite} fails with nothing broken: {failed}")
    for rule in rules:
        if suite == LOOM:
            yield rule, failures(suite, rule.name, "--", "--skip", SLOW_MODEL) or failures(suite, rule.name)
        else:
            replace(rule.file, rule.intact, rule.broken)
            yield rule, failures(suite)
            shutil.copy(ROOT / rule.file, COPY / rule.file)


def main() -> None:
    for rule in RULES:
        if (ROOT / rule.file).read_text().count(rule.intact) != 1:
            sys.exit(f"{rule.file} does not have this rule's code exactly once: {rule.name}")
    print(f"all {len(RULES)} rules are found in the source")
    chosen = sys.argv[1:] or list(SUITES)
    if unknown := set(chosen) - set(SUITES):
        sys.exit(f"{sorted(unknown)} are not among the suites {list(SUITES)}")
    caught: list[bool] = []
    for suite in chosen:
        for rule, failed in break_each(suite):
            caught.append(bool(failed))
            print(f"{suite:14}{rule.name:50}{'fails ' + failed[0] if failed else 'NOT CAUGHT'}", flush=True)
    print(f"{sum(caught)} of {len(caught)} broken rules were caught")
    sys.exit(0 if all(caught) else 1)


if __name__ == "__main__":
    main()
