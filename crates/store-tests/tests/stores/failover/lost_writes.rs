//! Real stores that forget writes which they had acknowledged, with no operator to fence them.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::Duration,
};

use snowmint::{
    Layout, Timestamp,
    lease::{self, FileStore, Lease, LeaseErrorKind, Namespace, Store},
};
use store_tests::{
    Kind, Link, PATIENCE, Proxy, fresh_namespace,
    servers::{Server, action, sql_at},
    wait_until,
};

use super::holders::{Holder, assert_no_gap_and_no_duplicate};

/// Holders ride out an outage of half of this, which leaves a busy machine time to fail over.
const WINDOW: Duration = Duration::from_secs(24);
const SKEW: Duration = Duration::from_secs(1);

fn open(kind: Kind, hosts: &str) -> Box<dyn Store> {
    kind.open(&kind.url(hosts, "x"))
}

fn init(store: &dyn Store, last_node: u64) {
    lease::init(store, &Namespace::new(Layout::DEFAULT).nodes(0..=last_node).max_window(WINDOW)).unwrap();
}

fn lease(store: impl Store) -> Lease {
    Lease::new(store).window(WINDOW).skew(SKEW)
}

/// `newcomer` is refused, and told why and for how long.
fn assert_must_wait(newcomer: Lease, store: &dyn Store) {
    let Err(refusal) = Holder::start(newcomer.wait_for_slot(Duration::ZERO)) else {
        panic!("a new process took a node that may be in use");
    };
    assert!(refusal.kind() == LeaseErrorKind::NoSlot && refusal.retry_after().is_some(), "{refusal:?}");
    let open_at = lease::list(store).unwrap().closed_until().unwrap();
    let message = refusal.to_string();
    assert!(message.contains("lost") && message.contains(&open_at.to_string()), "{message}");
    // etcd's clock is rounded up to a second.
    let longest = WINDOW + SKEW + Duration::from_secs(1);
    assert!(open_at.unix_ms() <= Timestamp::now().unix_ms() + longest.as_millis() as u64, "{message}");
}

fn await_reports(holders: &[Holder]) {
    wait_until("every holder reports the loss", || {
        holders.iter().all(|holder| holder.ids.stats().lost_writes() > 0)
    });
}

/// Each holder keeps its node, and a later renewal does not hide the loss.
fn assert_go_on(holders: &[Holder]) {
    holders[0].await_renewal();
    for holder in holders {
        let stats = holder.ids.stats();
        assert_eq!((stats.node(), stats.lost_writes()), (holder.first_node, 1));
    }
}

/// `lose_writes` takes the store back to before the holders started. They reach the result only through `link`,
/// so that a new process can be the first to see it.
fn a_newcomer_notices_first(
    kind: Kind,
    holders_hosts: &str,
    link: &Proxy,
    newcomers_hosts: &str,
    lose_writes: impl FnOnce(),
) {
    let holders = [0, 1].map(|node| Holder::start(lease(open(kind, holders_hosts)).node(node)).unwrap());
    link.set(Link::Closed);
    lose_writes();

    // In the store, node 0 looks as if it had never been used.
    let newcomer = || lease(open(kind, newcomers_hosts));
    assert_must_wait(newcomer().node(0), &open(kind, newcomers_hosts));
    link.set(Link::Open);
    await_reports(&holders);
    assert_go_on(&holders);

    let newcomer = Holder::start(newcomer().wait_for_slot(PATIENCE)).unwrap();
    assert_eq!(newcomer.first_node, 2);
    assert_no_gap_and_no_duplicate(holders.into_iter().chain([newcomer]));
}

/// After `lose_writes`, each holder's slot looks free to all the others.
fn the_holders_notice_first(count: usize, open: impl Fn() -> Box<dyn Store>, lose_writes: impl FnOnce()) {
    let holders: Vec<_> = (0..count).map(|_| Holder::start(lease(open())).unwrap()).collect();
    lose_writes();
    await_reports(&holders);
    assert_must_wait(lease(open()), &open());
    assert_go_on(&holders);
    assert_no_gap_and_no_duplicate(holders);
}

/// A primary, and a standby that has nothing newer than the namespace.
struct Pair {
    name: &'static str,
    primary: String,
    standby: String,
}

