//! The SQL for MySQL and MariaDB.

use std::time::{Instant, SystemTime};

use snowmint::lease::{History, StoreError};
use snowmint_net::Namespace;
use sqlx::{
    AssertSqlSafe, Error, Executor, MySql, MySqlConnection, Row,
    mysql::{MySqlDatabaseError, MySqlRow},
};

use crate::{
    error::store_error,
    table::{Change, Found, Table, Written, most_of_time_left, time_from_micros},
};

/// Binary columns, since text ones would ignore case and trailing spaces.
const CREATE: &str = "CREATE TABLE IF NOT EXISTS snowmint_leases (
    namespace VARBINARY(64), name VARBINARY(64), value BLOB NOT NULL, PRIMARY KEY (namespace, name)) ENGINE = InnoDB";

/// Gives the server's name, and when the table was created. A server runs only the comments that are meant for it.
///
/// MariaDB has no UUID, and its ID may be the default. TiDB's UUID is all zeros, so there the table alone tells a
/// restored or replicated cluster from the original.
const HISTORY: &str =
    "SELECT CONCAT_WS('-', 'mysql' /*!50700 , @@server_uuid */ /*M! , @@server_id, @@hostname, @@port */),
    (SELECT CONCAT(create_time) FROM information_schema.tables
        WHERE table_schema = DATABASE() AND table_name = 'snowmint_leases')";

/// Aurora's readers have `innodb_read_only` on, and `read_only` off.
const CHECK_SERVER: &str = "SELECT
    CONCAT(@@global.read_only) NOT IN ('0', 'OFF') OR CONCAT(@@global.innodb_read_only) NOT IN ('0', 'OFF'),
    @@global.innodb_flush_log_at_trx_commit, IF(@@global.log_bin, @@global.sync_binlog, 1),
    (SELECT engine FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'snowmint_leases')";

/// MySQL has no settings that end with a transaction, so the session's own are saved and put back.
const SAVE_SETTINGS: &str = "SET @snowmint_row_wait = @@innodb_lock_wait_timeout,
    @snowmint_table_wait = @@lock_wait_timeout, @snowmint_completion = @@completion_type, @snowmint_zone = @@time_zone";
const RESTORE_SETTINGS: &str = "SET innodb_lock_wait_timeout = @snowmint_row_wait,
    lock_wait_timeout = @snowmint_table_wait, completion_type = @snowmint_completion, time_zone = @snowmint_zone;
    SET @snowmint_row_wait = NULL, @snowmint_table_wait = NULL, @snowmint_completion = NULL, @snowmint_zone = NULL";

/// Vitess parses only a bare `COMMIT`, so a setting must keep that from starting another transaction. The zone
/// makes every client read the same time of the table's creation.
const OUR_SETTINGS: &str = "completion_type = 'NO_CHAIN', time_zone = '+00:00'";

const NO_SUCH_TABLE: u16 = 1146;
const DEADLOCK: u16 = 1213;
const TRANSACTION_IN_PROGRESS: u16 = 1568;

#[derive(Debug)]
pub(crate) struct MySqlTable {
    namespace: Namespace,
}

impl MySqlTable {
    pub(crate) fn new(namespace: Namespace) -> Self {
        Self { namespace }
    }

    /// Statements that give one row: 1 if the change matched, or else 0.
    fn statements(&self, Change { key, expected, new }: &Change) -> String {
        let (namespace, key, value) = (literal(self.namespace.name()), literal(key), literal(new));
        let Some(expected) = expected else {
            return format!(
                "INSERT IGNORE INTO snowmint_leases (namespace, name, value) VALUES ({namespace}, {key}, {value});
                SELECT ROW_COUNT()"
            );
        };
        let matching =
            format!("WHERE namespace = {namespace} AND name = {key} AND value = {}", literal(expected));
        if expected == new {
            // Whether an update that changes nothing counts its row depends on how the pool connected.
            return format!("SELECT COUNT(*) FROM snowmint_leases {matching} FOR UPDATE");
        }
        format!("UPDATE snowmint_leases SET value = {value} {matching}; SELECT ROW_COUNT()")
    }

