//! What the tests of the network stores share. To run those that need servers:
//!
//! ```text
//! scripts/servers.sh run cargo test -p store-tests --all-features -- --ignored --test-threads 16
//! ```

#![allow(missing_docs, clippy::missing_errors_doc, reason = "test support, never published")]

mod calls;
pub mod child;
mod kind;
#[cfg(feature = "optional-stores")]
pub mod optional;
mod proxy;
pub mod servers;

use std::{
    thread,
    time::{Duration, Instant},
};

use snowmint::lease::{History, Store};

pub use self::{
    calls::calls_of_a_start,
    kind::{Kind, fresh_namespace},
    proxy::{Link, Proxy},
};

/// Far longer than anything should take, even on a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn patiently() -> Instant {
    Instant::now() + PATIENCE
}

#[track_caller]
pub fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let limit = patiently();
    while !is_done() {
        assert!(Instant::now() < limit, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(50));
    }
}

/// The history of a swap that writes nothing.
pub fn history(store: &dyn Store) -> History {
    store.swap_with_history("absent", Some(b""), b"", patiently()).unwrap().1.unwrap()
}

/// Makes three tests of each function that takes a [`Kind`].
#[macro_export]
macro_rules! for_each_store {
    ($(#[$attribute:meta])* $check:ident) => {
        mod $check {
            $crate::for_each_store!(@one $(#[$attribute])* $check etcd Etcd);
            $crate::for_each_store!(@one $(#[$attribute])* $check zookeeper ZooKeeper);
            $crate::for_each_store!(@one $(#[$attribute])* $check postgres Postgres);
        }
    };
    (@one $(#[$attribute:meta])* $check:ident $name:ident $kind:ident) => {
        #[test]
        $(#[$attribute])*
        fn $name() {
            super::$check($crate::Kind::$kind);
        }
    };
}
