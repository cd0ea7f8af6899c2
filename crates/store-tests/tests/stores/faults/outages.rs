//! Faults in which the store loses nothing.

use std::{
    thread,
    time::{Duration, Instant},
};

#[cfg(feature = "optional-stores")]
use store_tests::optional::Optional;
use store_tests::{
    Kind, Link, Proxy, child,
    servers::{self, Killed, Server},
};

use super::{
    SLOTS,
    fleet::Fleet,
    subject::{Arena, Subject, Subject::Usual},
    worker,
};

/// Long, so that a busy machine's delays are small beside it.
const WINDOW: Duration = Duration::from_secs(10);
/// Half of it covers the longest outage here: until [`WINDOW`] has run out, and then a server's start.
const LONG_WINDOW: Duration = Duration::from_secs(120);
/// Every holder meets it, whenever its renewal is due, since a connection that was cut stays silent.
const SHORT_OUTAGE: Duration = Duration::from_secs(3);
/// In milliseconds. They differ by less than the grace, so no one takes a slot that is being renewed.
const SKEWS: [i64; 8] = [0, 400, -400, 200, -200, 100, -100, 0];
const TRIES: usize = 3;

/// What the mint error and the lease's last error say between them.
const OUTAGE_ERROR: [&str; 3] = ["LeaseExpired", "did not answer", "127.0.0.1:"];

/// Makes a test that starts a server of its own, and is a worker when it is run again as a child.
macro_rules! outage_test {
    ($name:ident, $subject:expr, $($start:tt)+) => {
        #[test]
        #[ignore = "needs scripts/servers.sh run"]
        fn $name() {
            if child::is_child() { worker::work($subject) } else { endure($subject, &Server::$($start)+) }
        }
    };
}

outage_test!(etcd, Usual(Kind::Etcd), start("etcd", "etcd-outage"));
outage_test!(etcd_cluster, Usual(Kind::Etcd), etcd_cluster("etcd-outages"));
outage_test!(postgres, Usual(Kind::Postgres), start("postgres", "postgres-outage"));
outage_test!(zookeeper, Usual(Kind::ZooKeeper), start("zookeeper", "zookeeper-outage"));
#[cfg(feature = "optional-stores")]
outage_test!(postgres_pool, Subject::Optional(Optional::PostgresPool), start("postgres", "pool-outage"));
#[cfg(feature = "optional-stores")]
outage_test!(mysql, Subject::Optional(Optional::MySqlUrl), start("mysql", "mysql-outage"));
#[cfg(feature = "optional-stores")]
outage_test!(
    redis,
    Subject::Optional(Optional::RedisUrl),
    start_with("redis", "redis-outage", &["appendonly yes", "appendfsync always"])
);
#[cfg(feature = "optional-stores")]
outage_test!(
    kubernetes,
    Subject::Optional(Optional::KubernetesUrl),
    start("kubernetes", "kubernetes-outage")
);

/// Kills the least that stops the store.
fn kill_quorum(server: &Server) -> Killed {
    let members = server.members();
    if members.len() == 1 {
        return servers::kill(&members);
    }
    let leader = server.etcd_leader();
    servers::kill(&[&leader, members.iter().find(|member| **member != leader).unwrap()])
}

