//! Servers that stall, restart or lose writes. Most tests here start a server of their own.

mod failbacks;
mod holders;
mod lost_writes;
mod postgres_evidence;
mod postgres_stalls;
#[cfg(feature = "optional-stores")]
mod redis;
mod restarts;
mod two_primaries;
