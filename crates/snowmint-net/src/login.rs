//! Users and passwords.

use std::{
    env::{self, VarError},
    fmt,
};

use snowmint::lease::StoreError;

use crate::Url;

/// Holds the password for a URL that has none.
pub const PASSWORD_VARIABLE: &str = "SNOWMINT_LEASE_PASSWORD";

/// Text that `Debug` does not show.
#[derive(Clone)]
pub struct Password(String);

impl Password {
    pub(crate) fn new(text: String) -> Option<Self> {
        (!text.is_empty()).then_some(Self(text))
    }

    /// The URL's password, or else the first of `variables` that is set and not empty.
    pub fn find(url: &Url, variables: &[&str]) -> Result<Option<Self>, StoreError> {
        let from_environment = |name: &&str| match env::var(name) {
            Ok(text) => Self::new(text).map(Ok),
            Err(VarError::NotPresent) => None,
            Err(VarError::NotUnicode(_)) => Some(Err(StoreError::fatal(format_args!("{name} is not UTF-8")))),
        };
        url.password.clone().map(Ok).or_else(|| variables.iter().find_map(from_environment)).transpose()
    }

    /// For the server only.
    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Password {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<hidden>")
    }
}

/// For a store that takes both a user and a password, or neither.
#[derive(Debug)]
pub struct Login {
    /// From the URL.
    pub user: String,
    /// From the URL or [`PASSWORD_VARIABLE`].
    pub password: Password,
}

impl Login {
    /// One without the other is an error.
    pub fn find(url: &Url) -> Result<Option<Self>, StoreError> {
        match (url.user.clone(), Password::find(url, &[PASSWORD_VARIABLE])?) {
            (Some(user), Some(password)) => Ok(Some(Self { user, password })),
            (None, None) => Ok(None),
            (Some(_), None) => Err(StoreError::fatal(format_args!(
                "the URL's user has no password: set {PASSWORD_VARIABLE}, or write USER:PASSWORD@HOST"
            ))),
            (None, Some(_)) => Err(StoreError::fatal(format_args!(
                "the password in the URL or in {PASSWORD_VARIABLE} has no user: write USER@HOST"
            ))),
        }
    }
}
