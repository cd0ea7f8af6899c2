//! Runs the built command, as its users do.

mod backfill;
mod commands;
#[cfg(unix)]
#[path = "../../../../tests/support/faketime.rs"]
mod faketime;
#[cfg(unix)]
mod lease_processes;
mod lists;
mod manual;
mod pasted;
mod servers;
mod sheets;
mod sql;
#[cfg(unix)]
mod sql_minting;
mod support;
mod tables;
