//! Runs the statements of [`snowmint_net::postgres`], so that both PostgreSQL stores can share a namespace.

use std::{
    collections::HashSet,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Instant, SystemTime},
};

use snowmint::lease::StoreError;
use snowmint_net::{
    Namespace,
    postgres::{self as sql, Ask, Evidence, Write},
};
use sqlx::{AssertSqlSafe, Error, Executor, PgConnection, Postgres, Row, postgres::PgRow};

use crate::{
    error::store_error,
    table::{Change, Found, Table, Written, most_of_time_left, time_from_micros},
};

const UNDEFINED_TABLE: &str = "42P01";
const FAILED_TRANSACTION: &str = "25P02";
const SERIALIZATION_FAILURE: &str = "40001";

#[derive(Debug)]
pub(crate) struct PostgresTable {
    namespace: Namespace,
    /// What this role can read of the server's history, if that is known.
    evidence: Mutex<Option<Evidence>>,
    /// The number of an advisory lock that each write of this store takes. No timeout ends a commit's wait for a
    /// standby that is gone, and sqlx cannot cancel it. With the lock, later writes queue behind that one and
    /// time out, instead of each leaving another backend waiting.
    write_lock: i64,
}

impl PostgresTable {
    pub(crate) fn new(namespace: Namespace) -> Self {
        Self { namespace, evidence: Mutex::new(None), write_lock: fastrand::i64(0..) }
    }

    fn evidence(&self) -> MutexGuard<'_, Option<Evidence>> {
        self.evidence.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The statement for those changes that are of this kind, if there are any.
    fn statement(&self, kind: Write, changes: &[Change], evidence: &Evidence) -> Option<String> {
        let of_kind = || changes.iter().filter(|change| change.expected.is_some() == (kind == Write::Update));
        of_kind().next()?;
        let parameters = [
            text(self.namespace.name()),
            array(of_kind().map(|change| text(&change.key))),
            array(of_kind().map(|change| bytes(&change.new))),
            array(of_kind().filter_map(|change| change.expected.as_deref()).map(bytes)),
        ];
        let write = bind(&sql::write(kind, evidence), &parameters);
        Some(format!("SELECT pg_advisory_xact_lock({}); {write}", self.write_lock))
    }
}

impl Table for PostgresTable {
    type Database = Postgres;

    async fn get(
        &self,
        connection: &mut PgConnection,
        keys: &[String],
        deadline: Instant,
    ) -> Result<Found, StoreError> {
        let parameters = [text(self.namespace.name()), array(keys.iter().map(|key| text(key)))];
        let rows = rows_unless_missing(connection, &bind(sql::SELECT, &parameters), deadline).await?;
        let found: Result<Found, Error> =
            rows.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).collect();
        found.map_err(store_error)
    }

    async fn swap(
        &self,
        connection: &mut PgConnection,
        changes: &[Change],
        deadline: Instant,
    ) -> Result<Written, StoreError> {
        // The pool may have connected to another server since the last request.
        check_server(connection, deadline).await?;
        // It is put back after a write that succeeds. After a failure, privileges may have changed.
        let known = self.evidence().take();
        let evidence = match known {
            Some(known) => known,
            None => Evidence::find(Asking { connection, deadline }).await?,
        };
        let (mut keys, mut facts) = (HashSet::new(), String::new());
        for kind in [Write::Update, Write::Insert] {
            let Some(statement) = self.statement(kind, changes, &evidence) else { continue };
            let outcome = match write(connection, &statement, deadline).await {
                Err(error) if !has_code(&error, UNDEFINED_TABLE) => Err(error),
                Err(_) if kind == Write::Insert => create_and_write(connection, &statement, deadline).await,
                Err(_) => {
                    let nothing = format!("SELECT ARRAY[]::text[], {}", evidence.expression());
                    write(connection, &nothing, deadline).await
                }
                written => written,
            };
            let written;
            (written, facts) = outcome.map_err(store_error)?;
            keys.extend(written);
        }
        *self.evidence() = Some(evidence);
        let matched = changes.iter().map(|change| keys.contains(&change.key)).collect();
        Ok(Written { matched, history: sql::history(&facts) })
    }

    async fn now(&self, connection: &mut PgConnection, _: Instant) -> Result<SystemTime, StoreError> {
        let row =
            connection.fetch_one("SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::int8").await;
        time_from_micros(row.and_then(|row| row.try_get(0)).map_err(store_error)?)
    }

    async fn other_namespaces(
        &self,
        connection: &mut PgConnection,
        deadline: Instant,
    ) -> Result<Vec<String>, StoreError> {
        let select = bind(&sql::other_namespaces(), &[text(self.namespace.name())]);
        let rows = rows_unless_missing(connection, &select, deadline).await?;
        rows.iter().map(|row| row.try_get(0).map_err(store_error)).collect()
    }

    async fn shown_losses(
        &self,
        connection: &mut PgConnection,
        deadline: Instant,
    ) -> Result<String, StoreError> {
        check_server(connection, deadline).await?;
        let evidence = Evidence::find(Asking { connection, deadline }).await?;
        evidence.describe(Asking { connection, deadline }).await
    }

    async fn is_in_transaction(connection: &mut PgConnection) -> Result<bool, StoreError> {
        // The two times differ if the transaction began before this request.
        match connection.fetch_one("SELECT now() <> statement_timestamp()").await {
            Err(error) if has_code(&error, FAILED_TRANSACTION) => Ok(true),
            row => row.and_then(|row| row.try_get(0)).map_err(store_error),
        }
    }
}

