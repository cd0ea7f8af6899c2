# shellcheck shell=bash
# Redis from Debian. To test Valkey instead, set SNOWMINT_REDIS_SERVER to the path of its `valkey-server`.

REDIS_6_HOME=${XDG_CACHE_HOME:-$HOME/.cache}/snowmint-ci/redis-6.2

packages_redis() { echo redis-server; }

install_redis() {
    [[ ! -x $REDIS_6_HOME/bin/redis-server ]] || return 0
    command -v micromamba >/dev/null || die "Debian has no Redis 6.2: install micromamba, to get conda-forge's"
    micromamba create -q -y -p "$REDIS_6_HOME" -c conda-forge redis-server=6.2
}

# Makes the server $1, not yet started. Any more arguments are lines of its settings. It saves only when told to.
create_redis() {
    claim_ports "$1"
    kind=redis add_servers "$1"
    mkdir "$1"
    printf '%s\n' 'bind 127.0.0.1' "port $(port "$1")" "dir $PWD/$1" 'save ""' 'repl-diskless-sync-delay 0' \
        "${@:2}" >"$1.conf"
}

# The user `app` has the least privileges that the store's page names.
prepare_redis() {
    claim_ports redis-secure
    create_redis redis "tls-port $(port redis-secure)" "tls-cert-file $PWD/server.pem" "tls-key-file $PWD/server.key" \
        'tls-auth-clients no' \
        "user app on >$PASSWORD ~snowmint:secure-* +eval +hget +hmget +hset +info +time +select +wait +scan +client|info"
    export SNOWMINT_TEST_REDIS SNOWMINT_TEST_REDIS_SECURE
    SNOWMINT_TEST_REDIS=$(address redis)
    SNOWMINT_TEST_REDIS_SECURE=$(address redis-secure)
}

exec_redis() {
    local mode=()
    [[ $1 != *-sentinel ]] || mode=(--sentinel)
    [[ $1 != redis6-* ]] || exec "$REDIS_6_HOME/bin/redis-server" "$PWD/$1.conf"
    exec "${SNOWMINT_REDIS_SERVER:-redis-server}" "$PWD/$1.conf" "${mode[@]}"
}

# Runs redis-cli on the server $1.
action_redis_cli() { redis-cli -h 127.0.0.1 -p "$(port "$1")" "${@:2}"; }

is_ready_redis() { [[ $(action_redis_cli "$1" ping) =~ PONG|NOAUTH ]]; }

# Starts a server named $1 for one test, with any more arguments as its settings. Prints its address. If the
# name ends in -sentinel, it is a Sentinel. If it starts with redis6-, it is Redis 6.2.
action_new_redis() {
    create_redis "$@"
    start_servers "$1"
    address "$1"
}

# Prints a port that no other server will get, for a setting such as cluster-port.
action_spare_port() {
    claim_ports "$1"
    port "$1"
}
