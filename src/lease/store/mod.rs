//! What a lease needs from a store, and the stores that are built in.

pub(super) mod bridge;
pub mod conformance;
pub(crate) mod file;
pub(super) mod memory;

use std::{
    error::Error,
    fmt,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use super::history::History;

/// One namespace of durable keys with compare-and-swap. The protocol itself lives in this library.
///
/// Keys are 1 to 64 characters of `a-z`, `0-9` and `-`. Values are any bytes, up to 4 KiB; an empty value
/// is not an absent one. Keys never expire.
///
/// The library calls a store from threads of its own, so a call may block. Each call must return soon after
/// its deadline, whatever the server does: a lease stops waiting for it a second later. Creating and dropping a
/// store must be safe inside an async runtime. [`conformance::check`] tests an implementation.
///
/// ```
/// use snowmint::lease::{Store, StoreError, conformance};
/// use std::{collections::HashMap, sync::{Arc, Mutex}, time::Instant};
///
/// #[derive(Clone, Default)]
/// struct Table(Arc<Mutex<HashMap<String, Vec<u8>>>>);
///
/// impl Store for Table {
///     fn get(&self, key: &str, _: Instant) -> Result<Option<Vec<u8>>, StoreError> {
///         Ok(self.0.lock().map_err(StoreError::fatal)?.get(key).cloned())
///     }
///
///     fn compare_and_swap(&self, key: &str, old: Option<&[u8]>, new: &[u8], _: Instant) -> Result<bool, StoreError> {
///         let mut rows = self.0.lock().map_err(StoreError::fatal)?;
///         let matches = rows.get(key).map(Vec::as_slice) == old;
///         if matches {
///             rows.insert(key.into(), new.into());
///         }
///         Ok(matches)
///     }
/// }
///
/// let table = Table::default();
/// assert_eq!(conformance::check(|| table.clone()), Ok(()));
/// ```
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
    /// write may have landed. A swap that matches is `true` even if `new` equals the current value.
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

    /// The store's clock, if it has one. A holder that is far ahead of it is refused, so a wrong clock spoils no slot.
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

    /// [`compare_and_swap`](Self::compare_and_swap), and the [`History`] that answered it, match or not.
    /// The library makes its single swaps through this call. By default there is no history.
    ///
    /// Learn the history in the same request as the swap or after it, never before: a write must not be
    /// credited to an older history than the one that it landed in. If the history is learnt afterwards,
    /// it must come from the same running server, so that it is not a newer one either.
    ///
    /// # Errors
    ///
    /// If the outcome or the history is unknown. The write may have landed, or may still land.
    fn swap_with_history(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<(bool, Option<History>), StoreError> {
        Ok((self.compare_and_swap(key, expected, new, deadline)?, None))
    }

    /// The values of as many leading `keys` as suit one request, in order, and at least one. The library
    /// asks again for the rest. It passes 1 to 1,024 distinct keys. By default, one is read.
    ///
    /// One bad key may fail the whole call: the library then asks for fewer, until it has found that key.
    ///
    /// # Errors
    ///
    /// If the store did not answer, or refused.
    fn get_many(&self, keys: &[&str], deadline: Instant) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        keys.iter().take(1).map(|key| self.get(key, deadline)).collect()
    }

    /// Makes as many leading `swaps` as suit one request, and at least one, and says of each whether
    /// it matched. Each stands alone: one that does not match must not stop the others. The library asks
    /// again for the rest. It passes 1 to 1,024 distinct keys. By default, one swap is made.
    ///
    /// # Errors
    ///
    /// If an outcome is unknown. Any of the writes may have landed, or may still land.
    fn swap_many(&self, swaps: &[Swap<'_>], deadline: Instant) -> Result<Vec<bool>, StoreError> {
        let first = swaps.iter().take(1);
        first.map(|swap| self.compare_and_swap(swap.key, swap.expected, swap.value, deadline)).collect()
    }

    /// Whether the store can come back empty in ordinary use, as a cache does. Default: no.
    ///
    /// There, [`init`](super::init) cannot tell a new namespace from a lost one whose holders still mint. So
    /// when it has to create one, the first holders wait as after a failover.
    fn may_restart_empty(&self) -> bool {
        false
    }

    /// The [skew](super::Lease::skew) of a lease that sets none: 5 s, unless all holders read one clock.
    ///
    /// ```
    /// use snowmint::lease::{FileStore, Store};
    ///
    /// assert!(FileStore::new("leases")?.default_skew().is_zero());
    /// # Ok::<(), snowmint::lease::StoreError>(())
    /// ```
    fn default_skew(&self) -> Duration {
        Duration::from_secs(5)
    }

    /// The names of some or all other namespaces in the same table, server or folder. Default: none.
    ///
    /// It is asked only when this store's namespace is missing, so that the error can name them.
    ///
    /// ```
    /// use snowmint::lease::{MemoryStore, Store};
    ///
    /// assert!(MemoryStore::new().other_namespaces(std::time::Instant::now())?.is_empty());
    /// # Ok::<(), snowmint::lease::StoreError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the store did not answer. An account that may not list them gets an empty list, not an error.
    fn other_namespaces(&self, deadline: Instant) -> Result<Vec<String>, StoreError> {
        let _ = deadline;
        Ok(Vec::new())
    }

    /// False if the namespace's name is a default, because the URL or the caller gave none. Default: true.
    ///
    /// [`init`](super::init) creates no such namespace beside others. The name was probably forgotten, and a
    /// second namespace on the same nodes would repeat the first one's IDs.
    ///
    /// ```
    /// use snowmint::lease::{MemoryStore, Store};
    ///
    /// assert!(MemoryStore::new().is_namespace_named());
    /// ```
    fn is_namespace_named(&self) -> bool {
        true
    }

    /// For people: the losses of writes that this store can show to this account, such as "a promoted standby
    /// or a restored dump". `None`, the default, if it shows none or does not say. It must write nothing.
    ///
    /// ```
    /// use snowmint::lease::{MemoryStore, Store};
    ///
    /// assert_eq!(MemoryStore::new().shown_losses(std::time::Instant::now()), Ok(None));
    /// ```
    ///
    /// # Errors
    ///
    /// If the store did not answer, or refused.
    fn shown_losses(&self, deadline: Instant) -> Result<Option<String>, StoreError> {
        let _ = deadline;
        Ok(None)
    }
}

/// One compare-and-swap of [`Store::swap_many`].
///
/// ```
/// use snowmint::lease::{MemoryStore, Store, Swap};
/// use std::time::{Duration, Instant};
///
/// let swaps = [Swap::new("a", None, b"1"), Swap::new("b", Some(b"0"), b"1")];
/// let matched = MemoryStore::new().swap_many(&swaps, Instant::now() + Duration::from_secs(5))?;
/// assert_eq!(matched, [true, false]);
/// # Ok::<(), snowmint::lease::StoreError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Swap<'a> {
    key: &'a str,
    expected: Option<&'a [u8]>,
    value: &'a [u8],
}

