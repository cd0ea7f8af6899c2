#!/usr/bin/env bash
# Real etcd, ZooKeeper and PostgreSQL servers for the tests, from Debian's packages.
set -euo pipefail

usage() {
    cat >&2 <<'END'
usage: servers.sh install                          install the packages that are missing
       servers.sh run [--only STORE] COMMAND...    start the servers, run COMMAND, stop them
       servers.sh kill SERVER...                   inside `run`: kill -9, keeping the data
       servers.sh start SERVER...                  inside `run`: start those that are down
       servers.sh leader                           inside `run`: name the etcd cluster's leader

STORE   etcd, zookeeper or postgres
SERVER  etcd, etcd-secure, etcd-1, etcd-2, etcd-3, zookeeper, postgres or pgbouncer

COMMAND finds the servers in the variables SNOWMINT_TEST_*.
END
    exit 2
}

readonly PACKAGES=(etcd-server etcd-client zookeeper postgresql pgbouncer openssl procps)
readonly PASSWORD=open-sesame
readonly START_LIMIT=90
PATH=$PATH:/usr/sbin:/sbin
# Settings in the caller's environment are meant for other servers.
unset "${!ETCD@}" "${!PG@}" SNOWMINT_LEASE_PASSWORD

die() {
    echo "servers.sh: $*" >&2
    exit 1
}

