//! What is particular to Kubernetes. Every test here runs with the Role in `deploy/kubernetes`.

use snowmint::lease::Store;
use snowmint_kubernetes::KubernetesStore;
use store_tests::{
    Link, Proxy,
    child::with_environment,
    fresh_namespace,
    optional::{Optional, RUNTIME, kubernetes_as},
    patiently,
    servers::{action, setting},
};

use super::assert_fatal;

fn kubectl(arguments: &[&str]) -> String {
    action("kubectl", &[&["--namespace", "shop"], arguments].concat())
}

fn store_as(account: &str, namespace: &str) -> KubernetesStore {
    let _context = RUNTIME.enter();
    kubernetes_as(account, &setting("KUBERNETES"), namespace)
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn without_the_role_nothing_is_allowed() {
    let store = store_as("stranger", "orders");
    assert_fatal(store.get("key", patiently()), r#"cannot get resource "leases""#);
    assert_fatal(store.compare_and_swap("key", None, b"", patiently()), r#"cannot create resource "leases""#);
    let elsewhere = Optional::KubernetesUrl.open("k8s://default/orders");
    assert_fatal(elsewhere.get("key", patiently()), r#"in the namespace "default""#);
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn its_whole_seconds_never_make_a_correct_clock_look_fast() {
    let before = std::time::SystemTime::now();
    assert!(store_as("orders", "orders").now(patiently()).unwrap() >= Some(before));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_renewal_keeps_what_others_added_to_the_object() {
    let namespace = fresh_namespace();
    let (store, object) = (store_as("orders", &namespace), format!("lease/snowmint.{namespace}.key"));
    assert_eq!(store.compare_and_swap("key", None, b"1", patiently()), Ok(true));
    kubectl(&["label", &object, "team=payments"]);
    assert_eq!(store.compare_and_swap("key", Some(b"1"), b"2", patiently()), Ok(true));
    assert_eq!(kubectl(&["get", &object, "-o", "jsonpath={.metadata.labels.team}"]), "payments");

    kubectl(&["annotate", &object, "snowmint-record-"]);
    assert_fatal(store.get("key", patiently()), "has no annotation snowmint-record");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_namespace_is_removed_by_its_label_and_a_swap_does_not_bring_it_back() {
    let namespace = fresh_namespace();
    let store = store_as("orders", &namespace);
    assert_eq!(store.compare_and_swap("key", None, b"1", patiently()), Ok(true));
    kubectl(&["delete", "leases", "-l", &format!("snowmint-namespace={namespace}")]);
    assert_eq!(store.compare_and_swap("key", Some(b"1"), b"2", patiently()), Ok(false));
    assert_eq!(store.get("key", patiently()), Ok(None));
}

/// Runs `check` with `HTTPS_PROXY` set to a proxy at 127.0.0.2 that hangs up on everyone.
fn behind_a_proxy(no_proxy: &str, check: impl FnOnce(Box<dyn Store>)) {
    let proxy = Proxy::on("127.0.0.2", &setting("KUBERNETES"));
    proxy.set(Link::Closed);
    let variables = [("HTTPS_PROXY", &*format!("http://{}", proxy.address())), ("NO_PROXY", no_proxy)];
    with_environment(&variables, || check(Optional::KubernetesUrl.open("k8s://shop/proxied")));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_cluster_that_no_proxy_names_is_reached_directly() {
    for no_proxy in ["127.0.0.1", "*.example, 127.0.0.0/31", &setting("KUBERNETES"), "*"] {
        behind_a_proxy(no_proxy, |store| assert_eq!(store.get("key", patiently()), Ok(None)));
    }
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn any_other_cluster_is_reached_through_the_proxy() {
    for no_proxy in ["127.0.0.2", "127.0.0.1:1"] {
        behind_a_proxy(no_proxy, |store| assert!(store.get("key", patiently()).is_err()));
    }
}
