#!/usr/bin/env python3
"""Runs every example. Two servers take load on loopback, on the PostgreSQL database whose URL is given."""

import http.client
import json
import os
import re
import secrets
import string
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT: Path = Path(__file__).resolve().parent.parent
BUILT: Path = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug"
CLIENTS: int = 4
ORDERS_EACH: int = 250
WINDOW_SECONDS: int = 9
# The server and the command refuse a SNOWMINT_ variable that is no setting, and the test servers' addresses are such.
ENVIRONMENT: dict[str, str] = {name: value for name, value in os.environ.items() if not name.startswith("SNOWMINT_")}
KEY: str = secrets.token_hex(32)
BASE62: str = string.digits + string.ascii_uppercase + string.ascii_lowercase


def fetch(address: str, path: str, body: dict[str, str] | None = None, status: int = 200) -> str:
    connection = http.client.HTTPConnection(address, timeout=30)
    payload = json.dumps(body) if body else None
    connection.request("POST" if body else "GET", path, payload, {"content-type": "application/json"})
    response = connection.getresponse()
    text = response.read().decode()
    connection.close()
    assert response.status == status, f"{path}: {response.status} {text}"
    return text


def call(address: str, path: str, body: dict[str, str] | None = None) -> Any:
    return json.loads(fetch(address, path, body))


def place_orders(address: str) -> list[str]:
    return [call(address, "/orders", {"item": "tea"})["id"] for _ in range(ORDERS_EACH)]


def page_through(address: str, start: str, end: str) -> list[str]:
    ids: list[str] = []
    while page := call(address, f"/orders?from={start}&to={end}" + (f"&after={ids[-1]}" if ids else "")):
        ids += [order["id"] for order in page]
    return ids


def decrypt(public_ids: list[str]) -> dict[str, int]:
    """Reads orders' public IDs with openssl, as a service in another language would."""
    numbers = [sum(BASE62.index(digit) * 62**place for place, digit in enumerate(id[:3:-1])) for id in public_ids]
    encrypted = b"".join(number.to_bytes(16, "big") for number in numbers)
    plain = subprocess.check_output(["openssl", "enc", "-d", "-aes-256-ecb", "-nopad", "-K", KEY], input=encrypted)
    blocks = [plain[at : at + 16] for at in range(0, len(plain), 16)]
    assert all(block[8:] == b"ord".ljust(8, b"\0") for block in blocks)
    return {id: int.from_bytes(block[:8], "big") for id, block in zip(public_ids, blocks, strict=True)}


def snowmint(*arguments: str) -> list[str]:
    return subprocess.check_output([BUILT / "snowmint", *arguments], env=ENVIRONMENT, text=True).splitlines()


def metric(address: str, name: str) -> float:
    return next(float(line.split()[1]) for line in fetch(address, "/metrics").splitlines() if line.startswith(f"{name} "))


def check_reports(address: str, an_id: str) -> None:
    """Readiness, metrics and the OpenAPI document."""
    stats = call(address, "/ready")
    assert stats["ready"] and stats["lease_time_left_ms"] <= 2 * WINDOW_SECONDS * 1000, stats
    assert metric(address, "snowmint_ready") == 1 and metric(address, "snowmint_node") == stats["node"]
    deadline = time.monotonic() + 60
    while metric(address, "snowmint_lease_renewals_total") == 0:
        assert time.monotonic() < deadline, "the lease was never renewed through the pool"
        time.sleep(0.1)
    schemas = call(address, "/openapi.json")["components"]["schemas"]
    id_schema = schemas[schemas["Order"]["properties"]["id"]["$ref"].rpartition("/")[2]]
    assert id_schema["type"] == "string" and re.search(id_schema["pattern"], an_id), id_schema


def check_servers(database_url: str) -> None:
    lease_url = f"{database_url}{'&' if '?' in database_url else '?'}namespace=orders"
    snowmint("lease", "init", lease_url, "--nodes", "0-1")
    environment = ENVIRONMENT | {"DATABASE_URL": database_url, "SNOWMINT_LEASE_WINDOW": f"{WINDOW_SECONDS}s", "LISTEN": "127.0.0.1:0"}
    environment |= {"SNOWMINT_PUBLIC_KEYS": KEY}
    for wrong, words in [({"SNOWMINT_LEASE": lease_url}, "unset SNOWMINT_LEASE"), ({"SNOWMINT_PUBLIC_KEYS": ""}, "no default key")]:
        refused = subprocess.run(BUILT / "examples/server", env=environment | wrong, capture_output=True, text=True, timeout=30)
        assert refused.returncode == 1 and words in refused.stderr, refused
    servers: list[subprocess.Popen[str]] = []
    addresses: list[str] = []
    try:
        for _ in range(2):
            server = subprocess.Popen(BUILT / "examples/server", env=environment, stdout=subprocess.PIPE, text=True)
            servers.append(server)
            assert server.stdout
            addresses.append(server.stdout.readline().split()[2])
        assert {call(address, "/ready")["node"] for address in addresses} == {0, 1}
        with ThreadPoolExecutor(CLIENTS) as pool:
            plain = decrypt([id for batch in pool.map(place_orders, addresses * (CLIENTS // 2)) for id in batch])
        ids = sorted(plain, key=plain.__getitem__)
        assert len(set(plain.values())) == CLIENTS * ORDERS_EACH
        assert all(call(address, f"/orders/{ids[0]}") == {"id": ids[0], "item": "tea"} for address in addresses)
        for wrong_id in [plain[ids[0]], ids[0].swapcase().replace("ORD", "ord", 1)]:
            assert "is not a valid ID" in fetch(addresses[0], f"/orders/{wrong_id}", status=400)
        middle = str(json.loads(snowmint("decode", "--layout", "default", "--json", str(plain[ids[len(ids) // 2]]))[0])["unix_ms"])
        earlier, later = page_through(addresses[0], "2024-01-01", middle), page_through(addresses[1], middle, "2090-01-01")
        assert earlier and later and earlier + later == ids
        check_reports(addresses[0], ids[0])
    finally:
        for server in servers:
            server.terminate()
        codes = [server.wait(timeout=30) for server in servers]
    slots = [json.loads(line) for line in snowmint("lease", "list", "--json", lease_url)]
    assert codes == [0, 0] and all(slot["state"] in ("free", "ahead") for slot in slots), (codes, slots)
    print(f"server: {len(ids)} distinct keys from 2 instances, read by openssl, paged, renewed, released")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(f"usage: {sys.argv[0]} POSTGRES_URL")
    subprocess.run(["cargo", "build", "--workspace", "--exclude=benchmarks", "--all-features", "--bins", "--examples"], cwd=ROOT, check=True)
    for example in ["pipeline", "takeover", "versus"]:
        subprocess.run(BUILT / "examples" / example, check=True)
    check_servers(sys.argv[1])


if __name__ == "__main__":
    main()
