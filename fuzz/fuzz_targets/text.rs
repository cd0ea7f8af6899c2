//! The text forms of IDs, and of times.
#![no_main]

#[allow(dead_code, reason = "shared with other targets")]
#[path = "../../tests/support/properties.rs"]
mod properties;

libfuzzer_sys::fuzz_target!(|input: (u64, u64, &str)| {
    properties::ids_round_trip(input.0.into(), input.1.into());
    properties::id_text_loses_nothing(input.2);
    properties::time_text_round_trips(input.2);
});
