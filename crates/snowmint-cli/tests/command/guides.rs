//! Runs the shell steps of docs/deploy.md and docs/lease-commands.md as they are printed.

use std::{path::Path, process::Command};

use snowmint::{Layout, Timestamp};
use tempfile::TempDir;

use crate::{
    servers::{attempt, execute, new_database, page_blocks, psql, succeed, variable},
    support::{numbers, run},
};

const DEPLOY: &str = include_str!("../../../../docs/deploy.md");

/// The steps under this heading of docs/deploy.md.
fn steps(heading: &str) -> Vec<&'static str> {
    let section = DEPLOY.split("\n## ").find(|section| section.starts_with(heading));
    page_blocks(section.expect("the page has this heading"), "sh")
}

/// A shell in `folder` that has the built command, and no settings but `variables`.
fn shell(folder: &TempDir, variables: &[(&str, &str)], steps: &[&str]) -> Command {
    let built = Path::new(env!("CARGO_BIN_EXE_snowmint")).parent().unwrap();
    let mut bash = Command::new("bash");
    bash.args(["-euo", "pipefail", "-c", &steps.concat()]).current_dir(folder).env_clear();
    bash.env("PATH", format!("{}:{}", built.display(), variable("PATH"))).envs(variables.iter().copied());
    bash
}

#[test]
fn the_tour_of_the_lease_commands() {
    let tour = page_blocks(include_str!("../../../../docs/lease-commands.md"), "sh")[0];
    let printed = succeed(shell(&tempfile::tempdir().unwrap(), &[], &[tour]));
    assert!(printed.contains("0 to 255") && printed.contains("1023  assigned") && printed.contains("fenced"));
}

#[test]
fn moving_from_another_generator() {
    let variables = [("SNOWMINT_LEASE", "file:leases")];
    let printed = succeed(shell(&tempfile::tempdir().unwrap(), &variables, &steps("Moving from another")));
    assert!(["2025-01-01", "32 to 63", "0 to 255"].iter().all(|part| printed.contains(part)), "{printed}");
}

#[test]
fn two_regions_with_a_store_each() {
    let (folder, stores) = (tempfile::tempdir().unwrap(), [("EUROPE", "file:eu"), ("AMERICA", "file:us")]);
    succeed(shell(&folder, &stores, &steps("Regions")));
    let mint = "snowmint mint --lease $EUROPE; snowmint mint --lease $AMERICA";
    let regions: Vec<u64> =
        numbers(&succeed(shell(&folder, &stores, &[mint]))).iter().map(|id| id >> 20 & 3).collect();
    assert_eq!(regions, [0, 1]);
    attempt(shell(&folder, &stores, &["snowmint lease grow $EUROPE --nodes 0-511"]), "")
        .fails(2, &["region"]);
}

#[test]
#[ignore = "needs PostgreSQL: scripts/servers.sh run"]
fn adopting_it_and_changing_the_layout() {
    let (production, staging) = (new_database("guide"), new_database("guide_staging"));
    let (lease, new_lease) =
        (format!("{production}?namespace=orders"), format!("{production}?namespace=orders-2"));
    let (address, folder) = (variable("SNOWMINT_TEST_POSTGRES_ADDRESS"), tempfile::tempdir().unwrap());
    let (host, port) = address.split_once(':').unwrap();
    let variables = [
        ("PGHOST", host),
        ("PGPORT", port),
        ("PGUSER", "snowmint"),
        ("PGDATABASE", "guide"),
        ("SNOWMINT_LEASE", &lease),
        ("STAGING", &staging),
        ("NEW_URL", &new_lease),
    ];
    let sql = |script: &str| execute(psql(&production), script);
    sql("CREATE TABLE orders (id bigserial PRIMARY KEY, created_at timestamptz NOT NULL);
         CREATE TABLE items (order_id bigint REFERENCES orders ON UPDATE CASCADE);
         INSERT INTO orders (created_at)
           SELECT timestamptz '2019-06-01Z' + n / 3 * interval '1 day' FROM generate_series(1, 300) AS n;
         INSERT INTO items SELECT id FROM orders");

    let adopting = steps("Adopting it");
    let printed = succeed(shell(&folder, &variables, &adopting));
    let detected = printed.lines().find(|line| line.starts_with("store detects")).unwrap();
    assert!(detected.contains("a promoted standby"), "{detected}");
    run(&format!("mint --lease {production}")).fails(1, &["has \"orders\""]);
    run(&format!("lease init {production}")).fails(2, &["no namespace was named", "\"orders\""]);

    let by_node = "SELECT snowmint_node(id), count(*), bool_and(snowmint_time(id) - created_at BETWEEN '-1 s' AND '1 min')
        FROM orders GROUP BY 1 ORDER BY 1";
    assert_eq!(sql(by_node), "1022|300|t\n1023|1000|t\n");
    assert_eq!(sql("SELECT DISTINCT snowmint_node(order_id) FROM items"), "1022\n");

    let layout: Layout = "default,epoch=2019-01-01".parse().unwrap();
    let node_of = |id: &u64| layout.decode((*id).into()).unwrap().node();
    let from_python: Vec<u64> =
        serde_json::from_str(printed.lines().find(|line| line.starts_with('[')).unwrap()).unwrap();
    assert!(from_python.len() == 1000 && from_python.iter().all(|id| node_of(id) <= 511));

    let insert = "INSERT INTO orders (created_at) VALUES (now()) RETURNING id";
    assert_eq!(node_of(&numbers(&execute(psql(&staging), insert))[0]), 1021);
    let mint = |url: &str| numbers(&run(&format!("mint --lease {url}")).ok())[0];
    assert!((768..=831).contains(&node_of(&mint(&staging))));

    let changing = steps("Change a layout");
    let reached =
        succeed(shell(&folder, &variables, &[adopting[0].lines().next().unwrap(), "\n", changing[0]]));
    let next_year = Timestamp::from_unix_ms(Timestamp::now().unix_ms() + 365 * 86_400_000).to_string();
    assert!(reached.split_whitespace().any(|word| word.ends_with('Z') && *word > *next_year), "{reached}");
    let largest = numbers(&sql("SELECT max(id) FROM orders"))[0];
    succeed(shell(&folder, &variables, &changing));
    let (from_sql, from_lease, from_straggler) = (numbers(&sql(insert))[0], mint(&new_lease), mint(&lease));
    assert!(from_sql.min(from_lease) > largest.max(from_straggler) + ((365 * 86_400_000) << 22));
    assert_eq!(sql(&format!("SELECT snowmint_node({from_sql})")), "1023\n");
}
