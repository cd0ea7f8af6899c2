//! Compiles the library's own concurrent files against loom, under their own module paths, and models them.
#![cfg(test)]
#![allow(dead_code, reason = "the models use a part of each file")]

use snowmint::Timestamp;

#[path = "../../src/sys"]
mod sys {
    pub mod events;
    pub mod sync;
    pub mod time;
}

#[path = "../../src/layout"]
mod layout {
    pub mod geometry;
}

#[path = "../../src/clock"]
mod clock {
    pub mod beat;
    pub mod machine;
    pub mod monotonic_wall;
    pub mod source;
    pub mod units;
}

#[path = "../../src/mint"]
mod mint {
    pub mod backoff;
    pub mod error;
    pub mod minter;
    pub mod queue;
    pub mod sequence;
    pub mod shortcut;
    pub mod state;
    pub mod step;
    pub mod ticks;
    pub mod word;
}

mod models {
    mod leases;
    mod minting;
    mod node_blocks;
    mod rig;
    mod ticker;
    mod waiting;
}
