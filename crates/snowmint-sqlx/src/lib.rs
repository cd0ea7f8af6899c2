//! Lease [snowmint] node numbers from PostgreSQL, MySQL or MariaDB, through the [sqlx] pool that your
//! application already has.
//!
//! ```no_run
//! use snowmint::Generator;
//! use snowmint_sqlx::SqlxStore;
//!
//! # #[cfg(feature = "postgres")]
//! # async fn serve(pool: sqlx::PgPool) -> Result<(), Box<dyn std::error::Error>> {
//! // Once, when deploying: snowmint lease init 'postgres://app@db/shop?namespace=orders'
//! let store = SqlxStore::postgres(pool.clone(), "orders")?;
//! let ids = Generator::builder().lease_async(store).await?;
//! assert!(ids.next_id()? < ids.next_id()?);
//!
//! ids.release_async().await?; // before the pool closes
//! pool.close().await;
//! # Ok(())
//! # }
//! ```
//!
//! The pool is one of sqlx 0.9. A later sqlx that breaks with it will take a new major version of this crate.
//!
//! | cargo feature | gives |
//! |---|---|
//! | `postgres` (default) | `SqlxStore::postgres` |
//! | `mysql` (default) | `SqlxStore::mysql` |
//! | `mysql-url` | `SqlxStore::mysql_url`, and sqlx's TLS through rustls and ring |

#![cfg_attr(docsrs, feature(doc_cfg))]
#![cfg(any(feature = "mysql", feature = "postgres"))]

#[cfg(feature = "mysql-url")]
mod direct;
mod error;
#[cfg(feature = "mysql")]
mod mysql;
mod pooled;
#[cfg(feature = "postgres")]
mod postgres;
mod table;

use std::{
    sync::Arc,
    time::{Instant, SystemTime},
};

use snowmint::lease::{History, Store, StoreError, Swap};
use snowmint_net::{Endpoint, Namespace};

use crate::{
    pooled::Pooled,
    table::{Change, Route},
};

/// Keeps a request of the largest values well below the smallest packet limit that servers have by default.
const MOST_SWAPS: usize = 128;

/// A lease namespace in an SQL database: rows of the table `snowmint_leases`, which the first insert creates.
///
/// ```
/// # #[cfg(feature = "postgres")]
/// # tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
/// use snowmint_sqlx::SqlxStore;
///
/// let pool = sqlx::PgPool::connect_lazy("postgres://app@127.0.0.1/shop").unwrap();
/// assert!(SqlxStore::postgres(pool.clone(), "orders").is_ok());
/// assert!(SqlxStore::postgres(pool, "no spaces").is_err());
/// # });
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SqlxStore {
    route: Arc<dyn Route>,
    is_namespace_named: bool,
}

impl SqlxStore {
    /// A store that borrows a connection from `pool` for each request. It shares its table with
    /// `snowmint-postgres`, so the command reaches it as `postgres://…?namespace=NAME`.
    ///
    /// Requests run on the tokio runtime that this is called in. So do not block that runtime while they are
    /// due: use `lease_async` and `release_async`, and call `lease::init` or `lease::list` in `spawn_blocking`.
    ///
    /// # Errors
    ///
    /// If this is called outside a tokio runtime, or `namespace` is not 1 to 64 ASCII letters, digits, `-`,
    /// `_` or `.`, or starts with `.`.
    #[cfg(feature = "postgres")]
    pub fn postgres(pool: sqlx::PgPool, namespace: &str) -> Result<Self, StoreError> {
        let options = pool.connect_options();
        let server = Endpoint { host: options.get_host().into(), port: options.get_port() };
        let table = postgres::PostgresTable::new(Namespace::new(namespace)?);
        Ok(Self { route: Arc::new(Pooled::new(pool, table, server)?), is_namespace_named: true })
    }

