#!/usr/bin/env python3
"""Runs every example. Two servers take load on loopback, on SQLite and on each database URL given."""

import http.client
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT: Path = Path(__file__).resolve().parent.parent
BUILT: Path = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug"
CLIENTS: int = 4
ORDERS_EACH: int = 250


def call(address: str, path: str, body: dict[str, str] | None = None) -> Any:
    connection = http.client.HTTPConnection(address, timeout=30)
    payload = json.dumps(body) if body else None
    connection.request("POST" if body else "GET", path, payload, {"content-type": "application/json"})
    response = connection.getresponse()
    text = response.read().decode()
    connection.close()
    assert response.status == 200, f"{path}: {response.status} {text}"
    return json.loads(text)


def place_orders(address: str) -> list[str]:
    return [call(address, "/orders", {"item": "tea"})["id"] for _ in range(ORDERS_EACH)]


def page_through(address: str, start: str, end: str) -> list[str]:
    ids: list[str] = []
    while page := call(address, f"/orders?from={start}&to={end}&after={ids[-1] if ids else 0}"):
        ids += [order["id"] for order in page]
    return ids


def snowmint(*arguments: str) -> list[str]:
    return subprocess.check_output([BUILT / "snowmint", *arguments], text=True).splitlines()


def check_servers(database_url: str, lease_dir: Path) -> None:
    snowmint("lease", "init", f"file:{lease_dir}", "--nodes", "0-1")
    settings = {"DATABASE_URL": database_url, "LEASE_DIR": str(lease_dir), "LISTEN": "127.0.0.1:0"}
    servers: list[subprocess.Popen[str]] = []
    addresses: list[str] = []
    try:
        for _ in range(2):
            server = subprocess.Popen(BUILT / "examples/server", env=os.environ | settings, stdout=subprocess.PIPE, text=True)
            servers.append(server)
            assert server.stdout
            addresses.append(server.stdout.readline().split()[2])
        assert {call(address, "/health")["node"] for address in addresses} == {0, 1}
        with ThreadPoolExecutor(CLIENTS) as pool:
            ids = sorted((id for batch in pool.map(place_orders, addresses * (CLIENTS // 2)) for id in batch), key=int)
        assert all(isinstance(id, str) for id in ids) and len(set(ids)) == CLIENTS * ORDERS_EACH
        middle = str(json.loads(snowmint("decode", "--json", ids[len(ids) // 2])[0])["unix_ms"])
        earlier, later = page_through(addresses[0], "2024-01-01", middle), page_through(addresses[1], middle, "2090-01-01")
        assert earlier and later and earlier + later == ids
    finally:
        for server in servers:
            server.terminate()
        codes = [server.wait(timeout=30) for server in servers]
    slots = [json.loads(line) for line in snowmint("lease", "list", "--json", f"file:{lease_dir}")]
    assert codes == [0, 0] and all(slot["state"] in ("free", "ahead") for slot in slots), (codes, slots)
    print(f"server on {database_url.split(':')[0]}: {len(ids)} distinct keys from 2 instances, paged, released")


def main() -> None:
    subprocess.run(["cargo", "build", "--workspace", "--all-features", "--bins", "--examples"], cwd=ROOT, check=True)
    for example in ["pipeline", "takeover"]:
        subprocess.run(BUILT / "examples" / example, check=True)
    with tempfile.TemporaryDirectory() as scratch:
        for number, url in enumerate([f"sqlite:{scratch}/orders.db?mode=rwc", *sys.argv[1:]]):
            check_servers(url, Path(scratch) / f"leases-{number}")


if __name__ == "__main__":
    main()
