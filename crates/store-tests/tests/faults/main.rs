//! Eight processes share four slots while they, their clocks, the network and the server fail.

#![cfg(unix)]

mod fleet;
mod worker;

use std::{
    thread,
    time::{Duration, Instant},
};

use snowmint::{
    Layout,
    lease::{self, Namespace},
};
use store_tests::{
    Kind, Link, Proxy, child, fresh_namespace,
    servers::{self, Killed},
};

use crate::fleet::Fleet;

const SLOTS: usize = 4;
/// Long, so that a busy machine's delays are small beside it.
const WINDOW: Duration = Duration::from_secs(10);
/// Longer than the time between renewals, so that every holder meets it.
const SHORT_OUTAGE: Duration = Duration::from_millis(3500);
/// In milliseconds. They differ by less than the grace, so no one takes a slot that is being renewed.
const SKEWS: [i64; 8] = [0, 400, -400, 200, -200, 100, -100, 0];

/// What the mint error and the lease's last error say between them.
const OUTAGE_ERROR: [&str; 3] = ["LeaseExpired", "did not answer", "127.0.0.1:"];

#[derive(Clone, Copy)]
enum Servers {
    One(&'static str),
    EtcdCluster,
}

impl Servers {
    /// The least that stops the store.
    fn kill_quorum(self) -> Killed {
        match self {
            Self::One(name) => servers::kill(&[name]),
            Self::EtcdCluster => {
                let leader = servers::etcd_leader();
                servers::kill(&[&leader, if leader == "etcd-1" { "etcd-2" } else { "etcd-1" }])
            }
        }
    }
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn etcd() {
    endure(Kind::Etcd, &Kind::Etcd.address(), Servers::One("etcd"));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn etcd_cluster() {
    endure(Kind::Etcd, &servers::setting("ETCD_CLUSTER"), Servers::EtcdCluster);
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn postgres() {
    endure(Kind::Postgres, &Kind::Postgres.address(), Servers::One("postgres"));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn zookeeper() {
    endure(Kind::ZooKeeper, &Kind::ZooKeeper.address(), Servers::One("zookeeper"));
}

fn endure(kind: Kind, hosts: &str, servers: Servers) {
    if child::is_child() {
        return worker::work(kind);
    }
    let proxies: Vec<Proxy> = hosts.split(',').map(Proxy::to).collect();
    let set_links = |link| proxies.iter().for_each(|proxy| proxy.set(link));
    let url = kind.url(&proxies.iter().map(Proxy::address).collect::<Vec<_>>().join(","), &fresh_namespace());
    lease::init(&kind.open(&url), &Namespace::new(Layout::DEFAULT).nodes(0..=SLOTS as u64 - 1)).unwrap();
    let mut fleet = Fleet::new(url);
    for skew in SKEWS {
        fleet.start(skew);
    }
    fleet.await_holders();

    ride_out(&fleet, "a short cut", || {
        set_links(Link::Silent);
        thread::sleep(SHORT_OUTAGE);
        set_links(Link::Open);
    });
    match servers {
        Servers::One(_) => ride_out(&fleet, "a restart", || drop(servers.kill_quorum())),
        Servers::EtcdCluster => {
            let leader = servers::etcd_leader();
            drop(ride_out(&fleet, "the leader's death", || {
                let killed = servers::kill(&[&leader]);
                assert_ne!(servers::etcd_leader(), leader);
                killed
            }));
        }
    }
    replace_holders(&mut fleet);

    let holders = fleet.await_holders();
    let killed = servers.kill_quorum();
    fleet.await_errors(&holders, &OUTAGE_ERROR);
    drop(killed);

    // With no one left to take their slots, it must be the same processes that resume.
    let holders = fleet.await_holders();
    fleet.kill_all_but(&holders);
    set_links(Link::Closed);
    fleet.await_errors(&holders, &OUTAGE_ERROR);
    set_links(Link::Open);
    fleet.await_ids_from(&holders);

    // To this clock every lease has run out, so it takes a node while its holder still mints.
    let thief = fleet.start(2 * WINDOW.as_millis() as i64);
    fleet.await_ids_from(&[thief]);
    thread::sleep(Duration::from_secs(1));
    fleet.assert_no_duplicates();
}

/// Asserts that no mint fails, until every lease from before the outage would have run out.
fn ride_out<T>(fleet: &Fleet, what: &str, outage: impl FnOnce() -> T) -> T {
    let (errors, started) = (fleet.errors().len(), Instant::now());
    let outcome = outage();
    let lasted = started.elapsed();
    thread::sleep((WINDOW + Duration::from_secs(1)).saturating_sub(lasted));
    eprintln!("{what} lasted {lasted:.1?}");
    // A busy machine can stretch a restart until it leaves no margin to half the window.
    if lasted < WINDOW * 2 / 5 {
        assert_eq!(fleet.errors()[errors..], [""; 0], "{what} lasted only {lasted:?}");
    }
    fleet.await_holders();
    outcome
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