impl<'a> Swap<'a> {
    /// Stores `value` under `key` if the current value is `expected`, where `None` means absent.
    pub fn new(key: &'a str, expected: Option<&'a [u8]>, value: &'a [u8]) -> Self {
        Self { key, expected, value }
    }

    /// The key.
    pub fn key(&self) -> &'a str {
        self.key
    }

    /// The value that the key must have, or `None` if it must be absent.
    pub fn expected(&self) -> Option<&'a [u8]> {
        self.expected
    }

    /// The value to store.
    pub fn value(&self) -> &'a [u8] {
        self.value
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

            fn swap_with_history(
                &self,
                key: &str,
                expected: Option<&[u8]>,
                new: &[u8],
                deadline: Instant,
            ) -> Result<(bool, Option<History>), StoreError> {
                S::swap_with_history(self, key, expected, new, deadline)
            }

            fn get_many(&self, keys: &[&str], deadline: Instant) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
                S::get_many(self, keys, deadline)
            }

            fn swap_many(&self, swaps: &[Swap<'_>], deadline: Instant) -> Result<Vec<bool>, StoreError> {
                S::swap_many(self, swaps, deadline)
            }

            fn may_restart_empty(&self) -> bool {
                S::may_restart_empty(self)
            }

            fn default_skew(&self) -> Duration {
                S::default_skew(self)
            }

            fn other_namespaces(&self, deadline: Instant) -> Result<Vec<String>, StoreError> {
                S::other_namespaces(self, deadline)
            }

            fn is_namespace_named(&self) -> bool {
                S::is_namespace_named(self)
            }

            fn shown_losses(&self, deadline: Instant) -> Result<Option<String>, StoreError> {
                S::shown_losses(self, deadline)
            }
        }
    )+};
}

forward_store!(Arc, Box);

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