struct Asking<'a> {
    connection: &'a mut PgConnection,
    deadline: Instant,
}

impl Ask for Asking<'_> {
    async fn text(&mut self, statement: &str) -> Result<String, StoreError> {
        let row = run_for_row(self.connection, statement, self.deadline).await;
        row.and_then(|row| row.try_get(0)).map_err(store_error)
    }
}

async fn check_server(connection: &mut PgConnection, deadline: Instant) -> Result<(), StoreError> {
    let row = run_for_row(connection, sql::CHECK_SERVER, deadline).await.map_err(store_error)?;
    if row.try_get(0).map_err(store_error)? {
        return Err(StoreError::retryable("the server is read-only"));
    }
    if row.try_get(1).map_err(store_error)? {
        return Err(StoreError::fatal(sql::UNLOGGED));
    }
    Ok(())
}

/// A table that has not been created yet has no rows.
async fn rows_unless_missing(
    connection: &mut PgConnection,
    select: &str,
    deadline: Instant,
) -> Result<Vec<PgRow>, StoreError> {
    match run(connection, select, deadline).await {
        Err(error) if has_code(&error, UNDEFINED_TABLE) => Ok(Vec::new()),
        rows => rows.map_err(store_error),
    }
}

/// The keys that were written, and the history that they landed in.
type Outcome = Result<(Vec<String>, String), Error>;

/// Even with `IF NOT EXISTS`, losing a race to create is an error, so it counts only if no one won.
async fn create_and_write(connection: &mut PgConnection, statement: &str, deadline: Instant) -> Outcome {
    let created = run(connection, sql::CREATE, deadline).await;
    match write(connection, statement, deadline).await {
        Err(error) if has_code(&error, UNDEFINED_TABLE) => created.and(Err(error)),
        written => written,
    }
}

async fn write(connection: &mut PgConnection, statement: &str, deadline: Instant) -> Outcome {
    loop {
        match run_for_row(connection, statement, deadline).await {
            // How a lost race shows where the default isolation is above READ COMMITTED.
            Err(error) if has_code(&error, SERIALIZATION_FAILURE) => {}
            row => return row.and_then(|row| Ok((row.try_get(0)?, row.try_get(1)?))),
        }
    }
}

/// The last row.
async fn run_for_row(
    connection: &mut PgConnection,
    statement: &str,
    deadline: Instant,
) -> Result<PgRow, Error> {
    run(connection, statement, deadline).await?.pop().ok_or(Error::RowNotFound)
}

/// Statements that are sent together are one transaction, so the settings end with it. Reading every row
/// waits for the commit too, which comes after the last.
async fn run(connection: &mut PgConnection, statement: &str, deadline: Instant) -> Result<Vec<PgRow>, Error> {
    // Zero would mean no limit.
    let limit_ms = most_of_time_left(deadline).as_millis().clamp(1, i32::MAX as u128);
    let request = format!("SET LOCAL lock_timeout = {limit_ms}; SET LOCAL bytea_output = hex; {statement}");
    connection.fetch_all(AssertSqlSafe(request)).await
}

fn has_code(error: &Error, code: &str) -> bool {
    error.as_database_error().and_then(|refusal| refusal.code()).is_some_and(|found| found == code)
}

/// Puts each parameter in the place of its `$N`. Parameters hold no `$`, since their data is in hex.
fn bind(statement: &str, parameters: &[String]) -> String {
    (1..).zip(parameters).fold(statement.into(), |bound, (at, value)| bound.replace(&format!("${at}"), value))
}

fn bytes(value: &[u8]) -> String {
    format!("decode('{}', 'hex')", hex::encode(value))
}

fn text(value: &str) -> String {
    format!("convert_from({}, 'UTF8')", bytes(value.as_bytes()))
}

fn array(items: impl Iterator<Item = String>) -> String {
    format!("ARRAY[{}]", items.collect::<Vec<_>>().join(", "))
}
