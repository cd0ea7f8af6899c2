//! `snowmint_next_id()` on real PostgreSQL servers.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    process::Command,
    thread,
    time::Duration,
};

use snowmint::{Layout, Timestamp};

use crate::{
    faketime,
    servers::{attempt, execute, new_database, psql, servers, servers_command, succeed, variable},
    support::{numbers, preset_names, run},
};

/// Two IDs a millisecond, so that ticks are used up all the time and any overlap collides.
const NARROW: &str = "time:41,node:4,seq:1";

fn script(layout: &str, node: u64) -> String {
    run(&format!("layout {layout} --sql postgres --node {node}")).ok()
}

/// A layout whose tick lasts for the whole test.
fn with_long_tick(fields: &str) -> String {
    format!(
        "{fields},tick=3600000ms,epoch={}",
        Timestamp::from_unix_ms(Timestamp::now().unix_ms() - 3_660_000)
    )
}

struct Database(String);

impl Database {
    fn minting(url: String, layout: &str) -> Self {
        let database = Self(url);
        database.sql(&(script(layout, 5) + "CREATE TABLE minted (id bigint DEFAULT snowmint_next_id());"));
        database
    }

    #[track_caller]
    fn sql(&self, script: &str) -> String {
        execute(psql(&self.0), script)
    }

    /// In a transaction that is rolled back, so that nothing forces the log to disk.
    fn mint(&self, count: u32) -> Vec<u64> {
        numbers(
            &self
                .sql(&format!("BEGIN; SELECT snowmint_next_id() FROM generate_series(1, {count}); ROLLBACK")),
        )
    }

    /// Each of 8 sessions stores five IDs a round, one of them from a transaction that it rolled back.
    fn pgbench(&self, rounds: u32) {
        let round = "INSERT INTO minted SELECT FROM generate_series(1, 4);
            BEGIN;
            SELECT snowmint_next_id() AS undone \\gset
            ROLLBACK;
            INSERT INTO minted VALUES (:undone);";
        let mut pgbench = Command::new("pgbench");
        pgbench.args(["-n", "-c", "8", "-j", "2", "-f", "-", "-t", &rounds.to_string(), &self.0]);
        attempt(pgbench, round).ok();
    }

    #[track_caller]
    fn assert_distinct(&self, count: u32) {
        assert_eq!(self.sql("SELECT count(*), count(DISTINCT id) FROM minted"), format!("{count}|{count}\n"));
    }

    fn advisory_locks(&self) -> String {
        self.sql(ADVISORY_LOCKS)
    }
}

const ADVISORY_LOCKS: &str = "SELECT count(*) FROM pg_locks JOIN pg_database ON oid = database
    WHERE locktype = 'advisory' AND datname = current_database();";

/// A server for one test, whose clock the test sets.
struct Server {
    name: &'static str,
}

impl Server {
    fn offset_file(&self) -> PathBuf {
        PathBuf::from(variable("SNOWMINT_TEST_STATE")).join(format!("{}.offset", self.name))
    }

    fn set_clock(&self, seconds_ahead: f64) {
        faketime::set_offset(&self.offset_file(), seconds_ahead);
        fs::set_permissions(self.offset_file(), Permissions::from_mode(0o644)).unwrap();
    }

    /// `action` is one of `servers.sh` that starts the server.
    fn start(&self, action: &str, more: &[&str], seconds_ahead: f64) -> String {
        self.set_clock(seconds_ahead);
        let mut command = servers_command(&[&[action, self.name], more].concat());
        faketime::preload(&mut command, &self.offset_file());
        // The server runs as another user, who could not open libfaketime's shared memory.
        command.env("FAKETIME_DISABLE_SHM", "1");
        format!("postgres://snowmint@{}/snowmint", succeed(command))
    }

    fn crash(&self) {
        servers(&["kill", self.name]);
    }
}

#[track_caller]
fn assert_rising(ids: &[u64]) {
    assert_eq!(ids.windows(2).find(|pair| pair[0] >= pair[1]), None);
}

#[test]
fn a_node_that_the_database_cannot_have_is_refused() {
    run("layout --sql postgres --node 1024").fails(2, &["--node", "1024", "0 to 1023"]);
    run("layout --sql postgres --node 8-15").fails(2, &["one node", "8-15"]);
    run("layout --sql mysql --node 1").fails(2, &["--sql postgres"]);
    run("layout time:1,node:50,seq:13 --sql postgres --node 1").fails(2, &["do not fit in a bigint"]);
    run("layout --node 1").fails(2, &["--sql"]);
    assert_eq!(run("layout --sql postgres --node datacenter=1,worker=3").ok(), script("default", 35));
}

