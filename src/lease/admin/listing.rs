//! A look at a namespace and its slots.

use std::time::Duration;

use super::{batches::read_slots, history::read_history, namespace::read_namespace};
use crate::{
    Layout, Timestamp,
    lease::{
        LeaseError, Store,
        calls::off_thread,
        record::{SlotRecord, Usage},
    },
};

/// Reads a namespace and all its slots. Writes nothing.
///
/// ```
/// use snowmint::lease::{self, MemoryStore, Namespace, SlotState};
///
/// let store = MemoryStore::new();
/// lease::init(&store, &Namespace::new(snowmint::Layout::DEFAULT).nodes(0..=3))?;
/// assert!(lease::list(&store)?.slots().iter().all(|slot| slot.state() == SlotState::Free));
/// # Ok::<(), snowmint::lease::LeaseError>(())
/// ```
///
/// # Errors
///
/// If the namespace is missing or damaged, or the store fails. A damaged slot is listed as such.
pub fn list(store: &dyn Store) -> Result<Listing, LeaseError> {
    off_thread(|| {
        let namespace = read_namespace(store)?;
        let nodes: Vec<u64> = namespace.slots().collect();
        let slot = |(node, found): (&u64, Result<Option<Vec<u8>>, _>)| {
            let record = found.and_then(|found| {
                SlotRecord::read(found.as_deref(), namespace.fingerprint(), *node)
                    .map_err(|damage| damage.in_slot(*node))
            });
            record.map_or_else(
                |fault| Slot::damaged(*node, &fault),
                |record| Slot::of(record, &namespace.layout),
            )
        };
        let slots = nodes.iter().zip(read_slots(store, &nodes)?).map(slot).collect();
        let quarantine = read_history(store)?.record().quarantine;
        Ok(Listing {
            layout: namespace.layout,
            block: namespace.block,
            max_window: namespace.max_window,
            closed_until: quarantine
                .map(|quarantine| quarantine.until)
                .filter(|until| *until > Timestamp::now()),
            slots,
        })
    })
}

/// What [`list`] found.
///
/// ```
/// use snowmint::lease::{self, MemoryStore, Namespace};
///
/// let store = MemoryStore::new();
/// lease::init(&store, &Namespace::new(snowmint::Layout::DEFAULT).nodes(0..=63).block(8))?;
/// let listing = lease::list(&store)?;
/// assert_eq!((listing.slots().len(), listing.block(), listing.closed_until()), (8, 8, None));
/// # Ok::<(), snowmint::lease::LeaseError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    layout: Layout,
    block: u64,
    max_window: Duration,
    closed_until: Option<Timestamp>,
    slots: Vec<Slot>,
}

impl Listing {
    /// The namespace's layout.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The largest window that the namespace allows.
    pub fn max_window(&self) -> Duration {
        self.max_window
    }

    /// How many node numbers each slot has: 1, or the size of a [block](crate::lease::Namespace::block).
    pub fn block(&self) -> u64 {
        self.block
    }

    /// While new holders wait because the store may have lost writes: the time at which that ends.
    pub fn closed_until(&self) -> Option<Timestamp> {
        self.closed_until
    }

    /// One slot for each node or block of the namespace, in order.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }
}

/// One node number, or one block of them, in a [`Listing`].
///
/// ```
/// use snowmint::lease::{self, Lease, MemoryStore, Namespace, SlotState};
///
/// let store = MemoryStore::new();
/// lease::init(&store, &Namespace::new(snowmint::Layout::DEFAULT).nodes(7..=7))?;
/// let _ids = snowmint::Generator::builder().lease(Lease::new(store.clone()).label("web-1"))?;
/// let listing = lease::list(&store)?;
/// let slot = &listing.slots()[0];
/// assert_eq!((slot.node(), slot.state(), slot.note()), (7, SlotState::Held, "web-1"));
/// # Ok::<(), snowmint::lease::LeaseError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slot {
    node: u64,
    state: SlotState,
    ceiling: Option<Timestamp>,
    note: String,
}

/// The state of a [`Slot`], by the lister's clock.
///
/// ```
/// use snowmint::lease::{self, MemoryStore, Namespace, SlotState};
///
/// let store = MemoryStore::new();
/// lease::init(&store, &Namespace::new(snowmint::Layout::DEFAULT).nodes(0..=0))?;
/// lease::fence(&store, std::time::Duration::from_secs(5))?;
/// assert_eq!(lease::list(&store)?.slots()[0].state(), SlotState::Ahead);
/// # Ok::<(), snowmint::lease::LeaseError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SlotState {
    /// Unused or released.
    Free,
    /// Leased, with time left.
    Held,
    /// Never released, and its time has passed: the holder crashed or is cut off.
    Expired,
    /// Not held, but its ceiling is in the future: after a fence, a crash, or a holder with a fast clock.
    Ahead,
    /// Its record is missing or unreadable. Nobody takes it.
    Damaged,
}

impl Slot {
    fn of(record: SlotRecord, layout: &Layout) -> Self {
        let ceiling = Timestamp::from_unix_ms(layout.geometry.start_ms(record.ceiling));
        let ceiling = Some(ceiling).filter(|_| record.ceiling > 0);
        let state = match (matches!(record.usage, Usage::Held(_)), ceiling > Some(Timestamp::now())) {
            (true, true) => SlotState::Held,
            (true, false) => SlotState::Expired,
            (false, true) => SlotState::Ahead,
            (false, false) => SlotState::Free,
        };
        Self { node: record.node, state, ceiling, note: record.label }
    }

    fn damaged(node: u64, fault: &LeaseError) -> Self {
        Self { node, state: SlotState::Damaged, ceiling: None, note: fault.to_string() }
    }

    /// The node number, or a block's lowest.
    pub fn node(&self) -> u64 {
        self.node
    }

    /// The state.
    pub fn state(&self) -> SlotState {
        self.state
    }

    /// The time up to which the node has been used or reserved. `None` if it is unused or damaged.
    pub fn ceiling(&self) -> Option<Timestamp> {
        self.ceiling
    }

    /// For people: the label of the last writer, or what is wrong with a damaged slot.
    pub fn note(&self) -> &str {
        &self.note
    }
}
