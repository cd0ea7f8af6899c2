//! Why keys, a prefix or a public ID were refused. No error holds any part of a key.

use std::{error::Error, fmt};

use crate::snippet::Snippet;

pub(super) const KEYS_VARIABLE: &str = "SNOWMINT_PUBLIC_KEYS";
pub(super) const NOT_INSTALLED: &str =
    "public IDs have no keys: call `snowmint::public::Keys::from_env()?.install()?` at start-up";

/// The keys are missing or malformed, or a prefix is.
///
/// ```
/// let error = "secret".parse::<snowmint::public::Keys>().unwrap_err();
/// assert!(error.to_string().starts_with("key 1 has 6 characters, and must be 64 hex digits"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SetupError(pub(super) Problem);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Problem {
    Unset,
    BadKey(BadKey),
    BadVariable(BadKey),
    OtherKeysInstalled,
    BadPrefix(Snippet),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct BadKey {
    /// Its place in the list, from 1.
    pub(super) number: usize,
    pub(super) characters: usize,
}

impl SetupError {
    /// Whether `SNOWMINT_PUBLIC_KEYS` is unset or empty, for a program that can do without public IDs.
    ///
    /// ```
    /// let keys = match snowmint::public::Keys::from_env() {
    ///     Err(error) if error.is_unset() => None,
    ///     keys => Some(keys?),
    /// };
    /// # Ok::<(), snowmint::public::SetupError>(())
    /// ```
    pub fn is_unset(&self) -> bool {
        self.0 == Problem::Unset
    }
}

impl fmt::Display for SetupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Problem::Unset => write!(
                f,
                "{KEYS_VARIABLE} is not set, and public IDs have no default key: make one with \
                 `openssl rand -hex 32`"
            ),
            Problem::BadKey(key) => key.fmt(f),
            Problem::BadVariable(key) => write!(f, "{KEYS_VARIABLE}: {key}"),
            Problem::OtherKeysInstalled => write!(f, "other keys for public IDs are installed already"),
            Problem::BadPrefix(text) => write!(f, "{text} is not a prefix: use 1 to 8 of a-z and 0-9"),
        }
    }
}

impl fmt::Display for BadKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.characters {
            64 => write!(f, "key {} has a character other than 0-9 and a-f", self.number)?,
            count => write!(f, "key {} has {count} characters", self.number)?,
        }
        write!(f, ", and must be 64 hex digits; separate keys with commas")
    }
}

impl Error for SetupError {}

/// Text is not a public ID of the kind that was asked for. It does not say why, so it can go back to the caller.
///
/// ```
/// let keys: snowmint::public::Keys = "0f".repeat(32).parse()?;
/// let error = keys.decode("ord".parse()?, "ord_123").unwrap_err();
/// assert_eq!(error.to_string(), r#""ord_123" is not a valid ID"#);
/// # Ok::<(), snowmint::public::SetupError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParsePublicIdError(pub(super) Unread);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Unread {
    Refused(Snippet),
    NotInstalled,
}

impl fmt::Display for ParsePublicIdError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Unread::Refused(text) => write!(f, "{text} is not a valid ID"),
            Unread::NotInstalled => f.write_str(NOT_INSTALLED),
        }
    }
}

impl Error for ParsePublicIdError {}
