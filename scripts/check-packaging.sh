#!/usr/bin/env bash
# Packages every crate, then uses the project from outside the checkout: from the packages and from a git URL.
# The git URL has only what is committed.
#
# It shares the target folder and the lock file's versions with other builds. So on a second run,
# little but our own crates is compiled again.
set -euo pipefail
cd "$(dirname "$0")/.."

checkout=$PWD
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}")
export CARGO_TARGET_DIR
version=$(cargo pkgid -p snowmint | sed 's/.*[#@]//')
packages=$outside/packages

die() {
  echo "check-packaging.sh: $*" >&2
  exit 1
}

# Unpacks each crate, and makes cargo take it in place of the registry's.
unpack_crates() {
  local crate folder key file
  mkdir -p "$packages/.cargo"
  echo '[patch.crates-io]' >"$packages/.cargo/config.toml"
  for crate in snowmint $(basename -a crates/snowmint-*); do
    folder=$packages/$crate-$version
    tar -xzf "$CARGO_TARGET_DIR/package/$crate-$version.crate" -C "$packages"
    for key in description documentation keywords categories license rust-version; do
      grep -q "^$key = " "$folder/Cargo.toml" || die "$crate has no $key"
    done
    for file in README.md LICENSE-APACHE LICENSE-MIT; do
      [[ -s $folder/$file ]] || die "$crate is packaged without $file"
    done
    [[ $crate == snowmint-cli ]] || echo "$crate.path = '$folder'" >>"$packages/.cargo/config.toml"
  done
}

# The features of snowmint-url reach every store's crate.
check_packaged_stores() {
  local feature
  for feature in etcd kubernetes mysql postgres redis zookeeper; do
    cargo check -q --features "$feature"
  done
}

install_and_mint() {
  cargo install -q --force --locked --debug --no-default-features --root "$outside/installed" "$@"
  "$outside/installed/bin/snowmint" mint --node datacenter=1,worker=3
}

new_project_mints() {
  local project=$outside/$1
  shift
  cargo new -q --vcs none "$project"
  cat >"$project/src/main.rs" <<'END'
fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("{}", snowmint::Generator::new(35)?.next_id()?);
    Ok(())
}
END
  (cd "$project" && cargo add -q snowmint "$@" && cargo run -q)
}

# expect_id HOW COMMAND...
expect_id() {
  local how=$1
  shift
  "$@" >"$outside/id"
  "$outside/installed/bin/snowmint" decode --layout default --json <"$outside/id" | grep '"node":35,' >/dev/null ||
    die "no ID of node 35 was minted $how"
  echo "minted $(<"$outside/id") $how"
}

crates=$(cargo tree -p snowmint-cli --no-default-features -e normal,build --prefix none | cut -d' ' -f1,2 | sort -u | wc -l)
((crates <= 60)) || die "the README's first command builds $crates crates, and may build 60"

# cargo's own check is left out, since it would compile every crate's dependencies anew.
cargo package -q --workspace --exclude={benchmarks,integration-tests,store-tests} --no-verify --locked --allow-dirty
unpack_crates

# A bare copy, since cargo cannot fetch from every kind of checkout.
git init -q --bare -b main "$outside/repository"
git -C "$outside/repository" fetch -q --update-shallow "$checkout" HEAD:main
url=file://$outside/repository

# As in the workspace's profile, or its compiled dependencies would not be reused.
mkdir "$outside/.cargo"
printf '[profile.dev.package."*"]\ndebug = false\n' >"$outside/.cargo/config.toml"

cd "$packages/snowmint-url-$version"
check_packaged_stores
cd "$packages/snowmint-cli-$version"
expect_id "by the command, from its package" install_and_mint --path .
cd "$outside"
expect_id "by the command, from a git URL" install_and_mint --git "$url" snowmint-cli
expect_id "by the library, from its package" new_project_mints from-crate --path "$packages/snowmint-$version"
expect_id "by the library, from a git URL" new_project_mints from-git --git "$url"
