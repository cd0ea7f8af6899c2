//! The SQL.
//!
//! Each request is one unnamed statement in a transaction of its own. So a pooler may move the connection
//! between requests, and a client that is paused never holds a row's lock.

use std::{
    future::poll_fn,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::SystemTime,
};

use snowmint::lease::StoreError;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_postgres::{
    AsyncMessage, Client, Connection, Error, Socket,
    error::SqlState,
    types::{ToSql, Type},
};

use crate::error::store_error;

const CREATE: &str = "CREATE TABLE IF NOT EXISTS snowmint_leases (
    namespace text, key text, value bytea NOT NULL, PRIMARY KEY (namespace, key))";
const SELECT: &str = "SELECT value FROM snowmint_leases WHERE namespace = $1 AND key = $2";
const INSERT: &str = "INSERT INTO snowmint_leases (namespace, key, value)
    SELECT $1, $2, $3 FROM durable ON CONFLICT DO NOTHING";
const UPDATE: &str = "UPDATE snowmint_leases SET value = $3 FROM durable
    WHERE namespace = $1 AND key = $2 AND value = $4";
/// `SET LOCAL` inside a statement: whatever the defaults, the commit waits, and warns if it stops waiting.
const DURABLE: &str = "WITH durable AS (
    SELECT set_config('synchronous_commit', 'on', true), set_config('client_min_messages', 'warning', true))";
const CHECK_SERVER: &str = "SELECT current_setting('transaction_read_only') = 'on',
    EXISTS (SELECT FROM pg_class WHERE oid = to_regclass('snowmint_leases') AND relpersistence = 'u')";

type Parameter<'a> = (&'a (dyn ToSql + Sync), Type);

pub(crate) struct Table {
    client: Client,
    /// The server gave up waiting for its synchronous standby, and reported the commit as a success.
    unreplicated: Arc<AtomicBool>,
}

impl Table {
    pub(crate) fn new<T>((client, mut connection): (Client, Connection<Socket, T>)) -> Self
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
        Self { client, unreplicated }
    }

    pub(crate) async fn check_server(&self) -> Result<(), StoreError> {
        let row = self.client.query_typed_one(CHECK_SERVER, &[]).await.map_err(store_error)?;
        if row.try_get(0).map_err(store_error)? {
            return Err(StoreError::retryable("the server is read-only"));
        }
        if row.try_get(1).map_err(store_error)? {
            return Err(StoreError::fatal(
                "snowmint_leases is unlogged, so a crash would empty it: run ALTER TABLE snowmint_leases SET LOGGED",
            ));
        }
        Ok(())
    }

    pub(crate) async fn get(&self, namespace: &str, key: &str) -> Result<Option<Vec<u8>>, StoreError> {
        match self.client.query_typed_opt(SELECT, &[(&namespace, Type::TEXT), (&key, Type::TEXT)]).await {
            Err(error) if is_missing_table(&error) => Ok(None),
            found => found.and_then(|row| row.map(|row| row.try_get(0)).transpose()).map_err(store_error),
        }
    }

    pub(crate) async fn swap(
        &self,
        namespace: &str,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, StoreError> {
        let row: [Parameter<'_>; 3] = [(&namespace, Type::TEXT), (&key, Type::TEXT), (&new, Type::BYTEA)];
        let written = match expected {
            Some(expected) => self.update(&[&row[..], &[(&expected, Type::BYTEA)]].concat()).await,
            None => self.insert(&row).await,
        };
        if self.unreplicated.load(SeqCst) {
            return Err(StoreError::retryable("the wait for the synchronous standby was cancelled"));
        }
        written.map_err(store_error)
    }

    pub(crate) async fn now(&self) -> Result<SystemTime, StoreError> {
        let row = self.client.query_typed_one("SELECT clock_timestamp()", &[]).await;
        row.and_then(|row| row.try_get(0)).map_err(store_error)
    }

    async fn update(&self, parameters: &[Parameter<'_>]) -> Result<bool, Error> {
        match self.write(UPDATE, parameters).await {
            Err(error) if is_missing_table(&error) => Ok(false),
            written => written,
        }
    }

    async fn insert(&self, row: &[Parameter<'_>]) -> Result<bool, Error> {
        match self.write(INSERT, row).await {
            Err(error) if is_missing_table(&error) => {}
            written => return written,
        }
        // Even with IF NOT EXISTS, losing a race to create is an error, so it counts only if no one won.
        let created = self.client.batch_execute(CREATE).await;
        match self.write(INSERT, row).await {
            Err(error) if is_missing_table(&error) => created.and(Err(error)),
            written => written,
        }
    }

    async fn write(&self, statement: &str, parameters: &[Parameter<'_>]) -> Result<bool, Error> {
        let statement = format!("{DURABLE} {statement}");
        loop {
            match self.client.execute_typed(&statement, parameters).await {
                // How a lost race shows where the default isolation is above READ COMMITTED.
                Err(error) if error.code() == Some(&SqlState::T_R_SERIALIZATION_FAILURE) => {}
                rows => return Ok(rows? > 0),
            }
        }
    }
}

fn is_missing_table(error: &Error) -> bool {
    error.code() == Some(&SqlState::UNDEFINED_TABLE)
}
