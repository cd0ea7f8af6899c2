//! The text forms of an ID. Users store these, so they never change.

mod error;
mod radix;

use core::{fmt, str::FromStr};

pub use self::error::ParseIdError;
use self::radix::{BASE32, BASE58, BASE62, DECIMAL, HEX};
use crate::Id;

impl Id {
    /// 16 lower-case hexadecimal digits. Sorts as text in ID order.
    #[inline]
    pub fn hex(self) -> Encoded {
        HEX.encode(self)
    }

    /// 13 upper-case characters of Crockford's base32, as TSID writes it. Sorts as text in ID order.
    #[inline]
    pub fn base32(self) -> Encoded {
        radix::encode_base32(self)
    }

    /// Up to 11 characters of base58, as bwmarrin/snowflake writes it. Does not sort in ID order.
    #[inline]
    pub fn base58(self) -> Encoded {
        BASE58.encode(self)
    }

    /// 11 characters of `0-9A-Za-z`. Sorts bytewise in ID order.
    #[inline]
    pub fn base62(self) -> Encoded {
        BASE62.encode(self)
    }

    /// Reads [`hex`](Self::hex), in either case.
    ///
    /// # Errors
    ///
    /// Unless the text is exactly 16 hexadecimal digits.
    #[inline]
    pub fn from_hex(text: &str) -> Result<Self, ParseIdError> {
        HEX.decode(text)
    }

    /// Reads [`base32`](Self::base32), in either case, with `O` as 0 and `I` and `L` as 1.
    ///
    /// # Errors
    ///
    /// Unless the text is exactly 13 such characters and starts with `0` to `F`.
    #[inline]
    pub fn from_base32(text: &str) -> Result<Self, ParseIdError> {
        BASE32.decode(text)
    }

    /// Reads [`base58`](Self::base58).
    ///
    /// # Errors
    ///
    /// Unless the text is 1 to 11 base58 characters whose value fits in 64 bits.
    #[inline]
    pub fn from_base58(text: &str) -> Result<Self, ParseIdError> {
        BASE58.decode(text)
    }

    /// Reads [`base62`](Self::base62).
    ///
    /// # Errors
    ///
    /// Unless the text is exactly 11 base62 characters whose value fits in 64 bits.
    #[inline]
    pub fn from_base62(text: &str) -> Result<Self, ParseIdError> {
        BASE62.decode(text)
    }
}

/// Decimal.
impl fmt::Display for Id {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.to_u64(), f)
    }
}

/// Decimal: 1 to 20 digits, and nothing else.
impl FromStr for Id {
    type Err = ParseIdError;

    #[inline]
    fn from_str(text: &str) -> Result<Self, ParseIdError> {
        DECIMAL.decode(text)
    }
}

/// An ID written in hex, base32, base58 or base62, without allocating.
///
/// ```
/// let id = snowmint::Id::from(1428076403798048768_u64);
/// assert_eq!(format!("/orders/{}", id.base58()), "/orders/4jgmnx8Js8A");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
// Aligned, the UTF-8 check in `as_str` takes the whole buffer as two words.
#[repr(C, align(8))]
pub struct Encoded {
    ascii: [u8; 16],
    len: u8,
}

impl Encoded {
    /// The text.
    #[inline]
    pub fn as_str(&self) -> &str {
        let padded = str::from_utf8(&self.ascii).expect("every alphabet is ASCII");
        &padded[..self.len.into()]
    }

    /// The text as ASCII bytes.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.ascii[..self.len.into()]
    }
}

impl AsRef<str> for Encoded {
    #[inline]
    fn as_ref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Display for Encoded {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // `pad` makes the same test, but behind a call.
        if f.width().is_none() && f.precision().is_none() {
            f.write_str(self.as_str())
        } else {
            f.pad(self.as_str())
        }
    }
}

impl fmt::Debug for Encoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}
