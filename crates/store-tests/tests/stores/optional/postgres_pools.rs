//! Sharing a pool with the application.

use std::time::{Duration, Instant};

use snowmint::{
    Generator, MintErrorKind,
    lease::{self, Lease, Store, conformance},
};
use snowmint_sqlx::SqlxStore;
use sqlx::{
    Connection, Executor, PgConnection, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
};
use store_tests::{
    Kind, PATIENCE, fresh_namespace, history,
    optional::{Optional, RUNTIME},
    patiently,
    servers::{self, action, password, require_standby, setting, sql, sql_at},
    wait_until,
};

use super::{WINDOW, assert_fatal, assert_retryable, one_node};

fn pool_of_one(url: &str) -> PgPool {
    RUNTIME.block_on(PgPoolOptions::new().max_connections(1).connect(url)).unwrap()
}

fn store_over(pool: &PgPool) -> SqlxStore {
    RUNTIME.block_on(async { SqlxStore::postgres(pool.clone(), &fresh_namespace()) }).unwrap()
}

/// The connections are made first. In a debug build on a busy machine, hashing the password can take longer
/// than the check allows for a call.
fn conforms_over_one_pool(options: PgConnectOptions) {
    let pool = PgPoolOptions::new().max_connections(2).acquire_timeout(PATIENCE).connect_with(options);
    let pool = RUNTIME.block_on(pool).unwrap();
    RUNTIME.block_on(async { drop((pool.acquire().await.unwrap(), pool.acquire().await.unwrap())) });
    let namespace = fresh_namespace();
    conformance::check(|| RUNTIME.block_on(async { SqlxStore::postgres(pool.clone(), &namespace) }).unwrap())
        .unwrap();
}

