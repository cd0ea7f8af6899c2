//! Servers that stall, restart or lose writes. Most tests here start a server of their own.

mod holders;
mod lost_writes;
mod postgres_stalls;
mod restarts;
