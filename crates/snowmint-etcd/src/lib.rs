//! Lease [snowmint] node numbers from etcd, through its JSON gateway.
//!
//! ```no_run
//! use snowmint::Generator;
//! use snowmint_etcd::EtcdStore;
//!
//! // Once, when deploying: snowmint lease init etcd://etcd-1:2379/orders
//! let store = EtcdStore::new("etcd://etcd-1:2379,etcd-2:2379,etcd-3:2379/orders")?;
//! let ids = Generator::builder().lease(store)?;
//! println!("{}", ids.next_id()?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod gateway;
mod reply;

use std::time::{Instant, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use snowmint::lease::{Store, StoreError};
use snowmint_net::{Failover, Login, Namespace, Syntax, Trust, Url};

use crate::{gateway::Dialer, reply::Reply};

const SYNTAX: Syntax = Syntax {
    usage: "etcd://[USER@]HOST[:PORT][,...]/NAMESPACE",
    schemes: &["etcd"],
    default_port: 2379,
    parameters: &["tls", "ca"],
};

/// A lease namespace in etcd: the keys under `/snowmint/NAMESPACE/`.
#[derive(Debug)]
pub struct EtcdStore {
    servers: Failover<Dialer>,
    namespace: Namespace,
}

impl EtcdStore {
    /// A store for `etcd://[USER[:PASSWORD]@]HOST[:PORT][,...]/NAMESPACE`. It connects when first used.
    ///
    /// The hosts must be members of one cluster. A user without a password gets the one in the environment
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
        let dialer = Dialer::new(Login::find(&url)?, Trust::from_url(&url)?.as_ref());
        Ok(Self { servers: Failover::new(dialer, url.endpoints), namespace })
    }

    fn encoded_key(&self, key: &str) -> Result<String, StoreError> {
        Ok(BASE64_STANDARD.encode(self.namespace.path_of(key)?))
    }

    fn post(&self, method: &str, body: &serde_json::Value, deadline: Instant) -> Result<Reply, StoreError> {
        self.servers.call(deadline, |gateway, deadline| gateway.post(method, body, deadline))
    }
}

impl Store for EtcdStore {
    fn get(&self, key: &str, deadline: Instant) -> Result<Option<Vec<u8>>, StoreError> {
        self.post("kv/range", &json!({ "key": self.encoded_key(key)? }), deadline)?.value()
    }

    fn compare_and_swap(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        let key = self.encoded_key(key)?;
        // In etcd an absent key matches no value, not even the empty one.
        let (target, field, wanted) = match expected {
            Some(value) => ("VALUE", "value", BASE64_STANDARD.encode(value)),
            None => ("CREATE", "create_revision", "0".into()),
        };
        let transaction = json!({
            "compare": [{ "key": key, "result": "EQUAL", "target": target, field: wanted }],
            "success": [{ "request_put": { "key": key, "value": BASE64_STANDARD.encode(new) } }],
        });
        Ok(self.post("kv/txn", &transaction, deadline)?.succeeded)
    }

    /// The `Date` of a reply, rounded up to a whole second.
    fn now(&self, deadline: Instant) -> Result<Option<SystemTime>, StoreError> {
        self.servers.call(deadline, |gateway, deadline| gateway.date(deadline))
    }
}
