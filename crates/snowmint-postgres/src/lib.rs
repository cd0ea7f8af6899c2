//! Lease [snowmint] node numbers from PostgreSQL, directly or through a transaction pooler.
//!
//! ```no_run
//! use snowmint::Generator;
//! use snowmint_postgres::PostgresStore;
//!
//! // Once, when deploying: snowmint lease init 'postgres://app@db:5432/shop?namespace=orders'
//! let store = PostgresStore::new("postgres://app@db:5432/shop?namespace=orders")?;
//! let ids = Generator::builder().lease(store)?;
//! println!("{}", ids.next_id()?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod dial;
mod error;
mod table;

use std::time::{Instant, SystemTime};

use snowmint::lease::{Store, StoreError};
use snowmint_net::{Failover, Namespace, Syntax, Url};

use crate::{dial::Dialer, table::Table};

const SYNTAX: Syntax = Syntax {
    usage: "postgres://USER@HOST[:PORT][,...]/DATABASE[?namespace=NAME]",
    schemes: &["postgres", "postgresql"],
    default_port: 5432,
    parameters: &["namespace", "sslmode", "sslrootcert"],
};

/// A lease namespace in PostgreSQL: rows of the table `snowmint_leases`, which the first insert creates.
#[derive(Debug)]
pub struct PostgresStore {
    servers: Failover<Dialer>,
    namespace: Namespace,
}

impl PostgresStore {
    /// A store for `postgres://USER[:PASSWORD]@HOST[:PORT][,...]/DATABASE`. It connects when first used.
    ///
    /// The hosts must be one primary and its standbys; the one that takes writes is used. Without a password
    /// in the URL, it comes from the environment variable `SNOWMINT_LEASE_PASSWORD`, or else `PGPASSWORD`.
    ///
    /// | parameter | meaning |
    /// |---|---|
    /// | `namespace` | Default: `default`. |
    /// | `sslmode` | `disable`, the default, or `verify-full`. `require` and `verify-ca` mean `verify-full`. |
    /// | `sslrootcert` | Turns on TLS, with the authorities in this PEM file instead of the system's. |
    ///
    /// # Errors
    ///
    /// If the URL is malformed, lacks the user or the database, or has another parameter, or the authorities
    /// cannot be read.
    pub fn new(url: &str) -> Result<Self, StoreError> {
        let url = Url::parse(url, &SYNTAX)?;
        let namespace = Namespace::new(url.parameter("namespace").unwrap_or("default"))?;
        Ok(Self { servers: Failover::new(Dialer::new(&url)?, url.endpoints), namespace })
    }

    fn call<T>(
        &self,
        deadline: Instant,
        request: impl AsyncFn(&Table) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        self.servers.call(deadline, |connection, deadline| connection.run(deadline, &request))
    }
}

impl Store for PostgresStore {
    fn get(&self, key: &str, deadline: Instant) -> Result<Option<Vec<u8>>, StoreError> {
        self.call(deadline, async |table| table.get(self.namespace.name(), key).await)
    }

    fn compare_and_swap(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        self.call(deadline, async |table| table.swap(self.namespace.name(), key, expected, new).await)
    }

    /// The server's `clock_timestamp()`.
    fn now(&self, deadline: Instant) -> Result<Option<SystemTime>, StoreError> {
        self.call(deadline, Table::now).map(Some)
    }
}
