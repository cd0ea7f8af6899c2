//! Runs the built command, as its users do.

mod audit;
mod backfill;
mod commands;
#[cfg(unix)]
#[path = "../../../../tests/support/faketime.rs"]
mod faketime;
#[cfg(unix)]
mod guides;
mod json;
#[cfg(unix)]
mod lease_admin;
#[cfg(unix)]
mod lease_processes;
mod lists;
mod manual;
mod pasted;
mod public;
mod secrets;
mod servers;
mod sheets;
mod sql;
#[cfg(unix)]
mod sql_minting;
mod support;
mod tables;
mod tags;
