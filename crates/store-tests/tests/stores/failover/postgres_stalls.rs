//! PostgreSQL writes that wait for a lock, or for a synchronous standby that is gone.

use std::{
    io::{self, BufRead, BufReader, ErrorKind, Read, Write},
    net::{TcpListener, TcpStream},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use snowmint::{
    Layout,
    lease::{self, Lease, Namespace},
};
use store_tests::{
    Kind::Postgres,
    Link, Proxy, patiently,
    servers::{action, new_database, require_standby, setting, sql, sql_at},
    wait_until,
};

use super::holders::{Holder, assert_no_duplicate};

const HOLDERS: usize = 10;
/// Short, so that each holder gives up on several writes during the stall.
const WINDOW: Duration = Duration::from_secs(2);
const STALL: Duration = Duration::from_secs(8);
const WAITING: &str = "SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = 'snowmint' AND state = 'active'";

fn start_holders(url: &str) -> [Holder; HOLDERS] {
    lease::init(&Postgres.open(url), &Namespace::new(Layout::DEFAULT).nodes(0..=63)).unwrap();
    [(); HOLDERS].map(|()| {
        // So short a window leaves a busy machine too little time to connect, so that is done first.
        let store = Postgres.open(url);
        store.now(patiently()).unwrap();
        Holder::start(Lease::new(store).window(WINDOW)).unwrap()
    })
}

/// Watches the backends while the holders' renewals stall, and then calls `end_stall`.
fn ride_out(holders: [Holder; HOLDERS], sql: impl Fn(&str) -> String, end_stall: impl FnOnce()) {
    let (started, mut most) = (Instant::now(), 0);
    while started.elapsed() < STALL {
        most = most.max(sql(WAITING).parse().unwrap());
        thread::sleep(Duration::from_millis(100));
    }
    assert!((1..=2 * HOLDERS).contains(&most), "{HOLDERS} holders had {most} backends");
    eprintln!("{HOLDERS} holders had {most} backends at most");
    assert!(holders.iter().all(|holder| holder.ids.try_next_id().is_err()), "a stalled write was trusted");

    end_stall();
    for holder in &holders {
        wait_until("a holder mints again", || holder.ids.next_id().is_ok());
        assert_eq!(holder.ids.stats().lost_writes(), 0);
    }
    assert_no_duplicate(holders);
}

fn ride_out_a_table_lock(server: &str) {
    let database = new_database();
    let holders = start_holders(&format!("postgres://snowmint@{server}/{database}"));

    let url = format!("postgres://postgres@{}/{database}", Postgres.address());
    let mut locker = Command::new("psql")
        .args(["-XqAt", &url])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    writeln!(locker.stdin.as_ref().unwrap(), "BEGIN; LOCK snowmint_leases; SELECT 'locked';").unwrap();
    assert_eq!(BufReader::new(locker.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "locked");
    // Waiting closes its input, which ends the transaction.
    ride_out(holders, |statement| sql(&database, statement), || assert!(locker.wait().unwrap().success()));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_table_lock_leaves_at_most_two_backends_for_each_holder() {
    ride_out_a_table_lock(&Postgres.address());
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn the_same_holds_through_a_pooler() {
    ride_out_a_table_lock(&setting("PGBOUNCER"));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn the_same_holds_through_a_pooler_with_tls() {
    ride_out_a_table_lock(&setting("PGBOUNCER_SECURE"));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn the_same_holds_when_the_synchronous_standby_is_gone() {
    let server = action("new_postgres", &["postgres-synchronous"]);
    let sql = |statement: &str| sql_at(&server, "snowmint", statement);
    let holders = start_holders(&Postgres.url(&server, "x"));
    require_standby(&server, "missing");
    ride_out(holders, sql, || require_standby(&server, ""));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_commit_whose_wait_for_its_standby_was_cancelled_is_not_acknowledged() {
    let server = action("new_postgres", &["postgres-cancelled"]);
    let sql = |statement| sql_at(&server, "snowmint", statement);
    let store = Postgres.open(&Postgres.url(&server, "x"));
    assert_eq!(store.compare_and_swap("first", None, b"", patiently()), Ok(true));
    require_standby(&server, "missing");

    thread::scope(|scope| {
        // The setting takes a moment to reach the server's processes, and until then writes succeed.
        let writer = scope.spawn(|| {
            let limit = patiently();
            (1..)
                .map(|key| store.compare_and_swap(&key.to_string(), None, b"", limit))
                .find(|answer| *answer != Ok(true))
        });
        // PostgreSQL reports success for a commit whose wait was cancelled.
        let cancel = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity
            WHERE wait_event = 'SyncRep' AND application_name = 'snowmint'";
        wait_until("a commit is cancelled", || sql(cancel) == "t");
        // The store's second try finds the first one's row.
        assert_eq!(writer.join().unwrap(), Some(Ok(false)));
    });
}

/// PgBouncer 1.18 crashes if a client hangs up while its cancellation is being forwarded.
#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_cancellation_stays_connected_while_a_slow_pooler_forwards_it() {
    let (listener, link) = (TcpListener::bind("127.0.0.1:0").unwrap(), Proxy::to(&Postgres.address()));
    let url = Postgres.url(&listener.local_addr().unwrap().to_string(), "x");
    let store = Postgres.open(&format!("{url}&sslmode=disable"));
    thread::scope(|scope| {
        let first_call = scope.spawn(|| store.now(patiently()).unwrap());
        let (client, server) = (listener.accept().unwrap().0, TcpStream::connect(link.address()).unwrap());
        for (from, to) in [(&client, &server), (&server, &client)] {
            let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
            thread::spawn(move || io::copy(&mut from, &mut to));
        }
        first_call.join().unwrap();
    });
    link.set(Link::Silent);
    wait_until("a call times out", || store.now(Instant::now() + Duration::from_secs(1)).is_err());

    listener.set_nonblocking(true).unwrap();
    let mut accepted = None;
    wait_until("a cancellation arrives", || {
        accepted = listener.accept().ok();
        accepted.is_some()
    });
    let mut cancellation = accepted.unwrap().0;
    cancellation.set_nonblocking(false).unwrap();
    cancellation.set_read_timeout(Some(STALL)).unwrap();
    let mut request = Vec::new();
    let still_open = cancellation.read_to_end(&mut request).unwrap_err();
    assert_eq!((still_open.kind(), request.len()), (ErrorKind::WouldBlock, 16));
}
