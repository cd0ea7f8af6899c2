#!/usr/bin/env bash
# Type-checks each crate with no feature, and with each of its features alone. A warning is an error.
# This workspace locks rusqlite at 0.43, so crates/integration-tests/rusqlite-0_44 tests that feature.
set -euo pipefail
cd "$(dirname "$0")/.."

# Setting RUSTFLAGS to deny warnings would compile every dependency again.
check() {
  local said
  if ! said=$(cargo check -q "$@" 2>&1) || [[ $said ]]; then
    echo "$said" >&2
    exit 1
  fi
}

cargo metadata --no-deps --format-version 1 | python3 -c '
import json, sys
for package in json.load(sys.stdin)["packages"]:
    if package["name"] in ("snowmint", "snowmint-cli", "snowmint-net", "snowmint-sqlx", "snowmint-url"):
        for feature in ["", *sorted(package["features"].keys() - {"default", "kubernetes-own-api", "rusqlite-0_44"})]:
            print(package["name"], feature)
' | while read -r package feature; do
  echo "$package: ${feature:-no feature}"
  check -p "$package" --no-default-features --features "$feature"
done

# Here the program chooses k8s-openapi's version, and latest-api stands in for that.
check -p snowmint-url -p snowmint-kubernetes --features snowmint-url/kubernetes-own-api
