//! Namespaces and leases on the memory store.

use std::time::Duration;

use snowmint::{
    Layout,
    lease::{self, Lease, MemoryStore, Namespace},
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
