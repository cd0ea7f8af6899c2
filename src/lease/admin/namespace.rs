//! A namespace's settings, and reading them back.

use std::{ops::RangeInclusive, time::Duration};

use super::region::Nodes;
use crate::Layout;
use crate::lease::{
    LeaseError, LeaseErrorKind, Store,
    calls::{os_random, persist},
    record::{MOST_SLOTS, NAMESPACE_KEY, NamespaceRecord},
};

const DEFAULT_MAX_WINDOW: Duration = Duration::from_secs(60);
const LONGEST_WINDOW: Duration = Duration::from_secs(7 * 86_400);
const DEFAULT_SLOTS: u64 = 1024;

/// The settings of a new namespace, for [`init`](crate::lease::init).
///
/// The layout and the block are fixed for good. The nodes and the largest window can [`grow`](crate::lease::grow).
///
/// ```
/// use snowmint::lease::{self, MemoryStore, Namespace};
///
/// let store = MemoryStore::new();
/// lease::init(&store, &Namespace::new(snowmint::Layout::TWITTER).nodes(32..=63))?;
/// assert_eq!(lease::list(&store)?.slots().len(), 32);
/// # Ok::<(), snowmint::lease::LeaseError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "a namespace is created by `init`"]
pub struct Namespace {
    pub(crate) layout: Layout,
    pub(super) nodes: Option<Nodes>,
    block: Option<u64>,
    max_window: Option<Duration>,
}

impl Namespace {
    /// A namespace for IDs of this layout.
    pub fn new(layout: Layout) -> Self {
        Self { layout, nodes: None, block: None, max_window: None }
    }

    /// The numbers to lease, for 65,536 slots at most. Others stay free for fixed nodes.
    /// Default: the layout's, for up to 1,024 slots.
    pub fn nodes(mut self, nodes: RangeInclusive<u64>) -> Self {
        self.nodes = Some(Nodes::Range(nodes));
        self
    }

    /// In place of [`nodes`](Self::nodes): all that have these values in the layout's leading node fields. The
    /// namespace can then neither grow into another region nor assign its nodes, so each may have its own store.
    ///
    /// ```
    /// use snowmint::lease::{self, Growth, MemoryStore, Namespace};
    ///
    /// let store = MemoryStore::new();
    /// let layout = "time:41,region:2,host:8,seq:12".parse()?;
    /// lease::init(&store, &Namespace::new(layout).region(&[("region", 1)]))?;
    /// assert_eq!(lease::list(&store)?.nodes(), 256..=511);
    /// assert!(lease::grow(&store, &Growth::new().nodes(256..=512)).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn region(mut self, fields: &[(&str, u64)]) -> Self {
        self.nodes = Some(Nodes::of_fields(fields));
        self
    }

    /// Give each holder this many node numbers, and so that many times the capacity. Default: 1.
    ///
    /// It must be a power of two, and the nodes must make whole, aligned blocks of that size.
    ///
    /// ```
    /// use snowmint::lease::{Lease, MemoryStore, Namespace};
    /// use snowmint::{Generator, Layout};
    ///
    /// let namespace = Namespace::new(Layout::DEFAULT).nodes(8..=15).block(8);
    /// let ids = Generator::builder().lease(Lease::new(MemoryStore::new()).create_if_missing(namespace))?;
    /// assert_eq!(ids.stats().nodes(), 8..=15);
    /// # Ok::<(), snowmint::lease::LeaseError>(())
    /// ```
    pub fn block(mut self, size: u64) -> Self {
        self.block = Some(size);
        self
    }

    /// The largest window that a holder may use, and so how long new holders wait after a failover or a
    /// [`fence`](crate::lease::fence). Default: 60 s, or 10 ticks if that is longer. At most 7 days.
    pub fn max_window(mut self, max_window: Duration) -> Self {
        self.max_window = Some(max_window);
        self
    }

    /// The record that begins a namespace with these settings.
    pub(super) fn first_record(&self) -> Result<NamespaceRecord, LeaseError> {
        let (layout, block) = (self.layout, self.block.unwrap_or(1));
        if !block.is_power_of_two() || block - 1 > layout.max_node() {
            return Err(LeaseError::settings(format_args!(
                "a block of {block} nodes is not a power of two from 1 to the layout's {}",
                layout.max_node() + 1
            )));
        }
        let default_nodes = 0..=layout.max_node().min(block.saturating_mul(DEFAULT_SLOTS) - 1);
        let nodes = self.nodes.as_ref().map_or(Ok(default_nodes), |nodes| nodes.range(&layout))?;
        let max_window = self.max_window.unwrap_or(DEFAULT_MAX_WINDOW.max(shortest_window(&layout)));
        checked(NamespaceRecord { layout, nodes, block, max_window, complete: false, nonce: os_random()? })
    }

    /// Settings that were left at their defaults accept what is stored. So does any size that the namespace
    /// may have had since it was `original`, or programs with the old settings would not start after a growth.
    pub(super) fn check_against(
        &self,
        stored: &NamespaceRecord,
        original: &NamespaceRecord,
    ) -> Result<(), LeaseError> {
        check_layout(&self.layout, &stored.layout)?;
        let windows = original.max_window.as_millis()..=stored.max_window.as_millis();
        let has_nodes = match &self.nodes {
            None => true,
            Some(Nodes::Range(nodes)) => covers(nodes, &original.nodes) && covers(&stored.nodes, nodes),
            Some(region) => region.range(&self.layout)? == stored.nodes,
        };
        if has_nodes
            && self.max_window.is_none_or(|window| windows.contains(&window.as_millis()))
            && self.block.is_none_or(|block| block == stored.block)
        {
            return Ok(());
        }
        Err(LeaseError::settings(format_args!(
            "the namespace exists with nodes {} to {}, {} to a slot, and a largest window of {:?}; give the same \
             settings, or grow it first, into nodes that nothing else uses",
            stored.nodes.start(),
            stored.nodes.end(),
            stored.block,
            stored.max_window
        )))
    }
}

