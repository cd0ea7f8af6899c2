//! Leases on good days and bad, through the public API and with the real keeper thread.
#![cfg(feature = "std")]

mod assigned;
mod clocks;
mod creating;
#[path = "../support/leases.rs"]
mod leases;
mod life;
mod lost_writes;
mod namespaces;
mod outages;
mod regions;
mod rig;
mod runtimes;
mod sick_stores;
mod stores;
#[path = "../support/mod.rs"]
mod support;
