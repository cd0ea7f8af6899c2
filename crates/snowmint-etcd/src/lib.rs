//! Lease [snowmint] node numbers from etcd, through its JSON gateway.
//!
//! ```no_run
//! use snowmint::Generator;
//! use snowmint_etcd::EtcdStore;
//!
//! // Once, when deploying: snowmint lease init etcd://etcd-1:2379/orders
//! let store = EtcdStore::new("etcd://etcd-1:2379,etcd-2:2379,etcd-3:2379/orders")?;
//! let ids = Generator::builder().lease(store)?;
//! assert!(ids.next_id()? < ids.next_id()?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod gateway;
mod history;
mod reply;

use std::{
    sync::Arc,
    time::{Instant, SystemTime},
};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use snowmint::lease::{History, Store, StoreError, Swap};
use snowmint_net::{Failover, Identity, Login, Namespace, Syntax, Trust, Url};

use crate::{
    gateway::Dialer,
    reply::{Outcome, Reply},
};

const SYNTAX: Syntax = Syntax {
    usage: "etcd://[USER@]HOST[:PORT][,...]/NAMESPACE",
    schemes: &["etcd"],
    default_port: 2379,
    parameters: &["tls", "ca", "cert", "key"],
};

/// etcd allows 128 operations in a transaction by default, and those of a nested one count too.
const MOST_KEYS: usize = 100;

/// A lease namespace in etcd: the keys under `/snowmint/NAMESPACE/`.
///
/// ```no_run
/// use snowmint::{Layout, lease};
/// use snowmint_etcd::EtcdStore;
///
/// let store = EtcdStore::new("etcd://etcd-1:2379/orders")?;
/// lease::init(&store, &lease::Namespace::new(Layout::DEFAULT).nodes(0..=63))?;
/// assert_eq!(lease::list(&store)?.slots().len(), 64);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct EtcdStore {
    servers: Arc<Failover<Dialer>>,
    namespace: Namespace,
}

impl EtcdStore {
    /// A store for `etcd://[USER[:PASSWORD]@]HOST[:PORT][,...]/NAMESPACE`. It connects when first used.
    ///
    /// The hosts must be members of one cluster. A user without a password gets the one in the environment
    /// variable `SNOWMINT_LEASE_PASSWORD`. `?tls=true` turns on TLS with the system's authorities, and
    /// `?ca=FILE` with those in a PEM file. `?cert=FILE&key=FILE` adds a client certificate.
    ///
    /// ```
    /// use snowmint_etcd::EtcdStore;
    ///
    /// assert!(EtcdStore::new("etcd://etcd-1,etcd-2,etcd-3/orders").is_ok());
    /// let half = EtcdStore::new("etcd://etcd-1/orders?cert=client.pem").unwrap_err();
    /// assert_eq!(half.to_string(), "cert is given without key");
    /// ```
    ///
    /// # Errors
    ///
    /// If the URL is malformed or has another parameter, there is a user or a password without the other,
    /// or a certificate cannot be read.
    pub fn new(url: &str) -> Result<Self, StoreError> {
        let url = Url::parse(url, &SYNTAX)?;
        let namespace = Namespace::from_path(&url.path)?;
        let identity = Identity::find(("cert", url.parameter("cert")), ("key", url.parameter("key")))?;
        let trust = match Trust::from_url(&url)? {
            None if identity.is_some() && url.parameter("tls").is_some() => {
                return Err(StoreError::fatal("the URL has a cert, but also tls=false"));
            }
            None if identity.is_some() => Some(Trust::load(None)?),
            trust => trust,
        };
        let dialer = Dialer::new(&namespace, Login::find(&url)?, trust.as_ref(), identity.as_ref())?;
        Ok(Self { servers: Arc::new(Failover::new(dialer, url.endpoints)), namespace })
    }

    fn encoded_key(&self, key: &str) -> Result<String, StoreError> {
        Ok(BASE64_STANDARD.encode(self.namespace.path_of(key)?))
    }

    fn transaction(&self, swap: Swap<'_>) -> Result<Value, StoreError> {
        let key = self.encoded_key(swap.key())?;
        // In etcd an absent key matches no value, not even the empty one.
        let (target, field, wanted) = match swap.expected() {
            Some(value) => ("VALUE", "value", BASE64_STANDARD.encode(value)),
            None => ("CREATE", "create_revision", "0".into()),
        };
        Ok(json!({
            "compare": [{ "key": key, "result": "EQUAL", "target": target, field: wanted }],
            "success": [{ "request_put": { "key": key, "value": BASE64_STANDARD.encode(swap.value()) } }],
        }))
    }

