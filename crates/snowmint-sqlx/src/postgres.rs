//! Runs the statements of [`snowmint_net::postgres`], so that both PostgreSQL stores can share a namespace.

use std::{
    collections::HashSet,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Instant, SystemTime},
};

use snowmint::lease::StoreError;
use snowmint_net::{
    Namespace,
    postgres::{self as sql, Write},
};
use sqlx::{AssertSqlSafe, Error, Executor, PgConnection, Postgres, Row, postgres::PgRow};

use crate::{
    error::store_error,
    table::{Change, Found, Table, Written, most_of_time_left, time_from_micros},
};

const UNDEFINED_TABLE: &str = "42P01";
const SERIALIZATION_FAILURE: &str = "40001";

#[derive(Debug)]
pub(crate) struct PostgresTable {
    namespace: Namespace,
    /// Whether this role may ask the server for its history, if that is known.
    has_history: Mutex<Option<bool>>,
    /// The number of an advisory lock that each write of this store takes. No timeout ends a commit's wait for a
    /// standby that is gone, and sqlx cannot cancel it. With the lock, later writes queue behind that one and
    /// time out, instead of each leaving another backend waiting.
    write_lock: i64,
}

impl PostgresTable {
    pub(crate) fn new(namespace: Namespace) -> Self {
        Self { namespace, has_history: Mutex::new(None), write_lock: fastrand::i64(0..) }
    }

    fn has_history(&self) -> MutexGuard<'_, Option<bool>> {
        self.has_history.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The statement for those changes that are of this kind, if there are any.
    fn statement(&self, kind: Write, changes: &[Change], with_history: bool) -> Option<String> {
        let of_kind = || changes.iter().filter(|change| change.expected.is_some() == (kind == Write::Update));
        of_kind().next()?;
        let parameters = [
            text(self.namespace.name()),
            array(of_kind().map(|change| text(&change.key))),
            array(of_kind().map(|change| bytes(&change.new))),
            array(of_kind().filter_map(|change| change.expected.as_deref()).map(bytes)),
        ];
        let write = bind(&sql::write(kind, with_history), &parameters);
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
        let rows = match run(connection, &bind(sql::SELECT, &parameters), deadline).await {
            Err(error) if has_code(&error, UNDEFINED_TABLE) => Vec::new(),
            rows => rows.map_err(store_error)?,
        };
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
        let known = self.has_history().take();
        let with_history = match known {
            Some(known) => known,
            None => can_read_history(connection, deadline).await?,
        };
        let (mut keys, mut history) = (HashSet::new(), None);
        for kind in [Write::Update, Write::Insert] {
            let Some(statement) = self.statement(kind, changes, with_history) else { continue };
            let outcome = match write(connection, &statement, deadline).await {
                Err(error) if !has_code(&error, UNDEFINED_TABLE) => Err(error),
                Err(_) if kind == Write::Insert => create_and_write(connection, &statement, deadline).await,
                Err(_) if with_history => {
                    write(connection, &format!("SELECT ARRAY[]::text[], {}", sql::HISTORY), deadline).await
                }
                Err(_) => continue,
                written => written,
            };
            let (written, landed_in) = outcome.map_err(store_error)?;
            keys.extend(written);
            history = landed_in.as_deref().map(sql::history);
        }
        *self.has_history() = Some(with_history);
        Ok(Written { matched: changes.iter().map(|change| keys.contains(&change.key)).collect(), history })
    }

    async fn now(&self, connection: &mut PgConnection) -> Result<SystemTime, StoreError> {
        let row =
            connection.fetch_one("SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::int8").await;
        time_from_micros(row.and_then(|row| row.try_get(0)).map_err(store_error)?)
    }
}

async fn check_server(connection: &mut PgConnection, deadline: Instant) -> Result<(), StoreError> {
    // The two times differ if the transaction began before this request.
    let check = format!("{}, now() <> statement_timestamp()", sql::CHECK_SERVER);
    let row = run_for_row(connection, &check, deadline).await.map_err(store_error)?;
    if row.try_get(2).map_err(store_error)? {
        // A write would become part of it, and could be rolled back after we had reported it.
        return Err(StoreError::retryable("the pool lent a connection on which a transaction was left open"));
    }
    if row.try_get(0).map_err(store_error)? {
        return Err(read_only());
    }
    if row.try_get(1).map_err(store_error)? {
        return Err(StoreError::fatal(sql::UNLOGGED));
    }
    Ok(())
}

/// A standby has no history to give, which must not be remembered as a lack of privilege.
async fn can_read_history(connection: &mut PgConnection, deadline: Instant) -> Result<bool, StoreError> {
    let probe = format!("SELECT {} WHERE NOT pg_is_in_recovery()", sql::HISTORY);
    match run(connection, &probe, deadline).await.map_err(store_error) {
        Ok(rows) if rows.is_empty() => Err(read_only()),
        Err(error) if error.is_retryable() => Err(error),
        outcome => Ok(outcome.is_ok()),
    }
}

fn read_only() -> StoreError {
    StoreError::retryable("the server is read-only")
}

/// The keys that were written, and the history that they landed in.
type Outcome = Result<(Vec<String>, Option<String>), Error>;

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
