#!/usr/bin/env bash
# Type-checks the library and the command for Windows. The network stores are left out: their TLS needs a
# C compiler for the target.
set -euo pipefail
cd "$(dirname "$0")/.."

triple=x86_64-pc-windows-msvc
if [ ! -d "$(rustc --print target-libdir --target $triple)" ]; then
  # Without rustup's target, conda-forge has the same standard library.
  version=$(rustc -V | cut -d' ' -f2)
  prefix=${XDG_CACHE_HOME:-$HOME/.cache}/snowmint-ci/windows-std-$version
  [ -d "$prefix/lib/rustlib/$triple" ] ||
    micromamba create -q -y --no-deps -p "$prefix" -c conda-forge "rust-std-$triple=$version"
  export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS="--sysroot=$prefix"
fi
cargo check -q --target $triple -p snowmint --all-features
cargo check -q --target $triple -p snowmint-cli --no-default-features
echo "type-checked for $triple"
