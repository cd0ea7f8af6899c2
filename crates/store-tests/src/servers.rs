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

/// A server for one test, or an etcd cluster. It is stopped when this is dropped.
#[derive(Debug)]
pub struct Server {
    members: Vec<String>,
    address: String,
}

impl Server {
    /// Runs the action `new_{kind}`. No other test may use the name.
    pub fn start(kind: &str, name: &str) -> Self {
        Self::start_with(kind, name, &[])
    }

    pub fn start_with(kind: &str, name: &str, arguments: &[&str]) -> Self {
        let address = output(script(&format!("new_{kind}")).arg(name).args(arguments));
        Self { members: vec![name.into()], address }
    }

    pub fn etcd_cluster(name: &str) -> Self {
        let members = (1..=3).map(|member| format!("{name}-{member}")).collect();
        Self { members, address: action("new_etcd_cluster", &[name]) }
    }

    /// For a cluster, those of its members, with commas between them.
    pub fn address(&self) -> &str {
        &self.address
    }

    pub fn name(&self) -> &str {
        &self.members[0]
    }

    pub fn members(&self) -> Vec<&str> {
        self.members.iter().map(String::as_str).collect()
    }

    pub fn etcd_leader(&self) -> String {
        action("leader", &self.members())
    }

    /// Runs an action whose first argument is the server.
    pub fn action(&self, name: &str, arguments: &[&str]) -> String {
        output(script(name).arg(self.name()).args(arguments))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // If this fails, the end of the run stops it.
        let _ = script("stop").args(&self.members).status();
    }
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
