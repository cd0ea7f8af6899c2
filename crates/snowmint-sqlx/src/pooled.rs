//! Connections from the application's pool, used on the application's runtime.

use std::{
    fmt,
    sync::Arc,
    time::{Instant, SystemTime},
};

use snowmint::lease::{Bridge, StoreError};
use snowmint_net::Endpoint;
use sqlx::{Database, Error, Pool, pool::PoolConnection};
use tokio::{runtime::Handle, time::timeout};

use crate::{
    error::store_error,
    table::{Change, Found, Route, Table, Written, most_of_time_left},
};

pub(crate) struct Pooled<T: Table> {
    pool: Pool<T::Database>,
    table: Arc<T>,
    bridge: Bridge,
    /// For error messages.
    server: Endpoint,
}

impl<T: Table> Pooled<T> {
    pub(crate) fn new(pool: Pool<T::Database>, table: T, server: Endpoint) -> Result<Self, StoreError> {
        let runtime = Handle::try_current().map_err(|_| {
            StoreError::fatal("a store over a pool must be made inside the pool's tokio runtime")
        })?;
        let bridge = Bridge::new(move |task| drop(runtime.spawn(task)));
        Ok(Self { pool, table: Arc::new(table), bridge, server })
    }

    fn call<A: Send + 'static, F: Future<Output = Result<A, StoreError>> + Send>(
        &self,
        deadline: Instant,
        request: impl FnOnce(Arc<T>, Borrowed<T::Database>) -> F + Send + 'static,
    ) -> Result<A, StoreError> {
        let (pool, table) = (self.pool.clone(), self.table.clone());
        let answer = self
            .bridge
            .run(deadline, async move { request(table, borrow::<T>(&pool, deadline).await?).await });
        answer.map_err(|error| self.server.blame(&error))
    }
}

impl<T: Table> Route for Pooled<T> {
    fn get(&self, keys: Vec<String>, deadline: Instant) -> Result<Found, StoreError> {
        self.call(deadline, async move |table, mut borrowed| {
            table.get(borrowed.connection(), &keys, deadline).await.inspect(|_| borrowed.give_back())
        })
    }

    fn swap(&self, changes: Vec<Change>, deadline: Instant) -> Result<Written, StoreError> {
        self.call(deadline, async move |table, mut borrowed| {
            table.swap(borrowed.connection(), &changes, deadline).await.inspect(|_| borrowed.give_back())
        })
    }

    fn now(&self, deadline: Instant) -> Result<SystemTime, StoreError> {
        self.call(deadline, async move |table, mut borrowed| {
            table.now(borrowed.connection(), deadline).await.inspect(|_| borrowed.give_back())
        })
    }

    fn other_namespaces(&self, deadline: Instant) -> Result<Vec<String>, StoreError> {
        self.call(deadline, async move |table, mut borrowed| {
            table.other_namespaces(borrowed.connection(), deadline).await.inspect(|_| borrowed.give_back())
        })
    }

    fn shown_losses(&self, deadline: Instant) -> Result<String, StoreError> {
        self.call(deadline, async move |table, mut borrowed| {
            table.shown_losses(borrowed.connection(), deadline).await.inspect(|_| borrowed.give_back())
        })
    }
}

impl<T: Table> fmt::Debug for Pooled<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pooled")
            .field("server", &self.server)
            .field("table", &self.table)
            .finish_non_exhaustive()
    }
}

/// A connection on which no transaction is open.
///
/// Our request would join such a transaction in PostgreSQL, and commit it in MySQL. Closing the connection would
/// roll it back. So it is only kept aside, until the pool has lent another.
async fn borrow<T: Table>(
    pool: &Pool<T::Database>,
    deadline: Instant,
) -> Result<Borrowed<T::Database>, StoreError> {
    let mut kept_aside = Vec::new();
    while kept_aside.len() < pool.options().get_max_connections() as usize {
        let mut borrowed = acquire(pool, deadline).await?;
        if !T::is_in_transaction(borrowed.connection()).await? {
            return Ok(borrowed);
        }
        kept_aside.push(borrowed.0.take());
    }
    Err(StoreError::retryable("the application has left a transaction open on every connection of the pool"))
}

async fn acquire<D: Database>(pool: &Pool<D>, deadline: Instant) -> Result<Borrowed<D>, StoreError> {
    match timeout(most_of_time_left(deadline), pool.acquire()).await {
        Ok(Ok(connection)) => Ok(Borrowed(Some(connection))),
        // The pool keeps trying a server that refuses connections, so that ends as a timeout too.
        Err(_) | Ok(Err(Error::PoolTimedOut)) => {
            let most = pool.options().get_max_connections();
            Err(StoreError::retryable(if pool.size() >= most && pool.num_idle() == 0 {
                format!("timed out waiting for the pool, whose connections are all in use ({most})")
            } else {
                "timed out while the pool was connecting to the server".into()
            }))
        }
        Ok(Err(error)) => Err(store_error(error)),
    }
}

/// A connection that is closed unless it is given back.
///
/// After a failure it may lead to a demoted primary, or to a server that never answers. The pool would wait for
/// that answer with no limit, and be one connection short meanwhile.
struct Borrowed<D: Database>(Option<PoolConnection<D>>);

impl<D: Database> Borrowed<D> {
    fn connection(&mut self) -> &mut D::Connection {
        self.0.as_mut().expect("only calls that consume it take the connection")
    }

    fn give_back(mut self) {
        self.0 = None;
    }
}

impl<D: Database> Drop for Borrowed<D> {
    fn drop(&mut self) {
        drop(self.0.take().map(PoolConnection::detach));
    }
}
