//! A `PublicId` is its text in every format, since a binary one would otherwise show the plain number.

use ::serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::text::Text;
use crate::public::{Kind, PublicId};

impl<T: Kind + ?Sized> Serialize for PublicId<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text().map_err(ser::Error::custom)?)
    }
}

impl<'de, T: Kind + ?Sized> Deserialize<'de> for PublicId<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Text { expecting: "an ID as text", parse: str::parse })
    }
}
