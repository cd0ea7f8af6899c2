# shellcheck shell=bash
# A Kubernetes API server with RBAC on, over an etcd of its own. It has no nodes, so it runs no pods.

KUBERNETES_HOME=${XDG_CACHE_HOME:-$HOME/.cache}/snowmint-ci/kubernetes
KUBERNETES_MANIFESTS=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../deploy/kubernetes")
# The caller's own cluster must never be reached.
unset "${!KUBERNETES_SERVICE_@}" "${!KUBE_RS_@}"
export KUBECONFIG=/dev/null

packages_kubernetes() { echo etcd-server etcd-client curl; }

install_kubernetes() {
    [[ ! -x $KUBERNETES_HOME/bin/kube-apiserver ]] || return 0
    command -v micromamba >/dev/null || die "Debian has no kube-apiserver: install micromamba, to get conda-forge's"
    micromamba create -q -y -p "$KUBERNETES_HOME" -c conda-forge kubernetes-{server,client}=1.34
}

# kubernetes_config USER TOKEN
kubernetes_config() {
    cat >"kubeconfig-$1" <<END
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: $1}}]
clusters: [{name: test, cluster: {server: "https://$(address kubernetes)", certificate-authority: "$PWD/ca.pem"}}]
users: [{name: $1, user: {token: "$2"}}]
END
}

prepare_kubernetes() {
    claim_ports kubernetes kubernetes-etcd{,.peer}
    openssl ecparam -name prime256v1 -genkey -noout -out kubernetes-accounts.key
    echo "$PASSWORD,admin,1,system:masters" >kubernetes-tokens.csv
    kubernetes_config admin "$PASSWORD"
    # Clients would ask a proxy even for a loopback address.
    unset HTTPS_PROXY https_proxy
    export SNOWMINT_TEST_KUBERNETES KUBECONFIG=$PWD/kubeconfig-orders
    SNOWMINT_TEST_KUBERNETES=$(address kubernetes)
    add_servers kubernetes kubernetes-etcd
}

exec_kubernetes() {
    local etcd peer
    etcd=http://$(address kubernetes-etcd)
    peer=http://$(address kubernetes-etcd.peer)
    case $1 in
    kubernetes-etcd)
        exec etcd --name "$1" --data-dir "$1" --initial-cluster "$1=$peer" \
            --listen-client-urls "$etcd" --advertise-client-urls "$etcd" \
            --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer"
        ;;
    kubernetes-controllers)
        exec "$KUBERNETES_HOME/bin/kube-controller-manager" --kubeconfig kubeconfig-admin --secure-port 0 \
            --leader-elect=false --controllers deployment,replicaset,serviceaccount,statefulset
        ;;
    esac
    exec "$KUBERNETES_HOME/bin/kube-apiserver" --etcd-servers "$etcd" --cert-dir "$1" \
        --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$(port "$1")" \
        --tls-cert-file server.pem --tls-private-key-file server.key \
        --authorization-mode RBAC --token-auth-file kubernetes-tokens.csv \
        --service-account-issuer snowmint-test --service-account-key-file kubernetes-accounts.key \
        --service-account-signing-key-file kubernetes-accounts.key \
        --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24
}

is_ready_kubernetes() {
    case $1 in
    kubernetes-etcd) etcdctl --endpoints "http://$(address "$1")" --command-timeout 2s get ready ;;
    kubernetes-controllers) action_kubectl -n shop get serviceaccount default >/dev/null ;;
    *)
        curl -fs --noproxy '*' -m 10 -o /dev/null --cacert ca.pem -H "Authorization: Bearer $PASSWORD" \
            "https://$(address "$1")/readyz"
        ;;
    esac
}

# Starts another API server of the same cluster, named $1, for one test. Prints its address.
action_new_kubernetes() {
    claim_ports "$1"
    kind=kubernetes add_servers "$1"
    start_servers "$1"
    address "$1"
}

# Starts the controllers that make pods from the manifests. The pods stay pending.
action_new_kubernetes_controllers() {
    kind=kubernetes add_servers kubernetes-controllers
    start_servers kubernetes-controllers
}

# Runs kubectl as the administrator.
action_kubectl() {
    "$KUBERNETES_HOME/bin/kubectl" --kubeconfig "$PWD/kubeconfig-admin" --cache-dir "$PWD/kubectl-cache" "$@"
}

# The tests run as the account `orders`, with the Role that users are given. `stranger` has no Role.
set_up_kubernetes() {
    action_kubectl create namespace shop
    action_kubectl -n shop apply --validate=strict -f "$KUBERNETES_MANIFESTS/role.yaml"
    action_kubectl -n shop create serviceaccount stranger
    local account
    for account in orders stranger; do
        kubernetes_config $account "$(action_kubectl -n shop create token $account --duration 24h)"
    done
}
