//! Redis primaries that were replaced and do not know it, and restarts that nobody saw.

use std::{thread, time::Duration};

use snowmint::{
    Generator, Layout,
    lease::{self, Lease, LeaseError, LeaseErrorKind, Namespace, Store, StoreError},
};
use snowmint_redis::RedisStore;
use store_tests::{
    Link, Proxy, patiently,
    servers::{Server, kill},
    wait_until,
};

const WINDOW: Duration = Duration::from_secs(4);
const SKEW: Duration = Duration::from_secs(1);

fn cli(server: &Server, command: &str) -> String {
    server.action("redis_cli", &command.split(' ').collect::<Vec<_>>())
}

pub fn replica_of(primary: &str, name: &str) -> Server {
    let replica = Server::start_with("redis", name, &[&format!("replicaof {}", primary.replace(':', " "))]);
    wait_until("the replica is in step", || cli(&replica, "INFO").contains("master_link_status:up"));
    replica
}

pub fn promote(replica: &Server) {
    assert_eq!(cli(replica, "REPLICAOF NO ONE"), "OK");
}

fn store_at(hosts: &str) -> RedisStore {
    RedisStore::new(&format!("redis://{hosts}?namespace=x")).unwrap()
}

fn renew(store: &RedisStore) -> Result<bool, StoreError> {
    store.compare_and_swap("key", Some(b"1"), b"1", patiently())
}

/// A store that has made a write, once the server takes them.
fn writer_at(hosts: &str) -> RedisStore {
    let store = store_at(hosts);
    wait_until("the primary takes writes", || {
        store.compare_and_swap("key", None, b"1", patiently()).is_ok() && renew(&store) == Ok(true)
    });
    store
}

#[track_caller]
fn assert_no_renewal(outcome: Result<bool, StoreError>, cause: &str) {
    let error = outcome.unwrap_err();
    assert!(error.is_retryable() && error.to_string().contains(cause), "{error:?}");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn redis_6_does_not_renew_with_too_few_replicas() {
    let primary = Server::start_with("redis", "redis6-cut-off", &["min-replicas-to-write 2"]);
    let replicas = ["redis6-one", "redis6-two"].map(|name| replica_of(primary.address(), name));
    let store = writer_at(primary.address());
    for (replica, left) in replicas.iter().zip([1, 0]) {
        promote(replica);
        wait_until("the primary misses it", || {
            cli(&primary, "INFO").contains(&format!("good_slaves:{left}"))
        });
        assert_no_renewal(renew(&store), "NOREPLICAS");
    }

    // It takes no writes, so it is no rival to its successor.
    assert_eq!(renew(&store_at(&format!("{},{}", primary.address(), replicas[0].address()))), Ok(true));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_primary_that_thaws_does_not_renew() {
    // A thawed server believes in its replicas until it next counts them. This lag makes that moment last.
    let settings = ["min-replicas-to-write 1", "min-replicas-max-lag 600", "repl-timeout 600"];
    let primary = Server::start_with("redis", "redis-frozen", &settings);
    let replica = replica_of(primary.address(), "redis-frozen-replica");
    let store = writer_at(primary.address());

    primary.action("signal", &["STOP"]);
    // To the primary, a replica that was promoted out of its reach is just silent.
    replica.action("signal", &["STOP"]);
    thread::scope(|scope| {
        let renewal = scope.spawn(|| renew(&store));
        primary.action("signal", &["CONT"]);
        assert_no_renewal(renewal.join().unwrap(), "0 of 1 replicas");
    });

    // A user who may not call WAIT gets the same answers.
    cli(&primary, "ACL SETUSER default -wait");
    assert_no_renewal(renew(&store), "0 of 1 replicas");
    replica.action("signal", &["CONT"]);
    wait_until("the replica confirms a write", || renew(&store) == Ok(true));
}

fn init(server: &Server) {
    let namespace = Namespace::new(Layout::DEFAULT).nodes(0..=3).max_window(WINDOW);
    lease::init(&store_at(server.address()), &namespace).unwrap();
}

fn start_at_once(server: &Server) -> Result<Generator, LeaseError> {
    let lease = Lease::new(store_at(server.address())).window(WINDOW).skew(SKEW);
    Generator::builder().lease(lease.wait_for_slot(Duration::ZERO))
}

/// Longer than any wait that the server's start or `init` can have caused.
fn await_old_age(server: &Server) {
    thread::sleep(WINDOW + Duration::from_secs(5 + 3));
    assert_eq!(lease::list(&store_at(server.address())).unwrap().slots().len(), 4);
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_restart_long_ago_delays_nobody_and_a_fresh_one_does() {
    let server = Server::start_with("redis", "redis-restarted", &["appendonly yes", "appendfsync always"]);
    init(&server);
    drop(kill(&[server.name()]));
    await_old_age(&server);
    start_at_once(&server).unwrap().release().unwrap();

    // This window is long, so that a busy machine cannot outlast it.
    let namespace = Namespace::new(Layout::DEFAULT).nodes(0..=3).max_window(Duration::from_secs(600));
    let patient = RedisStore::new(&format!("redis://{}?namespace=patient", server.address())).unwrap();
    lease::init(&patient, &namespace).unwrap();
    drop(kill(&[server.name()]));
    let refusal = Generator::builder().lease(Lease::new(patient).wait_for_slot(Duration::ZERO)).unwrap_err();
    assert!(refusal.retry_after() > Some(Duration::from_secs(500)), "{refusal:?}");
    // Nothing was lost, as it happens, so the message must not say that something was.
    assert!(refusal.to_string().contains("may have"), "{refusal}");
}

/// The other host may have been the primary until a moment ago.
#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_restart_long_ago_says_nothing_where_there_are_other_hosts() {
    let (server, other) = (Server::start("redis", "redis-returned"), Proxy::dead_end(Link::Closed));
    init(&server);
    cli(&server, "SAVE");
    drop(kill(&[server.name()]));
    await_old_age(&server);
    let lease = Lease::new(store_at(&format!("{},{}", other.address(), server.address()))).window(WINDOW);
    let refusal = Generator::builder().lease(lease.wait_for_slot(Duration::ZERO)).unwrap_err();
    assert_eq!(refusal.kind(), LeaseErrorKind::NoSlot);
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn the_age_of_a_server_does_not_shorten_the_wait_after_a_promotion_or_a_wipe() {
    let primary = Server::start("redis", "redis-aged");
    let replica = replica_of(primary.address(), "redis-aged-replica");
    init(&primary);
    await_old_age(&primary);

    promote(&replica);
    cli(&replica, "CONFIG RESETSTAT");
    assert!(start_at_once(&replica).unwrap_err().retry_after().is_some());

    cli(&primary, "FLUSHALL");
    init(&primary);
    assert!(start_at_once(&primary).unwrap_err().retry_after().is_some());
}