install_packages() {
    local package missing=()
    for package in "${PACKAGES[@]}"; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || exec sudo "$0" install
    # Debian starts a service when it is installed, unless this file forbids it.
    local policy=/usr/sbin/policy-rc.d
    if [[ ! -e $policy ]]; then
        trap 'rm -f /usr/sbin/policy-rc.d' EXIT
        printf '#!/bin/sh\nexit 101\n' >$policy
        chmod +x $policy
    fi
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

# Everything from here to `run` works in the state folder.

# Below the ephemeral range, so that no outgoing connection takes a port while its server is down.
claim_ports() {
    local name number
    for name; do
        while
            number=$((20000 + RANDOM % 12000))
            grep -qs "$(printf ':%04X ' $number)" /proc/net/tcp /proc/net/tcp6 || grep -qsx $number ./*.port
        do :; done
        echo $number >"$name.port"
    done
}

port() { cat "$1.port"; }
address() { echo "127.0.0.1:$(port "$1")"; }

make_certificates() {
    local request=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2)
    "${request[@]}" -subj /CN=test-ca -keyout ca.key -out ca.pem
    "${request[@]}" -subj /CN=other-ca -keyout other-ca.key -out other-ca.pem
    "${request[@]}" -subj /CN=test-server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
        -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1
}

ctl() {
    local server=$1
    shift
    if [[ $server == etcd-secure ]]; then
        set -- --endpoints "https://$(address "$server")" --cacert ca.pem "$@"
    else
        set -- --endpoints "http://$(address "$server")" "$@"
    fi
    etcdctl --command-timeout 30s "$@"
}

# PostgreSQL and PgBouncer refuse to run as root.
exec_unprivileged() {
    ((EUID != 0)) || exec setpriv --reuid postgres --regid postgres --clear-groups "$@"
    exec "$@"
}

postgres_program() {
    printf '%s\n' /usr/lib/postgresql/*/bin/"$1" | sort -V | tail -n 1
}

prepare_etcd() {
    claim_ports etcd{,-secure,-1,-2,-3}{,.peer}
    export SNOWMINT_TEST_ETCD SNOWMINT_TEST_ETCD_SECURE SNOWMINT_TEST_ETCD_CLUSTER
    SNOWMINT_TEST_ETCD=$(address etcd)
    SNOWMINT_TEST_ETCD_SECURE=$(address etcd-secure)
    SNOWMINT_TEST_ETCD_CLUSTER=$(address etcd-1),$(address etcd-2),$(address etcd-3)
    servers+=(etcd{,-secure,-1,-2,-3})
}

prepare_zookeeper() {
    claim_ports zookeeper{,-secure}
    cat server.key server.pem >zookeeper-keys.pem
    cat >zookeeper.cfg <<END
dataDir=$PWD/zookeeper
clientPortAddress=127.0.0.1
clientPort=$(port zookeeper)
secureClientPortAddress=127.0.0.1
secureClientPort=$(port zookeeper-secure)
serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory
ssl.keyStore.location=$PWD/zookeeper-keys.pem
ssl.clientAuth=none
admin.enableServer=false
maxClientCnxns=0
preAllocSize=1024
END
    export SNOWMINT_TEST_ZOOKEEPER SNOWMINT_TEST_ZOOKEEPER_SECURE
    SNOWMINT_TEST_ZOOKEEPER=$(address zookeeper)
    SNOWMINT_TEST_ZOOKEEPER_SECURE=$(address zookeeper-secure)
    servers+=(zookeeper)
}

prepare_postgres() {
    claim_ports postgres pgbouncer
    mkdir -m 700 postgres
    ((EUID != 0)) || chown postgres postgres
    (exec_unprivileged "$(postgres_program initdb)" -D postgres -U postgres -E UTF8 --no-locale --no-sync)
    cp server.key server.pem postgres/
    ((EUID != 0)) || chown postgres postgres/server.*
    cat >>postgres/postgresql.conf <<END
listen_addresses = '127.0.0.1'
port = $(port postgres)
unix_socket_directories = ''
max_connections = 300
dynamic_shared_memory_type = mmap
ssl = on
ssl_cert_file = 'server.pem'
END
    cat >postgres/pg_hba.conf <<END
hostssl all app 127.0.0.1/32 scram-sha-256
host all postgres,snowmint 127.0.0.1/32 trust
END
    echo "\"snowmint\" \"$PASSWORD\"" >pgbouncer.users
    cat >pgbouncer.ini <<END
[databases]
snowmint = host=127.0.0.1 port=$(port postgres)
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $(port pgbouncer)
unix_socket_dir =
auth_type = scram-sha-256
auth_file = pgbouncer.users
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
server_login_retry = 1
END
    chmod 644 pgbouncer.{users,ini}
    export SNOWMINT_TEST_POSTGRES SNOWMINT_TEST_POSTGRES_ADDRESS SNOWMINT_TEST_PGBOUNCER
    SNOWMINT_TEST_POSTGRES_ADDRESS=$(address postgres)
    SNOWMINT_TEST_POSTGRES=postgres://snowmint@$SNOWMINT_TEST_POSTGRES_ADDRESS/snowmint
    SNOWMINT_TEST_PGBOUNCER=$(address pgbouncer)
    servers+=(postgres pgbouncer)
}

# In each store, the user `app` has the least privileges that docs/leases.md names.
add_users_etcd() {
    ctl etcd-secure user add "root:$PASSWORD"
    ctl etcd-secure user grant-role root root
    ctl etcd-secure role add app
    ctl etcd-secure role grant-permission app --prefix readwrite /snowmint/secure-
    ctl etcd-secure user add "app:$PASSWORD"
    ctl etcd-secure user grant-role app app
    ctl etcd-secure auth enable
}

# ZooKeeper's digest scheme has no list of users.
add_users_zookeeper() { :; }

add_users_postgres() {
    psql -Xq -v ON_ERROR_STOP=1 "postgres://postgres@$(address postgres)/postgres" <<END
CREATE ROLE snowmint LOGIN CREATEDB;
CREATE DATABASE snowmint OWNER snowmint;
CREATE ROLE app LOGIN PASSWORD '$PASSWORD';
CREATE DATABASE secure;
\\connect secure
CREATE TABLE snowmint_leases (namespace text, key text, value bytea NOT NULL, PRIMARY KEY (namespace, key));
GRANT SELECT, INSERT, UPDATE ON snowmint_leases TO app;
END
}

exec_etcd() {
    local name=$1 scheme=http members=("$1") member cluster='' tls=()
    [[ $name != etcd-[123] ]] || members=(etcd-{1,2,3})
    for member in "${members[@]}"; do
        cluster+=${cluster:+,}$member=http://$(address "$member.peer")
    done
    if [[ $name == etcd-secure ]]; then
        scheme=https
        tls=(--cert-file server.pem --key-file server.key)
    fi
    local client peer
    client=$scheme://$(address "$name")
    peer=http://$(address "$name.peer")
    exec etcd --name "$name" --data-dir "$name" --initial-cluster "$cluster" "${tls[@]}" \
        --listen-client-urls "$client" --advertise-client-urls "$client" \
        --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer"
}

exec_server() {
    case $1 in
    etcd*) exec_etcd "$1" ;;
    zookeeper)
        local jars
        jars=$(printf '%s:' /usr/share/java/{zookeeper,slf4j-simple,netty-{codec,resolver,transport-native-unix-common}}.jar)
        exec java -Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -cp "${jars%:}" \
            org.apache.zookeeper.server.ZooKeeperServerMain "$PWD/zookeeper.cfg"
        ;;
    postgres) exec_unprivileged "$(postgres_program postgres)" -D postgres ;;
    pgbouncer) exec_unprivileged pgbouncer pgbouncer.ini ;;
    esac
}

