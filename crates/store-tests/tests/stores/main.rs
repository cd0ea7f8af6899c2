//! Every test of the network stores. Many of them mostly sleep, so run many at once.
//!
//! A test that stops a server, or changes it for everyone, starts one of its own. The name of a test that needs a
//! server includes its kind, so that one kind can be run alone:
//!
//! ```text
//! scripts/servers.sh run --only redis cargo test -p store-tests --all-features -- --ignored --test-threads 16 redis
//! ```

// Tests start in the order of their names, which puts the long ones first.
mod failover;
#[cfg(unix)]
mod faults;
mod healthy;
mod offline;
#[cfg(feature = "optional-stores")]
mod optional;
