//! The `snowmint` command.

mod args;
mod bounds;
mod decode;
mod failure;
mod format;
mod layout;
mod lease;
mod lines;
mod mint;
mod progress;
mod rows;
mod stores;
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
    let outcome = match Cli::parse().command {
        Command::Mint(args) => mint::run(&args),
        Command::Decode(args) => decode::run(&args),
        Command::Bounds(args) => bounds::run(&args),
        Command::Layout { layout } => layout::run(&layout),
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
