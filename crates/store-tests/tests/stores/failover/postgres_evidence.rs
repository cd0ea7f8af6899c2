//! PostgreSQL roles that may not call some functions, and hosted servers in imitation.

use std::time::Duration;

use snowmint::{
    Generator, Layout,
    lease::{self, Lease, LeaseErrorKind, Namespace, Store},
};
use store_tests::{
    Kind::Postgres,
    Proxy, patiently,
    servers::{Server, new_database, sql, sql_at},
};

const CREATE_TABLE: &str = "CREATE TABLE snowmint_leases (namespace text, key text, value bytea NOT NULL, PRIMARY KEY (namespace, key))";

/// What each imitation does to its database, and what `lease list` then says.
const SET_UPS: [(&str, &str, &str); 7] = [
    ("no_lsn", "REVOKE EXECUTE ON FUNCTION pg_current_wal_lsn FROM PUBLIC", "point-in-time"),
    ("no_system", "REVOKE EXECUTE ON FUNCTION pg_control_system FROM PUBLIC", "point-in-time"),
    (
        "no_timeline",
        "REVOKE EXECUTE ON FUNCTION pg_control_system, pg_current_wal_lsn, pg_walfile_name FROM PUBLIC",
        "a crash looks the same",
    ),
    (
        "start_alone",
        "REVOKE EXECUTE ON FUNCTION pg_control_system, pg_control_checkpoint, pg_walfile_name FROM PUBLIC",
        "any restart looks the same",
    ),
    (
        "aurora",
        "CREATE OR REPLACE FUNCTION pg_catalog.pg_walfile_name(lsn pg_lsn) RETURNS text LANGUAGE plpgsql
            AS 'BEGIN RAISE object_not_in_prerequisite_state; END';
        CREATE OR REPLACE FUNCTION pg_catalog.pg_last_wal_replay_lsn() RETURNS pg_lsn LANGUAGE plpgsql
            AS 'BEGIN RAISE feature_not_supported; END';
        CREATE FUNCTION aurora_db_instance_identifier() RETURNS text RETURN current_setting('port')",
        "Aurora",
    ),
    (
        "aurora_hidden",
        "CREATE OR REPLACE FUNCTION pg_catalog.pg_walfile_name(lsn pg_lsn) RETURNS text
            RETURN '000000010000000000000001';
        CREATE FUNCTION aurora_db_instance_identifier() RETURNS text RETURN current_setting('port');
        REVOKE EXECUTE ON FUNCTION aurora_db_instance_identifier FROM PUBLIC",
        "cannot call aurora_db_instance_identifier",
    ),
    (
        "neon",
        "CREATE OR REPLACE FUNCTION pg_catalog.pg_walfile_name(lsn pg_lsn) RETURNS text
            RETURN '000000010000000000000001';
        ALTER DATABASE neon SET neon.timeline_id = 'a454c1a8'",
        "Neon",
    ),
];

fn open(user: &str, server: &Server, database: &str) -> Box<dyn Store> {
    Postgres.open(&format!("postgres://{user}@{}/{database}?namespace=x", server.address()))
}

/// Whether a new process gets a node without waiting.
fn starts_at_once(store: Box<dyn Store>) -> bool {
    match Generator::builder().lease(Lease::new(store).wait_for_slot(Duration::ZERO)) {
        Ok(ids) => ids.release().is_ok(),
        Err(error) if error.kind() == LeaseErrorKind::NoSlot => false,
        Err(error) => panic!("{error}"),
    }
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_promotion_shows_and_a_waking_does_not() {
    let primary = Server::start("postgres", "postgres-hosted");
    for (database, imitation, shown) in SET_UPS {
        sql_at(primary.address(), "postgres", &format!("CREATE DATABASE {database} OWNER snowmint"));
        sql_at(primary.address(), database, imitation);
        let store = open("snowmint", &primary, database);
        lease::init(&store, &Namespace::new(Layout::DEFAULT).nodes(0..=3)).unwrap();
        let losses = store.shown_losses(patiently()).unwrap().unwrap();
        assert!(losses.contains(shown), "{database}: {losses}");
        // No function is revoked from the superuser.
        for user in ["postgres", "snowmint", "postgres", "snowmint"] {
            assert!(starts_at_once(open(user, &primary, database)), "{user} on {database}");
        }
    }

    primary.action("restart_postgres", &[]);
    // Here the role has the start time alone, so it needs another to vouch for the restart.
    for database in ["start_alone", "aurora_hidden"] {
        assert!(starts_at_once(open("postgres", &primary, database)), "{database} after waking");
    }
    for (database, ..) in SET_UPS {
        assert!(starts_at_once(open("snowmint", &primary, database)), "{database} after waking");
    }

    let standby = Server::start_with("postgres_standby", "postgres-hosted-standby", &[primary.name()]);
    assert_eq!(sql_at(standby.address(), "postgres", "SELECT pg_promote()"), "t");
    sql_at(standby.address(), "neon", "ALTER DATABASE neon SET neon.timeline_id = '7be01c52'");
    for (database, ..) in SET_UPS {
        assert!(!starts_at_once(open("snowmint", &standby, database)), "{database} after a promotion");
    }
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_role_that_would_miss_a_promotion_waits_and_delays_nobody_else() {
    let (database, alias) = (new_database(), Proxy::to(&Postgres.address()));
    sql(&database, "REVOKE EXECUTE ON FUNCTION pg_walfile_name, pg_postmaster_start_time FROM PUBLIC");
    let hosts = format!("{},{}", Postgres.address(), alias.address());
    let open = |user| Postgres.open(&format!("postgres://{user}@{hosts}/{database}"));
    sql(&database, &format!("SET ROLE snowmint; {CREATE_TABLE}"));
    lease::init(&open("postgres"), &Namespace::new(Layout::DEFAULT).nodes(0..=3)).unwrap();

    assert!(open("snowmint").shown_losses(patiently()).unwrap().unwrap().starts_with("nothing"));
    assert!(!starts_at_once(open("snowmint")));
    assert!(starts_at_once(open("postgres")));
}
