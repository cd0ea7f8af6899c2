//! Outages that lose nothing must delay nobody.

use std::time::Duration;

use snowmint::{
    Layout,
    lease::{self, Lease, Namespace},
};
use store_tests::{
    Kind, fresh_namespace,
    servers::{Killed, Server, kill},
};

use super::holders::{Holder, assert_no_gap_and_no_duplicate};

/// Long enough for a busy machine to start a server again.
const WINDOW: Duration = Duration::from_secs(48);

/// Servers that `disturb` returns stay down until the end.
fn nobody_waits_after(kind: Kind, hosts: &str, disturb: impl FnOnce() -> Option<Killed>) {
    let url = kind.url(hosts, &fresh_namespace());
    lease::init(&kind.open(&url), &Namespace::new(Layout::DEFAULT).nodes(0..=1)).unwrap();
    let lease = || Lease::new(kind.open(&url)).window(WINDOW).wait_for_slot(Duration::ZERO);
    let holder = Holder::start(lease()).unwrap();
    let _down = disturb();

    holder.await_renewal();
    let newcomer = Holder::start(lease()).unwrap();
    assert_eq!(lease::list(&kind.open(&url)).unwrap().closed_until(), None);
    assert_eq!([&holder, &newcomer].map(|holder| holder.ids.stats().lost_writes()), [0, 0]);
    assert_no_gap_and_no_duplicate([holder, newcomer]);
}

fn nobody_waits_after_a_crash(kind: Kind, server: &Server) {
    nobody_waits_after(kind, server.address(), || {
        drop(kill(&server.members()));
        None
    });
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_postgres_crash() {
    nobody_waits_after_a_crash(Kind::Postgres, &Server::start("postgres", "postgres-restarted"));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn an_etcd_crash() {
    nobody_waits_after_a_crash(Kind::Etcd, &Server::start("etcd", "etcd-restarted"));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn an_etcd_leader_change() {
    let cluster = Server::etcd_cluster("etcd-elections");
    nobody_waits_after(Kind::Etcd, cluster.address(), || Some(kill(&[&cluster.etcd_leader()])));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_zookeeper_crash() {
    nobody_waits_after_a_crash(Kind::ZooKeeper, &Server::start("zookeeper", "zookeeper-restarted"));
}
