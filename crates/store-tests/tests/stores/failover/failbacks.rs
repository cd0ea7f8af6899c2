//! A store that goes back to an earlier state of its own: the old primary after a failover, or a copy of its data.
//!
//! It names its old history, and its slots look as if their holders had died long ago. They have not.

use std::{thread, time::Duration};

use snowmint::{
    Layout,
    lease::{self, Lease, Namespace, Store},
};
#[cfg(feature = "optional-stores")]
use store_tests::optional::Optional::MySqlUrl;
use store_tests::{
    Kind, Link, PATIENCE, Proxy,
    servers::{Server, kill, sql_at},
};

use super::holders::{Holder, assert_no_duplicate};

const WINDOW: Duration = Duration::from_secs(16);
const SKEW: Duration = Duration::from_secs(1);

/// Every slot of a namespace, held by generators whose links can be cut.
struct Holders<F> {
    open: F,
    links: [Proxy; 2],
    holders: [Holder; 2],
}

impl<F: Fn(&str) -> Box<dyn Store>> Holders<F> {
    fn start(open: F, server: &Server) -> Self {
        let namespace = Namespace::new(Layout::DEFAULT).nodes(0..=1).max_window(WINDOW);
        lease::init(&open(server.address()), &namespace).unwrap();
        let links = [(); 2].map(|()| Proxy::to(server.address()));
        let holders = links.each_ref().map(|link| Holder::start(lease(open(link.address()))).unwrap());
        Self { open, links, holders }
    }

    /// Lets them renew at `server` until all that they had reserved before is well past.
    fn go_on_at(&self, server: &Server) {
        self.links.iter().for_each(|link| link.move_to(server.address()));
        thread::sleep(WINDOW * 4 / 3 + SKEW);
    }

    /// After `go_back`, `server` knows nothing of their latest ranges, and a new process is the first to reach it.
    fn assert_no_repeat_after(self, server: &Server, go_back: impl FnOnce()) {
        let Self { open, links, holders } = self;
        holders.iter().for_each(Holder::await_renewal);
        links.iter().for_each(|link| link.set(Link::Closed));
        go_back();
        let newcomer = lease(open(server.address())).wait_for_slot(PATIENCE);
        let newcomer = thread::spawn(|| Holder::start(newcomer).unwrap());
        thread::sleep(Duration::from_secs(1));

        // One holder finds its way back, and the other never does.
        links[0].move_to(server.address());
        let newcomer = newcomer.join().unwrap();
        holders[0].await_renewal();
        let nodes = [holders[0].ids.stats().node(), newcomer.first_node];
        let first_nodes = holders.each_ref().map(|holder| holder.first_node);
        assert_no_duplicate(holders.into_iter().chain([newcomer]));
        assert_eq!(nodes, first_nodes);
    }
}

fn lease(store: Box<dyn Store>) -> Lease {
    Lease::new(store).window(WINDOW).skew(SKEW)
}

fn usual(kind: Kind) -> impl Fn(&str) -> Box<dyn Store> {
    move |hosts| kind.open(&kind.url(hosts, "x"))
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn an_old_postgres_primary_starts_as_it_was() {
    let old = Server::start("postgres", "postgres-failback");
    let holders = Holders::start(usual(Kind::Postgres), &old);
    let new = Server::start_with("postgres_standby", "postgres-failback-new", &[old.name()]);
    assert_eq!(sql_at(new.address(), "postgres", "SELECT pg_promote()"), "t");
    let stopped = kill(&[old.name()]);
    holders.go_on_at(&new);
    drop(stopped);
    holders.assert_no_repeat_after(&old, || drop(new));
}

/// The old primary rejoins as a replica, which lags so far that it applies nothing.
#[cfg(feature = "optional-stores")]
#[test]
#[ignore = "needs scripts/servers.sh run"]
fn an_old_mysql_primary_is_promoted_again() {
    let old = Server::start("mysql", "mysql-failback");
    let holders = Holders::start(|hosts| MySqlUrl.open(&MySqlUrl.url(hosts, "x")), &old);
    let new = Server::start_with("mysql_replica", "mysql-failback-new", &[old.name()]);
    old.action("mysql_sql", &["SET GLOBAL read_only = 1"]);
    new.action("mysql_sql", &["SET GLOBAL read_only = 0"]);
    holders.go_on_at(&new);
    holders.assert_no_repeat_after(&old, || {
        drop(new);
        old.action("mysql_sql", &["SET GLOBAL read_only = 0"]);
    });
}

fn a_data_folder_is_put_back(open: impl Fn(&str) -> Box<dyn Store>, server: Server) {
    let holders = Holders::start(open, &server);
    server.action("copy_data", &[]);
    holders.go_on_at(&server);
    holders.assert_no_repeat_after(&server, || drop(server.action("put_data_back", &[])));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_postgres_data_folder_is_put_back() {
    a_data_folder_is_put_back(usual(Kind::Postgres), Server::start("postgres", "postgres-copied"));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn an_etcd_data_folder_is_put_back() {
    a_data_folder_is_put_back(usual(Kind::Etcd), Server::start("etcd", "etcd-copied"));
}

#[cfg(feature = "optional-stores")]
#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_mysql_data_folder_is_put_back() {
    let open = |hosts: &str| MySqlUrl.open(&MySqlUrl.url(hosts, "x"));
    a_data_folder_is_put_back(open, Server::start("mysql", "mysql-copied"));
}
