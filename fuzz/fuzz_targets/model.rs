//! Clock scripts, settings and calls against the reference model.
#![no_main]

#[path = "../../tests/support/model.rs"]
mod model;

libfuzzer_sys::fuzz_target!(|script: &[u8]| model::play(script));
