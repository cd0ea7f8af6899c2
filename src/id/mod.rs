//! The ID itself, and its conversions to and from integers.

mod bigint;
mod typed;

use core::fmt;

pub use self::{bigint::Bigint, typed::TypedId};

/// A 64-bit Snowflake ID.
///
/// An ID does not know its [`Layout`](crate::Layout). IDs of one layout sort by time. The default
/// layout is:
///
/// ```text
///  63 62                            22 21        17 16    12 11          0
/// | 0 | milliseconds since 2024-01-01 | datacenter | worker | sequence    |
/// ```
///
/// ```
/// use snowmint::Id;
///
/// let id: Id = "38390726480144748".parse()?;
/// assert_eq!(id.base32().as_str(), "0123456789ABC");
/// assert_eq!(i64::try_from(id)?, 38390726480144748);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "diesel", derive(diesel::expression::AsExpression, diesel::deserialize::FromSqlRow))]
#[cfg_attr(feature = "diesel", diesel(sql_type = diesel::sql_types::BigInt))]
#[repr(transparent)]
pub struct Id(u64);

impl Id {
    /// Wraps a number. The same as `Id::from`, for use in a `const`.
    #[inline]
    pub const fn from_u64(value: u64) -> Self {
        Self(value)
    }

    /// The ID as a number.
    #[inline]
    pub const fn to_u64(self) -> u64 {
        self.0
    }

    /// Reads what [`to_be_bytes`](Self::to_be_bytes) wrote.
    #[inline]
    pub const fn from_be_bytes(bytes: [u8; 8]) -> Self {
        Self(u64::from_be_bytes(bytes))
    }

    /// Big-endian bytes, which sort in ID order.
    ///
    /// ```
    /// use snowmint::Id;
    ///
    /// let (older, newer) = (Id::from_u64(255), Id::from_u64(256));
    /// assert!(older.to_be_bytes() < newer.to_be_bytes());
    /// assert_eq!(Id::from_be_bytes(newer.to_be_bytes()), newer);
    /// ```
    #[inline]
    pub const fn to_be_bytes(self) -> [u8; 8] {
        self.0.to_be_bytes()
    }

    /// Marks this as the ID of a `T`, so that it cannot be mixed up with the IDs of other things.
    ///
    /// ```
    /// use snowmint::{Id, TypedId};
    ///
    /// struct User;
    /// let user: TypedId<User> = Id::from_u64(7).typed();
    /// assert_eq!(user.untyped(), Id::from_u64(7));
    /// ```
    #[inline]
    pub const fn typed<T: ?Sized>(self) -> TypedId<T> {
        TypedId::new(self)
    }

    /// diesel borrows a value for as long as the query lives, so a copy would not do.
    #[cfg(feature = "diesel")]
    pub(crate) fn as_u64(&self) -> &u64 {
        &self.0
    }
}

/// As a `u64` prints: without leading zeros, unlike [`Id::hex`].
impl fmt::LowerHex for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::LowerHex::fmt(&self.0, f)
    }
}

impl fmt::UpperHex for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::UpperHex::fmt(&self.0, f)
    }
}

impl From<u64> for Id {
    #[inline]
    fn from(value: u64) -> Self {
        Self(value)
    }
}

impl From<Id> for u64 {
    #[inline]
    fn from(id: Id) -> Self {
        id.0
    }
}

impl TryFrom<i64> for Id {
    type Error = SignError;

    #[inline]
    fn try_from(value: i64) -> Result<Self, SignError> {
        u64::try_from(value).map(Self).map_err(|_| SignError { value: value.into() })
    }
}

impl TryFrom<Id> for i64 {
    type Error = SignError;

    #[inline]
    fn try_from(id: Id) -> Result<Self, SignError> {
        i64::try_from(id.0).map_err(|_| SignError { value: id.0.into() })
    }
}

/// A conversion between [`Id`] and `i64` would have changed the sign.
///
/// ```
/// let error = snowmint::Id::try_from(-1_i64).unwrap_err();
/// assert_eq!(error.to_string(), "-1 is not an ID: IDs are never negative");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignError {
    value: i128,
}

impl fmt::Display for SignError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.value;
        if value < 0 {
            write!(f, "{value} is not an ID: IDs are never negative")
        } else {
            write!(f, "ID {value} does not fit in an i64 or BIGINT (0 to {})", i64::MAX)
        }
    }
}

impl core::error::Error for SignError {}
