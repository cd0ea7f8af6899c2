#!/usr/bin/env bash
# Real servers for the tests. Each kind has a file, servers/KIND.sh, with these functions:
#
#   packages_KIND        prints the Debian packages that it needs
#   install_KIND         optional: installs what Debian does not have, unless it is there
#   prepare_KIND         calls claim_ports and add_servers, writes settings, exports SNOWMINT_TEST_*
#   exec_KIND SERVER     replaces the shell with the server
#   is_ready_KIND SERVER succeeds once the server answers
#   set_up_KIND          optional: runs once the kind's servers are ready, for example to add users
#   stop_KIND SERVER     optional: a gentler end than kill -9
#   action_NAME ARG...   optional: `servers.sh NAME ARG...`, for tests to call inside `run`
#
# All but the first two run in the state folder, which is new for each run.
set -euo pipefail

usage() {
    cat >&2 <<END
usage: servers.sh install [KIND...]                     install what is missing
       servers.sh run [--only KIND,...] COMMAND...      start the servers, run COMMAND, stop them
       servers.sh kill SERVER...                        inside \`run\`: kill -9, keeping the data
       servers.sh stop SERVER...                        inside \`run\`: the same, more gently if the kind can
       servers.sh start SERVER...                       inside \`run\`: start those that are down
       servers.sh ACTION ARGUMENT...                    inside \`run\`: see the files in servers/

KIND    ${KINDS[*]}
ACTION  $(compgen -A function action_ | cut -d_ -f2- | xargs)

COMMAND finds the servers in the variables SNOWMINT_TEST_*. Their data is kept in TMPDIR. Tests are much quicker
if that is in memory, as /dev/shm is.
END
    exit 2
}

readonly PASSWORD=open-sesame
readonly START_LIMIT=180
readonly PORTS_PER_RUN=200
PATH=$PATH:/usr/sbin:/sbin
# Settings in the caller's environment are meant for other servers.
unset "${!ETCD@}" "${!PG@}" SNOWMINT_LEASE_PASSWORD

KINDS=()
for part in "$(dirname "$0")"/servers/*.sh; do
    KINDS+=("$(basename "$part" .sh)")
    # shellcheck source=/dev/null
    source "$part"
done

die() {
    echo "servers.sh: $*" >&2
    exit 1
}

check_kinds() {
    local kind
    for kind; do
        [[ " ${KINDS[*]} " == *" $kind "* ]] || die "no kind of server is named '$kind'; there are: ${KINDS[*]}"
    done
}

call_if_defined() {
    if declare -F "$1" >/dev/null; then "$@"; fi
}

install_debian_packages() {
    local package missing=() sudo=()
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || sudo=(sudo)
    # Debian starts a service when it is installed, unless this file forbids it.
    local policy=/usr/sbin/policy-rc.d
    if [[ ! -e $policy ]]; then
        # shellcheck disable=SC2064 # the variables are gone when the trap runs
        trap "${sudo[*]} rm -f $policy" EXIT
        printf '#!/bin/sh\nexit 101\n' | "${sudo[@]}" tee $policy >/dev/null
        "${sudo[@]}" chmod +x $policy
    fi
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

install_kinds() {
    (($#)) || set -- "${KINDS[@]}"
    check_kinds "$@"
    local kind packages=(openssl procps) more
    for kind; do
        read -ra more <<<"$("packages_$kind")"
        packages+=("${more[@]}")
    done
    install_debian_packages "${packages[@]}"
    for kind; do call_if_defined "install_$kind"; done
}

# Everything from here to `run` works in the state folder.

# Each run locks a range of ports for as long as it lasts, so runs can share a machine. The ranges are below
# the ephemeral ports, so that no outgoing connection takes a port while its server is down.
lock_port_range() {
    local first lock used number hex
    for ((first = 20000; first < 32000; first += PORTS_PER_RUN)); do
        lock=/tmp/snowmint-ports.$first
        mkdir -p "$lock"
        exec 5<"$lock"
        if flock -n 5; then
            # Ports that something else uses, or has just used, are left out.
            used=$(cat /proc/net/tcp{,6} 2>/dev/null || true)
            for ((number = first; number < first + PORTS_PER_RUN; number++)); do
                printf -v hex ':%04X ' $number
                [[ $used == *"$hex"* ]] || echo $number
            done >ports
            return
        fi
    done
    die "every range of ports is locked by another run"
}

claim_ports() (
    # Tests add servers from several threads.
    exec 6<ports
    flock 6
    mapfile -t free <ports
    (($# <= ${#free[@]})) || die "this run has no port left for $1"
    for name; do
        echo "${free[0]}" >"$name.port"
        free=("${free[@]:1}")
    done
    printf '%s\n' "${free[@]}" | grep . >ports || true
)

port() { echo "$(<"$1.port")"; }
address() { echo "127.0.0.1:$(<"$1.port")"; }

# Asking this first spares the machine many starts of a client program.
is_listening() { [[ ! -e $1.port ]] || : <>"/dev/tcp/127.0.0.1/$(<"$1.port")"; }

# Makes servers known, as being of the kind in $kind. Those added by prepare_KIND start with the run.
add_servers() {
    local name
    for name; do echo "$kind" >"$name.kind"; done
}

all_servers() { basename -s .kind ./*.kind; }

make_certificates() {
    local request=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2)
    "${request[@]}" -subj /CN=test-ca -keyout ca.key -out ca.pem
    "${request[@]}" -subj /CN=other-ca -keyout other-ca.key -out other-ca.pem
    "${request[@]}" -subj /CN=test-server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
        -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1
    "${request[@]}" -subj /CN=certified -keyout client.key -out client.pem -CA ca.pem -CAkey ca.key \
        -addext basicConstraints=CA:FALSE
    "${request[@]}" -subj /CN=self-signed -keyout self-signed.key -out self-signed.pem \
        -addext subjectAltName=IP:127.0.0.1
}

start_servers() {
    local name
    for name; do
        [[ ! -e $name.pid ]] || continue
        touch "$name.pid"
        # The outer shell reaps the server, and removes its file once it is gone.
        (
            trap '' INT HUP
            "exec_$(<"$name.kind")" "$name" &
            echo $! >"$name.pid"
            wait $! || true
            rm -f "$name.pid"
        ) </dev/null >>"$name.log" 2>&1 &
    done
    local limit=$((SECONDS + START_LIMIT))
    for name; do
        until { is_listening "$name" && "is_ready_$(<"$name.kind")" "$name"; } 2>/dev/null; do
            [[ -e $name.pid ]] || die "$name stopped; if it is missing, run \`servers.sh install\`"$'\n'"$(tail "$name.log")"
            ((SECONDS < limit)) || die "$name is not ready after $START_LIMIT s"$'\n'"$(tail "$name.log")"
            sleep 0.2
        done
    done
}

# Sends the signal $2 to the server $1, such as STOP or CONT.
action_signal() { kill -s "$2" "$(<"$1.pid")"; }

await_exit() {
    local limit=$((SECONDS + 20))
    while [[ -e $1.pid ]] && ((SECONDS < limit)); do sleep 0.05; done
    [[ ! -e $1.pid ]]
}

kill_servers() {
    local name pid
    for name; do
        pid=$(cat "$name.pid" 2>/dev/null) || continue
        # Stopped first, so that PostgreSQL starts no new child meanwhile.
        kill -STOP "$pid" 2>/dev/null || true
        pkill -KILL -P "$pid" || true
        kill -KILL "$pid" 2>/dev/null || true
        await_exit "$name" || echo "servers.sh: $name (process $pid) did not end" >&2
    done
}

stop_servers() {
    local name
    for name; do
        [[ ! -s $name.pid ]] || call_if_defined "stop_$(<"$name.kind")" "$name" || true
        kill_servers "$name"
    done
}

# Makes a copy of the data folder of the server $1, which is down meanwhile.
action_copy_data() {
    stop_servers "$1"
    cp -a "$1" "$1.copy"
    start_servers "$1"
}

# Starts the server $1 from that copy instead.
action_put_data_back() {
    stop_servers "$1"
    mv "$1" "$1.lost"
    mv "$1.copy" "$1"
    start_servers "$1"
}

clean_up() {
    cd "$SNOWMINT_TEST_STATE"
    local name
    # A start that is still under way would leave its servers behind.
    wait
    for name in $(all_servers); do stop_servers "$name" & done
    wait
    cd /
    rm -rf "$SNOWMINT_TEST_STATE"
}

# A step's output is shown only if the script ends there.
quietly() {
    trap 'cat "${kind-run}.setup.log" >&4' ERR
    "$@" >"${kind-run}.setup.log" 2>&1
    trap - ERR
}

# Starts the servers of the kind in $kind, and sets them up.
start_kind() {
    local servers
    mapfile -t servers < <(grep -lx "$kind" ./*.kind | xargs basename -s .kind)
    start_servers "${servers[@]}" 4>&-
    quietly call_if_defined "set_up_$kind"
}

run() {
    local kinds=("${KINDS[@]}") kind starts=() start has_failed=0 caller=$PWD
    if [[ ${1-} == --only ]]; then
        [[ ${2-} ]] || usage
        IFS=, read -ra kinds <<<"$2"
        check_kinds "${kinds[@]}"
        shift 2
    fi
    (($#)) || usage
    SNOWMINT_TEST_STATE=$(mktemp -d -t snowmint-servers.XXXXXX)
    export SNOWMINT_TEST_STATE SNOWMINT_TEST_PASSWORD=$PASSWORD
    trap clean_up EXIT
    trap 'exit 129' HUP
    trap 'exit 130' INT
    trap 'exit 143' TERM
    cd "$SNOWMINT_TEST_STATE"
    chmod 755 .
    set -E
    exec 4>&2
    lock_port_range
    quietly make_certificates
    for kind in "${kinds[@]}"; do
        quietly "prepare_$kind"
        start_kind &
        starts+=($!)
    done
    for start in "${starts[@]}"; do wait "$start" || has_failed=1; done
    ((!has_failed)) || exit 1
    exec 4>&-
    cd "$caller"
    "$@" 5<&-
}

enter_state() {
    [[ -d ${SNOWMINT_TEST_STATE-} ]] || die "this works only inside \`servers.sh run\`"
    cd "$SNOWMINT_TEST_STATE"
    local name
    for name; do
        [[ -e $name.kind ]] || die "this run has no server named '$name'"
    done
}

subcommand=${1-}
shift || usage
case $subcommand in
install) install_kinds "$@" ;;
run) run "$@" ;;
kill | stop | start)
    (($#)) || usage
    enter_state "$@"
    "${subcommand}_servers" "$@"
    ;;
*)
    declare -F "action_$subcommand" >/dev/null || usage
    enter_state
    "action_$subcommand" "$@"
    ;;
esac
