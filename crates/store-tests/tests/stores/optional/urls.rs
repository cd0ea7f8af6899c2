//! No store here is ever called, so no host is contacted.

use snowmint_redis::RedisStore;
use snowmint_sqlx::SqlxStore;
use store_tests::child::with_environment;

#[track_caller]
fn assert_refused(url: &str, cause: &str) {
    let Err(error) = snowmint_url::open(url) else { panic!("{url} was accepted") };
    assert!(error.to_string().contains(cause), "{url} gave: {error}");
    assert!(!format!("{error:?}").contains("hunter"), "{url} gave: {error}");
}

#[test]
fn a_bad_url_is_explained_without_its_password() {
    for (url, cause) in [
        ("mysql://u:hunter2@a", "no database"),
        ("mysql://:hunter2@a/x", "no user"),
        ("mysql://u:hunter2@a/x?namespce=n", r#""namespce" is not one of"#),
        ("mysql://u:hunter2@a/x?namespace=a%20b", "the namespace"),
        ("mysql://u:hunter2@a/x?ssl-mode=yes", r#"not "yes""#),
        ("mysql://u:hunter2@a/x?ssl-mode=required&sslmode=disabled", "given twice"),
        ("mysql://u:hunter2@a/x?ssl-ca=no-such.pem", r#"the ssl-ca file "no-such.pem""#),
        ("mysql://u:hunter2@a/x?ssl-cert=Cargo.toml", "both ssl-cert and ssl-key"),
        ("redis://:hunter2@a/orders", "is not a number"),
        ("redis://:hunter2@a/-1", "is not a number"),
        ("redis://a,password=hunter2", "a password inside"),
        ("redis://a/0,auth=hunter2", "is not a number"),
        ("redis://a?namespace=a?password=hunter2", "a password inside"),
        ("mysql://u@a/x;password=hunter2", "a password inside"),
        ("k8s://shop/orders,token=hunter2", "takes no user"),
        ("redis://hunter2@a", "has no password"),
        ("redis://:hunter2@a?ca=ca.pem", "write rediss://"),
        ("rediss://:hunter2@a?ca=no-such.pem", r#"the CA file "no-such.pem""#),
        ("rediss://:hunter2@a?cert=client.pem", "cert is given without key"),
        ("k8s:shop/orders", "does not start with k8s://"),
        ("k8s://orders", "only one name"),
        ("k8s://u:hunter2@a/orders", "takes no user"),
        ("k8s://shop/orders?namespace=x", "takes no user, server or parameter"),
        ("k8s:///orders", r#"the Kubernetes namespace """#),
        ("k8s://shop/my_orders", r#"the namespace "my_orders""#),
        ("k8s://shop/a/b", r#"the namespace "a/b""#),
        ("k8s://shop/orders-", "no '-' at either end"),
        ("mongodb://u:hunter2@a", "a lease URL starts with"),
    ] {
        assert_refused(url, cause);
    }
}

#[test]
fn urls_are_taken_as_applications_write_them() {
    for url in [
        "mysql://u:p@a:3306/x?ssl-mode=REQUIRED&charset=utf8mb4&statement-cache-capacity=0",
        "MariaDB://u@localhost/x?socket=/run/mysqld/mysqld.sock",
        "redis://a",
        "redis://a/",
        "redis://default:p@a:6379/2?protocol=resp3",
    ] {
        assert_eq!(snowmint_url::open(url).err(), None, "{url}");
    }
}

#[test]
fn space_around_a_network_url_changes_nothing() {
    let refusal = |url: &str| RedisStore::new(url).unwrap_err().to_string();
    // Only a URL that asks for TLS gets as far as reading this file.
    assert_eq!(refusal(" rediss://a?ca=no-such.pem\n"), refusal("rediss://a?ca=no-such.pem"));
    assert_refused(" k8s://orders\n", "only one name");
}

#[test]
fn debug_shows_the_servers_but_no_password() {
    let client = redis::Client::open("redis://u:hunter2@a:1").unwrap();
    for debug in [
        format!("{:?}", SqlxStore::mysql_url("mysql://u:hunter2@a:1/x").unwrap()),
        format!("{:?}", RedisStore::new("redis://u:hunter2@a:1").unwrap()),
        format!("{:?}", RedisStore::from_client(client, "x").unwrap()),
    ] {
        assert!(debug.contains("[a:1]") && !debug.contains("hunter"), "{debug}");
    }
}

#[test]
fn a_kubeconfig_that_cannot_be_read_is_not_replaced_by_the_pod() {
    // Without a port, even a wrong turn to the pod's account would end before it read any credentials.
    let environment = [
        ("KUBECONFIG", "no-such-file"),
        ("KUBERNETES_SERVICE_HOST", "127.0.0.1"),
        ("KUBERNETES_SERVICE_PORT", ""),
    ];
    with_environment(&environment, || assert_refused("k8s://shop/orders", "KUBECONFIG cannot be used"));
}

#[test]
fn without_a_pod_or_a_kubeconfig_no_cluster_is_guessed() {
    let environment = [
        ("KUBECONFIG", ""),
        ("KUBERNETES_SERVICE_HOST", ""),
        ("KUBERNETES_SERVICE_PORT", ""),
        ("HOME", "no-such-folder"),
    ];
    with_environment(&environment, || assert_refused("k8s://shop/orders", "KUBECONFIG is not set"));
}

#[test]
fn a_malformed_kubeconfig_is_not_quoted() {
    let file = concat!(env!("CARGO_TARGET_TMPDIR"), "/malformed-kubeconfig");
    std::fs::write(file, "users: [{name: app, user: {token: [hunter2}}]").unwrap();
    with_environment(&[("KUBECONFIG", file)], || {
        assert_refused("k8s://shop/orders", "the file is malformed")
    });
}
