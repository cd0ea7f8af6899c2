//! Leased node numbers, which keep IDs unique across restarts, pauses and redeploys.
//!
//! A holder reserves a range of time on a node number before it mints in it, and a background thread
//! extends the range. Minting makes no call to the store.
//!
//! Everyone who mints into one ID space must use one *namespace*, which is a layout and a range of nodes in one
//! store. IDs are then unique under any clock behaviour, pause, crash or partition while the store keeps its
//! writes. With clocks that agree within [`Lease::skew`], they stay unique if it forgets renewals, and if it forgets
//! anything that its [`History`] shows. `docs/leases.md` has the details, and the risk that remains.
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

pub(crate) mod admin;
pub(crate) mod calls;
mod error;
mod history;
pub(crate) mod keeper;
pub(crate) mod label;
pub(crate) mod oneshot;
pub(crate) mod protocol;
pub(crate) mod record;
mod settings;
pub(crate) mod store;

pub use self::{
    admin::{
        assign::assign,
        fence::fence,
        grow::{Growth, grow},
        init::{init, init_first_time},
        listing::{Listing, Slot, SlotState, list},
        namespace::Namespace,
    },
    error::{LeaseError, LeaseErrorKind},
    history::History,
    settings::Lease,
    store::{
        Store, StoreError, Swap,
        bridge::{Bridge, Task},
        conformance,
        file::FileStore,
        memory::{Fault, MemoryStore},
    },
};
