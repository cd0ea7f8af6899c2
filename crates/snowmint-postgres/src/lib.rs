//! Lease [snowmint] node numbers from PostgreSQL, directly or through a transaction pooler.
//!
//! ```no_run
//! use snowmint::Generator;
//! use snowmint_postgres::PostgresStore;
//!
//! // Once, when deploying: snowmint lease init 'postgres://app@db:5432/shop?namespace=orders'
//! let store = PostgresStore::new("postgres://app@db:5432/shop?namespace=orders")?;
//! let ids = Generator::builder().lease(store)?;
//! assert!(ids.next_id()? < ids.next_id()?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod addresses;
mod cancel;
mod dial;
mod encryption;
mod error;
mod parameters;
mod session;
mod table;

use std::{
    sync::Arc,
    time::{Instant, SystemTime},
};

use snowmint::lease::{History, Store, StoreError, Swap};
use snowmint_net::{Failover, Namespace};

use crate::{dial::Dialer, parameters::Parameters, table::Table};

const USAGE: &str = "postgres://USER@HOST[:PORT][,...]/DATABASE[?namespace=NAME]";

/// In one statement, whose rows stay locked against their holders until it commits.
const MOST_SWAPS: usize = 128;

/// A lease namespace in PostgreSQL: rows of the table `snowmint_leases`, which the first insert creates.
///
/// ```no_run
/// use snowmint::{Layout, lease};
/// use snowmint_postgres::PostgresStore;
///
/// let store = PostgresStore::new("postgres://app@db/shop?namespace=orders")?;
/// lease::init(&store, &lease::Namespace::new(Layout::DEFAULT).nodes(0..=63))?;
/// assert_eq!(lease::list(&store)?.slots().len(), 64);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct PostgresStore {
    servers: Arc<Failover<Dialer>>,
    namespace: Namespace,
}

impl PostgresStore {
    /// A store for `postgres://USER[:PASSWORD]@HOST[:PORT][,...]/DATABASE`. It connects when first used.
    ///
    /// The hosts must be one primary and its standbys; while two take writes, neither is used. The URL takes
    /// libpq's parameters, and what it lacks comes from `PGHOST`, `PGUSER`, `PGPASSWORD`, `PGSSLMODE` and their like.
    /// `SNOWMINT_LEASE_PASSWORD` is tried before `PGPASSWORD`.
    ///
    /// | parameter | meaning |
    /// |---|---|
    /// | `namespace` | Default: `default`. |
    /// | `sslmode` | Default: `prefer`. Unlike in libpq, `require` checks the certificate and the host name; `no-verify` encrypts without a check. |
    /// | `sslrootcert` | The authorities in this PEM file, instead of the system's. Makes `verify-full` the default. |
    /// | `sslcert`, `sslkey` | A client certificate and its key, in PEM files. |
    ///
    /// ```
    /// use snowmint_postgres::PostgresStore;
    ///
    /// assert!(PostgresStore::new("postgresql:///shop?host=/run/postgresql&pgbouncer=true").is_ok());
    /// let misspelt = PostgresStore::new("postgres://app@db/shop?sslmod=require").unwrap_err();
    /// assert!(misspelt.to_string().contains("sslmod"));
    /// ```
    ///
    /// # Errors
    ///
    /// If the URL is malformed, has no host or has an unknown parameter, or a certificate cannot be read.
    pub fn new(url: &str) -> Result<Self, StoreError> {
        let malformed = |cause| StoreError::fatal(format_args!("{cause}; the form is {USAGE}"));
        let mut parameters = Parameters::from_url(url).map_err(malformed)?;
        encryption::settle_what_the_url_implies(&mut parameters).map_err(StoreError::fatal)?;
        parameters.fill_from_environment().map_err(StoreError::fatal)?;
        let namespace = Namespace::from_parameter(parameters.take("namespace").as_deref())?;
        let endpoints = parameters.take_endpoints().map_err(malformed)?;
        Ok(Self { servers: Arc::new(Failover::new(Dialer::new(parameters)?, endpoints)), namespace })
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

    /// The history is the server's system identifier, its timeline and the table's identity, or what this role can
    /// read in their place.
    fn swap_with_history(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<(bool, Option<History>), StoreError> {
        let swaps = [Swap::new(key, expected, new)];
        let written = self.call(deadline, async |table| table.swap(self.namespace.name(), &swaps).await)?;
        Ok((!written.keys.is_empty(), written.history))
    }

    fn get_many(&self, keys: &[&str], deadline: Instant) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        self.call(deadline, async |table| table.get(self.namespace.name(), keys).await)
    }

    fn swap_many(&self, swaps: &[Swap<'_>], deadline: Instant) -> Result<Vec<bool>, StoreError> {
        let swaps = &swaps[..swaps.len().min(MOST_SWAPS)];
        let written = self.call(deadline, async |table| table.swap(self.namespace.name(), swaps).await)?;
        Ok(swaps.iter().map(|swap| written.keys.iter().any(|key| key == swap.key())).collect())
    }

    /// The server's `clock_timestamp()`.
    fn now(&self, deadline: Instant) -> Result<Option<SystemTime>, StoreError> {
        self.call(deadline, Table::now).map(Some)
    }

    fn other_namespaces(&self, deadline: Instant) -> Result<Vec<String>, StoreError> {
        self.call(deadline, async |table| table.other_namespaces(self.namespace.name()).await)
    }

    fn is_namespace_named(&self) -> bool {
        self.namespace.is_named()
    }

    fn shown_losses(&self, deadline: Instant) -> Result<Option<String>, StoreError> {
        self.call(deadline, Table::shown_losses).map(Some)
    }
}
