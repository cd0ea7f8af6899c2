#!/usr/bin/env bash
# Packages every crate, then uses the committed project from outside, in the three ways that users will.
set -euo pipefail
cd "$(dirname "$0")/.."

checkout=$PWD
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
# Shared with the other builds, so that dependencies are compiled once.
export CARGO_TARGET_DIR=$target

expect_id() {
  local id=$1 how=$2
  "$outside/installed/bin/snowmint" decode --json "$id" | grep -q '"node":35,'
  echo "minted $id $how"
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

cargo package -q --workspace --exclude store-tests --locked --allow-dirty
version=$(cargo pkgid -p snowmint | sed 's/.*[#@]//')
tar -xzf "$target/package/snowmint-$version.crate" -C "$outside"

# A bare copy, since cargo cannot fetch from every kind of checkout.
git init -q --bare -b main "$outside/repository"
git -C "$outside/repository" fetch -q --update-shallow "$checkout" HEAD:main
url=file://$outside/repository

cargo install -q --locked --debug --git "$url" --root "$outside/installed" snowmint-cli
expect_id "$("$outside/installed/bin/snowmint" mint --node datacenter=1,worker=3)" "with the installed command"
expect_id "$(new_project_mints from-crate --path "$outside/snowmint-$version")" "from the .crate file"
expect_id "$(new_project_mints from-git --git "$url")" "from a git URL"