pub(super) fn covers(outer: &RangeInclusive<u64>, inner: &RangeInclusive<u64>) -> bool {
    outer.start() <= inner.start() && inner.end() <= outer.end()
}

/// The record, if its nodes and largest window are within the limits.
pub(super) fn checked(record: NamespaceRecord) -> Result<NamespaceRecord, LeaseError> {
    let NamespaceRecord { layout, block, max_window, .. } = record;
    let (first, last) = (*record.nodes.start(), *record.nodes.end());
    layout.check_node(last).map_err(LeaseError::settings)?;
    let shortest = shortest_window(&layout);
    let problem = if first > last || (last - first) / block >= MOST_SLOTS {
        format!("nodes {first} to {last} are not a range of 1 to {MOST_SLOTS} slots")
    } else if !record.has_whole_blocks() {
        let (start, end) = (first - first % block, last | (block - 1));
        format!(
            "nodes {first} to {last} are not whole, aligned blocks of {block}, as {start} to {end} would be"
        )
    } else if !(shortest..=LONGEST_WINDOW).contains(&max_window) {
        format!("a largest window of {max_window:?} is outside {shortest:?} to 7 days")
    } else {
        return Ok(record);
    };
    Err(LeaseError::settings(problem))
}

/// Below this, renewals could not keep ahead of the clock.
pub(crate) fn shortest_window(layout: &Layout) -> Duration {
    Duration::from_millis(100).max(10 * layout.tick())
}

pub(crate) fn check_layout(asked: &Layout, stored: &Layout) -> Result<(), LeaseError> {
    if asked.geometry == stored.geometry {
        return Ok(());
    }
    Err(LeaseError::settings(format_args!(
        "the layout {asked} differs from the namespace's, {stored}; use that one, since IDs of two \
         layouts can be equal even on different nodes or in different namespaces. To change it, follow \
         \"Change a layout or epoch\" in docs/deploy.md"
    )))
}

/// The namespace's record with its bytes, complete or not.
pub(super) fn find_namespace(store: &dyn Store) -> Result<Option<(NamespaceRecord, Vec<u8>)>, LeaseError> {
    let Some(bytes) = persist(|deadline| store.get(NAMESPACE_KEY, deadline))? else {
        return Ok(None);
    };
    let repair =
        "delete it and initialise the namespace with the settings that it had last, which keeps the slots";
    let record =
        NamespaceRecord::parse(&bytes).map_err(|damage| damage.error("the namespace record", repair))?;
    Ok(Some((record, bytes)))
}

pub(crate) fn read_namespace(store: &dyn Store) -> Result<NamespaceRecord, LeaseError> {
    read_namespace_and_bytes(store).map(|(record, _)| record)
}

pub(super) fn read_namespace_and_bytes(store: &dyn Store) -> Result<(NamespaceRecord, Vec<u8>), LeaseError> {
    let problem = match find_namespace(store)? {
        Some((record, bytes)) if record.complete => return Ok((record, bytes)),
        Some(_) => "the namespace is only partly initialised; initialise it again to finish it".into(),
        None => match other_namespaces(store)? {
            Some(others) => format!(
                "the store has no namespace of this name, but has {others}; name the one that these IDs come \
                 from, since a second namespace on the same nodes would repeat them"
            ),
            None => {
                "the store has no namespace; check its address. If these IDs are new, initialise one; if \
                     it was lost, initialise it, make its assignments again and fence it before any process starts"
                    .into()
            }
        },
    };
    Err(LeaseError::new(LeaseErrorKind::NoNamespace, problem))
}

/// The names of the store's other namespaces as a list for people, if it has any.
pub(super) fn other_namespaces(store: &dyn Store) -> Result<Option<String>, LeaseError> {
    let names = persist(|deadline| store.other_namespaces(deadline))?;
    let quoted: Vec<String> = names.iter().map(|name| format!("{name:?}")).collect();
    Ok((!quoted.is_empty()).then(|| quoted.join(", ")))
}
