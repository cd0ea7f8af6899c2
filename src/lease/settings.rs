//! A lease's settings, and taking one.

use std::{fmt, ops::RangeInclusive, sync::Arc, time::Duration};

use super::{
    LeaseError, Namespace, Store,
    admin::{
        init::{Creation, initialise},
        namespace::{check_layout, read_namespace, shortest_window},
    },
    calls::{DEFAULT_MAX_SKEW, check_skew},
    keeper::{
        Keeper,
        first_slot::{OnWait, Patience},
        holder::{Holder, Terms, ThisMachine},
        runner::Runner,
        watchdog::Watchdog,
    },
    label::{clean_label, default_label},
    record::NamespaceRecord,
};
use crate::{
    Layout, LayoutError, Timestamp,
    mint::{handle::LeaseHandle, ticks::Tick},
};

/// With a short window, a busy machine or a slow store must still be able to watch a slot without a break.
const SILENCE_ALWAYS_ALLOWED: Duration = Duration::from_secs(2);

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
    on_wait: Option<OnWait>,
    create: Option<Namespace>,
}

impl Lease {
    /// Any free node of the store's namespace.
    pub fn new(store: impl Store) -> Self {
        Self {
            skew: store.default_skew(),
            store: Arc::new(Watchdog::new(store)),
            window: None,
            nodes: None,
            label: None,
            max_skew: DEFAULT_MAX_SKEW,
            timeout: None,
            on_wait: None,
            create: None,
        }
    }

    /// How far ahead time is reserved. Default: 30 s on a network store and 3 s on files.
    ///
    /// Minting survives a store outage of half the window, and a start waits for a crashed holder's node
    /// for the window plus the skew at most. It must be at least 100 ms and 10 ticks, above `max_lead`, and within the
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

    /// The most that the clocks of the holders and the store differ. Default: 5 s, and none on files and
    /// in memory. At most a day.
    ///
    /// If the store loses writes, as in a failover, IDs stay unique provided that this is true. It is added to the
    /// wait for a crashed holder's node, and to the wait after a failover. Give all holders the same value.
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

    /// How long to go on looking when no slot is free. Default: long enough for a crashed holder's slot, which is
    /// the window and a third unless the skew is above a sixth of the window. Zero looks at each slot once.
    ///
    /// A slot whose time has run out is watched for its holder's window plus the skew, even past this time. During
    /// a quarantine, as after a failover, a start with the default waits until the namespace opens again, and one
    /// whose time would end before that fails at once.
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

    /// Calls `tell` when a start has to wait for more than a second, and again whenever the end of the wait moves.
    ///
    /// It is given the reason, and the time at which the start expects to have a node or else gives up. It runs on
    /// the thread that looks for the node, so it should be quick.
    ///
    /// ```
    /// use snowmint::lease::{Lease, MemoryStore, Namespace};
    ///
    /// let lease = Lease::new(MemoryStore::new())
    ///     .create_if_missing(Namespace::new(Default::default()))
    ///     .on_wait(|why, until| eprintln!("waiting for a node until {until}: {why}"));
    /// let ids = snowmint::Generator::builder().lease(lease)?;
    /// # Ok::<(), snowmint::lease::LeaseError>(())
    /// ```
    pub fn on_wait(mut self, tell: impl Fn(&LeaseError, Timestamp) + Send + Sync + 'static) -> Self {
        self.on_wait = Some(Box::new(tell));
        self
    }

    /// Run [`init`](super::init) first, and again if the namespace is lost while the lease needs it.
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
            longest_silence: (window / 4).max(SILENCE_ALWAYS_ALLOWED),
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
            let creation = Creation { skew: self.skew, may_follow_loss: self.store.may_restart_empty() };
            initialise(&*self.store, namespace, creation, &Timestamp::now)?;
        }
        let namespace = read_namespace(&*self.store)?;
        let layout = layout.unwrap_or(namespace.layout);
        check_layout(&layout, &namespace.layout)?;
        Ok((layout, self.terms(&namespace, max_lead)?))
    }

    /// Takes a slot and starts renewing it. Also returns the tick at which the slot's range begins.
    pub(crate) fn take(self, terms: Terms, handle: LeaseHandle) -> Result<(Keeper, Tick), LeaseError> {
        let patience = Patience::new(self.timeout, &terms, self.on_wait);
        let holder = Holder::new(self.store.clone(), Arc::new(ThisMachine), handle, terms)?;
        // We have seen the namespace, so if it is ever missing again, it was lost.
        let creation = Creation { skew: self.skew, may_follow_loss: true };
        let recreate = self.create.map(|namespace| (namespace, creation));
        Keeper::start(Runner { holder, store: self.store, recreate }, &patience)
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
