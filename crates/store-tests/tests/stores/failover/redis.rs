//! Redis primaries that were replaced and do not know it, and restarts that nobody saw.

use std::{thread, time::Duration};

use snowmint::{
    Generator, Layout,
    lease::{self, Lease, LeaseError, LeaseErrorKind, Namespace, Store, StoreError},
};
use snowmint_redis::RedisStore;
use store_tests::{
    Link, Proxy, fresh_namespace,
    optional::Optional,
    patiently,
    servers::{Server, kill, setting},
    wait_until,
};

const WINDOW: Duration = Duration::from_secs(4);
const SKEW: Duration = Duration::from_secs(1);
/// Longer than any wait that a server's start or `init` can have caused: the window, the default skew and rounding.
const OLD_AGE: Duration = Duration::from_secs(4 + 5 + 3);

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

fn namespace() -> Namespace {
    Namespace::new(Layout::DEFAULT).nodes(0..=3).max_window(WINDOW)
}

fn init(server: &Server) {
    lease::init(&store_at(server.address()), &namespace()).unwrap();
}

fn start_at_once(server: &Server) -> Result<Generator, LeaseError> {
    start_at(server.address())
}

fn start_at(address: &str) -> Result<Generator, LeaseError> {
    let lease = Lease::new(store_at(address)).window(WINDOW).skew(SKEW);
    Generator::builder().lease(lease.wait_for_slot(Duration::ZERO))
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_restart_long_ago_delays_nobody_and_a_fresh_one_does() {
    let server = Server::start_with("redis", "redis-restarted", &["appendonly yes", "appendfsync always"]);
    init(&server);
    drop(kill(&[server.name()]));
    thread::sleep(OLD_AGE);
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
    thread::sleep(OLD_AGE);
    let lease = Lease::new(store_at(&format!("{},{}", other.address(), server.address()))).window(WINDOW);
    let refusal = Generator::builder().lease(lease.wait_for_slot(Duration::ZERO)).unwrap_err();
    assert_eq!(refusal.kind(), LeaseErrorKind::NoSlot);
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_server_that_got_the_namespace_as_a_copy_is_as_new_as_the_move_to_it() {
    let (old, new) = (Server::start("redis", "redis-left"), Server::start("redis", "redis-moved-to"));
    thread::sleep(OLD_AGE);
    lease::init_first_time(&store_at(old.address()), &namespace()).unwrap();
    let migrate = format!("MIGRATE {} snowmint:x 0 60000 COPY", new.address().replace(':', " "));
    assert_eq!(cli(&old, &migrate), "OK");
    // A write at the new server must not wipe out what shows this.
    assert_eq!(store_at(new.address()).compare_and_swap("key", None, b"1", patiently()), Ok(true));
    assert_eq!(start_at_once(&new).unwrap_err().kind(), LeaseErrorKind::NoSlot);
}

/// The first server runs on, and has leases that the copy lacks.
#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_server_that_started_from_a_copy_long_ago_is_as_new_as_the_move_to_it() {
    let (old, new) = (Server::start("redis", "redis-copied"), Server::start("redis", "redis-copy"));
    let name = Proxy::to(old.address());
    lease::init_first_time(&store_at(name.address()), &namespace()).unwrap();
    let migrate = format!("MIGRATE {} snowmint:x 0 60000 COPY", new.address().replace(':', " "));
    assert_eq!(cli(&old, &migrate), "OK");
    cli(&new, "SAVE");
    drop(kill(&[new.name()]));
    thread::sleep(OLD_AGE);

    name.move_to(new.address());
    assert_eq!(start_at(name.address()).unwrap_err().kind(), LeaseErrorKind::NoSlot);
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_restart_long_ago_says_nothing_to_a_user_who_cannot_tell_it_from_a_move() {
    let server = Server::start_with("redis", "redis-unplaced", &["user default on nopass ~* +@all -client"]);
    init(&server);
    cli(&server, "SAVE");
    drop(kill(&[server.name()]));
    thread::sleep(OLD_AGE);
    assert_eq!(start_at_once(&server).unwrap_err().kind(), LeaseErrorKind::NoSlot);
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_new_namespace_delays_nobody_if_it_is_known_to_be_the_first() {
    let open = |name: &str| Optional::RedisUrl.open(&Optional::RedisUrl.url(&setting("REDIS"), name));
    let start = |name| Generator::builder().lease(Lease::new(open(name)).wait_for_slot(Duration::ZERO));
    let (first, plain, namespace) = (fresh_namespace(), fresh_namespace(), Namespace::new(Layout::DEFAULT));
    lease::init_first_time(&open(&first), &namespace).unwrap();
    assert!(lease::init_first_time(&open(&first), &namespace).unwrap_err().to_string().contains("exists"));
    lease::init(&open(&first), &namespace).unwrap();
    start(&first).unwrap().next_id().unwrap();

    lease::init(&open(&plain), &namespace).unwrap();
    let refusal = start(&plain).unwrap_err().to_string();
    assert!(refusal.contains("just been created") && !refusal.contains("lost writes"), "{refusal}");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn the_age_of_a_server_does_not_shorten_the_wait_after_a_promotion_or_a_wipe() {
    let primary = Server::start("redis", "redis-aged");
    let replica = replica_of(primary.address(), "redis-aged-replica");
    init(&primary);
    thread::sleep(OLD_AGE);

    promote(&replica);
    cli(&replica, "CONFIG RESETSTAT");
    assert!(start_at_once(&replica).unwrap_err().retry_after().is_some());

    cli(&primary, "FLUSHALL");
    init(&primary);
    assert!(start_at_once(&primary).unwrap_err().retry_after().is_some());
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_holder_that_may_create_the_namespace_outlives_a_long_outage_that_empties_it() {
    let server = Server::start("redis", "redis-emptied");
    let lease = Lease::new(store_at(server.address())).window(WINDOW).skew(SKEW);
    let ids = Generator::builder().lease(lease.create_if_missing(namespace())).unwrap();
    let (before, down) = (ids.next_id().unwrap(), kill(&[server.name()]));
    wait_until("the lease runs out", || ids.next_id().is_err());
    drop(down);
    wait_until("minting resumes", || ids.next_id().is_ok_and(|id| id > before));
}