#[test]
#[ignore = "needs PostgreSQL: scripts/servers.sh run"]
fn its_ids_have_the_node_and_the_time_in_every_layout() {
    let database = Database(new_database("minting_layouts"));
    for name in preset_names().into_iter().chain(["time:40,rack:4,seq:3,host:3,tick=7ms".into()]) {
        let layout: Layout = name.parse().unwrap();
        let node = layout.max_node() / 3 * 2;
        let before = *layout.bounds_at(Timestamp::now()).unwrap().start();
        let mint = "SELECT snowmint_next_id() FROM generate_series(1, 600); ROLLBACK";
        let ids = numbers(&database.sql(&format!("BEGIN; {} {mint}", script(&name, node))));
        let after = *layout.bounds_at(Timestamp::now()).unwrap().end();
        assert_rising(&ids);
        assert!(ids.len() == 600 && before.to_u64() <= ids[0] && ids[599] <= after.to_u64(), "{name}");
        assert!(ids.iter().all(|id| layout.decode((*id).into()).unwrap().node() == node), "{name}");
    }
}

#[test]
#[ignore = "needs PostgreSQL: scripts/servers.sh run"]
fn a_tag_is_filled_in_or_refused() {
    let database =
        Database::minting(new_database("minting_tags"), "time:41,rack:4,shard:8,host:2,seq:8,tag=shard");
    let parts = "SELECT snowmint_node(id), snowmint_tag(id)
        FROM unnest(ARRAY[snowmint_next_id(255), snowmint_next_id(7), snowmint_next_id()]) AS id";
    assert_eq!(database.sql(parts), "5|255\n5|7\n5|0\n");
    for tag in ["256", "-1", "NULL"] {
        attempt(psql(&database.0), &format!("SELECT snowmint_next_id({tag})")).fails(3, &[tag, "0 to 255"]);
    }
}

#[test]
#[ignore = "needs PostgreSQL: scripts/servers.sh run"]
fn sessions_rollbacks_used_up_ticks_and_new_installations_repeat_nothing() {
    let direct = Database::minting(new_database("minting_sessions"), NARROW);
    let pooled =
        Database(format!("postgres://snowmint@{}/minting_sessions", variable("SNOWMINT_TEST_PGBOUNCER")));
    thread::scope(|scope| {
        for database in [&direct, &pooled] {
            scope.spawn(|| database.pgbench(40));
            scope.spawn(|| database.sql(&script(NARROW, 5).repeat(5)));
        }
    });
    direct.assert_distinct(2 * 8 * 40 * 5);
    assert_eq!(direct.sql("SELECT snowmint_time(max(id)) <= clock_timestamp() FROM minted"), "t\n");
    assert_eq!(direct.advisory_locks(), "0\n");
}

#[test]
#[ignore = "needs PostgreSQL: scripts/servers.sh run"]
fn the_lock_outlasts_neither_a_call_nor_a_cancelled_one() {
    let database = Database::minting(new_database("minting_locks"), &with_long_tick(NARROW));
    let two_calls = "BEGIN; INSERT INTO minted SELECT FROM generate_series(1, 2);";
    assert_eq!(database.sql(&format!("{two_calls} {ADVISORY_LOCKS} COMMIT")), "0\n");

    // The tick is used up now, so the next call holds the lock until it is cancelled. Its transaction goes on.
    let third_call = format!(
        "BEGIN; SET statement_timeout = '30s';
         DO $$ BEGIN PERFORM snowmint_next_id(); EXCEPTION WHEN query_canceled THEN NULL; END $$;
         {ADVISORY_LOCKS}"
    );
    thread::scope(|scope| {
        let cancelled = scope.spawn(|| database.sql(&third_call));
        while database.advisory_locks() != "1\n" {
            assert!(!cancelled.is_finished(), "it does not wait");
        }
        database.sql(&ADVISORY_LOCKS.replace("count(*)", "pg_cancel_backend(pid)"));
        assert_eq!(cancelled.join().unwrap(), "0\n");
    });
    database.assert_distinct(2);
}

