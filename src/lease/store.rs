//! What a lease needs from a store.

use std::{
    error::Error,
    fmt,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

/// One namespace of durable keys with compare-and-swap. The protocol itself lives in this library.
///
/// Keys are 1 to 64 characters of `a-z`, `0-9` and `-`. Values are any bytes, up to 4 KiB; an empty value
/// is not an absent one. Keys never expire.
///
/// The library calls a store from threads of its own, so a call may block. Each call must return soon after
/// its deadline, whatever the server does. Creating and dropping a store must be safe inside an async
/// runtime. [`conformance::check`](super::conformance::check) tests an implementation.
pub trait Store: Send + Sync + 'static {
    /// The value under `key`. It may be stale, for a while.
    ///
    /// # Errors
    ///
    /// If the store did not answer, or refused.
    fn get(&self, key: &str, deadline: Instant) -> Result<Option<Vec<u8>>, StoreError>;

    /// Stores `new` if the whole current value equals `expected`, where `None` means absent.
    ///
    /// `true` means that the write is durable. `false` means no match, though an earlier try of the same
    /// write may have landed.
    ///
    /// # Errors
    ///
    /// If the outcome is unknown. The write may have landed, or may still land.
    fn compare_and_swap(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<bool, StoreError>;

    /// The store's clock, if it has one. A holder far ahead of it is refused.
    ///
    /// # Errors
    ///
    /// If the store did not answer, or refused.
    fn now(&self, deadline: Instant) -> Result<Option<SystemTime>, StoreError> {
        let _ = deadline;
        Ok(None)
    }

    /// The window of a lease that sets none: 30 s, unless the store overrides this.
    fn default_window(&self) -> Duration {
        Duration::from_secs(30)
    }
}

macro_rules! forward_store {
    ($($pointer:ident),+) => {$(
        impl<S: Store + ?Sized> Store for $pointer<S> {
            fn get(&self, key: &str, deadline: Instant) -> Result<Option<Vec<u8>>, StoreError> {
                S::get(self, key, deadline)
            }

            fn compare_and_swap(
                &self,
                key: &str,
                expected: Option<&[u8]>,
                new: &[u8],
                deadline: Instant,
            ) -> Result<bool, StoreError> {
                S::compare_and_swap(self, key, expected, new, deadline)
            }

            fn now(&self, deadline: Instant) -> Result<Option<SystemTime>, StoreError> {
                S::now(self, deadline)
            }

            fn default_window(&self) -> Duration {
                S::default_window(self)
            }
        }
    )+};
}

forward_store!(Arc, Box);

/// A store did not do what it was asked. The message is logged, so it must hold no password.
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
