//! A generator's settings as they come from outside the program: a file, or the environment.

mod env;
mod error;
mod key;
mod node;
#[cfg(feature = "serde")]
mod serde;

use std::{error::Error, fmt, ops::RangeInclusive, time::Duration};

pub use self::error::{ConfigError, ConfigErrorKind};
use self::{error::Problem, key::Key, node::Node};
use crate::{
    Builder, Generator, Layout,
    lease::{Lease, Store},
    snippet::Snippet,
};

/// A generator's settings, from `SNOWMINT_*` environment variables or, with serde, from a file.
///
/// | key | variable | example | sets |
/// |---|---|---|---|
/// | `layout` | `SNOWMINT_LAYOUT` | `js-safe` | [`Builder::layout`] |
/// | `node` | `SNOWMINT_NODE` | `35`, `8-15`, `datacenter=1,worker=3` | the fixed node or block, or [`Lease::node`] |
/// | `lease` | `SNOWMINT_LEASE` | `file:/var/lib/snowmint` | the URL of the store to lease from |
/// | `lease_window` | `SNOWMINT_LEASE_WINDOW` | `10s` | [`Lease::window`] |
/// | `lease_skew` | `SNOWMINT_LEASE_SKEW` | `2s` | [`Lease::skew`] |
/// | `lease_wait` | `SNOWMINT_LEASE_WAIT` | `1m` | [`Lease::wait_for_slot`] |
/// | `max_lead` | `SNOWMINT_MAX_LEAD` | `5ms` | [`Builder::max_lead`] |
/// | `max_wait` | `SNOWMINT_MAX_WAIT` | `2s` | [`Builder::max_wait`] |
/// | `refuse_rollback` | `SNOWMINT_REFUSE_ROLLBACK` | `1s` | [`Builder::refuse_rollback`] |
/// | `spread_sequence` | `SNOWMINT_SPREAD_SEQUENCE` | `true` | [`Builder::spread_sequence`] |
/// | `ticker` | `SNOWMINT_TICKER` | `true` | [`Builder::ticker`] |
/// | `trust_counter` | `SNOWMINT_TRUST_COUNTER` | `100ms` | [`Builder::trust_counter`] |
///
/// Every key may be left out. An unknown key or a bad value is an error that names it. `Debug` hides the
/// lease URL, which may hold a password.
///
/// Start a generator with [`build_with`](Self::build_with). It leases a node if `lease` is set, and takes the
/// fixed `node` otherwise, so one program runs either way. The other methods are its parts.
///
/// ```
/// use snowmint::{Config, Layout};
/// # mod snowmint_url {
/// #     use snowmint::lease::{FileStore, StoreError};
/// #     pub fn open(dir: &str) -> Result<FileStore, StoreError> { FileStore::new(dir) }
/// # }
///
/// // In a program: Config::from_env()?
/// let config = Config::default().with_vars([("SNOWMINT_LAYOUT", "js-safe"), ("SNOWMINT_NODE", "7")])?;
/// let ids = config.build_with(snowmint_url::open)?;
/// assert_eq!(Layout::JS_SAFE.decode(ids.next_id()?)?.node(), 7);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Config {
    layout: Option<Layout>,
    node: Option<Node>,
    lease: Option<LeaseUrl>,
    lease_window: Option<Duration>,
    lease_skew: Option<Duration>,
    lease_wait: Option<Duration>,
    max_lead: Option<Duration>,
    max_wait: Option<Duration>,
    refuse_rollback: Option<Duration>,
    spread_sequence: bool,
    ticker: bool,
    trust_counter: Option<Duration>,
}

#[derive(Clone, PartialEq, Eq)]
struct LeaseUrl(String);

impl fmt::Debug for LeaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<hidden>")
    }
}

