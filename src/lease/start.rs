//! A lease's settings, and taking one.

use std::{
    fmt,
    ops::RangeInclusive,
    sync::Arc,
    time::{Duration, Instant},
};

use super::{
    LeaseError, Namespace, Store,
    calls::{DEFAULT_MAX_SKEW, DEFAULT_SKEW, os_random},
    closure::check_skew,
    first_slot::{Patience, acquire},
    holder::{Holder, Terms},
    init::initialise,
    keeper::Keeper,
    namespace::{check_layout, read_namespace, shortest_window},
    record::{NamespaceRecord, clean_label},
    watchdog::Watchdog,
};
use crate::{
    Layout, LayoutError,
    mint::{handle::LeaseHandle, ticks::Tick},
};

type NodeReader = Box<dyn Fn(&Layout) -> Result<RangeInclusive<u64>, LayoutError> + Send + Sync>;

/// Settings for [`Builder::lease`](crate::Builder::lease). Where the defaults will do, pass it the store itself.
///
/// ```
/// use snowmint::lease::{Lease, MemoryStore, Namespace};
/// use snowmint::{Generator, Layout};
/// use std::time::Duration;
///
/// let lease = Lease::new(MemoryStore::new())
///     .create_if_missing(Namespace::new(Layout::DEFAULT))
///     .window(Duration::from_secs(10))
///     .node(3);
/// assert_eq!(Generator::builder().lease(lease)?.stats().node(), 3);
/// # Ok::<(), snowmint::lease::LeaseError>(())
/// ```
#[must_use = "a lease is taken by `Builder::lease`"]
pub struct Lease {
    store: Arc<dyn Store>,
    window: Option<Duration>,
    nodes: Option<NodeReader>,
    label: Option<String>,
    skew: Duration,
    max_skew: Duration,
    timeout: Option<Duration>,
    create: Option<Namespace>,
}

impl Lease {
    /// Any free node of the store's namespace.
    pub fn new(store: impl Store) -> Self {
        Self {
            store: Arc::new(Watchdog::new(store)),
            window: None,
            nodes: None,
            label: None,
            skew: DEFAULT_SKEW,
            max_skew: DEFAULT_MAX_SKEW,
            timeout: None,
            create: None,
        }
    }

    /// How far ahead time is reserved. Default: 30 s on a network store and 3 s on files.
    ///
    /// Minting survives a store outage of half the window, and a crashed holder's node is free again after
    /// the window and a third at most. It must be at least 100 ms and 10 ticks, above `max_lead`, and within the
    /// namespace's largest window.
    pub fn window(mut self, window: Duration) -> Self {
        self.window = Some(window);
        self
    }

    /// Wait for this node, or for the block that has it, instead of taking any.
    pub fn node(self, node: u64) -> Self {
        self.nodes_from(move |_| Ok(node..=node))
    }

    /// Like `node`, for a setting that can be read only once the namespace's layout is known.
    pub(crate) fn nodes_from(
        mut self,
        read: impl Fn(&Layout) -> Result<RangeInclusive<u64>, LayoutError> + Send + Sync + 'static,
    ) -> Self {
        self.nodes = Some(Box::new(read));
        self
    }

