#!/usr/bin/env python3
"""Prints the tables of docs/cli.md: `decode` and `backfill` beside `cut`, `audit` beside `sort`, and JSON at two sizes.

    cargo build --release -p snowmint-cli --no-default-features
    scripts/time-files.py target/release/snowmint

Needs GNU time, for the peak memory.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROWS: int = 1_000_000
AUDITED_IDS: int = 10_000_000
REPEATED_IDS: int = 10_000
DECODE: str = "decode --layout twitter"
BACKFILL: str = "backfill --layout twitter --node 1023"
JOBS: list[tuple[str, str, str]] = [
    ("`decode` a list", "ids.txt", DECODE),
    ("the same, with `--json`", "ids.txt", f"{DECODE} --json"),
    ("`decode` a CSV column", "tweets.csv", f"{DECODE} --column id"),
    ("the same, with `--csv`", "tweets.csv", f"{DECODE} --column id --csv"),
    ("`decode` JSON Lines", "tweets.jsonl", f"{DECODE} --column id"),
    ("`decode` links", "links.txt", "decode"),
    ("`backfill` one time", "same.txt", BACKFILL),
    ("`backfill` shuffled times", "shuffled.txt", BACKFILL),
    ("the same, in CSV", "orders.csv", f"{BACKFILL} --column created_at"),
]


class Cost(NamedTuple):
    cpu_seconds: float
    seconds: float
    peak_mib: float


def write_files(folder: Path) -> None:
    chance = random.Random(1)
    ids = [chance.randrange(10**18, 18 * 10**17) for _ in range(ROWS)]
    start = datetime(2019, 1, 1)
    offsets = (timedelta(milliseconds=chance.randrange(10**11)) for _ in range(ROWS))
    times = [(start + offset).isoformat(" ", "milliseconds") for offset in offsets]
    files = {
        "ids.txt": [str(id) for id in ids],
        "links.txt": [f"https://x.com/example/status/{id}" for id in ids],
        "tweets.csv": ["user,id,text"] + [f'user{id % 9973},{id},"a few words, and a comma"' for id in ids],
        "tweets.jsonl": [f'{{"user":"user{id % 9973}","id":"{id}","text":"a few words, and a comma"}}' for id in ids],
        "same.txt": times[:1] * ROWS,
        "shuffled.txt": times,
        "orders.csv": ["order,created_at"] + [f"{row},{created}" for row, created in enumerate(times)],
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n")


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str], source: Path, exit_code: int = 0) -> Cost:
    # Text tools are quickest in the C locale.
    variables = {"PATH": os.environ["PATH"], "LC_ALL": "C"}
    with source.open("rb") as stdin:
        cpu_before, before = cpu_seconds_of_children(), time.monotonic()
        timed = ["time", "--quiet", "-f", "%M", *command]
        ran = subprocess.run(timed, stdin=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=variables)
        assert ran.returncode == exit_code, ran
        return Cost(cpu_seconds_of_children() - cpu_before, time.monotonic() - before, int(ran.stderr) / 1024)


def typical(costs: list[Cost]) -> Cost:
    """The median times and the largest peak."""
    cpu_seconds, seconds, peaks = zip(*costs)
    return Cost(median(cpu_seconds), median(seconds), max(peaks))


def time_rows(snowmint: str, folder: Path, runs: int) -> None:
    """Each job has one thread, so on an idle machine its CPU time is also its elapsed time."""
    write_files(folder)
    print("| job | million rows a second | time, as a multiple of `cut`'s | peak MiB |\n|---|---|---|---|")
    for job, file, options in JOBS:
        commands = [snowmint, *options.split()], ["cut", "-d,", "-f2"]
        pairs = [[measure(command, folder / file) for command in commands] for _ in range(runs)]
        cost = typical([own for own, _ in pairs])
        ratio = median(own.cpu_seconds / peer.cpu_seconds for own, peer in pairs)
        print(f"| {job} | {ROWS / cost.cpu_seconds / 1e6:.1f} | {ratio:.1f} | {cost.peak_mib:.0f} |", flush=True)


def time_audit(snowmint: str, folder: Path, runs: int) -> None:
    """`sort` may use every core, so the elapsed times are compared."""
    chance, source = random.Random(1), folder / "keys.txt"
    # Three years of IDs, from all 1,024 nodes.
    ids = [chance.randrange(14 * 10**17, 18 * 10**17) for _ in range(AUDITED_IDS - REPEATED_IDS)]
    ids += chance.sample(ids, REPEATED_IDS)
    audit, peer = [snowmint, "audit", "--layout", "twitter"], ["sh", "-c", "sort -n | uniq -d"]
    print("| `audit`, 10 million IDs | seconds | as a multiple of `sort -n \\| uniq -d` | peak MiB | `sort`'s |")
    print("|---|---|---|---|---|")
    for order, arrange in [("shuffled", chance.shuffle), ("sorted", list.sort)]:
        arrange(ids)
        with source.open("w") as file:
            file.writelines(f"{id}\n" for id in ids)
        report = subprocess.run([*audit, "--json", "--file", source], capture_output=True).stdout
        assert json.loads(report)["duplicates"] == len(ids) - len(set(ids))
        pairs = [(measure(audit, source, exit_code=1), measure(peer, source)) for _ in range(runs)]
        cost, peers = typical([own for own, _ in pairs]), typical([other for _, other in pairs])
        ratio = median(own.seconds / other.seconds for own, other in pairs)
        print(f"| {order} | {cost.seconds:.1f} | {ratio:.2f} | {cost.peak_mib:.0f} | {peers.peak_mib:.0f} |", flush=True)


def time_json(snowmint: str, folder: Path, runs: int) -> None:
    message = json.dumps({"id": "1874244142494650368", "author": {"id": "783214"}, "text": "a few words " * 10})
    command, source = [snowmint, *DECODE.split(), "--column", "messages.id"], folder / "messages.json"
    print("| JSON on one line | MB a second | peak MiB |\n|---|---|---|")
    for megabytes in (10, 100):
        source.write_text('{"messages": [' + ",".join([message] * (megabytes * 10**6 // (len(message) + 1))) + "]}")
        cost = typical([measure(command, source) for _ in range(runs)])
        print(f"| {megabytes} MB | {megabytes / cost.cpu_seconds:.0f} | {cost.peak_mib:.0f} |", flush=True)


TABLES: dict[str, Callable[[str, Path, int], None]] = {"rows": time_rows, "json": time_json, "audit": time_audit}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("snowmint", help="the built command")
    parser.add_argument("--table", choices=TABLES, help="print this one alone")
    parser.add_argument("--runs", type=int, default=7, help="each figure is the median of this many")
    args = parser.parse_args()
    for table in [args.table] if args.table else TABLES:
        with tempfile.TemporaryDirectory() as folder:
            TABLES[table](args.snowmint, Path(folder), args.runs)
        print()


if __name__ == "__main__":
    main()
