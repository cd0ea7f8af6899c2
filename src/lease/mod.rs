//! Leased node numbers, which keep IDs unique across restarts, pauses and redeploys.
//!
//! A holder reserves a range of time on a node number before it mints in it, and a background thread
//! extends the range. Minting makes no call to the store.
//!
//! Everyone who mints into one ID space must use one *namespace*, which is a layout and a range of nodes in one
//! store, and no live process may be cloned. IDs are then unique under any clock behaviour, pause, crash or
//! partition while the store keeps its writes. If it loses some, as in a failover, they stay unique provided that
//! its [`History`] shows that, and that clocks agree within [`Lease::skew`]. `docs/leases.md` has the details.
//!
//! ```
//! use snowmint::lease::{self, FileStore, Namespace};
//! use snowmint::{Generator, Layout};
//!
//! # let dir = tempfile::tempdir()?;
//! let store = FileStore::new(&dir)?;
//! lease::init(&store, &Namespace::new(Layout::DEFAULT).nodes(0..=7))?; // once, when deploying
//!
//! let ids = Generator::builder().lease(store)?;
//! assert!(ids.layout().decode(ids.next_id()?)?.node() <= 7);
//! ids.release()?; // dropping the last clone releases too
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Stores for a fleet are crates of their own: `snowmint-postgres`, `-sqlx`, `-redis`, `-kubernetes`, `-etcd` and
//! `-zookeeper`. `snowmint-url` opens any of them from a URL.

mod batches;
mod bridge;
pub(crate) mod calls;
mod closure;
pub mod conformance;
mod error;
mod fence;
pub(crate) mod file;
mod first_slot;
mod grow;
mod history;
pub(crate) mod holder;
mod init;
pub(crate) mod keeper;
mod listing;
mod memory;
mod namespace;
pub(crate) mod record;
mod start;
mod store;
mod watchdog;

pub use self::{
    bridge::{Bridge, Task},
    error::{LeaseError, LeaseErrorKind},
    fence::fence,
    file::FileStore,
    grow::{Growth, grow},
    history::History,
    init::init,
    listing::{Listing, Slot, SlotState, list},
    memory::{Fault, MemoryStore},
    namespace::Namespace,
    start::Lease,
    store::{Store, StoreError, Swap},
};
