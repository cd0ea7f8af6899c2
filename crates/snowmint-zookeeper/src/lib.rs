//! Lease [snowmint] node numbers from ZooKeeper.
//!
//! ```no_run
//! use snowmint::Generator;
//! use snowmint_zookeeper::ZooKeeperStore;
//!
//! // Once, when deploying: snowmint lease init zk://zk-1:2181/orders
//! let store = ZooKeeperStore::new("zk://zk-1:2181,zk-2:2181,zk-3:2181/orders")?;
//! let ids = Generator::builder().lease(store)?;
//! assert!(ids.next_id()? < ids.next_id()?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chroot;
mod dial;
mod error;
mod relay;
mod znodes;

use std::{
    sync::Arc,
    time::{Instant, SystemTime},
};

use snowmint::lease::{History, Store, StoreError, Swap};
use snowmint_net::{Failover, Login, Namespace, Syntax, Trust, Url};

use crate::{chroot::Chroot, dial::Dialer, error::request_error, znodes::Znodes};

const SYNTAX: Syntax = Syntax {
    usage: "zk://[USER@]HOST[:PORT][,...][/CHROOT]/NAMESPACE",
    schemes: &["zk"],
    default_port: 2181,
    parameters: &["tls", "ca"],
};

/// Requests that are sent without waiting for a reply. A server slows all clients down at 1,000.
const MOST_KEYS: usize = 128;

/// A lease namespace in ZooKeeper: the persistent znodes under `/snowmint/NAMESPACE`, or under
/// `/CHROOT/snowmint/NAMESPACE`.
///
/// ```no_run
/// use snowmint::{Layout, lease};
/// use snowmint_zookeeper::ZooKeeperStore;
///
/// let store = ZooKeeperStore::new("zk://zk-1:2181/orders")?;
/// lease::init(&store, &lease::Namespace::new(Layout::DEFAULT).nodes(0..=63))?;
/// assert_eq!(lease::list(&store)?.slots().len(), 64);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct ZooKeeperStore {
    servers: Arc<Failover<Dialer>>,
    namespace: Namespace,
    chroot: Chroot,
}

impl ZooKeeperStore {
    /// A store for `zk://[USER[:PASSWORD]@]HOST[:PORT][,...][/CHROOT]/NAMESPACE`. It connects when first used.
    ///
    /// The hosts must be members of one ensemble. A user logs in by the `digest` scheme, and the namespace
    /// that it creates is closed to everyone else. A user without a password gets the one in the environment
    /// variable `SNOWMINT_LEASE_PASSWORD`. `?tls=true` turns on TLS with the system's authorities, and
    /// `?ca=FILE` with those in a PEM file.
    ///
    /// A chroot may have several parts, and its znode must exist.
    ///
    /// ```
    /// use snowmint_zookeeper::ZooKeeperStore;
    ///
    /// // The namespace `orders` in the chroot `/shop/prod`.
    /// assert!(ZooKeeperStore::new("zk://zk-1,zk-2,zk-3/shop/prod/orders").is_ok());
    /// let misspelt = ZooKeeperStore::new("zk://zk-1/orders?ssl=true").unwrap_err();
    /// assert!(misspelt.to_string().contains("ssl"));
    /// ```
    ///
    /// # Errors
    ///
    /// If the URL is malformed or has another parameter, there is a user or a password without the other,
    /// or the authorities cannot be read.
    pub fn new(url: &str) -> Result<Self, StoreError> {
        let url = Url::parse(url, &SYNTAX)?;
        let (chroot, namespace) = Chroot::split(&url.path)?;
        let dialer = Dialer::new(
            chroot.clone(),
            namespace.clone(),
            Login::find(&url)?,
            Trust::from_url(&url)?.as_ref(),
        )?;
        Ok(Self { servers: Arc::new(Failover::new(dialer, url.endpoints)), namespace, chroot })
    }

    fn first_paths<'a>(&self, keys: impl Iterator<Item = &'a str>) -> Result<Vec<String>, StoreError> {
        keys.take(MOST_KEYS).map(|key| self.namespace.path_of(key)).collect()
    }

    fn call<T>(
        &self,
        path: &str,
        deadline: Instant,
        request: impl AsyncFn(&Znodes) -> Result<T, zookeeper_client::Error>,
    ) -> Result<T, StoreError> {
        self.servers.call(deadline, |connection, deadline| {
            connection.run(deadline, async |znodes| {
                request(znodes)
                    .await
                    .map_err(|error| request_error(&format!("{}{path}", self.chroot.path()), &error))
            })
        })
    }
}

impl Store for ZooKeeperStore {
    fn get(&self, key: &str, deadline: Instant) -> Result<Option<Vec<u8>>, StoreError> {
        let path = self.namespace.path_of(key)?;
        self.call(&path, deadline, async |znodes| znodes.get(&path).await)
    }

    fn compare_and_swap(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        let path = self.namespace.path_of(key)?;
        self.call(&path, deadline, async |znodes| {
            znodes.swap(&self.namespace, Swap::new(&path, expected, new)).await
        })
    }

    /// The history says when the namespace's znode was created, so it changes if the znodes are copied to
    /// another ensemble. ZooKeeper has nothing that tells a restored data folder from a restart.
    fn swap_with_history(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<(bool, Option<History>), StoreError> {
        let path = self.namespace.path_of(key)?;
        self.call(&path, deadline, async |znodes| {
            let matched = znodes.swap(&self.namespace, Swap::new(&path, expected, new)).await?;
            Ok((matched, Some(znodes.history(&self.namespace).await?)))
        })
    }

    fn get_many(&self, keys: &[&str], deadline: Instant) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let paths = self.first_paths(keys.iter().copied())?;
        let found = self.call(&self.namespace.path(), deadline, async |znodes| {
            znodes.read_many(paths.iter().map(String::as_str)).await
        })?;
        Ok(found.into_iter().map(|found| found.map(|(value, _)| value)).collect())
    }

    fn swap_many(&self, swaps: &[Swap<'_>], deadline: Instant) -> Result<Vec<bool>, StoreError> {
        let paths = self.first_paths(swaps.iter().map(Swap::key))?;
        let swaps: Vec<_> = paths
            .iter()
            .zip(swaps)
            .map(|(path, swap)| Swap::new(path, swap.expected(), swap.value()))
            .collect();
        self.call(&self.namespace.path(), deadline, async |znodes| {
            znodes.swap_many(&self.namespace, &swaps).await
        })
    }

    /// The time that the leader stamps on an empty write to the namespace's own znode.
    fn now(&self, deadline: Instant) -> Result<Option<SystemTime>, StoreError> {
        let path = self.namespace.path();
        self.call(&path, deadline, async |znodes| znodes.touch(&path).await)
    }

    fn other_namespaces(&self, deadline: Instant) -> Result<Vec<String>, StoreError> {
        self.call(Namespace::ROOT, deadline, async |znodes| znodes.other_namespaces(&self.namespace).await)
    }

    fn shown_losses(&self, _: Instant) -> Result<Option<String>, StoreError> {
        Ok(Some("znodes that were created again from an export, but not a restored data folder".into()))
    }
}
