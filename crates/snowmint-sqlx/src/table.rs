//! The two halves of a store: a [`Table`] knows a database's SQL, and a [`Route`] finds it a connection.
//!
//! A request is sent as one piece of text, with every name and value written in hex. sqlx would prepare a
//! statement in one round trip and run it in the next, and a pooler may send those to different backends.

use std::{
    collections::HashMap,
    fmt::Debug,
    time::{Duration, Instant, SystemTime},
};

use snowmint::lease::{History, StoreError, Swap};
use sqlx::Database;

/// The keys that exist, with their values.
pub(crate) type Found = HashMap<String, Vec<u8>>;

/// A [`Swap`] that owns its data, since it may run on another thread.
pub(crate) struct Change {
    pub(crate) key: String,
    pub(crate) expected: Option<Vec<u8>>,
    pub(crate) new: Vec<u8>,
}

impl From<&Swap<'_>> for Change {
    fn from(swap: &Swap<'_>) -> Self {
        Self { key: swap.key().into(), expected: swap.expected().map(Vec::from), new: swap.value().into() }
    }
}

pub(crate) struct Written {
    /// One for each change, in order.
    pub(crate) matched: Vec<bool>,
    pub(crate) history: Option<History>,
}

pub(crate) type Connection<T> = <<T as Table>::Database as Database>::Connection;

/// One namespace's rows. A request that succeeds leaves the connection's settings as it found them.
///
/// The server is told the deadline, so that a request that waits for a lock ends there too. Otherwise each retry
/// would leave one more backend waiting, until the application could not connect either.
pub(crate) trait Table: Debug + Send + Sync + 'static {
    type Database: Database;

    fn get(
        &self,
        connection: &mut Connection<Self>,
        keys: &[String],
        deadline: Instant,
    ) -> impl Future<Output = Result<Found, StoreError>> + Send;

    fn swap(
        &self,
        connection: &mut Connection<Self>,
        changes: &[Change],
        deadline: Instant,
    ) -> impl Future<Output = Result<Written, StoreError>> + Send;

    fn now(
        &self,
        connection: &mut Connection<Self>,
        deadline: Instant,
    ) -> impl Future<Output = Result<SystemTime, StoreError>> + Send;

    fn other_namespaces(
        &self,
        connection: &mut Connection<Self>,
        deadline: Instant,
    ) -> impl Future<Output = Result<Vec<String>, StoreError>> + Send;

    fn shown_losses(
        &self,
        connection: &mut Connection<Self>,
        deadline: Instant,
    ) -> impl Future<Output = Result<String, StoreError>> + Send;

    /// Whether the pool's last user left a transaction open. If so, it is left as it was.
    fn is_in_transaction(
        connection: &mut Connection<Self>,
    ) -> impl Future<Output = Result<bool, StoreError>> + Send;
}

/// A table's requests as blocking calls.
pub(crate) trait Route: Debug + Send + Sync {
    fn get(&self, keys: Vec<String>, deadline: Instant) -> Result<Found, StoreError>;
    fn swap(&self, changes: Vec<Change>, deadline: Instant) -> Result<Written, StoreError>;
    fn now(&self, deadline: Instant) -> Result<SystemTime, StoreError>;
    fn other_namespaces(&self, deadline: Instant) -> Result<Vec<String>, StoreError>;
    fn shown_losses(&self, deadline: Instant) -> Result<String, StoreError>;
}

/// Most of the time until `deadline`. A step that gives up then can still say why, before the caller gives up.
pub(crate) fn most_of_time_left(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now()).mul_f64(0.9)
}

pub(crate) fn time_from_micros(since_1970: i64) -> Result<SystemTime, StoreError> {
    let micros =
        u64::try_from(since_1970).map_err(|_| StoreError::fatal("the server's clock is before 1970"))?;
    Ok(SystemTime::UNIX_EPOCH + Duration::from_micros(micros))
}
