//! URLs whose hosts take writes and do not share their data.

use std::time::Instant;

use snowmint::lease::Store;
#[cfg(feature = "optional-stores")]
use store_tests::optional::Optional;
use store_tests::{
    Kind, Link, PATIENCE, Proxy, patiently,
    servers::{Server, sql_at},
    wait_until,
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

/// `fill` leaves the second server room for one connection of ours. It may be the true primary.
fn a_full_host_is_not_passed_over(
    open: impl Fn(&str) -> Box<dyn Store>,
    old: &Server,
    new: &Server,
    fill: impl FnOnce(),
) {
    fill();
    let holder = open(new.address());
    wait_until("a holder has the connection", || holder.get("key", patiently()).is_ok());
    let error = open(&format!("{},{}", old.address(), new.address())).get("key", patiently()).unwrap_err();
    let message = error.to_string();
    assert!(
        error.is_retryable() && message.contains("too busy") && message.contains(new.address()),
        "{error:?}"
    );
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
fn postgres_with_no_free_connection() {
    let [old, new] = ["postgres-stale", "postgres-full"].map(|name| Server::start("postgres", name));
    a_full_host_is_not_passed_over(usual(Kind::Postgres), &old, &new, || {
        sql_at(new.address(), "postgres", "ALTER ROLE snowmint CONNECTION LIMIT 1");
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

#[cfg(feature = "optional-stores")]
#[test]
#[ignore = "needs scripts/servers.sh run"]
fn mysql_with_no_free_connection() {
    let [old, new] = ["mysql-stale", "mysql-full"].map(|name| Server::start("mysql", name));
    a_full_host_is_not_passed_over(optional(Optional::MySqlUrl), &old, &new, || {
        new.action("mysql_sql", &["ALTER USER snowmint WITH MAX_USER_CONNECTIONS 1"]);
    });
}

#[cfg(feature = "optional-stores")]
#[test]
#[ignore = "needs scripts/servers.sh run"]
fn redis_with_no_free_connection() {
    let [old, new] = ["redis-stale", "redis-full"].map(|name| Server::start("redis", name));
    a_full_host_is_not_passed_over(optional(Optional::RedisUrl), &old, &new, || {
        new.action("redis_cli", &["CONFIG", "SET", "maxclients", "1"]);
    });
}
