//! The databases of `scripts/servers.sh run`, through their own clients.

use std::process::{Command, Stdio};

use crate::support::{Ran, feed};

pub fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is set by scripts/servers.sh run"))
}

pub fn servers_command(arguments: &[&str]) -> Command {
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/servers.sh"));
    command.args(arguments);
    command
}

/// Runs an action of `servers.sh`, and returns what it prints.
pub fn servers(arguments: &[&str]) -> String {
    succeed(servers_command(arguments))
}

/// For programs that report their progress on standard error.
#[track_caller]
pub fn succeed(command: Command) -> String {
    let ran = attempt(command, "");
    assert_eq!(ran.code, 0, "{ran:?}");
    ran.out.trim().into()
}

pub fn attempt(mut client: Command, script: &str) -> Ran {
    feed(client.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()), script.as_bytes())
}

#[track_caller]
pub fn execute(client: Command, script: &str) -> String {
    attempt(client, script).ok()
}

pub fn psql(url: &str) -> Command {
    let mut psql = Command::new("psql");
    psql.args(["-XAtq", "-v", "ON_ERROR_STOP=1", "-P", "null=NULL", url]);
    psql
}

/// The URL of an empty database on the shared server. Its owner is no superuser.
pub fn new_database(name: &str) -> String {
    execute(psql(&variable("SNOWMINT_TEST_POSTGRES")), &format!("CREATE DATABASE {name}"));
    format!("postgres://snowmint@{}/{name}", variable("SNOWMINT_TEST_POSTGRES_ADDRESS"))
}

/// The content of each code block of this language.
pub fn page_blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}