is_ready() {
    case $1 in
    # A refusal to read is an answer too.
    etcd*) [[ $(ctl "$1" --command-timeout 2s get ready 2>&1 && echo served) =~ served|"user name is empty" ]] ;;
    zookeeper) (exec 3<>"/dev/tcp/127.0.0.1/$(port "$1")" && printf srvr >&3 && timeout 2 grep -q ^Mode <&3) ;;
    postgres | pgbouncer) pg_isready -q -h 127.0.0.1 -p "$(port "$1")" -U snowmint -d snowmint ;;
    esac
}

start_servers() {
    local name
    for name; do
        [[ ! -e $name.pid ]] || continue
        touch "$name.pid"
        # The outer shell reaps the server, and removes its file once it is gone.
        (
            trap '' INT HUP
            exec_server "$name" &
            echo $! >"$name.pid"
            wait $! || true
            rm -f "$name.pid"
        ) </dev/null >>"$name.log" 2>&1 &
    done
    local limit=$((SECONDS + START_LIMIT))
    for name; do
        until is_ready "$name" 2>/dev/null; do
            [[ -e $name.pid ]] || die "$name stopped; if it is missing, run \`servers.sh install\`"$'\n'"$(tail "$name.log")"
            ((SECONDS < limit)) || die "$name is not ready after $START_LIMIT s"$'\n'"$(tail "$name.log")"
            sleep 0.1
        done
    done
}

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

name_leader() {
    local name
    for _ in {1..100}; do
        for name in etcd-{1,2,3}; do
            if [[ -e $name.pid && $(ctl "$name" endpoint status | cut -d, -f5) == *true ]]; then
                echo "$name"
                return
            fi
        done
        sleep 0.2
    done
    die "the etcd cluster has no leader"
}

clean_up() {
    cd "$SNOWMINT_TEST_STATE"
    # Unlike SIGKILL, this lets PostgreSQL free its shared memory.
    if [[ -s postgres.pid ]] && kill -QUIT "$(<postgres.pid)"; then await_exit postgres || true; fi
    kill_servers "${servers[@]}"
    cd /
    rm -rf "$SNOWMINT_TEST_STATE"
}

# A step's output is shown only if the script ends there.
quietly() {
    trap 'cat setup.log >&4' ERR
    "$@" >setup.log 2>&1
    trap - ERR
}

run() {
    local stores=(etcd zookeeper postgres) store caller=$PWD
    if [[ ${1-} == --only ]]; then
        [[ ${2-} =~ ^(etcd|zookeeper|postgres)$ ]] || usage
        stores=("$2")
        shift 2
    fi
    (($#)) || usage
    servers=()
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
    quietly make_certificates
    for store in "${stores[@]}"; do quietly "prepare_$store"; done
    start_servers "${servers[@]}" 4>&-
    for store in "${stores[@]}"; do quietly "add_users_$store"; done
    exec 4>&-
    cd "$caller"
    "$@"
}

enter_state() {
    [[ -d ${SNOWMINT_TEST_STATE-} ]] || die "this works only inside \`servers.sh run\`"
    cd "$SNOWMINT_TEST_STATE"
    local name
    for name; do
        [[ -e $name.port ]] || die "this run has no server named '$name'"
    done
}

subcommand=${1-}
shift || usage
case $subcommand in
install) install_packages ;;
run) run "$@" ;;
kill | start)
    (($#)) || usage
    enter_state "$@"
    "${subcommand}_servers" "$@"
    ;;
leader)
    enter_state etcd-1
    name_leader
    ;;
*) usage ;;
esac
