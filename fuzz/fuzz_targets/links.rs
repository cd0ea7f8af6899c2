//! The command's reader of links and mentions: an ID comes from the text, and an error is safe to print.
#![no_main]
#![allow(dead_code, reason = "the command uses the rest")]

#[path = "../../crates/snowmint-cli/src/cell.rs"]
mod cell;
#[path = "../../crates/snowmint-cli/src/sites/mod.rs"]
pub mod sites;

use sites::Finding;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match sites::find_id(text) {
        Some(Finding::Id(id, _)) => {
            assert!(text.contains(&id.to_string()) || text.contains(&*id.shortcode()), "{id}");
        }
        Some(Finding::NoId(message)) => {
            assert!(message.len() < 800 && !message.contains(char::is_control), "{message:?}")
        }
        Some(Finding::OtherSite { last, .. }) => assert!(text.contains(last) && !last.contains(['/', '?'])),
        None => {}
    }
});
