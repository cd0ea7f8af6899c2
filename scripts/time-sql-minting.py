#!/usr/bin/env python3
"""Measures inserts on PostgreSQL with snowmint_next_id() as the key's default, beside three other defaults.

    scripts/servers.sh run --only postgres scripts/time-sql-minting.py target/debug/snowmint

Commits do not wait for the disk, which would hide the differences. Each run begins with an empty table, which is
the best case of random UUIDs.
"""

import os
import re
import statistics
import subprocess
import sys

URL: str = os.environ["SNOWMINT_TEST_POSTGRES"] + "?sslmode=disable&options=-csynchronous_commit%3Doff"
ROUNDS: int = 7
UUIDS: str = "gen_random_uuid()"
KEYS: dict[str, str] = {
    "snowmint_next_id()": "bigint DEFAULT snowmint_next_id()",
    UUIDS: "uuid DEFAULT gen_random_uuid()",
    "bigserial": "bigserial",
    "unsafe": "bigint DEFAULT unsafe_id()",
}
# The usual recipe: the clock, and a sequence that wraps. It repeats IDs if the clock steps back or a tick overflows.
UNSAFE: str = """
CREATE SEQUENCE unsafe_count;
CREATE FUNCTION unsafe_id() RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
  RETURN (floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint - 1704067200000) << 22
    | (1 << 12) | nextval('unsafe_count') % 4096;
END $$;
"""
# Rows in a statement, pgbench's protocol, and statements in a run.
LOADS: list[tuple[int, str, int]] = [(1, "prepared", 4000), (1, "simple", 4000), (1000, "prepared", 64)]


def output(command: list[str], given: str = "") -> str:
    return subprocess.check_output(command, input=given, text=True)


def psql(script: str) -> str:
    return output(["psql", URL, "-XqAt", "-v", "ON_ERROR_STOP=1"], script).strip()


def rows_a_second(key: str, rows: int, protocol: str, statements: int, sessions: int) -> float:
    psql(f"CREATE TABLE keyed (id {key} PRIMARY KEY, payload text NOT NULL)")
    source = "VALUES ('x')" if rows == 1 else f"SELECT 'x' FROM generate_series(1, {rows})"
    options = ["-n", "-M", protocol, "-c", str(sessions), "-t", str(statements // sessions), "-f", "-"]
    report = output(["pgbench", *options, URL], f"INSERT INTO keyed (payload) {source}")
    assert int(psql("SELECT count(*) FROM keyed; DROP TABLE keyed")) == rows * statements
    return rows * float(re.findall(r"tps = ([\d.]+)", report)[0])


def main() -> None:
    psql(output([sys.argv[1], "layout", "default", "--sql", "postgres", "--node", "1"]) + UNSAFE)
    others = [name for name in KEYS if name != UUIDS]
    print(f"PostgreSQL {psql('SHOW server_version')}\n")
    print(f"| rows in a statement | sessions | {UUIDS}, rows a second | {' | '.join(others)} |\n|---{'|--:' * 5}|")
    for rows, protocol, statements in LOADS:
        for sessions in (1, 8):
            rounds = [
                {name: rows_a_second(key, rows, protocol, statements, sessions) for name, key in KEYS.items()}
                for _ in range(ROUNDS)
            ]
            rate = statistics.median(rates[UUIDS] for rates in rounds)
            ratios = (statistics.median(rates[name] / rates[UUIDS] for rates in rounds) for name in others)
            cells = " | ".join(f"{ratio:.2f}" for ratio in ratios)
            print(f"| {rows:,}, {protocol} | {sessions} | {rate:,.0f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