impl Pair {
    fn start(name: &'static str, last_node: u64) -> Self {
        let primary = action("new_postgres", &[name]);
        init(&open(Kind::Postgres, &primary), last_node);
        let standby = action("new_postgres_standby", &[&format!("{name}-standby"), name]);
        Self { name, primary, standby }
    }

    fn hosts(&self) -> String {
        format!("{},{}", self.primary, self.standby)
    }

    fn fail_over(&self) {
        action("kill", &[self.name]);
        assert_eq!(sql_at(&self.standby, "postgres", "SELECT pg_promote()"), "t");
    }
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_new_process_notices_a_promoted_postgres_standby() {
    let pair = Pair::start("postgres-newcomer", 2);
    let link = Proxy::to(&pair.standby);
    let holders_hosts = format!("{},{}", pair.primary, link.address());
    a_newcomer_notices_first(Kind::Postgres, &holders_hosts, &link, &pair.hosts(), || pair.fail_over());
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn holders_of_every_node_outlive_a_promoted_postgres_standby() {
    let pair = Pair::start("postgres-holders", 1);
    the_holders_notice_first(2, || open(Kind::Postgres, &pair.hosts()), || pair.fail_over());
}

/// The holders and the newcomer reach the server through `front`.
fn an_etcd_is_restored_with_its_old_cluster_id(name: &str, front: impl FnOnce(&str) -> Proxy) {
    let server = Server::start("etcd", name);
    let front = front(server.address());
    init(&open(Kind::Etcd, server.address()), 2);
    server.action("save_etcd", &[]);
    let link = Proxy::to(front.address());
    a_newcomer_notices_first(Kind::Etcd, link.address(), &link, front.address(), || {
        server.action("restore_etcd", &[]);
    });
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_new_process_notices_a_restored_etcd() {
    an_etcd_is_restored_with_its_old_cluster_id("etcd-restored", Proxy::to);
}

/// As in the releases that show it to `root` alone. `init` does see it, so the two kinds of evidence must agree.
#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_new_process_notices_a_restored_etcd_that_hides_its_status() {
    const DENIED: &[u8] =
        b"HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n{\"code\":7,\"message\":\"permission denied\"}";
    an_etcd_is_restored_with_its_old_cluster_id("etcd-hidden", |server| {
        Proxy::refusing(b"/v3/maintenance/status", DENIED, server)
    });
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn holders_outlive_a_zookeeper_restored_from_a_copy() {
    let original = action("new_zookeeper", &["zookeeper-original"]);
    init(&open(Kind::ZooKeeper, &original), 1);
    // Java starts slowly on a busy machine, so the copy is already running, out of reach.
    let copy = Proxy::to(&action("new_zookeeper", &["zookeeper-copy", "zookeeper-original"]));
    copy.set(Link::Closed);
    let hosts = format!("{original},{}", copy.address());
    let restore = || {
        action("kill", &["zookeeper-original"]);
        copy.set(Link::Open);
    };
    the_holders_notice_first(2, || open(Kind::ZooKeeper, &hosts), restore);
}

#[test]
fn sixteen_holders_outlive_files_that_were_rolled_back() {
    let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join(fresh_namespace());
    let open = || -> Box<dyn Store> { Box::new(FileStore::new(&dir).unwrap()) };
    init(&open(), 63);
    let files = fs::read_dir(&dir).unwrap().map(|entry| entry.unwrap().path());
    let backup: Vec<(Vec<u8>, PathBuf)> = files
        .filter(|path| path.extension().is_none())
        .map(|path| (fs::read(&path).unwrap(), path))
        .collect();
    the_holders_notice_first(16, open, || {
        // With every lock held, no holder sees the backup half restored.
        let locks: Vec<_> = backup.iter().map(|(_, path)| File::open(path.with_extension("lock"))).collect();
        locks.iter().for_each(|lock| lock.as_ref().unwrap().lock().unwrap());
        for (bytes, path) in &backup {
            let whole = path.with_extension("restored");
            fs::write(&whole, bytes).and_then(|()| fs::rename(&whole, path)).unwrap();
        }
    });
    fs::remove_dir_all(dir).unwrap();
}
