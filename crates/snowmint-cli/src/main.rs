//! The `snowmint` command.

mod args;
mod backfill;
mod bounds;
mod decode;
mod digits;
mod failure;
mod format;
mod input;
mod layout;
mod lease;
mod mint;
mod output;
mod progress;
mod sheet;
mod sites;
mod sql;
mod stores;
mod times;
mod values;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::CommandFactory;

use crate::{
    args::{Cli, Command},
    failure::{Failure, name_variables_in_use},
};

fn main() -> ExitCode {
    let parsed = without_empty_variables(Cli::command())
        .try_get_matches()
        .and_then(|matches| Cli::from_matches(&matches));
    let cli = match parsed {
        Ok(cli) => cli,
        Err(error) if error.kind() == clap::error::ErrorKind::ValueValidation => {
            let _ = error.print();
            name_variables_in_use();
            return ExitCode::from(2);
        }
        Err(error) => error.exit(),
    };
    let outcome = match cli.command {
        Command::Mint(args) => mint::run(&args),
        Command::Decode(args) => decode::run(&args),
        Command::Bounds(args) => bounds::run(&args),
        Command::Backfill(args) => backfill::run(&args),
        Command::Layout(args) => layout::run(&args),
        Command::Lease(command) => lease::run(&command),
        Command::Completions { shell } => completions(shell),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

/// Deployment templates often set a variable to nothing instead of leaving it out.
fn without_empty_variables(command: clap::Command) -> clap::Command {
    let is_empty = |name| std::env::var_os(name).is_some_and(|value| value.is_empty());
    command
        .mut_args(|arg| {
            if arg.get_env().map(ToOwned::to_owned).is_some_and(is_empty) { arg.env(None) } else { arg }
        })
        .mut_subcommands(without_empty_variables)
}

fn completions(shell: clap_complete::Shell) -> Result<(), Failure> {
    // Through a buffer, because clap_complete panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "snowmint", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
