# shellcheck shell=bash
# etcd: a plain server, and one with TLS and users.

packages_etcd() { echo etcd-server etcd-client; }

ctl() {
    local server=$1
    shift
    if [[ $server == *-secure ]]; then
        set -- --endpoints "https://$(address "$server")" --cacert ca.pem "$@"
    elif [[ $server == *-certified ]]; then
        set -- --endpoints "https://$(address "$server")" --cacert ca.pem --cert client.pem --key client.key "$@"
    else
        set -- --endpoints "http://$(address "$server")" "$@"
    fi
    etcdctl --command-timeout 30s "$@"
}

prepare_etcd() {
    claim_ports etcd{,-secure}{,.peer}
    export SNOWMINT_TEST_ETCD SNOWMINT_TEST_ETCD_SECURE
    SNOWMINT_TEST_ETCD=$(address etcd)
    SNOWMINT_TEST_ETCD_SECURE=$(address etcd-secure)
    add_servers etcd{,-secure}
}

exec_etcd() {
    local name=$1 scheme=http members=("$1") member cluster='' state=new tls=()
    [[ $name != *-[123] ]] || members=("${name%-?}"-{1,2,3})
    [[ $name != *-learner ]] || members+=("${name%-learner}") state=existing
    for member in "${members[@]}"; do
        cluster+=${cluster:+,}$member=http://$(address "$member.peer")
    done
    if [[ $name == *-secure || $name == *-certified ]]; then
        scheme=https
        tls=(--cert-file server.pem --key-file server.key)
    fi
    [[ $name != *-certified ]] || tls+=(--client-cert-auth --trusted-ca-file ca.pem)
    local client peer
    client=$scheme://$(address "$name")
    peer=http://$(address "$name.peer")
    # With the usual cost, many logins at once time out on a busy machine.
    exec etcd --name "$name" --data-dir "$name" --bcrypt-cost 4 \
        --initial-cluster "$cluster" --initial-cluster-state $state "${tls[@]}" \
        --listen-client-urls "$client" --advertise-client-urls "$client" \
        --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer"
}

# A refusal to read is an answer too.
is_ready_etcd() {
    if [[ $1 == *-learner ]]; then
        ctl "$1" --command-timeout 2s endpoint status >/dev/null
        return
    fi
    [[ $(ctl "$1" --command-timeout 2s get ready 2>&1 && echo served) =~ served|"user name is empty" ]]
}

# The user `app` has the least privileges that the store's page names.
set_up_etcd() {
    local server=${1-etcd-secure}
    ctl "$server" user add "root:$PASSWORD"
    ctl "$server" user grant-role root root
    ctl "$server" role add app
    ctl "$server" role grant-permission app --prefix readwrite /snowmint/secure-
    ctl "$server" user add "app:$PASSWORD"
    ctl "$server" user grant-role app app
    ctl "$server" auth enable
}

# Runs etcdctl as root on the server $1, which has users.
action_etcd_root() { ctl "$1" --user "root:$PASSWORD" "${@:2}"; }

# Names the leader among these members.
action_leader() {
    local name
    for _ in {1..100}; do
        for name; do
            if [[ -e $name.pid && $(ctl "$name" endpoint status | cut -d, -f5) == *true ]]; then
                echo "$name"
                return
            fi
        done
        sleep 0.2
    done
    die "the etcd cluster has no leader"
}

# Starts a server named $1 for one test, and prints its address. If the name ends in -certified, the server asks
# for a client certificate. If it ends in -secure, the server has TLS and users.
action_new_etcd() {
    claim_ports "$1" "$1.peer"
    kind=etcd add_servers "$1"
    start_servers "$1"
    [[ $1 != *-secure ]] || set_up_etcd "$1" >&2
    address "$1"
}

# Starts a cluster of $1-1, $1-2 and $1-3 for one test, and prints their addresses.
action_new_etcd_cluster() {
    claim_ports "$1"-{1,2,3}{,.peer}
    kind=etcd add_servers "$1"-{1,2,3}
    start_servers "$1"-{1,2,3}
    echo "$(address "$1-1"),$(address "$1-2"),$(address "$1-3")"
}

# Adds a learner, a member that copies the log but serves no requests, to the server $1. Prints its address.
action_new_etcd_learner() {
    local name=$1-learner
    claim_ports "$name" "$name.peer"
    ctl "$1" member add "$name" --learner --peer-urls "http://$(address "$name.peer")" >&2
    kind=etcd add_servers "$name"
    start_servers "$name"
    address "$name"
}

action_save_etcd() { ctl "$1" snapshot save "$1.snapshot"; }

# Replaces the server $1 with its saved snapshot. With the same flags as before, it keeps its cluster ID.
action_restore_etcd() {
    local peer
    peer=http://$(address "$1.peer")
    etcdctl snapshot restore "$1.snapshot" --name "$1" --data-dir "$1.restored" \
        --initial-cluster "$1=$peer" --initial-advertise-peer-urls "$peer"
    kill_servers "$1"
    rm -r "$1"
    mv "$1.restored" "$1"
    start_servers "$1"
}
