//! What is particular to MySQL and MariaDB.

use std::time::{Duration, Instant};

use snowmint::lease::{Store, conformance};
use snowmint_sqlx::SqlxStore;
use sqlx::{Connection, Executor, MySqlConnection, Row, mysql::MySqlPoolOptions};
use store_tests::{
    fresh_namespace,
    optional::{Optional, RUNTIME},
    patiently,
    servers::{action, authority, password, state_file},
    wait_until,
};

use super::{assert_fatal, assert_retryable};

fn sql(statements: &str) -> String {
    action("mysql_sql", &["mysql", statements])
}

/// Makes an empty database. Returns its name and its URL.
fn new_database() -> (String, String) {
    let name = fresh_namespace().replace('-', "");
    sql(&format!("CREATE DATABASE {name}; GRANT ALL ON {name}.* TO snowmint"));
    let url = format!("mysql://snowmint@{}/{name}", Optional::MySqlUrl.address());
    (name, url)
}

fn secure_store(password: &str, parameters: &str) -> SqlxStore {
    let server = Optional::MySqlUrl.address();
    SqlxStore::mysql_url(&format!("mysql://app:{password}@{server}/secure?{parameters}")).unwrap()
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn conforms_over_tls_with_least_privileges() {
    let parameters = format!("ssl-ca={}&namespace={}", authority("ca"), fresh_namespace());
    conformance::check(|| secure_store(&password(), &parameters)).unwrap();
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_wrong_password_or_authority_fails_for_good() {
    assert_fatal(secure_store("wrong", "").get("key", patiently()), "Access denied");
    let other = format!("ssl-ca={}", authority("other-ca"));
    assert_fatal(secure_store(&password(), &other).get("key", patiently()), "certificate");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn logs_in_with_a_client_certificate_or_through_a_socket() {
    sql("CREATE USER certified REQUIRE X509; GRANT SELECT ON secure.snowmint_leases TO certified");
    let read = |url: &str| SqlxStore::mysql_url(url).unwrap().get("key", patiently());
    let url = format!("mysql://certified@{}/secure?ssl-ca={}", Optional::MySqlUrl.address(), authority("ca"));
    assert_fatal(read(&url), "Access denied");
    assert_eq!(
        read(&format!("{url}&ssl-cert={}&ssl-key={}", state_file("client.pem"), state_file("client.key"))),
        Ok(None)
    );
    assert_eq!(
        read(&format!(
            "mysql://root@{}/secure?socket={}",
            Optional::MySqlUrl.address(),
            state_file("mysql.sock")
        )),
        Ok(None)
    );
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn commits_without_autocommit_and_leaves_the_session_as_it_was() {
    let (_, url) = new_database();
    let pool = RUNTIME.block_on(MySqlPoolOptions::new().max_connections(1).connect(&url)).unwrap();
    RUNTIME
        .block_on(pool.execute("SET autocommit = 0, innodb_lock_wait_timeout = 7, lock_wait_timeout = 8"))
        .unwrap();
    let store = RUNTIME.block_on(async { SqlxStore::mysql(pool.clone(), "default") }).unwrap();
    // Both meet a missing table first.
    assert_eq!(store.get("key", patiently()), Ok(None));
    assert_eq!(store.compare_and_swap("key", None, b"1", patiently()), Ok(true));

    assert_eq!(SqlxStore::mysql_url(&url).unwrap().get("key", patiently()), Ok(Some(b"1".to_vec())));
    let settings = pool.fetch_one("SELECT CONCAT_WS(' ', @@innodb_lock_wait_timeout, @@lock_wait_timeout)");
    assert_eq!(RUNTIME.block_on(settings).unwrap().get_unchecked::<String, _>(0), "7 8");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn stalled_writes_leave_no_threads_waiting() {
    let (name, url) = new_database();
    let store = SqlxStore::mysql_url(&url).unwrap();
    assert_eq!(store.compare_and_swap("key", None, b"1", patiently()), Ok(true));
    // Left to the server's default, a wait would outlast this test's patience.
    sql("SET GLOBAL innodb_lock_wait_timeout = 3600");
    let mut blocker = RUNTIME.block_on(MySqlConnection::connect(&url)).unwrap();
    RUNTIME.block_on(blocker.execute("BEGIN; SELECT * FROM snowmint_leases FOR UPDATE")).unwrap();
    for _ in 0..5 {
        let soon = Instant::now() + Duration::from_millis(300);
        assert_retryable(store.compare_and_swap("key", Some(b"1"), b"2", soon), "time");
    }
    let running = format!(
        "SELECT COUNT(*) FROM information_schema.processlist WHERE db = '{name}' AND command = 'Query'"
    );
    wait_until("no thread waits", || sql(&running) == "0");

    RUNTIME.block_on(blocker.close()).unwrap();
    assert_eq!(store.compare_and_swap("key", Some(b"1"), b"2", patiently()), Ok(true));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_server_that_could_forget_a_write_is_refused_by_name() {
    let server = action("new_mysql", &["mysql-careless", "--log-bin", "--sync-binlog=0"]);
    let set = |statement| action("mysql_sql", &["mysql-careless", statement]);
    let store = SqlxStore::mysql_url(&format!("mysql://snowmint@{server}/snowmint")).unwrap();
    let write = || store.compare_and_swap("key", None, b"1", patiently());
    assert_fatal(write(), "sync_binlog is 0");
    set("SET GLOBAL sync_binlog = 1");
    assert_eq!(write(), Ok(true));

    set("SET GLOBAL innodb_flush_log_at_trx_commit = 2");
    assert_fatal(write(), "innodb_flush_log_at_trx_commit is 2");
    set(
        "SET GLOBAL innodb_flush_log_at_trx_commit = 1; ALTER TABLE snowmint.snowmint_leases ENGINE = MyISAM",
    );
    assert_fatal(write(), "the engine of snowmint_leases is MyISAM");
    set("SET GLOBAL read_only = 1");
    assert_retryable(write(), "read-only");
    action("kill", &["mysql-careless"]);
}
