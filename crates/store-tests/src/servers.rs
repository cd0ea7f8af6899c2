//! The servers of `scripts/servers.sh run`.

use std::{env, process::Command};

/// `SNOWMINT_TEST_{name}`. A test without its server fails here.
pub fn setting(name: &str) -> String {
    env::var(format!("SNOWMINT_TEST_{name}")).unwrap_or_else(|_| {
        panic!("SNOWMINT_TEST_{name} is not set: run this under `scripts/servers.sh run`")
    })
}

pub fn password() -> String {
    setting("PASSWORD")
}

/// `ca` signed the servers' certificate, and `other-ca` did not.
pub fn authority(name: &str) -> String {
    format!("{}/{name}.pem", setting("STATE"))
}

/// A file that the run made, such as `client.pem` and `client.key`, which `ca` signed for the user `certified`.
pub fn state_file(name: &str) -> String {
    format!("{}/{name}", setting("STATE"))
}

/// Runs an action from `scripts/servers/`, and returns what it printed.
pub fn action(name: &str, arguments: &[&str]) -> String {
    output(script(name).args(arguments))
}

pub fn etcd_leader() -> String {
    output(&mut script("leader"))
}

/// Runs `etcdctl` as root on the secure server.
pub fn etcdctl(arguments: &[&str]) -> String {
    let mut command = Command::new("etcdctl");
    command.args([
        "--endpoints",
        &format!("https://{}", setting("ETCD_SECURE")),
        "--cacert",
        &authority("ca"),
    ]);
    output(
        command.args(["--command-timeout", "30s", "--user", &format!("root:{}", password())]).args(arguments),
    )
}

/// Runs `statement` as the superuser.
pub fn sql(database: &str, statement: &str) -> String {
    sql_at(&setting("POSTGRES_ADDRESS"), database, statement)
}

/// The same on a server that a test started for itself.
pub fn sql_at(address: &str, database: &str, statement: &str) -> String {
    let url = format!("postgres://postgres@{address}/{database}");
    output(Command::new("psql").args(["-XqAt", &url, "-c", statement]))
}

/// Makes an empty PostgreSQL database, and returns its name.
pub fn new_database() -> String {
    let name = crate::fresh_namespace().replace('-', "_");
    sql("postgres", &format!("CREATE DATABASE {name} OWNER snowmint"));
    name
}

/// Makes each commit on that server wait for the standby of this name. An empty name ends the waiting.
pub fn require_standby(address: &str, name: &str) {
    sql_at(address, "postgres", &format!("ALTER SYSTEM SET synchronous_standby_names = '{name}'"));
    sql_at(address, "postgres", "SELECT pg_reload_conf()");
}

/// Servers that were killed. They start again when this is dropped, also after a failed assertion.
#[derive(Debug)]
#[must_use]
pub struct Killed(Vec<String>);

pub fn kill(names: &[&str]) -> Killed {
    output(script("kill").args(names));
    Killed(names.iter().map(|name| name.to_string()).collect())
}

impl Drop for Killed {
    fn drop(&mut self) {
        let started = script("start").args(&self.0).status().is_ok_and(|status| status.success());
        assert!(started || std::thread::panicking(), "{:?} did not start again", self.0);
    }
}

fn script(subcommand: &str) -> Command {
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/servers.sh"));
    command.arg(subcommand);
    command
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}
