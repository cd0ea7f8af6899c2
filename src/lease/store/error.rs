//! Why a call to a store failed.

use std::{error::Error, fmt};

/// A store did not do what it was asked. The message is logged, so it must hold no password.
///
/// ```
/// use snowmint::lease::StoreError;
///
/// assert!(StoreError::retryable("no leader").is_retryable());
/// assert_eq!(StoreError::fatal("wrong password").to_string(), "wrong password");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoreError {
    message: String,
    retryable: bool,
}

impl StoreError {
    /// A failure that may pass by itself: a timeout, a lost connection, an election.
    pub fn retryable(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), retryable: true }
    }

    /// A failure that needs a person: a wrong password or setting, a missing privilege, a full disk.
    pub fn fatal(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), retryable: false }
    }

    /// Whether it was made by [`retryable`](Self::retryable).
    pub fn is_retryable(&self) -> bool {
        self.retryable
    }
}

impl fmt::Display for StoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Error for StoreError {}