#[test]
#[ignore = "needs PostgreSQL and the faketime package: scripts/servers.sh run"]
fn a_clock_that_steps_back_a_crash_and_a_failover_repeat_nothing() {
    let (primary, standby) = (Server { name: "minting-primary" }, Server { name: "minting-standby" });
    let database = Database::minting(primary.start("new_postgres", &[], 0.0), NARROW);
    thread::scope(|scope| {
        let load = scope.spawn(|| database.pgbench(40));
        for step in (1..).take_while(|_| !load.is_finished()) {
            primary.set_clock(f64::from(step) * -0.1);
            thread::sleep(Duration::from_millis(50));
        }
    });
    database.assert_distinct(8 * 40 * 5);
    primary.set_clock(-3600.0);
    let mut ids = numbers(&database.sql("SELECT max(id) FROM minted"));
    assert_eq!(database.sql("SELECT snowmint_time(max(id)) > now() + '59 min' FROM minted"), "t\n");

    // From here on the clock is no help. The crash loses the latest ticks, and the standby never hears of them.
    ids.extend(database.mint(20));
    primary.crash();
    primary.start("start", &[], -7200.0);
    ids.extend(database.mint(20));
    let promoted = Database(standby.start("new_postgres_standby", &[primary.name], -7200.0));
    ids.extend(database.mint(20));
    primary.crash();
    attempt(psql(&promoted.0), "SELECT snowmint_next_id()").fails(3, &["read-only"]);
    execute(psql(&promoted.0.replace("//snowmint", "//postgres")), "SELECT pg_promote()");
    ids.extend(promoted.mint(20));
    assert_rising(&ids);

    standby.set_clock(100.0 * 365.0 * 86_400.0);
    attempt(psql(&promoted.0), "SELECT snowmint_next_id()").fails(3, &["mints from 2024-01-01", "to 2093-"]);
    standby.set_clock(60.0);
    assert_eq!(
        promoted.sql("SELECT snowmint_time(snowmint_next_id()) - now() BETWEEN '-1 s' AND '30 s'"),
        "t\n"
    );
    standby.crash();
}

#[test]
#[ignore = "needs PostgreSQL: scripts/servers.sh run"]
fn a_crash_within_a_tick_repeats_nothing() {
    let address = servers(&["new_postgres", "minting-crash"]);
    let url = format!("postgres://snowmint@{address}/snowmint");
    let database = Database::minting(url, &with_long_tick("time:41,node:4,seq:12"));
    let mut ids = database.mint(100);
    servers(&["kill", "minting-crash"]);
    servers(&["start", "minting-crash"]);
    ids.extend(database.mint(100));
    servers(&["kill", "minting-crash"]);
    assert_rising(&ids);
}

#[test]
#[ignore = "needs PostgreSQL: scripts/servers.sh run"]
fn an_installation_that_could_repeat_ids_changes_nothing() {
    let database = Database::minting(new_database("minting_refusals"), "default");
    attempt(psql(&database.0), &script("twitter", 5)).fails(3, &["epoch=2024-01-01", "Change a layout"]);
    let in_tenant =
        |node| format!("BEGIN; CREATE SCHEMA tenant; SET search_path = tenant; {}", script("default", node));
    attempt(psql(&database.0), &in_tenant(5)).fails(3, &["node 5", "public.snowmint_next_id()"]);
    let both = "SELECT snowmint_node(snowmint_next_id()), snowmint_node(public.snowmint_next_id())";
    assert_eq!(database.sql(&(in_tenant(6) + both)), "6|5\n");
    assert_eq!(database.sql("SET TIME ZONE UTC; SELECT snowmint_time(0)"), "2024-01-01 00:00:00+00\n");
}

#[test]
#[ignore = "needs PostgreSQL: scripts/servers.sh run"]
fn a_schema_may_have_any_name_and_a_new_one_after_another_installation() {
    let database = Database(new_database("minting_schemas"));
    let (odd, install) = (r#""It's ""$$"" 100%s \.""#, script(&with_long_tick("time:41,node:4,seq:12"), 5));
    let ids = database.sql(&format!(
        "CREATE SCHEMA {odd}; SET search_path = {odd}; {install}
         RESET search_path; SELECT {odd}.snowmint_next_id() FROM generate_series(1, 2);
         ALTER SCHEMA {odd} RENAME TO plain; SET search_path = plain; {install}
         SELECT snowmint_next_id()"
    ));
    let ids = numbers(&ids);
    assert_eq!(ids, [ids[0], ids[0] + 1, ids[0] + 2]);
}

#[test]
#[ignore = "needs PostgreSQL: scripts/servers.sh run"]
fn another_role_needs_only_the_grant_that_the_script_names() {
    let database = Database::minting(new_database("minting_roles"), "default");
    let as_app = || psql(&database.0.replace("//snowmint", "//postgres"));
    let insert = "SET ROLE app; SET search_path = ''; INSERT INTO public.minted DEFAULT VALUES";
    database.sql("GRANT INSERT ON minted TO app");
    attempt(as_app(), insert).fails(3, &["permission denied"]);
    let printed = script("default", 5);
    database.sql(&(printed[printed.find("GRANT").unwrap()..printed.find("...").unwrap()].to_owned() + "app"));
    execute(as_app(), insert);
    database.assert_distinct(1);
}
