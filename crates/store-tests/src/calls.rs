//! Counting the calls that a lease makes.

use std::{
    sync::{Arc, Mutex},
    time::{Instant, SystemTime},
};

use snowmint::{
    Generator,
    lease::{History, Store, StoreError, Swap},
};

type Answer<T> = Result<T, StoreError>;

/// The names of the calls from nothing to a first ID, with default settings.
pub fn calls_of_a_start(store: Box<dyn Store>) -> Vec<&'static str> {
    let noting = Arc::new(Noting { store, calls: Mutex::default() });
    let ids = Generator::builder().lease(noting.clone()).unwrap();
    ids.next_id().unwrap();
    noting.calls.lock().unwrap().clone()
}

struct Noting {
    store: Box<dyn Store>,
    calls: Mutex<Vec<&'static str>>,
}

macro_rules! note_and_forward {
    ($($name:ident($($argument:ident: $type:ty),*) -> $answer:ty;)+) => {$(
        fn $name(&self, $($argument: $type,)* deadline: Instant) -> Answer<$answer> {
            self.calls.lock().unwrap().push(stringify!($name));
            self.store.$name($($argument,)* deadline)
        }
    )+};
}

impl Store for Noting {
    note_and_forward! {
        get(key: &str) -> Option<Vec<u8>>;
        get_many(keys: &[&str]) -> Vec<Option<Vec<u8>>>;
        compare_and_swap(key: &str, expected: Option<&[u8]>, new: &[u8]) -> bool;
        swap_with_history(key: &str, expected: Option<&[u8]>, new: &[u8]) -> (bool, Option<History>);
        swap_many(swaps: &[Swap<'_>]) -> Vec<bool>;
        now() -> Option<SystemTime>;
        other_namespaces() -> Vec<String>;
        shown_losses() -> Option<String>;
    }

    fn may_restart_empty(&self) -> bool {
        self.store.may_restart_empty()
    }
}
