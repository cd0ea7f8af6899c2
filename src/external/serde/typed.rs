//! The same forms for a [`TypedId`].
//!
//! ```
//! use snowmint::TypedId;
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Order {
//!     #[serde(with = "snowmint::serde::typed::number")]
//!     legacy: TypedId<Order>,
//!     #[serde(with = "snowmint::serde::typed::decimal")]
//!     digits: TypedId<Order>,
//!     #[serde(with = "snowmint::serde::typed::base32")]
//!     code: TypedId<Order>,
//! }
//!
//! let id = TypedId::from_u64(33);
//! let json = serde_json::to_string(&Order { legacy: id, digits: id, code: id })?;
//! assert_eq!(json, r#"{"legacy":33,"digits":"33","code":"0000000000011"}"#);
//! # Ok::<(), serde_json::Error>(())
//! ```

use ::serde::{Deserializer, Serializer};

use crate::{Id, TypedId};

macro_rules! typed_forms {
    ($($form:ident),*) => {$(
        #[doc = concat!("[`", stringify!($form), "`](crate::serde::", stringify!($form), ") for a `TypedId`.")]
        pub mod $form {
            use super::{Deserializer, Id, Serializer, TypedId};

            /// Writes the ID as if it had no type.
            ///
            /// # Errors
            ///
            /// The serializer's own.
            pub fn serialize<T: ?Sized, S: Serializer>(id: &TypedId<T>, serializer: S) -> Result<S::Ok, S::Error> {
                crate::serde::$form::serialize(&id.untyped(), serializer)
            }

            /// Reads an ID, and gives it its type.
            ///
            /// # Errors
            ///
            /// If the value is not an ID in this form.
            pub fn deserialize<'de, T: ?Sized, D: Deserializer<'de>>(deserializer: D) -> Result<TypedId<T>, D::Error> {
                crate::serde::$form::deserialize(deserializer).map(Id::typed)
            }
        }
    )*};
}

typed_forms!(number, decimal, base32);