impl Config {
    /// A builder with every setting but the node and the lease.
    ///
    /// ```
    /// let config = snowmint::Config::default().with_vars([("SNOWMINT_LAYOUT", "tsid")])?;
    /// assert_eq!(config.builder().build(1)?.layout(), &snowmint::Layout::TSID);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn builder(&self) -> Builder {
        let mut builder = Generator::builder().spread_sequence(self.spread_sequence).ticker(self.ticker);
        if let Some(layout) = self.layout {
            builder = builder.layout(layout);
        }
        if let Some(max_lead) = self.max_lead {
            builder = builder.max_lead(max_lead);
        }
        if let Some(max_wait) = self.max_wait {
            builder = builder.max_wait(max_wait);
        }
        if let Some(limit) = self.refuse_rollback {
            builder = builder.refuse_rollback(limit);
        }
        if let Some(span) = self.trust_counter {
            builder = builder.trust_counter(span);
        }
        builder
    }

    /// The `layout` setting. Without one, a fixed node has the default layout, and a lease its namespace's.
    ///
    /// ```
    /// let config = snowmint::Config::default().with_vars([("SNOWMINT_LAYOUT", "tsid")])?;
    /// assert_eq!(config.layout(), Some(snowmint::Layout::TSID));
    /// # Ok::<(), snowmint::ConfigError>(())
    /// ```
    pub fn layout(&self) -> Option<Layout> {
        self.layout
    }

    /// The `max_lead` setting.
    ///
    /// ```
    /// let config = snowmint::Config::default().with_vars([("SNOWMINT_MAX_LEAD", "5ms")])?;
    /// assert_eq!(config.max_lead(), Some(std::time::Duration::from_millis(5)));
    /// # Ok::<(), snowmint::ConfigError>(())
    /// ```
    pub fn max_lead(&self) -> Option<Duration> {
        self.max_lead
    }

    /// The `lease` setting, as it was written. Whoever opens the store checks it.
    pub fn lease_url(&self) -> Option<&str> {
        self.lease.as_ref().map(|url| url.0.as_str())
    }

    /// The `node` setting, as the first and last node number. They are equal unless it names a block.
    ///
    /// ```
    /// let config = snowmint::Config::default().with_vars([("SNOWMINT_NODE", "datacenter=1,worker=3")])?;
    /// assert_eq!(config.nodes()?, Some(35..=35));
    /// # Ok::<(), snowmint::ConfigError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If it is given by fields that do not fit the layout. With a lease URL, fields also need the `layout`
    /// setting, since the namespace's layout is not known yet.
    pub fn nodes(&self) -> Result<Option<RangeInclusive<u64>>, ConfigError> {
        let Some(node) = &self.node else { return Ok(None) };
        if self.lease.is_some() && self.layout.is_none() && matches!(node, Node::Fields(_)) {
            return Err(Problem::FieldsWithoutLayout.into());
        }
        let nodes = node.numbers(&self.layout.unwrap_or_default());
        Ok(Some(nodes.map_err(|cause| Problem::BadValue { name: "node".into(), cause: cause.into() })?))
    }

    /// A lease with the `node` and `lease_*` settings, from a store that has no URL, such as the application's
    /// own pool. Give it to [`Builder::lease`] or [`Builder::lease_async`].
    ///
    /// ```
    /// use snowmint::lease::{self, MemoryStore, Namespace};
    /// use snowmint::{Config, Layout};
    ///
    /// let store = MemoryStore::new();
    /// lease::init(&store, &Namespace::new(Layout::DEFAULT))?;
    ///
    /// let config = Config::default().with_vars([("SNOWMINT_NODE", "3"), ("SNOWMINT_LEASE_WINDOW", "5s")])?;
    /// let ids = config.builder().lease(config.lease(store)?)?;
    /// assert_eq!(ids.stats().node(), 3);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `node` is given by fields that do not fit the `layout` setting. All else is checked against the
    /// namespace when the lease is taken: a block such as `8-15` must be one of its blocks.
    pub fn lease(&self, store: impl Store) -> Result<Lease, ConfigError> {
        let mut lease = Lease::new(store);
        if let Some(window) = self.lease_window {
            lease = lease.window(window);
        }
        if let Some(skew) = self.lease_skew {
            lease = lease.skew(skew);
        }
        if let Some(timeout) = self.lease_wait {
            lease = lease.wait_for_slot(timeout);
        }
        if self.layout.is_some() {
            self.nodes()?;
        }
        Ok(match self.node.clone() {
            Some(node) => lease.nodes_from(move |layout| node.numbers(layout)),
            None => lease,
        })
    }

    /// A generator with the fixed node or block that `node` names.
    ///
    /// ```
    /// let ids = snowmint::Config::default().with_vars([("SNOWMINT_NODE", "8-15")])?.build()?;
    /// assert_eq!(ids.stats().nodes(), 8..=15);
    /// # Ok::<(), snowmint::ConfigError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Without a `node`, since there is no default one. With `lease` or a `lease_*` setting, since ignoring
    /// them could repeat IDs. Otherwise for the reasons of [`Builder::build_nodes`].
    pub fn build(&self) -> Result<Generator, ConfigError> {
        if self.lease.is_some() {
            return Err(Problem::LeaseNotUsed.into());
        }
        let for_leases = [
            ("lease_window", self.lease_window),
            ("lease_skew", self.lease_skew),
            ("lease_wait", self.lease_wait),
        ];
        if let Some((key, _)) = for_leases.into_iter().find(|(_, value)| value.is_some()) {
            return Err(Problem::NeedsLease(key).into());
        }
        let nodes = self.nodes()?.ok_or(Problem::NoNode)?;
        self.builder().build_nodes(nodes).map_err(ConfigError::start)
    }

    /// A leased generator if there is a lease URL, and otherwise the same as [`build`](Self::build).
    ///
    /// `open` turns the URL into a store. The crate `snowmint-url` has such a function for every kind of store:
    /// `config.build_with(snowmint_url::open)`.
    ///
    /// ```
    /// use snowmint::lease::{self, FileStore, Namespace};
    /// use snowmint::{Config, Layout};
    ///
    /// let dir = tempfile::tempdir()?;
    /// lease::init(&FileStore::new(&dir)?, &Namespace::new(Layout::DEFAULT).nodes(4..=4))?;
    ///
    /// let config = Config::default().with_vars([("SNOWMINT_LEASE", format!("file:{}", dir.path().display()))])?;
    /// let ids = config.build_with(|url| FileStore::new(url.trim_start_matches("file:")))?;
    /// assert_eq!(ids.stats().node(), 4);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of `open`, [`lease`](Self::lease) and [`Builder::lease`], or of `build`.
    pub fn build_with<S: Store, E: Into<Box<dyn Error + Send + Sync>>>(
        &self,
        open: impl FnOnce(&str) -> Result<S, E>,
    ) -> Result<Generator, ConfigError> {
        let Some(url) = self.lease_url() else {
            return self.build();
        };
        let store = open(url).map_err(|cause| Problem::Unopened(cause.into()))?;
        self.builder().lease(self.lease(store)?).map_err(ConfigError::start)
    }

    /// `name` is the key or the variable, as the user wrote it.
    fn set(&mut self, key: Key, name: &str, text: &str) -> Result<(), ConfigError> {
        self.parse_into(key, text.trim())
            .map_err(|cause| Problem::BadValue { name: name.into(), cause }.into())
    }

    fn parse_into(&mut self, key: Key, text: &str) -> Result<(), error::Cause> {
        match key {
            Key::Layout => self.layout = Some(text.parse()?),
            Key::Node => self.node = Some(text.parse()?),
            Key::Lease if text.is_empty() => return Err("the URL is empty".into()),
            Key::Lease => self.lease = Some(LeaseUrl(text.into())),
            Key::LeaseWindow => self.lease_window = Some(parse_duration(text)?),
            Key::LeaseSkew => self.lease_skew = Some(parse_duration(text)?),
            Key::LeaseWait => self.lease_wait = Some(parse_duration(text)?),
            Key::MaxLead => self.max_lead = Some(parse_duration(text)?),
            Key::MaxWait => self.max_wait = Some(parse_duration(text)?),
            Key::RefuseRollback => self.refuse_rollback = Some(parse_duration(text)?),
            Key::SpreadSequence => self.spread_sequence = parse_switch(text)?,
            Key::Ticker => self.ticker = parse_switch(text)?,
            Key::TrustCounter => self.trust_counter = Some(parse_duration(text)?),
        }
        Ok(())
    }
}

fn parse_duration(text: &str) -> Result<Duration, String> {
    if text == "0" {
        return Ok(Duration::ZERO);
    }
    let refuse = |cause| format!("{} is not a duration: {cause}", Snippet::new(text));
    let signed: jiff::SignedDuration =
        text.parse().map_err(|_| refuse("give a number and a unit, such as 20ms, 30s or 5m"))?;
    signed.try_into().map_err(|_| refuse("it is negative"))
}

fn parse_switch(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => Err(format!("{} is not true or false", Snippet::new(text))),
    }
}
