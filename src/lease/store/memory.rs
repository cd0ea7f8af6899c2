//! A store for tests.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use super::{Store, StoreError, Swap};

/// A [`Store`] in memory, with faults on demand, for tests. Clones share the keys and the fault.
///
/// ```
/// use snowmint::lease::{self, Fault, MemoryStore, Namespace};
///
/// let store = MemoryStore::new();
/// store.set_fault(Some(Fault::Denied));
/// assert!(lease::init(&store, &Namespace::new(snowmint::Layout::DEFAULT)).is_err());
/// ```
#[derive(Clone, Debug, Default)]
pub struct MemoryStore(Arc<Mutex<Contents>>);

#[derive(Debug, Default)]
struct Contents {
    values: HashMap<String, Vec<u8>>,
    fault: Option<Fault>,
}

/// How a [`MemoryStore`] misbehaves.
///
/// ```
/// use snowmint::lease::{Fault, MemoryStore, Store};
/// use std::time::Instant;
///
/// let store = MemoryStore::new();
/// store.set_fault(Some(Fault::LostReplies));
/// assert!(store.compare_and_swap("key", None, b"landed", Instant::now()).is_err());
/// assert_eq!(store.get("key", Instant::now()), Ok(Some(b"landed".to_vec())));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fault {
    /// Every call fails with a retryable error, and has no effect.
    Unreachable,
    /// Writes take effect, and then fail with a retryable error.
    LostReplies,
    /// Every call fails with a fatal error, as after a wrong password.
    Denied,
}

impl MemoryStore {
    /// An empty, healthy store.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts a fault, or with `None` ends it.
    pub fn set_fault(&self, fault: Option<Fault>) {
        self.contents().fault = fault;
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn connect(&self) -> Result<MutexGuard<'_, Contents>, StoreError> {
        let contents = self.contents();
        match contents.fault {
            Some(Fault::Unreachable) => {
                Err(StoreError::retryable("the memory store is set to be unreachable"))
            }
            Some(Fault::Denied) => Err(StoreError::fatal("the memory store is set to deny access")),
            Some(Fault::LostReplies) | None => Ok(contents),
        }
    }
}

impl Store for MemoryStore {
    fn get(&self, key: &str, _deadline: Instant) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.connect()?.values.get(key).cloned())
    }

    fn compare_and_swap(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        Ok(self.swap_many(&[Swap::new(key, expected, new)], deadline)? == [true])
    }

    fn get_many(&self, keys: &[&str], _deadline: Instant) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let contents = self.connect()?;
        Ok(keys.iter().map(|key| contents.values.get(*key).cloned()).collect())
    }

    fn swap_many(&self, swaps: &[Swap<'_>], _deadline: Instant) -> Result<Vec<bool>, StoreError> {
        let mut contents = self.connect()?;
        let matched = swaps.iter().map(|swap| contents.swap(swap)).collect();
        match contents.fault {
            Some(_) => Err(StoreError::retryable("the memory store is set to lose replies")),
            None => Ok(matched),
        }
    }

    fn default_skew(&self) -> Duration {
        Duration::ZERO
    }
}

impl Contents {
    fn swap(&mut self, swap: &Swap<'_>) -> bool {
        let matches = self.values.get(swap.key()).map(Vec::as_slice) == swap.expected();
        if matches {
            self.values.insert(swap.key().into(), swap.value().into());
        }
        matches
    }
}
