//! What only PostgreSQL can get wrong.

use std::{sync::Barrier, thread};

use snowmint::lease::{Store, conformance};
use store_tests::{
    Kind::Postgres,
    fresh_namespace, history, patiently,
    servers::{password, setting},
};

use super::database::Database;

fn pooled(password: &str, namespace: &str) -> Box<dyn Store> {
    Postgres.open(&format!(
        "postgres://snowmint:{password}@{}/snowmint?namespace={namespace}",
        setting("PGBOUNCER")
    ))
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn conforms_through_a_transaction_pooler() {
    let namespace = fresh_namespace();
    conformance::check(|| pooled(&password(), &namespace)).unwrap();
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_pooler_refusing_the_password_is_fatal() {
    let error = pooled("wrong", "x").get("key", patiently()).unwrap_err();
    assert!(!error.is_retryable() && error.to_string().contains("authentication failed"), "{error:?}");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn conforms_where_transactions_are_serializable() {
    let database = Database::with_default("default_transaction_isolation = serializable");
    conformance::check(|| database.open()).unwrap();
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn only_an_insert_creates_the_table_and_many_may_race_to() {
    let database = Database::new();
    assert_eq!(database.open().get("key", patiently()), Ok(None));
    assert_eq!(database.open().compare_and_swap("key", Some(b"1"), b"2", patiently()), Ok(false));
    assert_eq!(database.sql("SELECT to_regclass('snowmint_leases') IS NULL"), "t");

    let start = Barrier::new(8);
    let race = || {
        let store = database.open();
        let connected = store.now(patiently());
        start.wait();
        connected.and_then(|_| store.compare_and_swap("key", None, b"1", patiently())).unwrap()
    };
    let wins = thread::scope(|scope| [(); 8].map(|()| scope.spawn(race)).map(|racer| racer.join().unwrap()));
    assert_eq!(wins.iter().filter(|won| **won).count(), 1);
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn commits_are_synchronous_whatever_the_default() {
    let database = Database::with_default("synchronous_commit = off");
    database.create_key();
    // A deferred trigger runs as the transaction commits.
    database.sql(
        "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
             AS 'BEGIN INSERT INTO seen VALUES (current_setting(''synchronous_commit'')); RETURN NULL; END';
         CREATE TABLE seen (setting text);
         CREATE CONSTRAINT TRIGGER note AFTER INSERT OR UPDATE ON snowmint_leases
             INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note()",
    );
    let store = database.open();
    assert_eq!(store.compare_and_swap("key", Some(b"1"), b"2", patiently()), Ok(true));
    assert_eq!(store.compare_and_swap("other", None, b"1", patiently()), Ok(true));
    assert_eq!(database.sql("SELECT setting FROM seen"), "on\non");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn an_unlogged_table_is_refused() {
    let database = Database::new();
    database.create_key();
    database.sql("ALTER TABLE snowmint_leases SET UNLOGGED");
    let error = database.open().get("key", patiently()).unwrap_err();
    assert!(!error.is_retryable() && error.to_string().contains("SET LOGGED"), "{error:?}");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_read_only_server_is_not_even_read() {
    let database = Database::with_default("default_transaction_read_only = on");
    let error = database.open().get("key", patiently()).unwrap_err();
    assert!(error.is_retryable() && error.to_string().contains("read-only"), "{error:?}");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn the_history_is_the_same_through_a_pooler() {
    let direct = Postgres.open(&Postgres.fresh_url());
    assert_eq!(direct.compare_and_swap("key", None, b"", patiently()), Ok(true));
    assert_eq!(history(&pooled(&password(), "x")), history(&direct));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_table_that_was_made_anew_is_another_history() {
    let database = Database::new();
    database.create_key();
    let before = history(&database.open());
    database.sql("VACUUM FULL snowmint_leases");
    assert_eq!(history(&database.open()), before);
    // As a restore from a dump does.
    database.sql(
        "ALTER TABLE snowmint_leases RENAME TO old;
         CREATE TABLE snowmint_leases (LIKE old INCLUDING ALL);
         INSERT INTO snowmint_leases SELECT * FROM old;
         ALTER TABLE snowmint_leases OWNER TO snowmint",
    );
    assert!(!history(&database.open()).continues(&before));
}
