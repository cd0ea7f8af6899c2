//! Faults in which the store forgets who holds its slots, with no operator there.
//!
//! Each store goes back to a moment when every slot was free. Two holders keep their connection, and must go on
//! without a gap. Two are cut off, so only the wait keeps newcomers out of the ranges that they still mint in.

use std::{fs, time::Duration};

use store_tests::{
    Link, Proxy, child,
    optional::Optional,
    servers::{self, action, sql_at, state_file},
    wait_until,
};

use super::{
    fleet::Fleet,
    subject::{Arena, Subject},
    worker,
};

/// Long enough to lose the writes and start newcomers on a busy machine, before any range runs out.
const WINDOW: Duration = Duration::from_secs(30);

/// Makes a test that is a worker when it is run again as a child.
macro_rules! loss_test {
    ($name:ident, $kind:ident, $body:expr) => {
        #[test]
        #[ignore = "needs scripts/servers.sh run"]
        fn $name() {
            let subject = Subject::Optional(Optional::$kind);
            if child::is_child() { worker::work(subject) } else { $body(subject) }
        }
    };
}

fn redis_cli(server: &str, command: &str) -> String {
    action("redis_cli", &[server].into_iter().chain(command.split(' ')).collect::<Vec<_>>())
}

loss_test!(redis_restarts_from_an_old_snapshot, RedisUrl, |subject| {
    let server = action("new_redis", &["redis-snapshot"]);
    let arena = Arena::new(subject, &server, WINDOW);
    assert_eq!(redis_cli("redis-snapshot", "SAVE"), "OK");
    survive(&arena, &server, FirstToKnow::Newcomer, || drop(servers::kill(&["redis-snapshot"])));
});

loss_test!(redis_restarts_from_nothing, RedisUrl, |subject| {
    let server = action("new_redis", &["redis-empty"]);
    let arena = Arena::new(subject, &server, WINDOW);
    survive(&arena, &server, FirstToKnow::Newcomer, || {
        drop(servers::kill(&["redis-empty"]));
        // As an init container does, each time that a pod starts.
        arena.init_again();
    });
});

// To its clients, an eviction would look like this too.
loss_test!(redis_loses_the_key_and_keeps_running, RedisUrl, |subject| {
    let server = action("new_redis", &["redis-flushed"]);
    let arena = Arena::new(subject, &server, WINDOW);
    survive(&arena, &server, FirstToKnow::Newcomer, || {
        assert_eq!(redis_cli("redis-flushed", "FLUSHALL"), "OK");
        arena.init_again();
    });
});

loss_test!(redis_fails_over_to_a_replica_that_is_behind, RedisUrl, |subject| {
    let primary = action("new_redis", &["redis-primary"]);
    let link = Proxy::to(&primary);
    let replica =
        action("new_redis", &["redis-replica", &format!("replicaof {}", link.address().replace(':', " "))]);
    let hosts = format!("{primary},{replica}");
    wait_until("the replica is in step", || {
        redis_cli("redis-replica", "INFO").contains("master_link_status:up")
    });
    let arena = Arena::new(subject, &hosts, WINDOW);
    let records = |server| redis_cli(server, &format!("HLEN snowmint:{}", arena.name));
    wait_until("the replica has the namespace", || records("redis-replica") == records("redis-primary"));
    link.set(Link::Silent);
    survive(&arena, &hosts, FirstToKnow::Newcomer, || {
        action("kill", &["redis-primary"]);
        assert_eq!(redis_cli("redis-replica", "REPLICAOF NO ONE"), "OK");
    });
});

loss_test!(mysql_fails_over_to_a_replica_that_is_behind, MySqlUrl, |subject| {
    let primary = action("new_mysql", &["mysql-primary"]);
    let mut arena = Arena::new(subject, &primary, WINDOW);
    let hosts = format!("{primary},{}", action("new_mysql_replica", &["mysql-replica", "mysql-primary"]));
    arena.reach_at(&hosts);
    survive(&arena, &hosts, FirstToKnow::Newcomer, || {
        action("kill", &["mysql-primary"]);
        action("mysql_sql", &["mysql-replica", "SET GLOBAL read_only = 0"]);
    });
    action("kill", &["mysql-replica"]);
});

// A pool knows one address, which a managed database moves to the new primary.
loss_test!(a_pool_follows_postgres_to_a_standby_that_is_behind, PostgresPool, |subject| {
    let address = Proxy::to(&action("new_postgres", &["pool-primary"]));
    let arena = Arena::new(subject, address.address(), WINDOW);
    let standby = action("new_postgres_standby", &["pool-standby", "pool-primary"]);
    assert_eq!(sql_at(&standby, "postgres", "SELECT pg_promote()"), "t");
    survive(&arena, address.address(), FirstToKnow::Newcomer, || {
        action("kill", &["pool-primary"]);
        address.redirect(&standby);
    });
});

loss_test!(kubernetes_objects_are_restored_from_a_backup, KubernetesUrl, |subject| {
    let server = Optional::KubernetesUrl.address();
    let arena = Arena::new(subject, &server, WINDOW);
    let (backup, ours) = (state_file("leases.yaml"), format!("snowmint-namespace={}", arena.name));
    fs::write(&backup, action("kubectl", &["-n", "shop", "get", "leases", "-l", &ours, "-o", "yaml"]))
        .unwrap();
    survive(&arena, &server, FirstToKnow::Holder, || {
        action("kubectl", &["replace", "--force", "--validate=false", "-f", &backup]);
    });
});

/// Who meets the loss first.
#[derive(PartialEq)]
enum FirstToKnow {
    /// The hard case: nobody has warned it, so the store itself must show the loss.
    Newcomer,
    /// For a store that cannot show a loss.
    Holder,
}

fn survive(arena: &Arena, hosts: &str, first: FirstToKnow, lose_writes: impl FnOnce()) {
    let proxies: Vec<Proxy> = hosts.split(',').map(Proxy::to).collect();
    let set_links = |link| proxies.iter().for_each(|proxy| proxy.set(link));
    let by_proxy = arena.environment(&proxies.iter().map(Proxy::address).collect::<Vec<_>>().join(","));
    let mut fleet = Fleet::new(arena.environment(hosts));
    let connected = [fleet.start(0), fleet.start(400)];
    let cut_off = [fleet.start_in(by_proxy.clone(), 0), fleet.start_in(by_proxy, -400)];
    fleet.await_holders();

    connected.into_iter().for_each(|holder| fleet.pause(holder));
    set_links(Link::Closed);
    lose_writes();
    if first == FirstToKnow::Holder {
        connected.into_iter().for_each(|holder| fleet.resume(holder));
        arena.await_quarantine();
    }
    let newcomers = [fleet.start(0), fleet.start(-400)];
    fleet.await_errors(&newcomers, &["NoSlot"]);
    connected.into_iter().for_each(|holder| fleet.resume(holder));

    fleet.await_errors(&cut_off, &["LeaseExpired"]);
    fleet.await_ids_from(&newcomers);
    fleet.await_ids_from(&connected);
    assert_eq!(fleet.failed_mints().iter().find(|(worker, _)| connected.contains(worker)), None);
    assert!(fleet.errors().iter().any(|line| line == worker::LOST_A_WRITE));

    set_links(Link::Open);
    newcomers.into_iter().for_each(|newcomer| fleet.retire(newcomer));
    fleet.await_ids_from(&cut_off);
    fleet.assert_no_duplicates();
}
