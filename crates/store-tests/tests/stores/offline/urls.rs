//! No store here is ever called, so no host is contacted.

use store_tests::{Kind, child::with_environment, for_each_store};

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
        ("a,password=hunter2/x", "a password inside"),
        ("a,auth=hunter2/x", r#""auth=..." is not a host name"#),
        ("u;Pwd=hunter2@a/x", "a password inside"),
        ("a/x;password=hunter2", "a password inside"),
        ("a/x%20password%3Dhunter2", "a password inside"),
        ("a/x?namespace=a?password=hunter2", "a password inside"),
        ("a/x?password%3Dhunter2", "a password inside"),
        ("a/x?password:hunter2", r#""password:..." is not one of"#),
        ("u:hunter2@a/x?colour=red", r#""colour" is not one of"#),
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

/// PostgreSQL has defaults for these parts, and takes a password as a parameter.
#[test]
fn etcd_and_zookeeper_need_every_part() {
    for kind in [Kind::Etcd, Kind::ZooKeeper] {
        for (rest, cause) in [
            ("u@a/x?password=hunter2&hunter3", r#""password" is not one of"#),
            ("u@a/x?password=a@hunter2", "%40"),
            (":hunter2@a/x", "no user"),
            ("u:hunter2@a", "the URL has no"),
        ] {
            assert_refused(kind, &format!("{}://{rest}", kind.scheme()), cause);
        }
    }
}

#[test]
fn a_bad_postgres_parameter_is_named() {
    for (query, cause) in [
        ("sslmod=require", r#""sslmod" is not one of"#),
        ("pg_bouncer=true", r#""pg_bouncer" is not one of"#),
        ("schema=other", "search_path"),
        ("a%20b=1", "is not one of"),
        ("password=hunter2&hunter3", "%26"),
        ("password=a&hunter3=b", "%26"),
        ("namespace=a?key=hunter3", r#"the namespace "a?key=...""#),
        ("sslmode=require;auth=hunter3", r#"not "require;auth=...""#),
        ("connect_timeout=soon", r#"connect_timeout cannot be "soon""#),
        ("channel_binding=yes", r#"channel_binding cannot be "yes""#),
        ("target_session_attrs=standby", "takes writes"),
        ("gssencmode=require", "use TLS"),
        ("sslnegotiation=direct", "needs sslmode=require"),
        ("host=a,b,c&port=1,2", "2 ports for 3 hosts"),
        ("port=0", r#"the port "0""#),
        ("sslmode=require&ssl-mode=require", "given twice"),
        ("sslcert=client.pem", "sslcert is given without sslkey"),
        ("sslcert=no-such.pem&sslkey=no-such.key", r#"the certificate file "no-such.pem""#),
    ] {
        assert_refused(Kind::Postgres, &format!("postgres://u:hunter2@a/x?{query}"), cause);
    }
}

#[test]
fn postgres_finds_its_servers_as_libpq_does() {
    with_environment(&[("PGHOST", "usual"), ("PGPORT", "7")], || {
        for (url, servers) in [
            ("postgres://", "[usual:7]"),
            ("postgres:///x?host=a,b&port=1,2", "[a:1, b:2]"),
            ("postgres://u@a:1/x?host=b", "[b:1]"),
            ("postgres://a/x?user=me@example.com&port=2", "[a:2]"),
            ("postgres://%2Frun%2Fpostgresql:3/x", "[/run/postgresql:3]"),
            // Unlike in libpq, a URL that names a host ignores `PGPORT`.
            ("postgres://u@a/x", "[a:5432]"),
        ] {
            let (_, debug) = Kind::Postgres.open_with_debug(url).unwrap();
            assert!(debug.contains(servers), "{url} gave {debug}");
        }
    });
}

fn a_namespace_cannot_leave_its_prefix(kind: Kind) {
    // ZooKeeper takes the first part for a chroot.
    if kind != Kind::ZooKeeper {
        assert_refused(kind, &kind.url("a", "a/b"), "the namespace");
    }
    for name in ["..", ".", "/a", "a%2F..%2Fb", "a/", "a'--", "a%20b", "%C3%A9", &"a".repeat(65)] {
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
    assert_refused(Kind::Postgres, "postgresql://u@a/x?sslmode=maybe", r#"not "maybe""#);
    assert_refused(
        Kind::Postgres,
        "postgres://u@a/x?sslmode=no-verify&sslrootcert=ca.pem",
        "also sslmode=no-verify",
    );
    assert_refused(Kind::Etcd, "etcd://a/x?key=client.key", "key is given without cert");
    assert_refused(
        Kind::Postgres,
        "postgres://u@a/x?sslmode=disable&sslrootcert=ca.pem",
        "also sslmode=disable",
    );
}
