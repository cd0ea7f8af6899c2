//! What is particular to MySQL and MariaDB.

use std::{
    thread,
    time::{Duration, Instant},
};

use snowmint::lease::{Store, conformance};
use snowmint_sqlx::SqlxStore;
use sqlx::{Connection, Executor, MySqlConnection, Row, mysql::MySqlPoolOptions};
use store_tests::{
    Proxy, fresh_namespace, history,
    optional::{Optional, RUNTIME},
    patiently,
    servers::{Server, action, authority, password, state_file},
    wait_until,
};

use super::{assert_fatal, assert_retryable};

fn sql(statements: &str) -> String {
    action("mysql_sql", &["mysql", statements])
}

/// Makes an empty database. Returns its name and its URL.
pub fn new_database() -> (String, String) {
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
        .block_on(pool.execute("SET autocommit = 0, innodb_lock_wait_timeout = 7, lock_wait_timeout = 8, completion_type = 'CHAIN', time_zone = '+05:30'"))
        .unwrap();
    let store = RUNTIME.block_on(async { SqlxStore::mysql(pool.clone(), "default") }).unwrap();
    // Both meet a missing table first.
    assert_eq!(store.get("key", patiently()), Ok(None));
    assert_eq!(store.compare_and_swap("key", None, b"1", patiently()), Ok(true));

    assert_eq!(SqlxStore::mysql_url(&url).unwrap().get("key", patiently()), Ok(Some(b"1".to_vec())));
    let settings = pool.fetch_one("SELECT CONCAT_WS(' ', @@innodb_lock_wait_timeout, @@lock_wait_timeout, @@completion_type, @@time_zone, @snowmint_row_wait)");
    assert_eq!(RUNTIME.block_on(settings).unwrap().get_unchecked::<String, _>(0), "7 8 CHAIN +05:30");
    assert_eq!(history(&store.clone()), history(&SqlxStore::mysql_url(&url).unwrap()));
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

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_transaction_that_the_application_left_open_is_left_alone() {
    let (name, url) = new_database();
    an_open_transaction_is_left_alone(&name, &url, sql);
}

/// TiDB and Vitess are asked in another way, which MariaDB answers as they do.
#[test]
#[ignore = "needs scripts/servers.sh run"]
fn so_is_one_on_a_server_that_calls_itself_tidb() {
    let server = Server::start_with("mysql", "mysql-as-tidb", &["--version=8.0.11-TiDB-v8.5.0"]);
    let (url, sql) = (format!("mysql://snowmint@{}/snowmint", server.address()), |statements: &str| {
        server.action("mysql_sql", &[statements])
    });
    an_open_transaction_is_left_alone("snowmint", &url, sql);
    assert_ne!(sql("SHOW GLOBAL STATUS LIKE 'Com_savepoint'"), "Com_savepoint\t0");
}

fn an_open_transaction_is_left_alone(name: &str, url: &str, sql: impl Fn(&str) -> String) {
    sql(&format!("CREATE TABLE {name}.orders (id INT)"));
    let pool = RUNTIME.block_on(MySqlPoolOptions::new().max_connections(2).connect(url)).unwrap();
    let store = RUNTIME.block_on(async { SqlxStore::mysql(pool.clone(), "default") }).unwrap();
    let committed = || sql(&format!("SELECT COUNT(*) FROM {name}.orders"));
    let both = || RUNTIME.block_on(async { [pool.acquire().await.unwrap(), pool.acquire().await.unwrap()] });
    let run_on_first = |count: usize, statements: &'static str| {
        let mut connections = both();
        RUNTIME.block_on(async move {
            for connection in &mut connections[..count] {
                connection.execute(statements).await.unwrap();
            }
        });
    };

    run_on_first(1, "BEGIN; INSERT INTO orders VALUES (1)");
    for key in ["a", "b", "c"] {
        assert_eq!(store.compare_and_swap(key, None, b"1", patiently()), Ok(true));
        assert_eq!(store.get(key, patiently()), Ok(Some(b"1".to_vec())));
    }
    assert_eq!(committed(), "0");
    run_on_first(2, "COMMIT");
    assert_eq!(committed(), "1");

    run_on_first(2, "BEGIN; INSERT INTO orders VALUES (2)");
    assert_retryable(store.get("a", patiently()), "left a transaction open");
    assert_eq!(committed(), "1");
    run_on_first(2, "COMMIT");
    assert_eq!(committed(), "3");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_server_whose_innodb_is_read_only_is_passed_over() {
    let reader = Server::start("mysql", "mysql-reader");
    reader.action("restart_mysql", &["--innodb-read-only"]);
    let hosts = format!("{},{}", reader.address(), Optional::MySqlUrl.address());
    let store = Optional::MySqlUrl.open(&Optional::MySqlUrl.url(&hosts, &fresh_namespace()));
    assert_eq!(store.compare_and_swap("key", None, b"1", patiently()), Ok(true));
}

/// Vitess cannot parse `COMMIT AND NO CHAIN`, or the same after `ROLLBACK`.
#[test]
#[ignore = "needs scripts/servers.sh run"]
fn transactions_end_with_plain_statements() {
    const SYNTAX_ERROR: &[u8] = b"\x15\0\0\x01\xff\x28\x04#42000syntax error";
    let (server, (_, url)) = (Optional::MySqlUrl.address(), new_database());
    let vitess = Proxy::refusing(b" AND NO ", SYNTAX_ERROR, &server);
    let store =
        SqlxStore::mysql_url(&format!("{}?ssl-mode=disabled", url.replace(&server, vitess.address())));
    assert_eq!(store.unwrap().compare_and_swap("key", None, b"1", patiently()), Ok(true));
}

/// The server's identity stays the same here, as TiDB's always does.
#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_restored_table_is_another_history_and_a_restart_is_not() {
    let server = Server::start("mysql", "mysql-restored");
    let store = Optional::MySqlUrl.open(&Optional::MySqlUrl.url(server.address(), "x"));
    assert_eq!(store.compare_and_swap("key", None, b"1", patiently()), Ok(true));
    let before = history(&store);
    // The time of a table's creation is in whole seconds.
    thread::sleep(Duration::from_millis(1100));
    server.action("restart_mysql", &[]);
    assert_eq!(history(&store), before);
    assert!(store.shown_losses(patiently()).unwrap().unwrap().contains("dump"));

    let restore =
        "USE snowmint; RENAME TABLE snowmint_leases TO dumped; CREATE TABLE snowmint_leases LIKE dumped;
        INSERT INTO snowmint_leases SELECT * FROM dumped";
    server.action("mysql_sql", &[restore]);
    assert!(!history(&store).continues(&before));
}