    async fn write(
        &self,
        connection: &mut MySqlConnection,
        changes: &[Change],
        deadline: Instant,
    ) -> Result<Written, Error> {
        let statements: Vec<_> = changes.iter().map(|change| self.statements(change)).collect();
        let request = format!("{}; {HISTORY}", statements.join("; "));
        let mut rows = match run(connection, &request, deadline).await {
            Err(error) if has_number(&error, NO_SUCH_TABLE) => {
                if changes.iter().all(|change| change.expected.is_some()) {
                    let history = history_in(run(connection, HISTORY, deadline).await?.pop())?;
                    return Ok(Written { matched: vec![false; changes.len()], history });
                }
                run(connection, CREATE, deadline).await?;
                run(connection, &request, deadline).await?
            }
            rows => rows?,
        };
        let history = history_in(rows.pop())?;
        let matched = rows.iter().map(|row| Ok(row.try_get_unchecked::<i64, _>(0)? == 1));
        Ok(Written { matched: matched.collect::<Result<_, Error>>()?, history })
    }
}

impl Table for MySqlTable {
    type Database = MySql;

    async fn get(
        &self,
        connection: &mut MySqlConnection,
        keys: &[String],
        deadline: Instant,
    ) -> Result<Found, StoreError> {
        let (namespace, keys) =
            (literal(self.namespace.name()), keys.iter().map(literal).collect::<Vec<_>>());
        let select = format!(
            "SELECT name, value FROM snowmint_leases WHERE namespace = {namespace} AND name IN ({})",
            keys.join(", ")
        );
        let rows = rows_unless_missing(connection, &select, deadline).await?;
        let found: Result<Found, Error> =
            rows.iter().map(|row| Ok((row.try_get_unchecked(0)?, row.try_get(1)?))).collect();
        found.map_err(store_error)
    }

    async fn swap(
        &self,
        connection: &mut MySqlConnection,
        changes: &[Change],
        deadline: Instant,
    ) -> Result<Written, StoreError> {
        // Before each write, since settings change, and a pool may have connected to another server.
        check_server(connection, deadline).await?;
        self.write(connection, changes, deadline).await.map_err(store_error)
    }

    async fn now(
        &self,
        connection: &mut MySqlConnection,
        deadline: Instant,
    ) -> Result<SystemTime, StoreError> {
        let select = "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))";
        let row = run_for_row(connection, select, deadline).await;
        time_from_micros(row.and_then(|row| row.try_get_unchecked(0)).map_err(store_error)?)
    }

    async fn other_namespaces(
        &self,
        connection: &mut MySqlConnection,
        deadline: Instant,
    ) -> Result<Vec<String>, StoreError> {
        let select = format!(
            "SELECT namespace FROM snowmint_leases WHERE name = 'namespace' AND namespace <> {} ORDER BY 1 LIMIT {}",
            literal(self.namespace.name()),
            Namespace::MOST_LISTED
        );
        let rows = rows_unless_missing(connection, &select, deadline).await?;
        rows.iter().map(|row| row.try_get_unchecked(0).map_err(store_error)).collect()
    }

    async fn shown_losses(
        &self,
        connection: &mut MySqlConnection,
        deadline: Instant,
    ) -> Result<String, StoreError> {
        let (server, _) = identity(connection, deadline).await?;
        Ok(match server.trim_end_matches(['0', '-']) {
            "mysql" => {
                "a table that was created again, as by a restore, but no more: this server has no UUID"
            }
            _ => "a promoted replica, or a table that was restored from a dump",
        }
        .into())
    }

    /// MySQL has no variable for this, but refuses `SET TRANSACTION` inside a transaction. Outside one, the statement
    /// concerns only the next transaction, which is ours.
    ///
    /// TiDB and Vitess never refuse it. But with autocommit on, they keep a savepoint only inside a transaction.
    async fn is_in_transaction(connection: &mut MySqlConnection) -> Result<bool, StoreError> {
        let server = connection.fetch_one("SELECT CONCAT(@@autocommit, ' ', @@version)").await;
        let server: String = server.and_then(|row| row.try_get_unchecked(0)).map_err(store_error)?;
        if let Some(("1" | "ON", version)) = server.split_once(' ')
            && (version.contains("TiDB") || version.contains("Vitess"))
        {
            return match connection.execute("SAVEPOINT snowmint; RELEASE SAVEPOINT snowmint").await {
                Err(Error::Database(refusal)) if refusal.message().contains("does not exist") => Ok(false),
                outcome => outcome.map(|_| true).map_err(store_error),
            };
        }
        match connection.execute("SET TRANSACTION READ WRITE").await {
            Err(error) if has_number(&error, TRANSACTION_IN_PROGRESS) => Ok(true),
            outcome => outcome.map(|_| false).map_err(store_error),
        }
    }
}

