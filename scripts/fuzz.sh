#!/usr/bin/env bash
# Runs each fuzz target on a number of inputs: scripts/fuzz.sh INPUTS [TARGET...]
# Needs cargo-fuzz and a C++ compiler, which .ci/install provides. Set SEED for other inputs, and
# UNOPTIMISED=1 for a run so short that building would take most of its time.
set -euo pipefail
cd "$(dirname "$0")/.."

PATH=${XDG_CACHE_HOME:-$HOME/.cache}/snowmint-ci/bin:$PATH
inputs=${1:?usage: scripts/fuzz.sh INPUTS [TARGET...]}
shift
targets=${*:-$(cargo fuzz list)}

for target in $targets; do
  flags=(-runs="$inputs" -seed="${SEED:-1}" -timeout=20 -max_len=512 -verbosity=0 -print_funcs=0 -print_final_stats=1)
  [ ! -f "fuzz/$target.dict" ] || flags+=(-dict="fuzz/$target.dict")
  echo "== fuzz $target"
  # Without a sanitizer this works on stable Rust, and the parsers have no unsafe code for one to check.
  cargo fuzz run --sanitizer none --debug-assertions --codegen-units 16 ${UNOPTIMISED:+--dev} "$target" -- "${flags[@]}"
done