    /// A store that borrows a connection to MySQL or MariaDB from `pool` for each request.
    ///
    /// Requests run on the tokio runtime that this is called in. So do not block that runtime while they are
    /// due: use `lease_async` and `release_async`, and call `lease::init` or `lease::list` in `spawn_blocking`.
    ///
    /// ```no_run
    /// use snowmint::{Layout, lease::{self, Namespace}};
    /// use snowmint_sqlx::SqlxStore;
    ///
    /// # async fn deploy(pool: sqlx::MySqlPool) -> Result<(), Box<dyn std::error::Error>> {
    /// let store = SqlxStore::mysql(pool, "orders")?;
    /// let listing = tokio::task::spawn_blocking(move || {
    ///     lease::init(&store, &Namespace::new(Layout::DEFAULT).nodes(0..=63))?;
    ///     lease::list(&store)
    /// });
    /// assert_eq!(listing.await??.slots().len(), 64);
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// If this is called outside a tokio runtime, or `namespace` is not 1 to 64 ASCII letters, digits, `-`,
    /// `_` or `.`, or starts with `.`.
    #[cfg(feature = "mysql")]
    pub fn mysql(pool: sqlx::MySqlPool, namespace: &str) -> Result<Self, StoreError> {
        let options = pool.connect_options();
        let server = Endpoint { host: options.get_host().into(), port: options.get_port() };
        let table = mysql::MySqlTable::new(Namespace::new(namespace)?);
        Ok(Self { route: Arc::new(Pooled::new(pool, table, server)?), is_namespace_named: true })
    }

    /// A store for `mysql://USER[:PASSWORD]@HOST[:PORT][,...]/DATABASE`, or `mariadb://`, with a connection and
    /// a runtime of its own. It connects when first used.
    ///
    /// The hosts must be one primary and its read-only replicas; while two take writes, neither is used. Without
    /// a password in the URL, it comes from the variable `SNOWMINT_LEASE_PASSWORD`, or else `MYSQL_PWD`.
    ///
    /// | parameter | meaning |
    /// |---|---|
    /// | `namespace` | Default: `default`. |
    /// | `ssl-mode` | `disabled`, `preferred` (the default), `required`, `verify_ca` or `verify_identity`. |
    /// | `ssl-ca` | More authorities, in a PEM file. It makes `verify_identity` the default. |
    /// | `ssl-cert`, `ssl-key` | A client certificate and its key, in PEM files. |
    /// | `socket` | A Unix socket to use instead of the host. |
    ///
    /// ```
    /// use snowmint_sqlx::SqlxStore;
    ///
    /// assert!(SqlxStore::mysql_url("mysql://app@db/shop?namespace=orders").is_ok());
    /// let error = SqlxStore::mysql_url("mysql://app@db?namespace=orders").unwrap_err();
    /// assert!(error.to_string().contains("no database"));
    /// ```
    ///
    /// # Errors
    ///
    /// If the URL is malformed, lacks the user or the database, or has a parameter that sqlx does not know.
    #[cfg(feature = "mysql-url")]
    pub fn mysql_url(url: &str) -> Result<Self, StoreError> {
        let (route, namespace) = direct::Direct::new(url)?;
        Ok(Self { route: Arc::new(route), is_namespace_named: namespace.is_named() })
    }
}

impl Store for SqlxStore {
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

    /// The server's clock.
    fn now(&self, deadline: Instant) -> Result<Option<SystemTime>, StoreError> {
        self.route.now(deadline).map(Some)
    }

    fn swap_with_history(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<(bool, Option<History>), StoreError> {
        let written = self.route.swap(vec![Change::from(&Swap::new(key, expected, new))], deadline)?;
        Ok((written.matched == [true], written.history))
    }

    fn get_many(&self, keys: &[&str], deadline: Instant) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let mut found = self.route.get(keys.iter().map(|key| key.to_string()).collect(), deadline)?;
        Ok(keys.iter().map(|key| found.remove(*key)).collect())
    }

    fn swap_many(&self, swaps: &[Swap<'_>], deadline: Instant) -> Result<Vec<bool>, StoreError> {
        Ok(self.route.swap(swaps.iter().take(MOST_SWAPS).map(Change::from).collect(), deadline)?.matched)
    }

    fn other_namespaces(&self, deadline: Instant) -> Result<Vec<String>, StoreError> {
        self.route.other_namespaces(deadline)
    }

    fn is_namespace_named(&self) -> bool {
        self.is_namespace_named
    }

    fn shown_losses(&self, deadline: Instant) -> Result<Option<String>, StoreError> {
        self.route.shown_losses(deadline).map(Some)
    }
}