    /// What [`list`](super::list) shows for this holder. Default: host name and process ID.
    ///
    /// It is cut to 100 characters, and anything but printable ASCII becomes `?`.
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
        self
    }

    /// The most that the clocks of the holders and the store differ. Default: 5 s. At most a day.
    ///
    /// It matters only if the store loses writes, as in a failover. IDs then stay unique if this is true,
    /// and new holders wait for the namespace's largest window plus this. Give all holders the same value.
    /// etcd and Kubernetes round their time up to a second, so allow for that.
    pub fn skew(mut self, skew: Duration) -> Self {
        self.skew = skew;
        self
    }

    /// Refuse to acquire or renew when further ahead of the store's clock than this. Default: 5 minutes.
    pub fn max_skew(mut self, max_skew: Duration) -> Self {
        self.max_skew = max_skew;
        self
    }

    /// How long to go on looking when no slot is free. Default: the window and a third, by when a crashed
    /// holder's slot has freed itself. Zero looks at each slot once.
    ///
    /// A slot that seems abandoned, but that the store's clock does not show to be, is watched for up to its
    /// holder's window even past this time. If the store may have lost writes, a start with the default waits
    /// until the namespace opens again, and one whose time would end before that fails at once.
    ///
    /// ```
    /// use snowmint::lease::{Lease, LeaseErrorKind, MemoryStore, Namespace};
    /// use snowmint::{Generator, Layout};
    ///
    /// let store = MemoryStore::new();
    /// let lease = || Lease::new(store.clone()).create_if_missing(Namespace::new(Layout::DEFAULT).nodes(0..=0));
    /// let _holder = Generator::builder().lease(lease())?;
    /// let error = Generator::builder().lease(lease().wait_for_slot(std::time::Duration::ZERO)).unwrap_err();
    /// assert_eq!(error.kind(), LeaseErrorKind::NoSlot);
    /// # Ok::<(), snowmint::lease::LeaseError>(())
    /// ```
    pub fn wait_for_slot(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// Run [`init`](super::init) first.
    ///
    /// The price: a store that was wiped looks like a new one, so its loss may go unnoticed and IDs may repeat.
    /// That is not so on a store that [may restart empty](Store::may_restart_empty).
    pub fn create_if_missing(mut self, namespace: Namespace) -> Self {
        self.create = Some(namespace);
        self
    }

    fn terms(&self, namespace: &NamespaceRecord, max_lead: Duration) -> Result<Terms, LeaseError> {
        let (shortest, longest) = (shortest_window(&namespace.layout), namespace.max_window);
        let window = self.window.unwrap_or_else(|| self.store.default_window().max(shortest).min(longest));
        if !(shortest..=longest).contains(&window) {
            return Err(LeaseError::settings(format_args!(
                "a window of {window:?} is outside the {shortest:?} to {longest:?} that the namespace allows"
            )));
        }
        if max_lead >= window {
            return Err(LeaseError::settings(format_args!(
                "max_lead {max_lead:?} must be below the window of {window:?}"
            )));
        }
        Ok(Terms {
            namespace: namespace.clone(),
            pinned: self.nodes.as_ref().map(|read| chosen_slot(read, namespace)).transpose()?,
            window,
            skew: self.skew,
            max_skew: self.max_skew,
            label: clean_label(&self.label.clone().unwrap_or_else(default_label)),
        })
    }

    /// Reads the namespace, and checks the settings against it. `layout` is the one asked for, if any.
    pub(crate) fn negotiate(
        &self,
        layout: Option<Layout>,
        max_lead: Duration,
    ) -> Result<(Layout, Terms), LeaseError> {
        check_skew(self.skew)?;
        if let Some(namespace) = &self.create {
            layout.iter().try_for_each(|layout| check_layout(layout, &namespace.layout))?;
            initialise(&*self.store, namespace, self.skew)?;
        }
        let namespace = read_namespace(&*self.store)?;
        let layout = layout.unwrap_or(namespace.layout);
        check_layout(&layout, &namespace.layout)?;
        Ok((layout, self.terms(&namespace, max_lead)?))
    }

    /// Takes a slot and starts renewing it. Also returns the tick at which the slot's range begins.
    pub(crate) fn take(self, terms: Terms, handle: LeaseHandle) -> Result<(Keeper, Tick), LeaseError> {
        let patience = Patience::new(self.timeout, &terms);
        let mut holder = Holder::new(self.store, Box::new(Instant::now), handle.clone(), terms, os_random()?);
        let (floor, warning) = acquire(&mut holder, &patience)?;
        Ok((Keeper::spawn(holder, handle, floor, warning)?, floor))
    }
}

/// One node stands for the block that has it. A range must be exactly one block.
fn chosen_slot(read: &NodeReader, namespace: &NamespaceRecord) -> Result<u64, LeaseError> {
    let nodes =
        read(&namespace.layout).map_err(|error| LeaseError::settings(format_args!("node: {error}")))?;
    let ((first, last), block) = (nodes.into_inner(), namespace.block);
    let (start, end) = (first - first % block, first | (block - 1));
    let problem = if !namespace.nodes.contains(&first) {
        let (lowest, highest) = (namespace.nodes.start(), namespace.nodes.end());
        format!("node {first} is outside the namespace's nodes, {lowest} to {highest}")
    } else if first == last || (first, last) == (start, end) {
        return Ok(start);
    } else if block == 1 {
        format!("this namespace leases single nodes, so the node cannot be {first}-{last}")
    } else {
        format!(
            "this namespace leases blocks of {block} nodes, such as {start}-{end}, so the node cannot be {first}-{last}"
        )
    };
    Err(LeaseError::settings(problem))
}

fn default_label() -> String {
    let from_kernel = std::fs::read_to_string("/proc/sys/kernel/hostname").ok();
    let host =
        from_kernel.or_else(|| ["HOSTNAME", "COMPUTERNAME"].iter().find_map(|name| std::env::var(name).ok()));
    format!("{} pid {}", host.as_deref().unwrap_or("unknown host").trim(), std::process::id())
}

impl<S: Store> From<S> for Lease {
    fn from(store: S) -> Self {
        Self::new(store)
    }
}

impl fmt::Debug for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lease").field("window", &self.window).finish_non_exhaustive()
    }
}
