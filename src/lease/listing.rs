//! A look at a namespace and its slots.

use std::time::Duration;

use super::{
    LeaseError, Store,
    calls::{off_thread, persist},
    namespace::read_namespace,
    record::{SlotRecord, slot_key},
    search::damaged_slot,
};
use crate::{Layout, Timestamp};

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
        let slot = |node| -> Result<Slot, LeaseError> {
            let fault = match persist(|deadline| store.get(&slot_key(node), deadline)) {
                Ok(found) => match SlotRecord::read(found.as_deref(), namespace.fingerprint(), node) {
                    Ok(record) => return Ok(Slot::of(record, &namespace.layout)),
                    Err(damage) => damaged_slot(node, damage).to_string(),
                },
                Err(error) if error.is_retryable() => return Err(error.into()),
                Err(error) => error.to_string(),
            };
            Ok(Slot { node, state: SlotState::Damaged, ceiling: None, note: fault })
        };
        let slots = namespace.nodes.clone().map(slot).collect::<Result<_, _>>()?;
        Ok(Listing { layout: namespace.layout, max_window: namespace.max_window, slots })
    })
}

/// What [`list`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    layout: Layout,
    max_window: Duration,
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

    /// One slot for each node of the namespace, in order.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }
}

/// One node number in a [`Listing`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slot {
    node: u64,
    state: SlotState,
    ceiling: Option<Timestamp>,
    note: String,
}

/// The state of a [`Slot`], by the lister's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SlotState {
    /// Unused or released.
    Free,
    /// Leased, with time left.
    Held,
    /// Never released, and its time has passed: the holder crashed or is cut off.
    Expired,
    /// Not held, but its ceiling is in the future: after a fence, or a holder with a fast clock.
    Ahead,
    /// Its record is missing or unreadable. Nobody takes it.
    Damaged,
}

impl Slot {
    fn of(record: SlotRecord, layout: &Layout) -> Self {
        let ceiling = Timestamp::from_unix_ms(layout.geometry.start_ms(record.ceiling));
        let ceiling = Some(ceiling).filter(|_| record.ceiling > 0);
        let state = match (record.held, ceiling > Some(Timestamp::now())) {
            (true, true) => SlotState::Held,
            (true, false) => SlotState::Expired,
            (false, true) => SlotState::Ahead,
            (false, false) => SlotState::Free,
        };
        Self { node: record.node, state, ceiling, note: record.label }
    }

    /// The node number.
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
