//! Why a time has no equal in another crate's type, or in ours.

use core::fmt;

use crate::Timestamp;

/// A time is outside the range of the type that it was to be converted to.
///
/// A [`Timestamp`] starts in 1970. The types of jiff and time end with the year 9999, and chrono's with
/// the year 262142.
///
/// ```
/// # #[cfg(feature = "jiff")] {
/// let time = snowmint::Timestamp::try_from(jiff::Timestamp::from_second(1_735_689_600).unwrap());
/// assert_eq!(time.unwrap().to_string(), "2025-01-01T00:00:00.000Z");
///
/// let error = snowmint::Timestamp::try_from(jiff::Timestamp::MIN).unwrap_err();
/// assert!(error.to_string().contains("before 1970"));
/// # }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TimeRangeError(Cause);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Cause {
    Before1970 { unix_ms: i128 },
    TooLate { time: Timestamp, target: &'static str },
}

/// Rounds down to a millisecond.
pub(super) fn from_unix_nanos(nanos: i128) -> Result<Timestamp, TimeRangeError> {
    let unix_ms = nanos.div_euclid(1_000_000);
    // No date type reaches the end of a `u64`, so only a negative number fails.
    unix_ms.try_into().map(Timestamp::from_unix_ms).map_err(|_| TimeRangeError(Cause::Before1970 { unix_ms }))
}

/// `from_unix_ms` makes the type that `target` names, or `None` past its end.
pub(super) fn convert<T>(
    time: Timestamp,
    target: &'static str,
    from_unix_ms: impl FnOnce(i64) -> Option<T>,
) -> Result<T, TimeRangeError> {
    time.unix_ms()
        .try_into()
        .ok()
        .and_then(from_unix_ms)
        .ok_or(TimeRangeError(Cause::TooLate { time, target }))
}

impl fmt::Display for TimeRangeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Cause::Before1970 { unix_ms } => {
                write!(f, "Unix millisecond {unix_ms} is before 1970, where a Timestamp starts")
            }
            Cause::TooLate { time, target } => write!(f, "{time} is too late for a {target}"),
        }
    }
}

impl core::error::Error for TimeRangeError {}
