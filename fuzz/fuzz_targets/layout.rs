//! The layout parser, and decoding with whatever it accepts.
#![no_main]

#[allow(dead_code, reason = "shared with other targets")]
#[path = "../../tests/support/properties.rs"]
mod properties;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for bits in [0, u64::MAX, u64::from(crc32fast::hash(text.as_bytes())).pow(2)] {
        properties::layout_text_is_sound(text, bits);
    }
});
