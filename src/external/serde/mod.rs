//! Other serde forms of an [`Id`], for `#[serde(with = "...")]`.
//!
//! A bare `Id` is a decimal string in human-readable formats, because JavaScript rounds numbers above
//! 2<sup>53</sup>, and is read from a string or an integer. In binary formats it is a `u64`.
//! A [`TypedId`] is written the same way, and has its other forms in [`typed`].
//!
//! ```
//! use snowmint::Id;
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Order {
//!     id: Id,
//!     #[serde(with = "snowmint::serde::number")]
//!     legacy: Id,
//!     #[serde(with = "snowmint::serde::decimal")]
//!     digits: Id,
//!     #[serde(with = "snowmint::serde::base32")]
//!     code: Id,
//! }
//!
//! let id = Id::from(33_u64);
//! let json = serde_json::to_string(&Order { id, legacy: id, digits: id, code: id })?;
//! assert_eq!(json, r#"{"id":"33","legacy":33,"digits":"33","code":"0000000000011"}"#);
//! # Ok::<(), serde_json::Error>(())
//! ```

#[cfg(feature = "public")]
mod public;
#[cfg(feature = "std")]
mod stats;
mod text;
mod text_values;
pub mod typed;
mod wrapped;

use core::fmt;

use ::serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Bigint, Id, TypedId};

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_u64(self.to_u64())
        }
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(DecimalVisitor)
        } else {
            deserializer.deserialize_u64(DecimalVisitor)
        }
    }
}

impl<T: ?Sized> Serialize for TypedId<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.untyped().serialize(serializer)
    }
}

impl<'de, T: ?Sized> Deserialize<'de> for TypedId<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Id::deserialize(deserializer).map(Id::typed)
    }
}

impl<'de, I: From<u64>> Deserialize<'de> for Bigint<I> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = Id::deserialize(deserializer)?;
        i64::try_from(id).map_err(de::Error::custom)?;
        Ok(Self(id.to_u64().into()))
    }
}

struct DecimalVisitor;

impl<'de> de::Visitor<'de> for DecimalVisitor {
    type Value = Id;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an ID: a decimal string, or an integer from 0 to 2^64 - 1")
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Id, E> {
        Ok(value.into())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Id, E> {
        Id::try_from(value).map_err(E::custom)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Id, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_map<M: de::MapAccess<'de>>(self, map: M) -> Result<Id, M::Error> {
        wrapped::parse(map, &self)
    }
}

/// A number in every format. JavaScript will round it unless the layout has 53 bits or fewer.
pub mod number {
    use super::{Deserialize, Deserializer, Id, Serializer};

    /// Writes the ID as a `u64`.
    ///
    /// # Errors
    ///
    /// The serializer's own.
    pub fn serialize<S: Serializer>(id: &Id, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(id.to_u64())
    }

    /// Reads whatever a bare `Id` reads.
    ///
    /// # Errors
    ///
    /// If the value is negative, fractional, too large or of another type.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Id, D::Error> {
        Id::deserialize(deserializer)
    }
}

/// A decimal string in every format. BSON needs it for IDs of 2<sup>63</sup> or more.
pub mod decimal {
    use super::{DecimalVisitor, Deserializer, Id, Serializer};

    /// Writes the ID as 1 to 20 digits.
    ///
    /// # Errors
    ///
    /// The serializer's own.
    pub fn serialize<S: Serializer>(id: &Id, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(id)
    }

    /// Reads a string of digits.
    ///
    /// # Errors
    ///
    /// If the value is not such a string, or overflows 64 bits.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Id, D::Error> {
        deserializer.deserialize_str(DecimalVisitor)
    }
}

/// A string of [`Id::base32`] in every format.
pub mod base32 {
    use super::{Deserializer, Id, Serializer, text::Text};

    /// Writes the ID as 13 characters.
    ///
    /// # Errors
    ///
    /// The serializer's own.
    pub fn serialize<S: Serializer>(id: &Id, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(id.base32().as_str())
    }

    /// Reads a string with [`Id::from_base32`].
    ///
    /// # Errors
    ///
    /// If the value is not such a string.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Id, D::Error> {
        deserializer
            .deserialize_str(Text { expecting: "an ID: 13 characters of base32", parse: Id::from_base32 })
    }
}
