# shellcheck shell=bash
# For .ci/run: steps that report their time, and lanes of steps that run in the background.

declare -A lanes=()
logs=$(mktemp -d)

clock() {
  echo "$((SECONDS / 60))m$((SECONDS % 60))s"
}

step() {
  local TIMEFORMAT="== took %0R s, and %0U + %0S s of the processors: $*"
  echo "== [$(clock)] $*"
  time "$@"
}

# start_lane NAME NICENESS COMMAND...
start_lane() {
  local name=$1 niceness=$2
  shift 2
  set -m # a group of its own, so that all of it can be ended
  (renice -n "$niceness" $BASHPID >/dev/null && set +m; "$@") </dev/null >"$logs/$name" 2>&1 &
  set +m
  lanes[$name]=$!
}

await_lane() {
  local status=0
  wait "${lanes[$1]}" || status=$?
  unset "lanes[$1]"
  cat "$logs/$1"
  return $status
}

end_lanes() {
  local lane
  for lane in "${lanes[@]}"; do kill -- "-$lane" 2>/dev/null || true; done
  rm -r "$logs"
}
trap end_lanes EXIT