    /// Runs an operation for each of the first `items`, in one transaction without conditions.
    fn post_many<I>(
        &self,
        items: &[I],
        operation: impl Fn(&I) -> Result<Value, StoreError>,
        deadline: Instant,
    ) -> Result<Vec<Outcome>, StoreError> {
        let mut operations: Vec<Value> =
            items.iter().take(MOST_KEYS).map(operation).collect::<Result<_, _>>()?;
        loop {
            match self.post("kv/txn", &json!({ "success": operations }), deadline) {
                // The server has a lower `--max-txn-ops`.
                Err(error) if operations.len() > 1 && error.to_string().contains("too many operations") => {
                    operations.truncate(operations.len() / 2);
                }
                reply => return reply?.outcomes(operations.len()),
            }
        }
    }

    fn post(&self, method: &str, body: &Value, deadline: Instant) -> Result<Reply, StoreError> {
        self.servers.call(deadline, |gateway, deadline| gateway.post(method, body, deadline))
    }
}

impl Store for EtcdStore {
    fn get(&self, key: &str, deadline: Instant) -> Result<Option<Vec<u8>>, StoreError> {
        self.post("kv/range", &json!({ "key": self.encoded_key(key)? }), deadline)?.outcome.value()
    }

    fn compare_and_swap(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        Ok(self
            .post("kv/txn", &self.transaction(Swap::new(key, expected, new))?, deadline)?
            .outcome
            .succeeded)
    }

    /// The history is the cluster's ID and the length of its Raft log, which takes a second request.
    fn swap_with_history(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<(bool, Option<History>), StoreError> {
        let transaction = self.transaction(Swap::new(key, expected, new))?;
        self.servers.call(deadline, |gateway, deadline| {
            let reply = gateway.post("kv/txn", &transaction, deadline)?;
            Ok((reply.outcome.succeeded, history::after(&reply, gateway, deadline)?))
        })
    }

    fn get_many(&self, keys: &[&str], deadline: Instant) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let read = |key: &&str| Ok(json!({ "request_range": { "key": self.encoded_key(key)? } }));
        self.post_many(keys, read, deadline)?.iter().map(Outcome::value).collect()
    }

    fn swap_many(&self, swaps: &[Swap<'_>], deadline: Instant) -> Result<Vec<bool>, StoreError> {
        let write = |swap: &Swap<'_>| Ok(json!({ "request_txn": self.transaction(*swap)? }));
        Ok(self.post_many(swaps, write, deadline)?.iter().map(|outcome| outcome.succeeded).collect())
    }

    /// The `Date` of a reply, rounded up to a whole second.
    fn now(&self, deadline: Instant) -> Result<Option<SystemTime>, StoreError> {
        self.servers.call(deadline, |gateway, deadline| gateway.date(deadline))
    }

    /// Reads one key of each, and skips the rest.
    fn other_namespaces(&self, deadline: Instant) -> Result<Vec<String>, StoreError> {
        // `0` follows `/`, so `PREFIX0` is the first key that is not under `PREFIX/`.
        let (root, mut names) = (format!("{}/", Namespace::ROOT), Vec::new());
        let (mut from, end) = (root.clone(), BASE64_STANDARD.encode(format!("{}0", Namespace::ROOT)));
        while names.len() < Namespace::MOST_LISTED {
            let next = json!({ "key": BASE64_STANDARD.encode(&from), "range_end": end, "limit": 1 });
            let key = match self.post("kv/range", &next, deadline) {
                Err(error) if error.to_string().contains("permission denied") => None,
                reply => reply?.outcome.key(),
            };
            let Some((name, _)) = key.as_ref().and_then(|key| key.strip_prefix(&root)?.split_once('/'))
            else {
                break;
            };
            from = format!("{root}{name}0");
            names.extend((name != self.namespace.name()).then(|| name.into()));
        }
        Ok(names)
    }

    fn shown_losses(&self, deadline: Instant) -> Result<Option<String>, StoreError> {
        self.servers.call(deadline, history::describe).map(|losses| Some(losses.into()))
    }
}
