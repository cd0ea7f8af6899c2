//! Runs the statements of [`snowmint_net::postgres`] on one connection. None has a name, since a pooler may
//! send the next one to another backend.

use std::{
    collections::HashMap,
    future::poll_fn,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::{Duration, SystemTime},
};

use snowmint::lease::{History, StoreError, Swap};
use snowmint_net::postgres::{self as sql, Ask, Evidence, Write};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    time::timeout,
};
use tokio_postgres::{
    AsyncMessage, Client, Connection, Error, Socket,
    error::SqlState,
    types::{ToSql, Type},
};

use crate::{cancel::Canceller, error::store_error};

/// A cancellation that arrives before its request has begun does nothing, so it is sent again this often.
const CANCEL_AGAIN: Duration = Duration::from_millis(250);

type Parameter<'a> = (&'a (dyn ToSql + Sync), Type);

pub(crate) struct Written {
    pub(crate) keys: Vec<String>,
    pub(crate) history: Option<History>,
}

pub(crate) struct Table {
    client: Client,
    canceller: Canceller,
    evidence: Evidence,
    /// The server gave up waiting for its synchronous standby, and reported the commit as a success.
    unreplicated: Arc<AtomicBool>,
}

impl Table {
    pub(crate) fn new<T>(client: Client, mut connection: Connection<Socket, T>, canceller: Canceller) -> Self
    where
        T: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    {
        let unreplicated = Arc::new(AtomicBool::new(false));
        let warned = unreplicated.clone();
        tokio::spawn(async move {
            while let Some(Ok(message)) = poll_fn(|context| connection.poll_message(context)).await {
                // That warning has no code of its own, and its text is translated.
                if matches!(message, AsyncMessage::Notice(notice) if notice.file() == Some("syncrep.c")) {
                    warned.store(true, SeqCst);
                }
            }
        });
        Self { client, canceller, evidence: Evidence::default(), unreplicated }
    }

    pub(crate) async fn check_server(&mut self) -> Result<(), StoreError> {
        let row = self.client.query_typed_one(sql::CHECK_SERVER, &[]).await.map_err(store_error)?;
        if row.try_get(0).map_err(store_error)? {
            return Err(StoreError::retryable("the server is read-only"));
        }
        if row.try_get(1).map_err(store_error)? {
            return Err(StoreError::fatal(sql::UNLOGGED));
        }
        self.evidence = Evidence::find(&*self).await?;
        Ok(())
    }

    pub(crate) async fn get(
        &self,
        namespace: &str,
        keys: &[&str],
    ) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let parameters: [Parameter<'_>; 2] = [(&namespace, Type::TEXT), (&keys, Type::TEXT_ARRAY)];
        let rows = match self.client.query_typed(sql::SELECT, &parameters).await {
            Err(error) if is_missing_table(&error) => Vec::new(),
            rows => rows.map_err(store_error)?,
        };
        let found: Result<HashMap<&str, &[u8]>, Error> =
            rows.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).collect();
        let found = found.map_err(store_error)?;
        Ok(keys.iter().map(|key| found.get(key).map(|value| value.to_vec())).collect())
    }

    /// A renewal runs no `INSERT`, so it needs no privilege to.
    pub(crate) async fn swap(&self, namespace: &str, swaps: &[Swap<'_>]) -> Result<Written, StoreError> {
        let mut written = Written { keys: Vec::new(), history: None };
        let (updates, inserts): (Vec<Swap<'_>>, Vec<_>) =
            swaps.iter().partition(|swap| swap.expected().is_some());
        if !updates.is_empty() {
            written = match self.write(Write::Update, namespace, &updates).await {
                Err(error) if is_missing_table(&error) => {
                    Written { history: sql::history(&self.evidence.read(&mut &*self).await?), ..written }
                }
                updated => updated.map_err(store_error)?,
            };
        }
        if !inserts.is_empty() {
            let Written { keys, history } = self.insert(namespace, &inserts).await.map_err(store_error)?;
            written.keys.extend(keys);
            written.history = history;
        }
        if self.unreplicated.load(SeqCst) {
            return Err(StoreError::retryable("the wait for the synchronous standby was cancelled"));
        }
        Ok(written)
    }

    pub(crate) async fn now(&self) -> Result<SystemTime, StoreError> {
        let row = self.client.query_typed_one("SELECT clock_timestamp()", &[]).await;
        row.and_then(|row| row.try_get(0)).map_err(store_error)
    }

    pub(crate) async fn other_namespaces(&self, namespace: &str) -> Result<Vec<String>, StoreError> {
        let rows = match self.client.query_typed(&sql::other_namespaces(), &[(&namespace, Type::TEXT)]).await
        {
            Err(error) if is_missing_table(&error) => Vec::new(),
            rows => rows.map_err(store_error)?,
        };
        rows.iter().map(|row| row.try_get(0).map_err(store_error)).collect()
    }

    pub(crate) async fn shown_losses(&self) -> Result<String, StoreError> {
        self.evidence.describe(self).await
    }

    pub(crate) async fn identity(&self) -> Result<String, StoreError> {
        self.evidence.identify(self).await
    }

    /// Ends whatever runs on this connection, and returns once the server is done with it.
    pub(crate) async fn cancel(&self) -> Result<(), StoreError> {
        loop {
            // A cancellation needs a connection of its own, which may fail while this one still stands.
            let _ = self.canceller.send().await;
            if let Ok(answer) = timeout(CANCEL_AGAIN, self.client.check_connection()).await {
                return answer.map_err(store_error);
            }
        }
    }

    async fn insert(&self, namespace: &str, swaps: &[Swap<'_>]) -> Result<Written, Error> {
        match self.write(Write::Insert, namespace, swaps).await {
            Err(error) if is_missing_table(&error) => {}
            written => return written,
        }
        // Even with IF NOT EXISTS, losing a race to create is an error, so it counts only if no one won.
        let created = self.client.batch_execute(sql::CREATE).await;
        match self.write(Write::Insert, namespace, swaps).await {
            Err(error) if is_missing_table(&error) => created.and(Err(error)),
            written => written,
        }
    }

    async fn write(&self, kind: Write, namespace: &str, swaps: &[Swap<'_>]) -> Result<Written, Error> {
        let (keys, expected, new): (Vec<_>, Vec<_>, Vec<_>) =
            swaps.iter().map(|swap| (swap.key(), swap.expected(), swap.value())).collect();
        let mut parameters: Vec<Parameter<'_>> =
            vec![(&namespace, Type::TEXT), (&keys, Type::TEXT_ARRAY), (&new, Type::BYTEA_ARRAY)];
        if kind == Write::Update {
            parameters.push((&expected, Type::BYTEA_ARRAY));
        }
        let statement = sql::write(kind, &self.evidence);
        let row = loop {
            match self.client.query_typed_one(&statement, &parameters).await {
                // How a lost race shows where the default isolation is above READ COMMITTED.
                Err(error) if error.code() == Some(&SqlState::T_R_SERIALIZATION_FAILURE) => {}
                row => break row?,
            }
        };
        Ok(Written { keys: row.try_get(0)?, history: sql::history(row.try_get(1)?) })
    }
}

impl Ask for &Table {
    async fn text(&mut self, statement: &str) -> Result<String, StoreError> {
        self.client.query_typed_one(statement, &[]).await.and_then(|row| row.try_get(0)).map_err(store_error)
    }
}

fn is_missing_table(error: &Error) -> bool {
    error.code() == Some(&SqlState::UNDEFINED_TABLE)
}
