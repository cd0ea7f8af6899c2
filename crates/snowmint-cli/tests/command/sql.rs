//! The SQL of `layout --sql`, run by each database's own client and compared with `Layout::decode`.

use std::{fmt::Display, process::Command};

use snowmint::{Id, Layout, Timestamp};

use crate::{
    servers::{self, attempt, execute, page_blocks, servers, variable},
    support::{preset_names, run},
};

/// Where MySQL's and SQLite's calendars end.
const LAST_MS: u64 = 253_402_300_799_999;

fn layouts() -> Vec<(String, Layout)> {
    let others = [
        "time:40,rack:4,seq:12,host:3,tick=7ms,epoch=2020-02-03T04:05:06.789Z",
        "time:41,rack:3,shard:8,host:3,seq:8,tag=shard",
    ]
    .map(String::from);
    preset_names().into_iter().chain(others).map(|name| (name.clone(), name.parse().unwrap())).collect()
}

/// IDs of every size, and those at the ends of the layout.
fn ids(layout: &Layout) -> Vec<Id> {
    let max = u64::MAX >> (64 - layout.bits());
    let spread = (1..=60_u64).map(|n| (n.wrapping_mul(0x9e37_79b9_7f4a_7c15) & max) >> (n / 4));
    let in_calendar = |id: &Id| layout.decode(*id).unwrap().time().unix_ms() <= LAST_MS;
    [0, 1, max / 2, max].into_iter().chain(spread).map(Id::from).filter(in_calendar).collect()
}

/// One ID, and the last millisecond of its tick, which `snowmint_first_id` must round down.
struct Probe {
    id: Id,
    late_time: String,
}

impl Probe {
    fn signed_id(&self) -> i64 {
        self.id.to_u64() as i64
    }
}

/// `query` prints the ID's time as RFC 3339, its node, its tag if `printed` has one, and the first ID at
/// `late_time`, one a line.
fn assert_agrees(database: &str, client: impl Fn() -> Command, query: impl Fn(&str, &Probe) -> String) {
    let is_signed = database != "mysql";
    for (name, layout) in layouts() {
        let printed = run(&format!("layout {name} --sql {database}")).ok();
        let mut script = if database == "sqlite" { String::new() } else { printed.clone() };
        let mut expected = Vec::new();
        let before_epoch = Timestamp::from_unix_ms(layout.epoch().unix_ms() / 2);
        for id in ids(&layout) {
            let parts = layout.decode(id).unwrap();
            let late = Timestamp::from_unix_ms(parts.time().unix_ms() + layout.tick().as_millis() as u64 - 1);
            let fits = !is_signed || i64::try_from(id).is_ok();
            let (late, first) = if fits {
                (late, *layout.bounds_at(late).unwrap().start())
            } else {
                (before_epoch, 0_u64.into())
            };
            script += &query(&printed, &Probe { id, late_time: late.to_string() });
            expected.extend([parts.time().to_string(), parts.node().to_string()]);
            expected.extend(parts.tag().map(|tag| tag.to_string()));
            expected.push(first.to_string());
        }
        if layout.bits() < 64 {
            let too_wide = Probe { id: (1_u64 << layout.bits()).into(), late_time: before_epoch.to_string() };
            script += &query(&printed, &too_wide);
            expected.extend(layout.tag().map(|_| "NULL".into()));
            expected.extend(["NULL", "NULL", "0"].map(String::from));
        }
        assert_eq!(execute(client(), &script).lines().collect::<Vec<_>>(), expected, "{name}");
    }
}

fn select_tag(printed: &str, id: impl Display) -> String {
    if printed.contains("tag=") { format!("SELECT snowmint_tag('{id}');") } else { String::new() }
}

/// All that it does is in one transaction, which is never committed.
fn psql(schema: &str) -> Command {
    let mut psql = servers::psql(&variable("SNOWMINT_TEST_POSTGRES"));
    let set_up = format!(
        "BEGIN; CREATE SCHEMA {schema}; SET search_path = {schema}; SET TIME ZONE 'America/New_York'"
    );
    psql.args(["-c", &set_up, "-f", "-"]);
    psql
}

#[test]
#[ignore = "needs PostgreSQL: scripts/servers.sh run"]
fn postgres_agrees_with_the_library() {
    assert_agrees(
        "postgres",
        || psql("sql_functions"),
        |printed, probe| {
            let (id, time) = (probe.signed_id(), &probe.late_time);
            let tag = select_tag(printed, id);
            format!(
            "SELECT to_char(snowmint_time('{id}') AT TIME ZONE 'UTC', 'YYYY-MM-DD\"T\"HH24:MI:SS.MS\"Z\"');
             SELECT snowmint_node('{id}'); {tag} SELECT snowmint_first_id('{time}');\n"
        )
        },
    );
}

fn mariadb(address: &str) -> Command {
    let (host, port) = address.split_once(':').unwrap();
    let mut mariadb = Command::new("mariadb");
    mariadb.args(["--no-defaults", "-BN", "-u", "snowmint", "-h", host, "-P", port, "snowmint"]);
    mariadb.arg("--init-command=SET time_zone = '-05:00'");
    mariadb
}

