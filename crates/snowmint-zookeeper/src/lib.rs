//! Lease [snowmint] node numbers from ZooKeeper.
//!
//! ```no_run
//! use snowmint::Generator;
//! use snowmint_zookeeper::ZooKeeperStore;
//!
//! // Once, when deploying: snowmint lease init zk://zk-1:2181/orders
//! let store = ZooKeeperStore::new("zk://zk-1:2181,zk-2:2181,zk-3:2181/orders")?;
//! let ids = Generator::builder().lease(store)?;
//! println!("{}", ids.next_id()?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod dial;
mod error;
mod relay;
mod znodes;

use std::time::{Instant, SystemTime};

use snowmint::lease::{Store, StoreError};
use snowmint_net::{Failover, Login, Namespace, Syntax, Trust, Url};

use crate::{dial::Dialer, error::request_error, znodes::Znodes};

const SYNTAX: Syntax = Syntax {
    usage: "zk://[USER@]HOST[:PORT][,...]/NAMESPACE",
    schemes: &["zk"],
    default_port: 2181,
    parameters: &["tls", "ca"],
};

/// A lease namespace in ZooKeeper: the persistent znodes under `/snowmint/NAMESPACE`.
#[derive(Debug)]
pub struct ZooKeeperStore {
    servers: Failover<Dialer>,
    namespace: Namespace,
}

impl ZooKeeperStore {
    /// A store for `zk://[USER[:PASSWORD]@]HOST[:PORT][,...]/NAMESPACE`. It connects when first used.
    ///
    /// The hosts must be members of one ensemble. A user logs in by the `digest` scheme, and the namespace
    /// that it creates is closed to everyone else. A user without a password gets the one in the environment
    /// variable `SNOWMINT_LEASE_PASSWORD`. `?tls=true` turns on TLS with the system's authorities, and
    /// `?ca=FILE` with those in a PEM file.
    ///
    /// # Errors
    ///
    /// If the URL is malformed or has another parameter, there is a user or a password without the other,
    /// or the authorities cannot be read.
    pub fn new(url: &str) -> Result<Self, StoreError> {
        let url = Url::parse(url, &SYNTAX)?;
        let namespace = Namespace::new(&url.path)?;
        let dialer = Dialer::new(Login::find(&url)?, Trust::from_url(&url)?.as_ref())?;
        Ok(Self { servers: Failover::new(dialer, url.endpoints), namespace })
    }

    fn call<T>(
        &self,
        path: &str,
        deadline: Instant,
        request: impl AsyncFn(&Znodes) -> Result<T, zookeeper_client::Error>,
    ) -> Result<T, StoreError> {
        self.servers.call(deadline, |connection, deadline| {
            connection.run(deadline, async |znodes| {
                request(znodes).await.map_err(|error| request_error(path, &error))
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
        self.call(&path, deadline, async |znodes| match expected {
            Some(expected) => znodes.replace(&path, expected, new).await,
            None => znodes.create(&self.namespace, &path, new).await,
        })
    }

    /// The time that the leader stamps on an empty write to the namespace's own znode.
    fn now(&self, deadline: Instant) -> Result<Option<SystemTime>, StoreError> {
        let path = self.namespace.path();
        self.call(&path, deadline, async |znodes| znodes.touch(&path).await)
    }
}
