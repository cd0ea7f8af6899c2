//! Layouts, text forms and fixed nodes, through the public API.
//!
//! On a real clock, generators of one process share a node's state. So each test has nodes of its own.

mod bare;
mod batches;
mod footprint;
mod layouts;
mod minting;
mod node_blocks;
mod one_state;
mod properties;
mod public;
mod serde;
mod stepped_clock;
mod stress;
#[cfg(feature = "std")]
#[path = "../support/mod.rs"]
mod support;
mod tags;
mod text_forms;
mod waiting;
