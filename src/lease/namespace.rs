//! A namespace's settings, and reading them back.

use std::{ops::RangeInclusive, time::Duration};

use super::{
    LeaseError, LeaseErrorKind, Store,
    calls::{os_random, persist},
    record::{MOST_SLOTS, NAMESPACE_KEY, NamespaceRecord},
};
use crate::Layout;

const DEFAULT_MAX_WINDOW: Duration = Duration::from_secs(60);
const LONGEST_WINDOW: Duration = Duration::from_secs(7 * 86_400);

/// What [`init`](super::init) fixes for good: the layout, the node numbers and the largest window.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "a namespace is created by `init`"]
pub struct Namespace {
    pub(super) layout: Layout,
    nodes: Option<RangeInclusive<u64>>,
    max_window: Option<Duration>,
}

impl Namespace {
    /// A namespace for IDs of this layout.
    pub fn new(layout: Layout) -> Self {
        Self { layout, nodes: None, max_window: None }
    }

    /// The numbers to lease, 65,536 at most. Others stay free for fixed nodes.
    /// Default: the layout's, up to 1,024 of them.
    pub fn nodes(mut self, nodes: RangeInclusive<u64>) -> Self {
        self.nodes = Some(nodes);
        self
    }

    /// The largest window that a holder may use, and so how long a [`fence`](super::fence) stops minting.
    /// Default: 60 s, or 10 ticks if that is longer. At most 7 days.
    pub fn max_window(mut self, max_window: Duration) -> Self {
        self.max_window = Some(max_window);
        self
    }

    /// The record that begins a namespace with these settings.
    pub(super) fn first_record(&self) -> Result<NamespaceRecord, LeaseError> {
        let nodes = self.nodes.clone().unwrap_or(0..=self.layout.max_node().min(1023));
        let (first, last) = (*nodes.start(), *nodes.end());
        self.layout.check_node(last).map_err(LeaseError::settings)?;
        if first > last || last - first >= MOST_SLOTS {
            return Err(LeaseError::settings(format_args!(
                "nodes {first} to {last} are not a range of 1 to {MOST_SLOTS} numbers"
            )));
        }
        let shortest = shortest_window(&self.layout);
        let max_window = self.max_window.unwrap_or(DEFAULT_MAX_WINDOW.max(shortest));
        if !(shortest..=LONGEST_WINDOW).contains(&max_window) {
            return Err(LeaseError::settings(format_args!(
                "a largest window of {max_window:?} is outside {shortest:?} to 7 days"
            )));
        }
        Ok(NamespaceRecord { layout: self.layout, nodes, max_window, complete: false, nonce: os_random()? })
    }

    /// Settings that were left at their defaults accept what is stored.
    pub(super) fn check_against(&self, stored: &NamespaceRecord) -> Result<(), LeaseError> {
        check_layout(&self.layout, &stored.layout)?;
        let same_nodes = self.nodes.as_ref().is_none_or(|nodes| *nodes == stored.nodes);
        if same_nodes
            && self.max_window.is_none_or(|window| window.as_millis() == stored.max_window.as_millis())
        {
            return Ok(());
        }
        Err(LeaseError::settings(format_args!(
            "the namespace exists with nodes {} to {} and a largest window of {:?}, which cannot change; give the same settings",
            stored.nodes.start(),
            stored.nodes.end(),
            stored.max_window
        )))
    }
}

/// Below this, renewals could not keep ahead of the clock.
pub(super) fn shortest_window(layout: &Layout) -> Duration {
    Duration::from_millis(100).max(10 * layout.tick())
}

pub(super) fn check_layout(asked: &Layout, stored: &Layout) -> Result<(), LeaseError> {
    if asked.geometry == stored.geometry {
        return Ok(());
    }
    Err(LeaseError::settings(format_args!(
        "the layout {asked} differs from the namespace's, {stored}; use that one, or another namespace"
    )))
}

/// The namespace's record with its bytes, complete or not.
pub(super) fn find_namespace(store: &dyn Store) -> Result<Option<(NamespaceRecord, Vec<u8>)>, LeaseError> {
    let Some(bytes) = persist(|deadline| store.get(NAMESPACE_KEY, deadline))? else {
        return Ok(None);
    };
    match NamespaceRecord::parse(&bytes) {
        Ok(record) => Ok(Some((record, bytes))),
        Err(damage) => Err(LeaseError::new(
            LeaseErrorKind::Damaged,
            format_args!(
                "the namespace record {damage}; if it is damaged, delete it and run `snowmint lease init` with the same settings, which keeps the slots"
            ),
        )),
    }
}

pub(super) fn read_namespace(store: &dyn Store) -> Result<NamespaceRecord, LeaseError> {
    let problem = match find_namespace(store)? {
        Some((record, _)) if record.complete => return Ok(record),
        Some(_) => "the namespace is only partly initialised; run `snowmint lease init` again to finish it",
        None => "the store has no namespace; check its address, or create one with `snowmint lease init`",
    };
    Err(LeaseError::new(LeaseErrorKind::NoNamespace, problem))
}
