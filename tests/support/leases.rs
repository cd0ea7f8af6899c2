//! Namespaces and leases on the memory store.
#![allow(dead_code, reason = "each test file uses a part")]

use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use snowmint::{
    Layout,
    lease::{self, Lease, MemoryStore, Namespace, Store, StoreError},
};

use super::support::ms;

pub fn store_of(nodes: std::ops::RangeInclusive<u64>) -> MemoryStore {
    let store = MemoryStore::new();
    lease::init(&store, &Namespace::new(Layout::DEFAULT).nodes(nodes)).unwrap();
    store
}

pub fn quick(store: &MemoryStore) -> Lease {
    Lease::new(store.clone()).window(ms(300)).wait_for_slot(Duration::ZERO)
}

/// Panics in every swap once its flag is set.
pub struct Panicky(pub MemoryStore, pub Arc<OnceLock<()>>);

impl Store for Panicky {
    fn get(&self, key: &str, deadline: Instant) -> Result<Option<Vec<u8>>, StoreError> {
        self.0.get(key, deadline)
    }

    fn compare_and_swap(
        &self,
        key: &str,
        old: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        assert!(self.1.get().is_none(), "a bug in the store");
        self.0.compare_and_swap(key, old, new, deadline)
    }
}
