#!/usr/bin/env python3
"""Measures insert rate and primary-key index size on PostgreSQL, for four kinds of key.

    scripts/servers.sh run --only postgres scripts/compare-keys.py

Keys are made beforehand, so the rate is the database's and not the generator's.
"""

import os
import random
import statistics
import subprocess
import tempfile
import time
import uuid
from collections.abc import Iterator
from itertools import islice, repeat
from pathlib import Path

ROOT: Path = Path(__file__).resolve().parent.parent
ROWS: int = 5_000_000
ROWS_PER_COMMIT: int = 10_000
ROUNDS: int = 3
PAYLOAD: str = "x" * 32


def psql(*arguments: str) -> str:
    url = os.environ["SNOWMINT_TEST_POSTGRES"]
    return subprocess.check_output(["psql", url, "-XqAt", "-v", "ON_ERROR_STOP=1", *arguments], text=True).strip()


def snowmint_keys() -> Iterator[str]:
    command = ["cargo", "run", "-q", "--release", "--", "mint", "--node", "1", "-n", str(ROWS)]
    yield from subprocess.check_output(command, cwd=ROOT, text=True).split()


def uuid4_keys(rng: random.Random) -> Iterator[str]:
    while True:
        yield uuid.UUID(int=rng.getrandbits(128), version=4).hex


def uuid7_keys(rng: random.Random) -> Iterator[str]:
    """With RFC 9562's 12-bit counter, so they are ordered within a millisecond: UUIDv7 at its best."""
    start_ms = int(time.time() * 1000)
    for row in range(ROWS):
        yield f"{start_ms + row // 4096:012x}7{row % 4096:03x}{2 << 62 | rng.getrandbits(62):016x}"


def write_load(path: Path, keys: Iterator[str] | None) -> None:
    columns = "id, payload" if keys else "payload"
    rows = (f"{key}\t{PAYLOAD}\n" for key in keys) if keys else repeat(f"{PAYLOAD}\n")
    with path.open("w") as script:
        for _ in range(ROWS // ROWS_PER_COMMIT):
            script.write(f"COPY keyed ({columns}) FROM STDIN;\n{''.join(islice(rows, ROWS_PER_COMMIT))}\\.\n")


def measure(column_type: str, load: Path) -> tuple[float, float]:
    """Rows a second, and the index's size in MiB."""
    psql("-c", f"CREATE TABLE keyed (id {column_type} PRIMARY KEY, payload text NOT NULL)")
    start = time.monotonic()
    psql("-f", str(load))
    seconds = time.monotonic() - start
    count, size = psql("-c", "SELECT count(*), pg_relation_size('keyed_pkey') FROM keyed", "-c", "DROP TABLE keyed").split("|")
    assert int(count) == ROWS
    return ROWS / seconds, int(size) / 2**20


def main() -> None:
    rng = random.Random(1)
    kinds: dict[str, tuple[str, Iterator[str] | None]] = {
        "snowmint": ("bigint", snowmint_keys()),
        "bigserial": ("bigserial", None),
        "UUIDv4": ("uuid", uuid4_keys(rng)),
        "UUIDv7": ("uuid", uuid7_keys(rng)),
    }
    with tempfile.TemporaryDirectory() as scratch:
        for name, (_, keys) in kinds.items():
            write_load(Path(scratch) / name, keys)
        os.sync()
        rounds = [{name: measure(kind[0], Path(scratch) / name) for name, kind in kinds.items()} for _ in range(ROUNDS)]
    print(", ".join(f"{name} {psql('-c', f'SHOW {name}')}" for name in ["server_version", "shared_buffers", "fsync"]))
    print("\n| key | rows a second | against snowmint | index, MiB |\n|---|---:|---:|---:|")
    for name in kinds:
        rate, size = (statistics.median(round[name][column] for round in rounds) for column in (0, 1))
        ratio = statistics.median(round[name][0] / round["snowmint"][0] for round in rounds)
        print(f"| {name} | {rate:,.0f} | {ratio:.2f} | {size:.0f} |")


if __name__ == "__main__":
    main()
