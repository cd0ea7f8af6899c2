//! `Layout` and `Timestamp`, which are their text in every format. Users store these forms.

use core::fmt;

use ::serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{text::Text, wrapped};
use crate::{Layout, Timestamp};

/// The text that `Display` writes.
impl Serialize for Layout {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Any text that `FromStr` reads, such as `"js-safe"`.
impl<'de> Deserialize<'de> for Layout {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let expecting = "a layout: a preset's name, or fields such as time:41,node:10,seq:12";
        deserializer.deserialize_str(Text { expecting, parse: str::parse })
    }
}

/// RFC 3339 in UTC, as `Display` writes it.
impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Any text that `FromStr` reads. In human-readable formats, also an integer of Unix milliseconds.
impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(TimestampVisitor)
        } else {
            deserializer.deserialize_str(TimestampVisitor)
        }
    }
}

struct TimestampVisitor;

impl<'de> de::Visitor<'de> for TimestampVisitor {
    type Value = Timestamp;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a time from 1970 on: text such as 2024-01-31T12:00:00Z, or Unix milliseconds")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Timestamp, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Timestamp, E> {
        Timestamp::from_typed_number(number)
            .map_err(|cause| E::custom(format_args!("cannot read the time {number}: {cause}")))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Timestamp, E> {
        let unsigned =
            number.try_into().map_err(|_| E::invalid_value(de::Unexpected::Signed(number), &self))?;
        self.visit_u64(unsigned)
    }

    fn visit_map<M: de::MapAccess<'de>>(self, map: M) -> Result<Timestamp, M::Error> {
        wrapped::parse(map, &self)
    }
}
