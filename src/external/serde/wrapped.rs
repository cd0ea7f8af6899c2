//! An `Id` or a `Timestamp` may be text or a number, so it is read with `deserialize_any`. Some formats answer that
//! with a map of one entry in place of the value. This takes the value out.

use core::{fmt, str::FromStr};

use ::serde::{Deserialize, Deserializer, de};

use super::text::Text;

/// The keys under which formats put the value's text.
const TEXT_KEYS: [&str; 4] = [
    "$text",                        // quick-xml: an element's content
    "$numberLong",                  // MongoDB's extended JSON: a 64-bit integer
    "$serde_json::private::Number", // serde_json, with its feature `arbitrary_precision`
    "$__toml_private_datetime",     // toml: a date without quotes
];

/// Parses the text in such a map. Any other map is not what was `expected`.
pub(super) fn parse<'de, T: FromStr<Err: fmt::Display>, M: de::MapAccess<'de>>(
    mut map: M,
    expected: &dyn de::Expected,
) -> Result<T, M::Error> {
    let unexpected = || de::Error::invalid_type(de::Unexpected::Map, expected);
    // Indented XML has spaces and line breaks around the text.
    let text = || Text { expecting: "text", parse: |text| text.trim().parse::<T>() };
    let mut value = None;
    while let Some(key) = map.next_key()? {
        match key {
            Key::Text if value.is_none() => value = Some(map.next_value_seed(text())?),
            Key::XmlAttribute => drop(map.next_value::<de::IgnoredAny>()?),
            Key::Text | Key::Other => return Err(unexpected()),
        }
    }
    value.ok_or_else(unexpected)
}

enum Key {
    Text,
    XmlAttribute,
    Other,
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_identifier(KeyVisitor)
    }
}

struct KeyVisitor;

impl de::Visitor<'_> for KeyVisitor {
    type Value = Key;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a single value, not a map")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<Key, E> {
        Ok(match key {
            _ if TEXT_KEYS.contains(&key) => Key::Text,
            _ if key.starts_with('@') => Key::XmlAttribute,
            _ => Key::Other,
        })
    }
}