fn endure(subject: Subject, server: &Server) {
    let hosts = server.address();
    let proxies: Vec<Proxy> = hosts.split(',').map(Proxy::to).collect();
    let set_links = |link| proxies.iter().for_each(|proxy| proxy.set(link));
    let arena = Arena::new(subject, hosts, WINDOW);
    let mut fleet =
        Fleet::new(arena.environment(&proxies.iter().map(Proxy::address).collect::<Vec<_>>().join(",")));
    for skew in SKEWS {
        fleet.start(skew);
    }
    let patient_arena = Arena::new(subject, hosts, LONG_WINDOW);
    let mut patient_fleet = Fleet::new(patient_arena.environment(hosts));
    let patient_holders: Vec<_> = SKEWS[..SLOTS].iter().map(|skew| patient_fleet.start(*skew)).collect();

    ride_out(
        &fleet,
        &arena,
        "a short cut",
        || (),
        |()| {
            set_links(Link::Silent);
            thread::sleep(SHORT_OUTAGE);
            set_links(Link::Open);
        },
    );
    replace_holders(&mut fleet);
    if server.members().len() > 1 {
        ride_out(
            &fleet,
            &arena,
            "the leader's death",
            || server.etcd_leader(),
            |leader| servers::kill(&[&leader]),
        );
    }

    patient_fleet.await_holders();
    let holders = fleet.await_holders();
    let killed = kill_quorum(server);
    fleet.await_errors(&holders, &OUTAGE_ERROR);
    drop(killed);
    let ceilings_after_restart = patient_arena.ceilings();

    // With no one left to take their slots, it must be the same processes that resume.
    let holders = fleet.await_holders();
    fleet.kill_all_but(&holders);
    set_links(Link::Closed);
    fleet.await_errors(&holders, &OUTAGE_ERROR);
    set_links(Link::Open);
    fleet.await_ids_from(&holders);

    // To this clock every lease has run out. It must get no slot until one is given up.
    let hasty = fleet.start(2 * WINDOW.as_millis() as i64);
    fleet.await_errors(&[hasty], &["NoSlot"]);
    arena.await_renewals();
    assert!(!fleet.await_holders().contains(&hasty));
    fleet.retire(holders[0]);
    fleet.await_ids_from(&[hasty]);
    // A restart that loses nothing is no cause for alarm, except in a store that cannot know.
    assert_eq!(fleet.errors().iter().any(|line| line == worker::LOST_A_WRITE), arena.may_restart_empty());
    fleet.assert_no_duplicates();

    patient_arena.await_ceilings_above(&ceilings_after_restart);
    patient_fleet.await_ids_from(&patient_holders);
    assert_eq!(patient_fleet.failed_mints(), [], "a long window did not ride out the restart");
    patient_fleet.assert_no_duplicates();
}

/// Asserts that no mint fails from the start of an outage until every holder has renewed after it. What
/// `outage` returns is kept until then.
///
/// That is promised only for an outage of under half the window. If mints fail in one that a busy machine
/// stretched to near that, it is tried again. The only way to pass is an outage without a failed mint.
fn ride_out<V, T>(
    fleet: &Fleet,
    arena: &Arena,
    what: &str,
    choose_victim: impl Fn() -> V,
    outage: impl Fn(V) -> T,
) {
    for _ in 0..TRIES {
        let (victim, holders) = (choose_victim(), fleet.await_holders());
        let (earlier, started) = (fleet.failed_mints().len(), Instant::now());
        let _outcome = outage(victim);
        // To a holder, the outage goes on for as long as it takes to connect again.
        let lasted = started.elapsed() + arena.await_renewals();
        fleet.await_holders();
        let mut failures = fleet.failed_mints().into_iter().skip(earlier);
        let Some(failure) = failures.find(|(worker, _)| holders.contains(worker)) else { return };
        assert!(
            lasted > arena.window * 2 / 5,
            "{what} lasted only {lasted:?}, and a mint failed: {failure:?}"
        );
        eprintln!("{what} lasted {lasted:.1?}");
    }
    panic!("{what} took too long to be ridden out, {TRIES} times in a row");
}

/// One holder is stopped past its window, one is killed and one releases. Waiting processes take over.
fn replace_holders(fleet: &mut Fleet) {
    let holders = fleet.await_holders();
    fleet.pause(holders[0]);
    fleet.kill(holders[1]);
    fleet.retire(holders[2]);
    fleet.start(300);
    fleet.start(-300);
    while fleet.await_holders().iter().any(|holder| holders[..3].contains(holder)) {}
    fleet.resume(holders[0]);
    fleet.await_errors(&holders[..1], &["LeaseExpired"]);
}
