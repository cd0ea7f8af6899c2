//! No store here is ever called, so no host is contacted.

use store_tests::{Kind, for_each_store};

#[track_caller]
fn assert_refused(kind: Kind, url: &str, cause: &str) {
    let Err(error) = kind.open_with_debug(url) else { panic!("{url} was accepted") };
    assert!(!error.is_retryable());
    assert!(error.to_string().contains(cause), "{url} gave: {error}");
    assert!(!format!("{error:?}").contains("hunter"), "{url} gave: {error}");
}

fn a_bad_url_is_explained_without_its_password(kind: Kind) {
    for (rest, cause) in [
        ("u:hunter2@/x", "a host is missing"),
        ("u:hunter2@a,,b/x", "a host is missing"),
        ("u:hunter2@a b/x", r#""a b" is not a host name"#),
        ("u:hunter2@[::g]:1/x", "no IPv6 address"),
        ("u:hunter2@a:0/x", r#"the port of "a""#),
        ("u:hunter2@a:65536/x", r#"the port of "a""#),
        ("u:hunter2/x", r#"the port of "u""#),
        ("u:1/hunter2@a/x", "%2F"),
        ("u:1?hunter2@a/x", "%3F"),
        ("u:hunter2%ff@a/x", "password decodes to"),
        ("u:hunter2%00@a/x", "password decodes to"),
        ("u:hunter2@a/x?colour=red", r#""colour" is not one of"#),
        ("u@a/x?password=hunter2&hunter3", r#""password" is not one of"#),
        ("u@a/x?password=a@hunter2", "%40"),
        (":hunter2@a/x", "no user"),
        ("u:hunter2@a", "the URL has no"),
    ] {
        assert_refused(kind, &format!("{}://{rest}", kind.scheme()), cause);
    }
    assert_refused(kind, "redis://u:hunter2@a/x", "does not start with");
    assert_refused(
        kind,
        &kind.secure_url("u:hunter2", "a", "x", "no-such.pem"),
        r#"the CA file "no-such.pem""#,
    );
    assert_refused(kind, &kind.secure_url("u:hunter2", "a", "x", "Cargo.toml"), "no usable PEM certificate");
}
for_each_store!(a_bad_url_is_explained_without_its_password);

fn a_namespace_cannot_leave_its_prefix(kind: Kind) {
    for name in ["..", ".", "a/b", "a%2F..%2Fb", "a/", "a'--", "a%20b", "%C3%A9", &"a".repeat(65)] {
        assert_refused(kind, &kind.url("a", name), "the namespace");
    }
}
for_each_store!(a_namespace_cannot_leave_its_prefix);

fn debug_shows_the_servers_but_no_password(kind: Kind) {
    let (_, debug) = kind.open_with_debug(&format!("{}://u:hunter2@a:1,[::1]:2/x", kind.scheme())).unwrap();
    assert!(debug.contains("[a:1, [::1]:2]") && !debug.contains("hunter"), "{debug}");
}
for_each_store!(debug_shows_the_servers_but_no_password);

#[test]
fn unclear_tls_settings_are_refused() {
    assert_refused(Kind::Etcd, "etcd://a/x?tls=yes", r#"not "yes""#);
    assert_refused(Kind::Etcd, "etcd://a/x?tls", "has no value");
    assert_refused(Kind::ZooKeeper, "zk://a/x?tls=true&tls=false", "given twice");
    assert_refused(Kind::ZooKeeper, "zk://a/x?tls=false&ca=ca.pem", "also tls=false");
    assert_refused(Kind::Postgres, "postgresql://u@a/x?sslmode=prefer", r#"not "prefer""#);
    assert_refused(
        Kind::Postgres,
        "postgres://u@a/x?sslmode=disable&sslrootcert=ca.pem",
        "also sslmode=disable",
    );
}
