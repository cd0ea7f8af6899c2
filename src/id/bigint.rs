//! An ID that is checked, as it is read, to fit a signed column.

use core::str::FromStr;

use crate::{Id, ParseIdError};

/// Reads an [`Id`] or a [`TypedId`](crate::TypedId), and refuses one that no `BIGINT` holds.
///
/// An ID may be 2<sup>63</sup> or more, since some layouts have 64 bits. Such a number in a request would parse,
/// and fail later, at the database. Take it as a `Bigint`, in `FromStr` or serde, and it is the caller's error: in
/// axum, `Path(Bigint(id)): Path<Bigint<TypedId<Order>>>` answers 400.
///
/// ```
/// use snowmint::{Bigint, Id};
///
/// let Bigint::<Id>(largest) = "9223372036854775807".parse()?;
/// assert_eq!(i64::try_from(largest), Ok(i64::MAX));
/// assert!("9223372036854775808".parse::<Bigint<Id>>().is_err());
/// # Ok::<(), snowmint::ParseIdError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bigint<I>(pub I);

impl<I: From<u64>> FromStr for Bigint<I> {
    type Err = ParseIdError;

    fn from_str(text: &str) -> Result<Self, ParseIdError> {
        let id: Id = text.parse()?;
        i64::try_from(id).map_err(|_| ParseIdError::above_bigint(text))?;
        Ok(Self(id.to_u64().into()))
    }
}
