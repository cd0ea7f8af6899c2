//! Lease [snowmint] node numbers from Redis or Valkey.
//!
//! ```no_run
//! use snowmint::Generator;
//! use snowmint_redis::RedisStore;
//!
//! // Once, when deploying: snowmint lease init 'redis://cache:6379/0?namespace=orders'
//! let store = RedisStore::new("redis://cache:6379/0?namespace=orders")?;
//! let ids = Generator::builder().lease(store)?;
//! assert!(ids.next_id()? < ids.next_id()?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Redis may forget writes when it restarts or fails over. So after either, new holders wait until every range
//! that it may have forgotten has run out. Holders that are running go on. A new namespace looks like one that was
//! lost, so its first holders wait too, unless it is made with `snowmint lease init --first-time`.

mod dial;
mod error;
mod hash;
mod info;
mod place;
mod replicas;

use std::{
    sync::Arc,
    time::{Instant, SystemTime},
};

use redis::Client;
use snowmint::lease::{History, Store, StoreError, Swap};
use snowmint_net::{Endpoint, Failover, Namespace, Url};

use crate::{
    dial::{Dialer, SYNTAX},
    hash::Hash,
    place::Server,
};

/// A lease namespace in Redis or Valkey: the hash `snowmint:NAMESPACE`.
///
/// It has a connection and a runtime of its own. A server in cluster mode is refused, and so is one that may
/// evict keys that have no expiry.
///
/// ```
/// use snowmint_redis::RedisStore;
///
/// assert!(RedisStore::new("redis://cache/2?namespace=orders").is_ok());
/// let error = RedisStore::new("redis://cache/orders").unwrap_err();
/// assert!(error.to_string().contains("?namespace=NAME"));
/// ```
#[derive(Clone, Debug)]
pub struct RedisStore {
    servers: Arc<Failover<Dialer>>,
    hash: Hash,
    is_namespace_named: bool,
}

impl RedisStore {
    /// A store for `redis://[[USER]:PASSWORD@]HOST[:PORT][,...][/DATABASE]`, or `rediss://` for TLS. It connects
    /// when first used.
    ///
    /// The hosts must be one primary and its replicas; while two take writes, neither is used. Without a password
    /// in the URL, it comes from the environment variable `SNOWMINT_LEASE_PASSWORD`.
    ///
    /// | parameter | meaning |
    /// |---|---|
    /// | `namespace` | Default: `default`. |
    /// | `ca` | For `rediss://`: the authorities in this PEM file, instead of the system's. |
    /// | `cert`, `key` | For `rediss://`: a client certificate and its key, in PEM files. |
    /// | `protocol` | Ignored, so that an application's URL can be pasted. |
    ///
    /// # Errors
    ///
    /// If the URL is malformed or has another parameter, or a file that it names cannot be read.
    pub fn new(url: &str) -> Result<Self, StoreError> {
        let url = Url::parse(url, &SYNTAX)?;
        let namespace = Namespace::from_parameter(url.parameter("namespace"))?;
        Ok(Self::over(Dialer::from_url(&url, url.scheme == "rediss")?, url.endpoints, &namespace))
    }

    /// A store with the address, login and TLS settings of the application's client. For TLS, the `redis` crate
    /// needs its feature `tokio-rustls-comp` or `tokio-native-tls-comp`.
    ///
    /// The client is one of redis 1. A new major version of that crate will take one of this crate too.
    ///
    /// ```
    /// use snowmint_redis::RedisStore;
    ///
    /// let client = redis::Client::open("redis://cache")?;
    /// let store = RedisStore::from_client(client, "orders")?;
    /// assert!(format!("{store:?}").contains("snowmint:orders"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `namespace` is not 1 to 64 ASCII letters, digits, `-`, `_` or `.`, or starts with `.`.
    pub fn from_client(client: Client, namespace: &str) -> Result<Self, StoreError> {
        let endpoints = vec![dial::endpoint_of(&client)];
        Ok(Self::over(Dialer::Client(client), endpoints, &Namespace::new(namespace)?))
    }

    fn over(dialer: Dialer, endpoints: Vec<Endpoint>, namespace: &Namespace) -> Self {
        Self {
            hash: Hash::new(namespace, endpoints.len() == 1),
            servers: Arc::new(Failover::new(dialer, endpoints)),
            is_namespace_named: namespace.is_named(),
        }
    }

    fn call<T>(
        &self,
        deadline: Instant,
        request: impl AsyncFn(&mut Server) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        self.servers.call(deadline, |connection, deadline| {
            connection.run(deadline, async |server| request(&mut server.clone()).await)
        })
    }
}

impl Store for RedisStore {
    fn get(&self, key: &str, deadline: Instant) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.get_many(&[key], deadline)?.pop().flatten())
    }

    fn compare_and_swap(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        Ok(self.swap_with_history(key, expected, new, deadline)?.0)
    }

    /// The server's `TIME`.
    fn now(&self, deadline: Instant) -> Result<Option<SystemTime>, StoreError> {
        self.call(deadline, async |server| hash::now(&mut server.connection).await).map(Some)
    }

    fn swap_with_history(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<(bool, Option<History>), StoreError> {
        let swaps = [Swap::new(key, expected, new)];
        let (matched, history) = self.call(deadline, async |server| self.hash.swap(server, &swaps).await)?;
        Ok((matched == [true], Some(history)))
    }

    fn get_many(&self, keys: &[&str], deadline: Instant) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        self.call(deadline, async |server| self.hash.get(&mut server.connection, keys).await)
    }

    fn swap_many(&self, swaps: &[Swap<'_>], deadline: Instant) -> Result<Vec<bool>, StoreError> {
        Ok(self.call(deadline, async |server| self.hash.swap(server, swaps).await)?.0)
    }

    fn may_restart_empty(&self) -> bool {
        true
    }

    /// Looks at a million keys at most.
    fn other_namespaces(&self, deadline: Instant) -> Result<Vec<String>, StoreError> {
        self.call(deadline, async |server| self.hash.other_namespaces(&mut server.connection).await)
    }

    fn is_namespace_named(&self) -> bool {
        self.is_namespace_named
    }

    fn shown_losses(&self, _: Instant) -> Result<Option<String>, StoreError> {
        Ok(Some(
            "a restart, a promoted replica or a wipe, but not a key that was put back from a copy".into(),
        ))
    }
}
