//! The `snowmint` command.

mod args;
mod audit;
mod backfill;
mod bounds;
mod cell;
mod decode;
mod digits;
mod failure;
mod format;
mod input;
mod layout;
mod lease;
mod mint;
mod output;
mod pasted;
mod progress;
mod public;
mod row;
mod secrets;
mod settings;
mod sheet;
mod sites;
mod sql;
mod stores;
mod tag;
mod times;
mod values;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::{CommandFactory, Parser};

use crate::{
    args::{Cli, Command},
    failure::Failure,
};

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() => return Failure::Arguments(error).report(),
        Err(help) => help.exit(),
    };
    let outcome = match cli.command {
        Command::Mint(args) => mint::run(&args),
        Command::Decode(args) => decode::run(&args),
        Command::Audit(args) => audit::run(&args),
        Command::Public(args) => public::run(&args),
        Command::Bounds(args) => bounds::run(&args),
        Command::Backfill(args) => backfill::run(&args),
        Command::Layout(args) => layout::run(&args),
        Command::Lease(command) => lease::run(&command),
        Command::Completions { shell } => completions(shell),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn completions(shell: clap_complete::Shell) -> Result<(), Failure> {
    // Through a buffer, because clap_complete panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "snowmint", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
