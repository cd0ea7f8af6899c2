//! Public IDs, their prefixes and their keys.
#![no_main]

#[path = "../../tests/support/public_properties.rs"]
mod properties;

use std::sync::LazyLock;

use snowmint::public::{Keys, Prefix};

static KEYS: LazyLock<Keys> = LazyLock::new(|| properties::KEY.parse().unwrap());

libfuzzer_sys::fuzz_target!(|input: (u64, u8, u8, &str, &str)| {
    let (id, from, len, setting, edit) = input;
    properties::settings_have_one_form(setting);
    let prefix = setting.parse().unwrap_or(Prefix::constant("ord"));
    properties::only_the_written_text_is_read(&KEYS, prefix, id.into(), (from, len, edit));
});
