#!/usr/bin/env bash
# Compares everything that is promised (items, features, flags) with the listings in .ci/api.
# After a deliberate addition: scripts/public-api.sh --update
set -euo pipefail
cd "$(dirname "$0")/.."

target=${CARGO_TARGET_DIR:-target}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
fresh=$scratch/api
# With --examples, cargo reuses the dependencies that it checked for clippy, or built for the tests.
documented=(-q --workspace --all-features --lib --examples --no-deps)
mkdir "$fresh"

# rustdoc's JSON is unstable. Allowing that for rustdoc alone keeps cargo from rebuilding the dependencies.
printf '#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc "$@"\n' >"$scratch/rustdoc"
chmod +x "$scratch/rustdoc"
# docs.rs marks each item with the features that it needs, which takes an unstable rustdoc too.
RUSTDOC=$scratch/rustdoc RUSTDOCFLAGS="--cfg docsrs -D warnings" cargo doc "${documented[@]}"
for page in snowmint/metrics/index.html snowmint/struct.Generator.html snowmint_sqlx/struct.SqlxStore.html; do
  grep -q 'crate feature' "$target/doc/$page" || { echo "$page names no feature" >&2 && exit 1; }
done
RUSTDOC=$scratch/rustdoc RUSTDOCFLAGS="-Z unstable-options --output-format json" cargo doc "${documented[@]}"
for crate in snowmint snowmint-{etcd,kubernetes,postgres,redis,sqlx,url,zookeeper}; do
  cargo run -q --locked --manifest-path scripts/api-listing/Cargo.toml -- "$target/doc/${crate//-/_}.json" >"$fresh/$crate.txt"
done

cargo metadata --no-deps --format-version 1 | python3 -c '
import json, sys
for package in sorted(json.load(sys.stdin)["packages"], key=lambda package: package["name"]):
    for feature in sorted(package["features"]) if package["publish"] != [] else []:
        print(package["name"], feature, *package["features"][feature] if feature == "default" else [])
' >"$fresh/features.txt"

cargo build -q --workspace --exclude benchmarks --all-features --bins --examples
for command in "" mint decode bounds layout "lease init" "lease list" "lease fence" completions "lease grow" backfill \
  audit public "lease assign"; do
  # shellcheck disable=SC2086 # a command may be two words
  "$target/debug/snowmint" $command --help | grep -oE '^Usage: .*|^ +(-[a-zA-Z], )?--[a-z-]+( <[A-Z-]+>)?'
done >"$fresh/command-line.txt"
# The variables that each command reads, and the values of each flag that has a list of them.
for command in mint decode bounds layout backfill "lease init" audit public; do
  # shellcheck disable=SC2086 # a command may be two words
  "$target/debug/snowmint" $command -h | tr -s ' \n' ' ' | grep -oE 'SNOWMINT_[A-Z_]+|\[possible values: [^]]+' |
    sed -E 's/.*: //; s/, /\n/g' | sed "s/^/$command /" | awk '!seen[$0]++'
done >>"$fresh/command-line.txt"

for listing in .ci/api/*; do
  if lost=$(comm -23 <(sort "$listing") <(sort "$fresh/${listing##*/}") | grep .); then
    printf 'Users may rely on these lines of %s, which are gone:\n%s\n' "$listing" "$lost" >&2
    exit 1
  fi
done
if [ "${1:-}" = --update ]; then
  cp "$fresh"/* .ci/api/
elif ! diff -ru .ci/api "$fresh"; then
  echo "The public API grew. If that is meant, run $0 --update" >&2
  exit 1
fi
