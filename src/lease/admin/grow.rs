//! Enlarging a namespace while its holders run.

use std::{ops::RangeInclusive, time::Duration};

use super::{
    fence::fenced_ceiling,
    init::create_slots,
    namespace::{checked, covers, read_namespace_and_bytes},
    region::{Nodes, check_in_region},
};
use crate::lease::{
    LeaseError, Store,
    calls::{off_thread, os_random, persist, swap, until_settled},
    record::{NAMESPACE_KEY, NamespaceRecord, ORIGINAL_KEY, OUTLIERS_KEY, OutliersRecord},
};

/// The new size of a namespace, for [`grow`]. What is not set stays as it is.
///
/// ```
/// use snowmint::lease::{self, Growth, MemoryStore, Namespace};
/// use std::time::Duration;
///
/// let store = MemoryStore::new();
/// lease::init(&store, &Namespace::new(snowmint::Layout::DEFAULT).nodes(0..=7))?;
/// lease::grow(&store, &Growth::new().max_window(Duration::from_secs(300)))?;
/// assert_eq!(lease::list(&store)?.max_window().as_secs(), 300);
/// # Ok::<(), snowmint::lease::LeaseError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use = "a namespace is enlarged by `grow`"]
pub struct Growth {
    nodes: Option<Nodes>,
    max_window: Option<Duration>,
}

impl Growth {
    /// No change yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The new range of nodes, which must include the present one. Nothing else may mint on the added ones,
    /// unless they are [assigned](crate::lease::assign).
    pub fn nodes(mut self, nodes: RangeInclusive<u64>) -> Self {
        self.nodes = Some(Nodes::Range(nodes));
        self
    }

    /// In place of [`nodes`](Self::nodes): a whole [region](crate::lease::Namespace::region), which the namespace
    /// then never leaves.
    ///
    /// ```
    /// use snowmint::lease::{self, Growth, MemoryStore, Namespace};
    ///
    /// let store = MemoryStore::new();
    /// lease::init(&store, &Namespace::new(snowmint::Layout::DEFAULT).nodes(32..=39))?;
    /// lease::grow(&store, &Growth::new().region(&[("datacenter", 1)]))?;
    /// assert_eq!(lease::list(&store)?.nodes(), 32..=63);
    /// # Ok::<(), snowmint::lease::LeaseError>(())
    /// ```
    pub fn region(mut self, fields: &[(&str, u64)]) -> Self {
        self.nodes = Some(Nodes::of_fields(fields));
        self
    }

    /// The new largest window, which must not be below the present one.
    ///
    /// After a loss of writes, new holders wait for the largest window that the store then shows. So give
    /// holders a longer window only once your replicas, and the backups that you would restore, have this change.
    /// On a store that [may restart empty](Store::may_restart_empty), it cannot grow.
    pub fn max_window(mut self, max_window: Duration) -> Self {
        self.max_window = Some(max_window);
        self
    }

    fn applied_to(&self, old: &NamespaceRecord) -> Result<NamespaceRecord, LeaseError> {
        let nodes = self.nodes.as_ref().map_or(Ok(old.nodes.clone()), |nodes| nodes.range(&old.layout))?;
        // The record holds whole milliseconds.
        let whole_ms =
            |window: Duration| window - Duration::from_nanos((window.subsec_nanos() % 1_000_000).into());
        let max_window = self.max_window.map_or(old.max_window, whole_ms);
        if !covers(&nodes, &old.nodes) {
            return Err(LeaseError::settings(format_args!(
                "nodes {} to {} do not include the namespace's, {} to {}; it can only grow",
                nodes.start(),
                nodes.end(),
                old.nodes.start(),
                old.nodes.end()
            )));
        }
        if max_window < old.max_window {
            return Err(LeaseError::settings(format_args!(
                "a largest window of {max_window:?} is below the namespace's, {:?}; it can only grow",
                old.max_window
            )));
        }
        checked(NamespaceRecord { nodes, max_window, ..old.clone() })
    }
}

/// Adds slots to a namespace, or raises its largest window. Running holders are not disturbed, and those that
/// wait for a slot find the new ones. It may be run again, also after it was interrupted.
///
/// [`init`](crate::lease::init) goes on accepting the old settings.
///
/// ```
/// use snowmint::lease::{self, Growth, MemoryStore, Namespace};
///
/// let store = MemoryStore::new();
/// lease::init(&store, &Namespace::new(snowmint::Layout::DEFAULT).nodes(8..=15))?;
/// lease::grow(&store, &Growth::new().nodes(0..=255))?;
/// assert_eq!(lease::list(&store)?.slots().len(), 256);
/// # Ok::<(), snowmint::lease::LeaseError>(())
/// ```
///
/// # Errors
///
/// If anything would shrink or is past its limit or region, the namespace is missing or damaged, or the store fails.
pub fn grow(store: &dyn Store, growth: &Growth) -> Result<(), LeaseError> {
    off_thread(|| {
        until_settled(NAMESPACE_KEY, || {
            let (old, bytes) = read_namespace_and_bytes(store)?;
            let new = growth.applied_to(&old)?;
            if new == old {
                return growth
                    .nodes
                    .iter()
                    .try_for_each(|nodes| nodes.record(store, &old.layout))
                    .map(|()| true);
            }
            check_in_region(store, &new.nodes)?;
            if store.may_restart_empty() {
                check_survives_a_wipe(store, &old, &new)?;
            }
            swap(store, ORIGINAL_KEY, None, &bytes)?;
            // Slots first, so that nobody who reads the new range finds one missing.
            let added = new.slots().filter(|node| !old.nodes.contains(node));
            create_slots(store, &new, added, fenced_ceiling(store, &new)?)?;
            let new = NamespaceRecord { nonce: os_random()?, ..new };
            swap(store, NAMESPACE_KEY, Some(&bytes), &new.encode()).map(|_| false)
        })
    })
}

fn check_survives_a_wipe(
    store: &dyn Store,
    old: &NamespaceRecord,
    new: &NamespaceRecord,
) -> Result<(), LeaseError> {
    if new.max_window > old.max_window {
        return Err(LeaseError::settings(
            "the largest window cannot grow on a store that may restart empty: a program with the old settings could \
             create the namespace again, and new holders would not wait long enough",
        ));
    }
    let found = persist(|deadline| store.get(OUTLIERS_KEY, deadline))?;
    OutliersRecord::read(found.as_deref())?.outside(old).find(|node| new.nodes.contains(node)).map_or(Ok(()), |node| {
        Err(LeaseError::settings(format_args!(
            "the range must leave out node {node}, which is assigned: this store may restart empty, which would put \
             that node in the pool"
        )))
    })
}
