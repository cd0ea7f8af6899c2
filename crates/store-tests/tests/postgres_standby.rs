//! PostgreSQL reports success for a commit whose wait for a synchronous standby was cancelled.
//!
//! This stalls the whole server, so it has a test binary to itself.

use std::thread;

use store_tests::{Kind::Postgres, patiently, servers::sql, wait_until};

/// While this lives, commits wait for a standby that never comes.
struct MissingStandby;

impl MissingStandby {
    fn new() -> Self {
        name_standby("missing");
        Self
    }
}

impl Drop for MissingStandby {
    fn drop(&mut self) {
        name_standby("");
    }
}

fn name_standby(name: &str) {
    sql("postgres", &format!("ALTER SYSTEM SET synchronous_standby_names = '{name}'"));
    sql("postgres", "SELECT pg_reload_conf()");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_commit_that_missed_its_standby_is_not_acknowledged() {
    let store = Postgres.open(&Postgres.fresh_url());
    assert_eq!(store.compare_and_swap("0", None, b"", patiently()), Ok(true));
    let _standby = MissingStandby::new();
    thread::scope(|scope| {
        // The setting takes a moment to reach the server's processes, and until then writes succeed.
        let writer = scope.spawn(|| {
            let limit = patiently();
            (1..)
                .map(|key| store.compare_and_swap(&key.to_string(), None, b"", limit))
                .find(|answer| *answer != Ok(true))
        });
        let cancel = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity
            WHERE wait_event = 'SyncRep' AND application_name = 'snowmint'";
        wait_until("a commit is cancelled", || sql("postgres", cancel) == "t");
        // The store's second try finds the first one's row.
        assert_eq!(writer.join().unwrap(), Some(Ok(false)));
    });
}
