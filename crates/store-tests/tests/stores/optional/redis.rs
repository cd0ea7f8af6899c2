//! What is particular to Redis and Valkey. `faults/losses.rs` has restarts and failovers.

use std::time::{Duration, Instant};

use snowmint::lease::{Store, conformance};
use snowmint_redis::RedisStore;
use store_tests::{
    Proxy, fresh_namespace,
    optional::Optional,
    patiently,
    servers::{Server, action, authority, password, setting, state_file},
    wait_until,
};

use super::{assert_fatal, assert_retryable};

fn secure_store(password: &str, ca: &str, namespace: &str) -> RedisStore {
    let (server, ca) = (setting("REDIS_SECURE"), authority(ca));
    RedisStore::new(&format!("rediss://app:{password}@{server}/3?ca={ca}&namespace={namespace}")).unwrap()
}

fn store_at(hosts: &str) -> RedisStore {
    RedisStore::new(&format!("redis://{hosts}")).unwrap()
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn conforms_over_tls_with_least_privileges() {
    let namespace = fresh_namespace();
    conformance::check(|| secure_store(&password(), "ca", &namespace)).unwrap();
    let key = format!("snowmint:{namespace}");
    assert_eq!(action("redis_cli", &["redis", "-n", "3", "TYPE", &key]), "hash");
    let in_database_0 = Optional::RedisUrl.open(&Optional::RedisUrl.url(&setting("REDIS"), &namespace));
    assert_eq!(in_database_0.get("namespace", patiently()), Ok(None));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_wrong_password_authority_or_namespace_fails_for_good() {
    assert_fatal(secure_store("wrong", "ca", "secure-a").get("key", patiently()), "WRONGPASS");
    assert_fatal(secure_store(&password(), "other-ca", "secure-a").get("key", patiently()), "certificate");
    assert_fatal(secure_store(&password(), "ca", "not-ours").get("key", patiently()), "NOPERM");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_password_needs_no_user() {
    let server = action("new_redis", &["redis-password", "requirepass p@ss"]);
    assert_fatal(store_at(&server).get("key", patiently()), "the server wants a password");
    assert_eq!(store_at(&format!(":p%40ss@{server}")).get("key", patiently()), Ok(None));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn eviction_spares_leases_or_is_refused_by_name() {
    let server = action("new_redis", &["redis-cache", "maxmemory 4mb", "maxmemory-policy volatile-lru"]);
    let cli = |arguments: &[&str]| action("redis_cli", &[&["redis-cache"], arguments].concat());
    let store = store_at(&server);
    assert_eq!(store.compare_and_swap("key", None, b"1", patiently()), Ok(true));

    let mut cache = ::redis::Client::open(format!("redis://{server}")).unwrap().get_connection().unwrap();
    for page in 0..200 {
        ::redis::cmd("SETEX").arg(page).arg(3600).arg(vec![b'x'; 50_000]).exec(&mut cache).unwrap();
    }
    assert!(!cli(&["INFO", "stats"]).contains("evicted_keys:0"));
    assert_eq!(store.compare_and_swap("key", Some(b"1"), b"2", patiently()), Ok(true));

    // The connection is already open, so this shows that each request checks.
    cli(&["CONFIG", "SET", "maxmemory-policy", "allkeys-lru"]);
    assert_fatal(
        store.compare_and_swap("key", Some(b"2"), b"3", patiently()),
        "maxmemory-policy is allkeys-lru",
    );
    assert_fatal(store.get("key", patiently()), "maxmemory-policy is allkeys-lru");
    cli(&["CONFIG", "SET", "maxmemory", "0"]);
    assert_eq!(store.get("key", patiently()), Ok(Some(b"2".to_vec())));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_cluster_is_refused_by_name() {
    let bus = format!("cluster-port {}", action("spare_port", &["redis-cluster-bus"]));
    let server = action("new_redis", &["redis-cluster", "cluster-enabled yes", &bus]);
    assert_fatal(store_at(&server).get("key", patiently()), "cluster mode");
    action("redis_cli", &["redis-cluster", "CLUSTER", "ADDSLOTSRANGE", "0", "16383"]);
    wait_until("the cluster is up", || {
        action("redis_cli", &["redis-cluster", "CLUSTER", "INFO"]).contains("state:ok")
    });
    assert_fatal(store_at(&server).get("key", patiently()), "cluster mode");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_replica_is_passed_over_and_a_deserted_primary_stops() {
    let primary = action("new_redis", &["redis-guarded", "min-replicas-to-write 1"]);
    let follow = format!("replicaof {}", primary.replace(':', " "));
    let replica = action("new_redis", &["redis-guard", &follow, "replica-read-only no"]);
    let store = store_at(&format!("{replica},{primary}"));
    wait_until("the replica is in step", || {
        store.compare_and_swap("key", None, b"1", patiently()) == Ok(true)
    });
    assert_retryable(store_at(&replica).get("key", patiently()), "replica");

    action("redis_cli", &["redis-guard", "REPLICAOF", "NO", "ONE"]);
    let renew = || store_at(&primary).compare_and_swap("key", Some(b"1"), b"1", patiently());
    wait_until("the old primary refuses writes", || renew().is_err());
    assert_retryable(renew(), "NOREPLICAS");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_mismatch_over_tls_says_so() {
    let port = action("spare_port", &["redis-certified-tls"]);
    let files = [("cert", "server.pem"), ("key", "server.key"), ("ca-cert", "ca.pem")]
        .map(|(setting, file)| format!("tls-{setting}-file {}", state_file(file)));
    let plain = action("new_redis", &["redis-certified", &format!("tls-port {port}"), &files.join("\n")]);
    let secure = format!("127.0.0.1:{port}");
    let over_tls = |server: &str, more: &str| {
        RedisStore::new(&format!("rediss://{server}?ca={}{more}", authority("ca"))).unwrap()
    };

    assert_retryable(store_at(&secure).get("key", patiently()), "write rediss://");
    assert_retryable(
        over_tls(&plain, "").get("key", Instant::now() + Duration::from_secs(5)),
        "write redis://",
    );
    let refusal = over_tls(&secure, "").get("key", patiently()).unwrap_err();
    assert!(refusal.to_string().contains("wants a client certificate"), "{refusal}");
    let identity = format!("&cert={}&key={}", state_file("client.pem"), state_file("client.key"));
    assert_eq!(over_tls(&secure, &identity).get("key", patiently()), Ok(None));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_sentinel_is_refused_by_name() {
    let server = action("new_redis", &["redis-sentinel"]);
    assert_fatal(store_at(&server).get("key", patiently()), "is a Sentinel");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_user_without_info_is_told_what_to_allow() {
    let server = Server::start_with("redis", "redis-uninformed", &["user default on nopass ~* +@all -info"]);
    assert_fatal(store_at(server.address()).get("key", patiently()), "allow this user +info");
}

/// As in Redis Cloud.
#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_server_may_forbid_info_in_scripts() {
    let hosted =
        Proxy::refusing(b"'INFO'", b"-ERR command is not allowed from scripts\r\n", &setting("REDIS"));
    let store = Optional::RedisUrl.open(&Optional::RedisUrl.url(hosted.address(), &fresh_namespace()));
    assert!(matches!(store.swap_with_history("key", None, b"1", patiently()), Ok((true, Some(_)))));
    assert_eq!(store.get("key", patiently()), Ok(Some(b"1".to_vec())));
}
