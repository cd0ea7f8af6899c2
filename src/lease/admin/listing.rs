//! A look at a namespace and its slots.

use std::{ops::RangeInclusive, time::Duration};

use super::{
    batches::{read_keys, read_slots},
    namespace::read_namespace,
};
use crate::{
    Layout, Timestamp,
    lease::{
        LeaseError, Store,
        calls::{off_thread, persist},
        record::{
            HISTORY_KEYS, OUTLIERS_KEY, OutliersRecord, Quarantine, REGION_KEY, RegionRecord, SlotRecord,
            StoredHistory, Usage,
        },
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
        let mut found = read_keys(store, &[HISTORY_KEYS[0], HISTORY_KEYS[1], REGION_KEY, OUTLIERS_KEY])?;
        let quarantine = StoredHistory::read(found.remove(0)?, found.remove(0)?)?.record().quarantine;
        let region = RegionRecord::read(found.remove(0)?.as_deref())?;
        let outliers = OutliersRecord::read(found.remove(0)?.as_deref())?;
        let mut nodes: Vec<u64> = namespace.slots().chain(outliers.outside(&namespace)).collect();
        nodes.sort_unstable();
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
        Ok(Listing {
            layout: namespace.layout,
            block: namespace.block,
            max_window: namespace.max_window,
            region: region.map(|region| region.name),
            nodes: namespace.nodes,
            quarantine: quarantine.filter(|quarantine| quarantine.until > Timestamp::now()),
            shown_losses: persist(|deadline| store.shown_losses(deadline))?,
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
    nodes: RangeInclusive<u64>,
    region: Option<String>,
    quarantine: Option<Quarantine>,
    shown_losses: Option<String>,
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

    /// The namespace's range of nodes.
    ///
    /// ```
    /// use snowmint::lease::{self, MemoryStore, Namespace};
    ///
    /// let store = MemoryStore::new();
    /// lease::init(&store, &Namespace::new(snowmint::Layout::DEFAULT))?;
    /// assert_eq!(lease::list(&store)?.nodes(), 0..=1023);
    /// # Ok::<(), snowmint::lease::LeaseError>(())
    /// ```
    pub fn nodes(&self) -> RangeInclusive<u64> {
        self.nodes.clone()
    }

    /// For people: the [region](crate::lease::Namespace::region) that the namespace stays in, if any.
    ///
    /// ```
    /// use snowmint::lease::{self, MemoryStore, Namespace};
    ///
    /// let store = MemoryStore::new();
    /// lease::init(&store, &Namespace::new(snowmint::Layout::DEFAULT).region(&[("datacenter", 1)]))?;
    /// assert_eq!(lease::list(&store)?.region(), Some("datacenter=1"));
    /// # Ok::<(), snowmint::lease::LeaseError>(())
    /// ```
    pub fn region(&self) -> Option<&str> {
        self.region.as_deref()
    }

    /// During a quarantine, in which new holders wait: the time at which it ends.
    pub fn closed_until(&self) -> Option<Timestamp> {
        self.quarantine.map(|quarantine| quarantine.until)
    }

    /// During a quarantine: its cause, for people.
    ///
    /// ```
    /// use snowmint::lease::{self, MemoryStore, Namespace};
    ///
    /// let store = MemoryStore::new();
    /// lease::init(&store, &Namespace::new(snowmint::Layout::DEFAULT))?;
    /// lease::fence(&store, std::time::Duration::ZERO)?;
    /// assert_eq!(lease::list(&store)?.closed_because(), Some("the namespace was fenced"));
    /// # Ok::<(), snowmint::lease::LeaseError>(())
    /// ```
    pub fn closed_because(&self) -> Option<&str> {
        self.quarantine.map(|quarantine| quarantine.reason.describe())
    }

    /// For people: the losses of writes that the store [shows](Store::shown_losses) to this account. Any other needs
    /// a [`fence`](crate::lease::fence).
    ///
    /// ```
    /// use snowmint::lease::{self, MemoryStore, Namespace};
    ///
    /// let store = MemoryStore::new();
    /// lease::init(&store, &Namespace::new(snowmint::Layout::DEFAULT))?;
    /// assert_eq!(lease::list(&store)?.shown_losses(), None);
    /// # Ok::<(), snowmint::lease::LeaseError>(())
    /// ```
    pub fn shown_losses(&self) -> Option<&str> {
        self.shown_losses.as_deref()
    }

    /// One slot for each node or block of the namespace, and for each that was assigned outside its range, in order.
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
    since: Option<Timestamp>,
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
    /// Not held, but its ceiling is in the future: after a fence, or a holder with a fast clock.
    Ahead,
    /// Its record is missing or unreadable. Nobody takes it.
    Damaged,
    /// Out of the pool for good: see [`assign`](crate::lease::assign).
    Assigned,
}

impl Slot {
    pub(super) fn of(record: SlotRecord, layout: &Layout) -> Self {
        let geometry = layout.geometry;
        let start_of = |tick| Timestamp::from_unix_ms(geometry.start_ms(tick));
        let is_ahead = record.ceiling > 0 && start_of(record.ceiling) > Timestamp::now();
        let (state, ceiling) = match record.usage {
            Usage::Assigned { inherited } => (SlotState::Assigned, inherited),
            Usage::Held(_) if is_ahead => (SlotState::Held, record.ceiling),
            Usage::Held(_) | Usage::Freed { .. } => (SlotState::Expired, record.ceiling),
            Usage::Free if is_ahead => (SlotState::Ahead, record.ceiling),
            Usage::Free => (SlotState::Free, record.ceiling),
        };
        // An ID bears the start of its tick, and those below the first tick are a predecessor's.
        let since = record.since.map(|since| geometry.tick_at(since.unix_ms()).unwrap_or(0));
        let since = since.map(|tick| start_of(tick.max(record.first_tick())));
        let ceiling = (ceiling > 0).then(|| start_of(ceiling));
        Self { node: record.node, state, ceiling, since, note: record.label }
    }

    fn damaged(node: u64, fault: &LeaseError) -> Self {
        Self { node, state: SlotState::Damaged, ceiling: None, since: None, note: fault.to_string() }
    }

    /// The node number, or a block's lowest.
    pub fn node(&self) -> u64 {
        self.node
    }

    /// The state.
    pub fn state(&self) -> SlotState {
        self.state
    }

    /// The time up to which the node has been used or reserved by leases. `None` if it is unused or damaged.
    pub fn ceiling(&self) -> Option<Timestamp> {
        self.ceiling
    }

    /// Since when the one in the [`note`](Self::note) has had the node, if the record says. An ID of this node with an
    /// earlier time is a predecessor's.
    ///
    /// ```
    /// use snowmint::lease::{self, MemoryStore, Namespace};
    ///
    /// let store = MemoryStore::new();
    /// lease::init(&store, &Namespace::new(snowmint::Layout::DEFAULT).nodes(7..=7))?;
    /// let ids = snowmint::Generator::builder().lease(store.clone())?;
    /// let minted = ids.layout().decode(ids.next_id()?)?.time();
    /// assert!(lease::list(&store)?.slots()[0].since().is_some_and(|since| since <= minted));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn since(&self) -> Option<Timestamp> {
        self.since
    }

    /// For people: the label of the last writer, or what is wrong with a damaged slot.
    pub fn note(&self) -> &str {
        &self.note
    }
}
