//! The command's JSON walker, against parsing the whole input at once.
#![no_main]
#![allow(dead_code, reason = "the command uses the rest")]

#[path = "../../crates/snowmint-cli/src/input/json/meter.rs"]
mod meter;
#[path = "../../crates/snowmint-cli/src/input/json/walk.rs"]
mod walk;

use std::cell::RefCell;

use meter::Meter;
use serde_json::Value;
use walk::{Leaf, Visit, walk};

/// Each string, number and switch, with its path.
struct Leaves(Vec<(String, String)>);

impl Visit for Leaves {
    type Error = ();

    fn enters(&self, _: &str) -> bool {
        true
    }

    fn leaf(&mut self, path: &str, leaf: Leaf<'_>, _: (u64, u64)) -> Result<(), ()> {
        if let Leaf::Text(text) = leaf {
            self.0.push((path.into(), text.into()));
        }
        Ok(())
    }
}

impl Leaves {
    fn walked(json: &[u8]) -> Self {
        let mut leaves = Self(Vec::new());
        let _ = walk(&RefCell::new(Meter::new(json)), &mut leaves);
        leaves
    }

    fn add(&mut self, path: &str, value: &Value) {
        match value {
            Value::Object(map) => {
                map.iter().for_each(|(key, value)| self.add(&format!("{path}.{key}"), value))
            }
            Value::Array(items) => items.iter().for_each(|item| self.add(path, item)),
            Value::String(text) => self.0.push((path.into(), text.clone())),
            Value::Null => {}
            other => self.0.push((path.into(), other.to_string())),
        }
    }
}

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    Leaves::walked(json);
    let is_shallow = json.iter().filter(|byte| b"[{".contains(byte)).count() <= 100;
    if is_shallow && let Ok(value) = serde_json::from_slice::<Value>(json) {
        let mut expected = Leaves(Vec::new());
        expected.add("", &value);
        // Written again, since a `Value` sorts its keys and rounds its numbers.
        assert_eq!(Leaves::walked(format!("{value:#}").as_bytes()).0, expected.0);
    }
});
