//! The contestants and the harness that the benchmarks share.
#![allow(dead_code, reason = "each benchmark uses a part")]

pub mod contestants;
pub mod harness;
pub mod mutexes;
pub mod stopwatch;
pub mod text;
