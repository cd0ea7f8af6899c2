//! The word that says which kind of thing a public ID is for.

use std::{fmt, str::FromStr};

use super::error::{Problem, SetupError};
use crate::snippet::Snippet;

/// 1 to 8 of `a-z0-9`: the `ord` of `ord_3HmWc08XpxQ6DzI8NRKjet`.
///
/// ```
/// use snowmint::public::Prefix;
///
/// const ORDER: Prefix = Prefix::constant("ord");
/// assert_eq!("ord".parse(), Ok(ORDER));
/// assert!("Ord".parse::<Prefix>().is_err());
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Prefix {
    /// Padded with zero bytes, as it is encrypted.
    pub(super) padded: [u8; 8],
    len: u8,
}

impl Prefix {
    /// A prefix for a `const`, where a bad one fails the build.
    ///
    /// ```compile_fail,E0080
    /// const ORDER: snowmint::public::Prefix = snowmint::public::Prefix::constant("order_id");
    /// ```
    ///
    /// # Panics
    ///
    /// Unless the text is 1 to 8 of `a-z0-9`.
    #[track_caller]
    pub const fn constant(text: &str) -> Self {
        Self::new(text.as_bytes()).expect("a prefix is 1 to 8 of a-z and 0-9")
    }

    const fn new(text: &[u8]) -> Option<Self> {
        let (mut padded, mut at) = ([0; 8], 0);
        while at < text.len() {
            if at == padded.len() || !matches!(text[at], b'a'..=b'z' | b'0'..=b'9') {
                return None;
            }
            padded[at] = text[at];
            at += 1;
        }
        if at == 0 { None } else { Some(Self { padded, len: at as u8 }) }
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.padded[..self.len.into()]
    }
}

impl FromStr for Prefix {
    type Err = SetupError;

    fn from_str(text: &str) -> Result<Self, SetupError> {
        Self::new(text.as_bytes()).ok_or_else(|| SetupError(Problem::BadPrefix(Snippet::new(text))))
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(str::from_utf8(self.as_bytes()).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Prefix({self})")
    }
}
