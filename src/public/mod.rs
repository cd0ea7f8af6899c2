//! IDs that are safe to show. The database keeps the sortable number, and the outside sees
//! `ord_3HmWc08XpxQ6DzI8NRKjet`.
//!
//! A public ID hides when a thing was made and how many there are, and its neighbours cannot be guessed.
//! **It is not authorisation**: whoever has one can send it, so check on each request that they may.
//!
//! ```
//! use snowmint::{TypedId, public::Keys};
//!
//! struct Order;
//! snowmint::public_id!(OrderId for Order, "ord"); // one line for each kind of thing
//!
//! # let secret = "0f".repeat(32);
//! secret.parse::<Keys>()?.install()?; // at start-up; a service has `Keys::from_env()?.install()?`
//!
//! let stored: TypedId<Order> = TypedId::from_u64(396492162121940992);
//! assert_eq!(OrderId::from(stored).to_string(), "ord_3HmWc08XpxQ6DzI8NRKjet");
//! assert_eq!("ord_3HmWc08XpxQ6DzI8NRKjet".parse::<OrderId>()?.plain(), stored);
//! assert!("ord_3HmWc08XpxQ6DzI8NRKjeu".parse::<OrderId>().is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # The format
//!
//! It never changes, and any language with AES can read it.
//!
//! 1. Take the ID's 8 big-endian bytes, then the prefix, padded with zero bytes to 8.
//! 2. Encrypt those 16 bytes as one AES-256 block, with the first key.
//! 3. Write the prefix, `_`, and the result as a big-endian number in 22 digits of `0-9A-Za-z`.
//!
//! A reader tries each key, and accepts the one that gives back the prefix. So a forged, mistyped or wrong-kind
//! text passes with a chance of 2<sup>-64</sup> for each key.
//!
//! # Changing keys
//!
//! **An ID's text changes with the first key**, so store and compare the plain ID, never the text. Add a new key at
//! the end of the list, and move it to the front once every process has it. Keep the old key for as long as its
//! texts, such as links in mail, must work.

mod base62;
mod error;
mod id;
mod keys;
mod prefix;
mod text;

pub use self::{
    error::{ParsePublicIdError, SetupError},
    id::{Kind, PublicId},
    keys::Keys,
    prefix::Prefix,
    text::Text,
};
