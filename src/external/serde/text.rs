//! Reads a value that is text in every format.

use core::fmt;

use ::serde::{Deserializer, de};

pub(super) struct Text<T, E> {
    /// For the error when the value is no text at all.
    pub(super) expecting: &'static str,
    pub(super) parse: fn(&str) -> Result<T, E>,
}

impl<'de, T, E: fmt::Display> de::DeserializeSeed<'de> for Text<T, E> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<T, E: fmt::Display> de::Visitor<'_> for Text<T, E> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.expecting)
    }

    fn visit_str<Error: de::Error>(self, text: &str) -> Result<T, Error> {
        (self.parse)(text).map_err(Error::custom)
    }
}
