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
from pathlib import Path

from rules import Rule, leases, minting

ROOT: Path = Path(__file__).resolve().parent.parent
SCRATCH: Path = ROOT / "target/break-rules"
SUITES: dict[str, list[str]] = minting.SUITES | leases.SUITES
RULES: list[Rule] = minting.RULES + leases.RULES


def failures(suite: str, copy: Path) -> list[str]:
    """The names of the tests that fail. Code that does not build proves nothing, and stops the script."""
    settings = {"CARGO_TARGET_DIR": str(SCRATCH / "target"), "RUST_BACKTRACE": "0"}
    command = ["cargo", "test", *SUITES[suite]]
    ran = subprocess.run(command, cwd=copy, env=os.environ | settings, capture_output=True, text=True, timeout=900)
    if "running " not in ran.stdout or "running 0 " in ran.stdout:
        sys.exit(f"{suite} did not run:\n{ran.stderr}")
    failed = re.findall(r"(\w+) \.\.\. FAILED", ran.stdout)
    if failed or ran.returncode == 0:
        return failed
    # A deadlock under loom can abort the run before the failure is listed.
    if suite == "loom" and "SIGABRT" in ran.stderr:
        return ["an aborted model"]
    sys.exit(f"{suite} ended without a result:\n{ran.stderr}")


def main() -> None:
    for rule in RULES:
        if (ROOT / rule.file).read_text().count(rule.intact) != 1:
            sys.exit(f"{rule.file} does not have this rule's code exactly once: {rule.name}")
    chosen = sys.argv[1:] or list(SUITES)
    if unknown := set(chosen) - set(SUITES):
        sys.exit(f"{sorted(unknown)} are not among the suites {list(SUITES)}")
    rules = [rule for rule in RULES if rule.suite in chosen]
    copy = SCRATCH / "source"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns("target", ".git", "fuzz"), copy_function=shutil.copy)
    for suite in chosen:
        if failed := failures(suite, copy):
            sys.exit(f"{suite} fails with nothing broken: {failed}")
    missed = 0
    for rule in rules:
        source = (copy / rule.file).read_text()
        (copy / rule.file).write_text(source.replace(rule.intact, rule.broken))
        failed = failures(rule.suite, copy)
        (copy / rule.file).write_text(source)
        missed += not failed
        print(f"{rule.suite:14}{rule.name:50}{'fails ' + failed[0] if failed else 'NOT CAUGHT'}", flush=True)
    print(f"{len(rules) - missed} of {len(rules)} broken rules were caught")
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
