//! Why text is not an ID.

use core::fmt;

use crate::snippet::Snippet;

/// Text is not an ID in the form that was asked for.
///
/// ```
/// let error = "12x".parse::<snowmint::Id>().unwrap_err();
/// assert_eq!(error.to_string(), r#""12x" is not a decimal ID: 'x' is not a decimal digit"#);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseIdError {
    text: Snippet,
    form: &'static str,
    cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Empty,
    Stray(char),
    Length { found: usize, width: usize, exact: bool },
    Overflow,
    AboveBigint,
}

impl ParseIdError {
    pub(super) fn new(text: &str, form: &'static str, cause: Cause) -> Self {
        Self { text: Snippet::new(text), form, cause }
    }

    pub(crate) fn above_bigint(text: &str) -> Self {
        Self::new(text, "decimal", Cause::AboveBigint)
    }
}

impl fmt::Display for ParseIdError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is not a {} ID: ", self.text, self.form)?;
        match self.cause {
            Cause::Empty => write!(f, "it is empty"),
            Cause::Stray(stray) => write!(f, "{stray:?} is not a {} digit", self.form),
            Cause::Length { found, width, exact } => {
                write!(f, "its length is {found}, and must be {}{width}", if exact { "" } else { "at most " })
            }
            Cause::Overflow => write!(f, "it overflows 64 bits (the largest ID is {})", u64::MAX),
            Cause::AboveBigint => write!(f, "it does not fit in a BIGINT (0 to {})", i64::MAX),
        }
    }
}

impl core::error::Error for ParseIdError {}