#[test]
#[ignore = "needs MariaDB or MySQL: scripts/servers.sh run"]
fn mysql_agrees_with_the_library() {
    let client = || mariadb(&variable("SNOWMINT_TEST_MYSQL_ADDRESS"));
    assert_agrees("mysql", client, |printed, Probe { id, late_time }| {
        let (time, tag) = (late_time.trim_end_matches('Z'), select_tag(printed, id));
        format!(
            "SELECT CONCAT(REPLACE(snowmint_time({id}), ' ', 'T'), 'Z');
             SELECT snowmint_node({id}); {tag} SELECT snowmint_first_id('{time}');\n"
        )
    });

    let script = run("layout default --sql mysql").ok()
        + "SELECT snowmint_first_id('9999-12-31'), snowmint_first_id(NULL);";
    assert_eq!(execute(client(), &script), format!("{}\tNULL\n", u64::MAX));
}

#[test]
#[ignore = "needs MariaDB or MySQL: scripts/servers.sh run"]
fn with_the_binary_log_on_the_script_says_what_it_needs_and_drops_nothing() {
    let address = servers(&["new_mysql", "sql-binlog", "--log-bin", "--log-bin-trust-function-creators"]);
    let script = run("layout default --sql mysql").ok();
    execute(mariadb(&address), &script);
    servers(&["mysql_sql", "sql-binlog", "SET GLOBAL log_bin_trust_function_creators = 0"]);
    attempt(mariadb(&address), &script).fails(1, &["1419", "log_bin_trust_function_creators"]);
    assert!(script.contains("log_bin_trust_function_creators = 1"));
    assert_eq!(execute(mariadb(&address), "SELECT snowmint_time(0)"), "2024-01-01 00:00:00.000\n");
    servers(&["kill", "sql-binlog"]);
}

#[test]
#[ignore = "needs PostgreSQL: scripts/servers.sh run"]
fn an_open_end_is_a_bound_past_the_ids() {
    let script = run("layout default --sql postgres").ok()
        + "SELECT snowmint_first_id('9999-12-31'), snowmint_first_id('infinity'), snowmint_first_id('-infinity');";
    assert_eq!(execute(psql("sql_open_end"), &script), format!("{0}|{0}|0\n", i64::MAX));
}

#[test]
#[ignore = "needs the sqlite3 command: .ci/install"]
fn sqlite_agrees_with_the_library() {
    let client = || {
        let mut sqlite = Command::new("sqlite3");
        sqlite.args(["-bail", "-batch", "-nullvalue", "NULL"]);
        sqlite
    };
    assert_agrees("sqlite", client, |printed, probe| {
        format!(
            ".parameter set :id {}\n.parameter set :time \"'{}'\"\n{printed}",
            probe.signed_id(),
            probe.late_time
        )
    });

    let printed = run("layout discord --sql sqlite").ok();
    let time = printed.split_once("SELECT ").unwrap().1.split_once(" AS snowmint_time").unwrap().0;
    let script = format!(
        "CREATE TABLE messages (id INTEGER PRIMARY KEY, sent TEXT AS ({}));
         CREATE INDEX by_time ON messages (sent);
         INSERT INTO messages VALUES (175928847299117063); SELECT sent FROM messages;",
        time.replace(":id", "id")
    );
    assert_eq!(execute(client(), &script), "2016-04-30T11:18:25.796Z\n");
}

#[test]
#[ignore = "needs PostgreSQL: scripts/servers.sh run"]
fn the_manuals_query_reads_one_partition() {
    let page = include_str!("../../../../docs/sql.md");
    let (tables, by_id) = page_blocks(page, "sql")[0].split_once("SELECT").unwrap();
    let plan = |query: &str| {
        let script = run("layout default --sql postgres").ok()
            + tables
            + "CREATE TABLE orders_others PARTITION OF orders DEFAULT; EXPLAIN SELECT";
        execute(psql("sql_plan"), &(script + query))
    };
    assert!(plan(by_id).contains("orders_2025_01") && !plan(by_id).contains("orders_others"));
    let by_time = " * FROM orders WHERE snowmint_time(id) BETWEEN '2025-01-10Z' AND '2025-01-11Z'";
    assert!(plan(by_time).contains("orders_others"));
}

#[test]
#[ignore = "needs PostgreSQL: scripts/servers.sh run"]
fn monthly_partitions_leave_no_hole() {
    let february = run("bounds --half-open 2025-02-01 2025-03-01").ok();
    let (from, to) = february.trim().split_once(' ').unwrap();
    let script = run("layout default --sql postgres").ok()
        + &format!(
            "CREATE TABLE orders (id bigint PRIMARY KEY) PARTITION BY RANGE (id);
             CREATE TABLE orders_2025_01 PARTITION OF orders
               FOR VALUES FROM (snowmint_first_id('2025-01-01Z')) TO (snowmint_first_id('2025-02-01Z'));
             CREATE TABLE orders_2025_02 PARTITION OF orders FOR VALUES FROM ({from}) TO ({to});
             CREATE INDEX ON orders (snowmint_time(id), snowmint_node(id));
             INSERT INTO orders VALUES ({from} - 1), ({from}), ({to} - 1);
             SELECT tableoid::regclass FROM orders ORDER BY id;
             SELECT snowmint_time(NULL), snowmint_node(NULL), snowmint_first_id(NULL);"
        );
    assert_eq!(
        execute(psql("sql_partitions"), &script),
        "orders_2025_01\norders_2025_02\norders_2025_02\nNULL|NULL|NULL\n"
    );
}