/// The row of [`HISTORY`], which is the same for all hosts that lead to one server.
pub(crate) async fn identity(
    connection: &mut MySqlConnection,
    deadline: Instant,
) -> Result<(String, Option<String>), StoreError> {
    let row = run_for_row(connection, HISTORY, deadline).await;
    row.and_then(|row| Ok((row.try_get_unchecked(0)?, row.try_get_unchecked(1)?))).map_err(store_error)
}

/// Refuses a server that can forget a write in a crash. It would come back under the same history, so nobody
/// would know to wait.
pub(crate) async fn check_server(
    connection: &mut MySqlConnection,
    deadline: Instant,
) -> Result<(), StoreError> {
    let row = run_for_row(connection, CHECK_SERVER, deadline).await.map_err(store_error)?;
    let number = |column: usize| row.try_get_unchecked::<i64, _>(column).map_err(store_error);
    // An administrator's account could write to a replica all the same.
    if number(0)? != 0 {
        return Err(StoreError::retryable("the server is read-only"));
    }
    let (flush, sync_binlog) = (number(1)?, number(2)?);
    let engine: Option<String> = row.try_get_unchecked(3).map_err(store_error)?;
    let (fault, remedy) = match engine {
        // MariaDB's 3 syncs more often than 1 does.
        _ if !matches!(flush, 1 | 3) => (format!("innodb_flush_log_at_trx_commit is {flush}"), "set it to 1"),
        _ if sync_binlog != 1 => {
            (format!("the binary log is on and sync_binlog is {sync_binlog}"), "set it to 1")
        }
        Some(engine) if !engine.eq_ignore_ascii_case("InnoDB") => {
            (format!("the engine of snowmint_leases is {engine}"), "change it to InnoDB")
        }
        _ => return Ok(()),
    };
    Err(StoreError::fatal(format_args!("{fault}, so a crash could lose leases unnoticed: {remedy}")))
}

/// A table that has not been created yet has no rows.
async fn rows_unless_missing(
    connection: &mut MySqlConnection,
    select: &str,
    deadline: Instant,
) -> Result<Vec<MySqlRow>, StoreError> {
    match run(connection, select, deadline).await {
        Err(error) if has_number(&error, NO_SUCH_TABLE) => Ok(Vec::new()),
        rows => rows.map_err(store_error),
    }
}

async fn run_for_row(
    connection: &mut MySqlConnection,
    select: &str,
    deadline: Instant,
) -> Result<MySqlRow, Error> {
    run(connection, select, deadline).await?.pop().ok_or(Error::RowNotFound)
}

/// Runs `statements` as one transaction, whatever the session's `autocommit`. Since the commit travels with
/// them, a client that is paused never holds a row's lock.
async fn run(
    connection: &mut MySqlConnection,
    statements: &str,
    deadline: Instant,
) -> Result<Vec<MySqlRow>, Error> {
    loop {
        let limit = most_of_time_left(deadline).as_secs().clamp(1, 3600);
        let request = format!(
            "{SAVE_SETTINGS}; SET {OUR_SETTINGS}, innodb_lock_wait_timeout = {limit}, lock_wait_timeout = {limit};
            START TRANSACTION; {statements}; COMMIT; {RESTORE_SETTINGS}"
        );
        let error = match connection.fetch_all(AssertSqlSafe(request)).await {
            Err(error) if has_number(&error, NO_SUCH_TABLE) || has_number(&error, DEADLOCK) => error,
            // After any other error the connection is closed, which rolls back too.
            outcome => return outcome,
        };
        // The server skipped all that came after the failed statement.
        connection.execute(AssertSqlSafe(format!("ROLLBACK; {RESTORE_SETTINGS}"))).await?;
        if !has_number(&error, DEADLOCK) {
            return Err(error);
        }
    }
}

fn history_in(row: Option<MySqlRow>) -> Result<Option<History>, Error> {
    let row = row.ok_or(Error::RowNotFound)?;
    let history = History::new(row.try_get_unchecked::<String, _>(0)?);
    Ok(Some(match row.try_get_unchecked::<Option<String>, _>(1)? {
        Some(created) => history.part("table", created),
        None => history,
    }))
}

fn literal(value: impl AsRef<[u8]>) -> String {
    format!("x'{}'", hex::encode(value))
}

fn has_number(error: &Error, number: u16) -> bool {
    let refusal =
        error.as_database_error().and_then(|refusal| refusal.try_downcast_ref::<MySqlDatabaseError>());
    refusal.is_some_and(|refusal| refusal.number() == number)
}