/// Makes an empty database. Returns its name and its URL.
fn new_database() -> (String, String) {
    let name = servers::new_database();
    let url = format!("postgres://snowmint@{}/{name}", Kind::Postgres.address());
    (name, url)
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn an_exhausted_pool_is_an_ordinary_outage() {
    let pool = pool_of_one(&setting("POSTGRES"));
    let lease = Lease::new(store_over(&pool)).create_if_missing(one_node()).window(WINDOW);
    let ids = Generator::builder().lease(lease).unwrap();
    let before = ids.next_id().unwrap();

    let hog = RUNTIME.block_on(pool.acquire()).unwrap();
    wait_until("the lease runs out", || {
        ids.next_id().is_err_and(|error| error.kind() == MintErrorKind::LeaseExpired)
    });
    wait_until("the cause is named", || {
        ids.stats().lease_error().is_some_and(|cause| cause.contains("all in use"))
    });

    RUNTIME.block_on(async { drop(hog) });
    wait_until("minting resumes", || ids.next_id().is_ok_and(|id| id > before));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn misuse_of_a_pool_is_named() {
    let pool = pool_of_one(&setting("POSTGRES"));
    assert_fatal(SqlxStore::postgres(pool.clone(), "orders"), "inside the pool's tokio runtime");
    assert_fatal(SqlxStore::postgres(pool.clone(), ""), r#"the namespace "" must be"#);
    let store = store_over(&pool);
    RUNTIME.block_on(pool.close());
    assert_fatal(store.get("key", patiently()), "the pool is closed");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn both_postgres_stores_share_records_and_a_history() {
    let url = Kind::Postgres.fresh_url();
    let (pooled, plain) = (Optional::PostgresPool.open(&url), Kind::Postgres.open(&url));
    let (created, history) = pooled.swap_with_history("key", None, b"1", patiently()).unwrap();
    assert!(created && history.is_some());
    assert_eq!(plain.swap_with_history("key", Some(b"1"), b"2", patiently()), Ok((true, history)));
    assert_eq!(pooled.get("key", patiently()), Ok(Some(b"2".to_vec())));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn conforms_through_pgbouncer() {
    let url = format!("postgres://snowmint:{}@{}/snowmint", password(), setting("PGBOUNCER"));
    // PgBouncer refuses this startup parameter, which sqlx sends by default.
    let options = url.parse::<PgConnectOptions>().unwrap().extra_float_digits(None);
    conforms_over_one_pool(options);
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn conforms_with_least_privileges() {
    let url = format!("postgres://app:{}@{}/secure?sslmode=require", password(), Kind::Postgres.address());
    conforms_over_one_pool(url.parse().unwrap());
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn conforms_under_odd_settings_and_leaves_them_as_they_were() {
    let (name, url) = new_database();
    let settings = [
        ("default_transaction_isolation", "serializable"),
        ("bytea_output", "escape"),
        ("lock_timeout", "1h"),
    ];
    for (setting, value) in settings {
        sql(&name, &format!("ALTER DATABASE {name} SET {setting} = '{value}'"));
    }
    sql(&name, "REVOKE EXECUTE ON FUNCTION pg_control_system FROM PUBLIC");
    conformance::check(|| Optional::PostgresPool.open(&format!("{url}?namespace=odd"))).unwrap();

    let pool = pool_of_one(&url);
    assert_eq!(store_over(&pool).compare_and_swap("key", None, b"", patiently()), Ok(true));
    for (setting, value) in settings {
        let found =
            sqlx::query_scalar::<_, String>("SELECT current_setting($1)").bind(setting).fetch_one(&pool);
        assert_eq!(RUNTIME.block_on(found).unwrap(), value);
    }
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_transaction_that_the_application_left_open_is_left_alone() {
    let (name, url) = new_database();
    let pool = pool_of_one(&url);
    let store = store_over(&pool);
    let run = |statements: &'static str| RUNTIME.block_on(pool.execute(statements));
    let assert_unusable = || {
        assert_retryable(store.get("key", patiently()), "left a transaction open");
        assert_retryable(store.compare_and_swap("key", None, b"1", patiently()), "left a transaction open");
    };

    // The store's table is missing, so even a read would make this transaction fail.
    run("BEGIN; CREATE TABLE orders AS SELECT 1").unwrap();
    assert_unusable();
    run("COMMIT").unwrap();
    assert_eq!(sql(&name, "SELECT count(*) FROM orders"), "1");

    run("BEGIN; SAVEPOINT kept; SELECT 1 / 0").unwrap_err();
    assert_unusable();
    run("ROLLBACK TO kept; COMMIT").unwrap();
    assert_eq!(store.compare_and_swap("key", None, b"1", patiently()), Ok(true));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn writes_go_on_after_the_right_to_read_a_part_of_the_history_is_revoked() {
    let (name, url) = new_database();
    let store = store_over(&pool_of_one(&url));
    assert_eq!(store.compare_and_swap("one", None, b"", patiently()), Ok(true));
    let before = history(&store);
    sql(&name, "REVOKE EXECUTE ON FUNCTION pg_control_system, pg_walfile_name FROM PUBLIC");
    assert_fatal(store.compare_and_swap("two", None, b"", patiently()), "permission denied");
    assert_eq!(store.compare_and_swap("two", None, b"", patiently()), Ok(true));
    assert!(history(&store) != before && history(&store).continues(&before));
    assert!(store.shown_losses(patiently()).unwrap().unwrap().contains("pg_walfile_name"));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn an_unlogged_table_is_refused() {
    let (name, url) = new_database();
    let store = store_over(&pool_of_one(&url));
    assert_eq!(store.compare_and_swap("key", Some(b""), b"1", patiently()), Ok(false));
    lease::init(&store, &one_node()).unwrap();
    sql(&name, "ALTER TABLE snowmint_leases SET UNLOGGED");
    assert_fatal(store.compare_and_swap("key", None, b"1", patiently()), "unlogged");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn stalled_writes_leave_no_backends_waiting() {
    let (name, url) = new_database();
    let store = store_over(&pool_of_one(&url));
    assert_eq!(store.compare_and_swap("key", None, b"1", patiently()), Ok(true));
    let mut blocker = RUNTIME.block_on(PgConnection::connect(&url)).unwrap();
    RUNTIME.block_on(blocker.execute("BEGIN; LOCK TABLE snowmint_leases")).unwrap();
    for _ in 0..5 {
        let soon = Instant::now() + Duration::from_millis(300);
        assert_retryable(store.compare_and_swap("key", Some(b"1"), b"2", soon), "time");
    }
    let waiting = format!(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = '{name}' AND wait_event_type = 'Lock'"
    );
    wait_until("no backend waits", || sql("postgres", &waiting) == "0");

    RUNTIME.block_on(blocker.close()).unwrap();
    assert_eq!(store.compare_and_swap("key", Some(b"1"), b"2", patiently()), Ok(true));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_missing_standby_holds_one_backend_however_many_slots_are_tried() {
    let server = action("new_postgres", &["pool-deserted"]);
    let admin = |statement: &str| sql_at(&server, "postgres", statement);
    let backends =
        |condition: &str| admin(&format!("SELECT count(*) FROM pg_stat_activity WHERE {condition}"));
    let store = store_over(&pool_of_one(&format!("postgres://snowmint@{server}/snowmint")));
    let write = |limit| store.compare_and_swap(&fresh_namespace(), None, b"1", Instant::now() + limit);
    assert_eq!(write(PATIENCE), Ok(true));

    require_standby(&server, "gone");
    wait_until("a write stalls", || {
        write(Duration::from_secs(1)).is_err() && backends("wait_event = 'SyncRep'") != "0"
    });
    for _ in 0..4 {
        assert_retryable(write(Duration::from_secs(1)), "time");
    }
    wait_until("no backend waits for a lock", || backends("wait_event_type = 'Lock'") == "0");
    assert_eq!(backends("wait_event = 'SyncRep'"), "1");

    require_standby(&server, "");
    assert_eq!(write(PATIENCE), Ok(true));
}
