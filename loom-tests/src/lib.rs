//! Compiles the library's own concurrent files against loom, under their own module paths, and models them.
#![cfg(test)]
#![allow(dead_code, reason = "the models use a part of each file")]

use snowmint::Timestamp;

#[path = "../../src/sync.rs"]
mod sync;

#[path = "../../src/layout"]
mod layout {
    pub mod geometry;
}

#[path = "../../src/clock"]
mod clock {
    pub mod anchor;
    pub mod beat;
    pub mod reading;
}

#[path = "../../src/generator"]
mod generator {
    pub mod backoff;
    pub mod error;
    pub mod minter;
    pub mod step;
    pub mod word;
}

mod models {
    mod clocks;
    mod leases;
    mod minting;
    mod rig;
}
