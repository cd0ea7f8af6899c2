#!/usr/bin/env python3
"""Times `decode` and `backfill` on files of a million rows, beside `cut` on the same files.

    cargo build --release -p snowmint-cli --no-default-features
    scripts/time-files.py target/release/snowmint

Needs GNU time, for the peak memory.
"""

import argparse
import random
import resource
import statistics
import subprocess
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

ROWS: int = 1_000_000
RUNS: int = 7
DECODE: str = "decode --layout twitter"
BACKFILL: str = "backfill --layout twitter --node 1023"
JOBS: list[tuple[str, str, str]] = [
    ("`decode` a list", "ids.txt", DECODE),
    ("the same, with `--json`", "ids.txt", f"{DECODE} --json"),
    ("`decode` one of three CSV columns", "tweets.csv", f"{DECODE} --column id"),
    ("the same, with `--csv`", "tweets.csv", f"{DECODE} --column id --csv"),
    ("`decode` a list of links", "links.txt", "decode"),
    ("`backfill` rows of one time", "same.txt", BACKFILL),
    ("`backfill` distinct times, sorted", "sorted.txt", BACKFILL),
    ("the same, shuffled", "shuffled.txt", BACKFILL),
    ("the same, as a CSV column", "orders.csv", f"{BACKFILL} --column created_at"),
]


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
        "same.txt": times[:1] * ROWS,
        "sorted.txt": sorted(times),
        "shuffled.txt": times,
        "orders.csv": ["order,created_at"] + [f"{row},{created}" for row, created in enumerate(times)],
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n")


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str], source: Path) -> tuple[float, float]:
    """CPU seconds and peak MiB. Each job has one thread, so on an idle machine that is also its elapsed time."""
    with source.open("rb") as stdin:
        started = cpu_seconds_of_children()
        ran = subprocess.run(
            ["time", "-f", "%M", *command], stdin=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
        )
        return cpu_seconds_of_children() - started, int(ran.stderr) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("snowmint", help="the built command")
    args = parser.parse_args()
    jobs = [(name, file, [args.snowmint, *options.split()]) for name, file, options in JOBS]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_files(folder)
        print("| job | million rows a second | time, as a multiple of `cut`'s | peak MiB |\n|---|---|---|---|")
        for job, file, command in jobs:
            runs = [(measure(command, folder / file), measure(["cut", "-d,", "-f2"], folder / file)) for _ in range(RUNS)]
            seconds = statistics.median(own[0] for own, _ in runs)
            ratio = statistics.median(own[0] / peer[0] for own, peer in runs)
            peak = max(own[1] for own, _ in runs)
            print(f"| {job} | {ROWS / seconds / 1e6:.1f} | {ratio:.1f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
