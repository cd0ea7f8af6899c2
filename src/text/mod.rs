//! The text forms of an ID. Users store these, so they never change.

mod error;
pub(crate) mod radix;

use core::{fmt, ops::Deref, str::FromStr};

pub use self::error::ParseIdError;
use self::radix::{BASE32, BASE58, BASE62, HEX, SHORTCODE, ZBASE32};
use crate::Id;

impl Id {
    /// 16 lower-case hexadecimal digits. Sorts as text in ID order.
    ///
    /// ```
    /// assert_eq!(&*snowmint::Id::from_u64(255).hex(), "00000000000000ff");
    /// ```
    #[inline]
    pub fn hex(self) -> Encoded {
        HEX.encode(self)
    }

    /// 13 upper-case characters of Crockford's base32, as TSID writes it. Sorts as text in ID order.
    ///
    /// ```
    /// use snowmint::Id;
    ///
    /// let id = Id::from_u64(38390726480144748);
    /// assert_eq!(&*id.base32(), "0123456789ABC");
    /// assert_eq!(Id::from_base32("o123456789abc"), Ok(id));
    /// ```
    #[inline]
    pub fn base32(self) -> Encoded {
        radix::encode_base32(self)
    }

    /// Up to 11 characters of base58, as bwmarrin/snowflake writes it. Does not sort in ID order.
    ///
    /// ```
    /// assert_eq!(&*snowmint::Id::from_u64(1428076403798048768).base58(), "4jgmnx8Js8A");
    /// ```
    #[inline]
    pub fn base58(self) -> Encoded {
        BASE58.encode(self)
    }

    /// 11 characters of `0-9A-Za-z`. Sorts bytewise in ID order.
    ///
    /// ```
    /// assert_eq!(&*snowmint::Id::from_u64(62 * 10 + 61).base62(), "000000000Az");
    /// ```
    #[inline]
    pub fn base62(self) -> Encoded {
        BASE62.encode(self)
    }

    /// Up to 13 characters of the z-base-32 alphabet, which is what bwmarrin/snowflake calls base32. It
    /// is not [`base32`](Self::base32), and does not sort in ID order.
    ///
    /// ```
    /// let id = snowmint::Id::from(1427970479175499776_u64);
    /// assert_eq!(&*id.zbase32(), "b8wjm1zroyyyy");
    /// assert_eq!(&*id.base32(), "17M9BJQ4G0000");
    /// ```
    #[inline]
    pub fn zbase32(self) -> Encoded {
        ZBASE32.encode(self)
    }

    /// Up to 11 characters of `A-Za-z0-9-_`, as in the link to an Instagram post. Does not sort in ID order.
    ///
    /// ```
    /// let id = snowmint::Id::from(3535543076107850759_u64);
    /// assert_eq!(&*id.shortcode(), "DEQxbITgBQH");
    /// ```
    #[inline]
    pub fn shortcode(self) -> Encoded {
        SHORTCODE.encode(self)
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

    /// Reads [`base58`](Self::base58), which may be padded on the left with its zero digit, `1`.
    ///
    /// # Errors
    ///
    /// Unless the text is base58 characters whose value fits in 64 bits.
    #[inline]
    pub fn from_base58(text: &str) -> Result<Self, ParseIdError> {
        BASE58.decode_with_any_padding(text)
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

    /// Reads [`zbase32`](Self::zbase32), which may be padded on the left with its zero digit, `y`.
    ///
    /// # Errors
    ///
    /// Unless the text is lower-case z-base-32 characters whose value fits in 64 bits.
    #[inline]
    pub fn from_zbase32(text: &str) -> Result<Self, ParseIdError> {
        ZBASE32.decode_with_any_padding(text)
    }

    /// Reads [`shortcode`](Self::shortcode), which may be padded on the left with its zero digit, `A`.
    ///
    /// # Errors
    ///
    /// Unless the text is shortcode characters whose value fits in 64 bits.
    #[inline]
    pub fn from_shortcode(text: &str) -> Result<Self, ParseIdError> {
        SHORTCODE.decode_with_any_padding(text)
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
        radix::decode_decimal(text)
    }
}

/// An ID written in one of its text forms, without allocating. It dereferences to `str`.
///
/// ```
/// let id = snowmint::Id::from(1428076403798048768_u64);
/// assert_eq!(format!("/orders/{}", id.base58()), "/orders/4jgmnx8Js8A");
/// assert!(id.hex().starts_with("13d1"));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
// Safe code can make a `str` only through `str::from_utf8`. That checks 16 aligned bytes in one step, and anything
// shorter byte by byte. So the buffer is aligned, and `as_str` checks all of it and then cuts off the padding.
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

impl Deref for Encoded {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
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
