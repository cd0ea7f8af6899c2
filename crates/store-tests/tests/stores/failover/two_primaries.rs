//! URLs whose hosts take writes and do not share their data.

use std::time::Instant;

use snowmint::lease::Store;
#[cfg(feature = "optional-stores")]
use store_tests::optional::Optional;
use store_tests::{
    Kind, Link, PATIENCE, Proxy, patiently,
    servers::{Server, sql_at},
};

/// `diverge` makes the second server take writes too.
fn neither_is_used(open: impl Fn(&str) -> Box<dyn Store>, old: Server, new: &Server, diverge: impl FnOnce()) {
    let both = |one: &str, other: &str| open(&format!("{one},{other}"));
    let write = |store: &dyn Store, key| store.compare_and_swap(key, None, b"", patiently());
    assert_eq!(write(&open(old.address()), "before"), Ok(true));
    diverge();

    let (first, second) = (old.address(), new.address());
    for store in [both(second, first), both(first, second)] {
        let error = write(&store, "during").unwrap_err();
        let message = error.to_string();
        assert!(error.is_retryable() && message.contains("both take writes"), "{error:?}");
        assert!(message.contains(first) && message.contains(second), "{message}");
    }

    // Two ways to one server are no conflict, and a host that is silent is not waited for.
    let (alias, silent, started) = (Proxy::to(second), Proxy::dead_end(Link::Silent), Instant::now());
    let store = open(&format!("{},{second},{}", silent.address(), alias.address()));
    assert_eq!(write(&store, "aliased"), Ok(true));
    eprintln!("with a silent host, the first call took {:.2?}", started.elapsed());
    assert!(started.elapsed() < PATIENCE / 4);

    let store = both(first, second);
    drop(old);
    assert_eq!(write(&store, "during"), Ok(true));
}

fn usual(kind: Kind) -> impl Fn(&str) -> Box<dyn Store> {
    move |hosts| kind.open(&kind.url(hosts, "x"))
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn postgres() {
    let old = Server::start("postgres", "postgres-old");
    let new = Server::start_with("postgres_standby", "postgres-new", &[old.name()]);
    neither_is_used(usual(Kind::Postgres), old, &new, || {
        assert_eq!(sql_at(new.address(), "postgres", "SELECT pg_promote()"), "t");
    });
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn etcd() {
    let (old, new) = (Server::start("etcd", "etcd-old"), Server::start("etcd", "etcd-new"));
    neither_is_used(usual(Kind::Etcd), old, &new, || ());
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn zookeeper() {
    let (old, new) =
        (Server::start("zookeeper", "zookeeper-old"), Server::start("zookeeper", "zookeeper-new"));
    neither_is_used(usual(Kind::ZooKeeper), old, &new, || ());
}

#[cfg(feature = "optional-stores")]
fn optional(kind: Optional) -> impl Fn(&str) -> Box<dyn Store> {
    move |hosts| kind.open(&kind.url(hosts, "x"))
}

#[cfg(feature = "optional-stores")]
#[test]
#[ignore = "needs scripts/servers.sh run"]
fn mysql() {
    let old = Server::start("mysql", "mysql-old");
    let new = Server::start_with("mysql_replica", "mysql-new", &[old.name()]);
    neither_is_used(optional(Optional::MySqlUrl), old, &new, || {
        new.action("mysql_sql", &["SET GLOBAL read_only = 0"]);
    });
}

#[cfg(feature = "optional-stores")]
#[test]
#[ignore = "needs scripts/servers.sh run"]
fn redis() {
    let old = Server::start("redis", "redis-old");
    let new = super::redis::replica_of(old.address(), "redis-new");
    neither_is_used(optional(Optional::RedisUrl), old, &new, || super::redis::promote(&new));
}
