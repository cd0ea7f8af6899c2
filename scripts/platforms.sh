#!/usr/bin/env bash
# Checks the library on platforms other than this one: scripts/platforms.sh [type-check | oldest | wasm | arm]...
#
# Needs micromamba, for a toolchain with those targets. `wasm` also needs Debian's nodejs, and `arm` its
# qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross. With BUILD_ONLY=1, their tests are built and not run.
set -euo pipefail
cd "$(dirname "$0")/.."

# conda-forge has all of these targets for this version.
readonly VERSION=1.94.0
readonly WINDOWS=x86_64-pc-windows-msvc MACOS=aarch64-apple-darwin
readonly WASM=wasm32-unknown-unknown ARM=aarch64-unknown-linux-gnu

toolchain=${XDG_CACHE_HOME:-$HOME/.cache}/snowmint-ci/rust-$VERSION
if [ ! -x "$toolchain/bin/rustc" ]; then
  micromamba create -q -y --no-deps -p "$toolchain" -c conda-forge "rust=$VERSION" \
    rust-std-{"$(uname -m)-unknown-linux-gnu",$WINDOWS,$MACOS,$WASM,$ARM}="$VERSION"
fi
export PATH=$toolchain/bin:$PATH
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}/platforms

# The network stores are left out: their TLS needs a C compiler for the target.
check_type-check() {
  cargo check -q --target $WINDOWS --target $MACOS -p snowmint -p snowmint-cli \
    --no-default-features --features snowmint/serde,snowmint/tracing
  echo "type-checked for $WINDOWS and $MACOS"
}

# The library and the command, on the Rust version that Cargo.toml promises.
check_oldest() {
  local version oldest
  version=$(sed -n 's/^rust-version = "\(.*\)"/\1.0/p' Cargo.toml)
  oldest=${toolchain%-*}-$version
  [ -x "$oldest/bin/rustc" ] ||
    micromamba create -q -y --no-deps -p "$oldest" -c conda-forge {rust,"rust-std-$(uname -m)-unknown-linux-gnu"}="$version"
  PATH=$oldest/bin:$PATH CARGO_TARGET_DIR=$CARGO_TARGET_DIR/oldest \
    cargo check -q --locked -p snowmint -p snowmint-cli --no-default-features
  echo "type-checked with Rust $version"
}

check_wasm() {
  local package=(-q --locked --manifest-path tests/wasm/Cargo.toml) bindings=$CARGO_TARGET_DIR/bindings
  cargo clippy "${package[@]}" --lib --target $WASM -- -D warnings
  cargo build "${package[@]}" --lib --target $WASM
  cargo run "${package[@]}" -- "$CARGO_TARGET_DIR/$WASM/debug/snowmint_wasm_tests.wasm" "$bindings"
  [[ ${BUILD_ONLY:-} ]] ||
    SNOWMINT_WASM_BINDINGS=$bindings/snowmint_wasm_tests.js timeout 120 node tests/wasm/minting.test.js
}

check_arm() {
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
  # Debian's qemu 7.2 itself aborts when a forked child starts a thread.
  # The simulation and the property tests are plain arithmetic on one thread, and take minutes when emulated.
  cargo test -q --no-fail-fast --target $ARM -p snowmint --tests ${BUILD_ONLY:+--no-run} \
    -- --skip={forks,simulation::,properties::}
}

(($#)) || set -- type-check oldest wasm arm
for check; do
  declare -F "check_$check" >/dev/null || { echo "'$check' is not one of: type-check, oldest, wasm, arm" >&2 && exit 2; }
  "check_$check"
done
