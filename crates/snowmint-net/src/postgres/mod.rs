//! The table and the SQL of both PostgreSQL stores, the one on tokio-postgres and the one on sqlx.
//!
//! Each request is one statement in a transaction of its own. So a pooler may move the connection between
//! requests, and a client that is paused never holds a row's lock.

mod evidence;

use snowmint::lease::StoreError;

pub use self::evidence::{Ask, Evidence, history};
use crate::too_busy;

/// Losing a race to create the table is an error, even with `IF NOT EXISTS`.
pub const CREATE: &str = "CREATE TABLE IF NOT EXISTS snowmint_leases (
    namespace text, key text, value bytea NOT NULL, PRIMARY KEY (namespace, key))";

/// Takes the namespace and the keys (`text[]`). Gives a row of key and value for each key that exists.
pub const SELECT: &str = "SELECT key, value FROM snowmint_leases WHERE namespace = $1 AND key = ANY ($2)";

/// Takes the namespace. Gives a row with the name of each other one, up to `Namespace::MOST_LISTED`.
pub fn other_namespaces() -> String {
    format!(
        "SELECT namespace FROM snowmint_leases WHERE key = 'namespace' AND namespace <> $1 ORDER BY 1 LIMIT {}",
        crate::Namespace::MOST_LISTED
    )
}

/// Gives two booleans: the server is read-only, and the table is unlogged.
pub const CHECK_SERVER: &str = "SELECT current_setting('transaction_read_only') = 'on',
    EXISTS (SELECT FROM pg_class WHERE oid = to_regclass('snowmint_leases') AND relpersistence = 'u')";

/// The message for a table that [`CHECK_SERVER`] found to be unlogged.
pub const UNLOGGED: &str =
    "snowmint_leases is unlogged, so a crash would empty it: run ALTER TABLE snowmint_leases SET LOGGED";

/// The two kinds of compare-and-swap. Both take the namespace, the keys (`text[]`) and their new values
/// (`bytea[]`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Write {
    /// Of keys that must be absent.
    Insert,
    /// Of keys that must hold the values in a fourth parameter (`bytea[]`).
    Update,
}

/// The statement gives one row: the keys that it wrote (`text[]`), and the text for [`history`].
pub fn write(kind: Write, evidence: &Evidence) -> String {
    let change = match kind {
        Write::Insert => {
            "INSERT INTO snowmint_leases AS lease (namespace, key, value)
            SELECT $1, swap.key, swap.new FROM durable, unnest($2::text[], $3::bytea[]) AS swap (key, new)
            ON CONFLICT DO NOTHING"
        }
        Write::Update => {
            "UPDATE snowmint_leases AS lease SET value = swap.new
            FROM durable, unnest($2::text[], $3::bytea[], $4::bytea[]) AS swap (key, new, expected)
            WHERE lease.namespace = $1 AND lease.key = ANY ($2) AND lease.key = swap.key AND lease.value = swap.expected"
        }
    };
    let history = evidence.expression();
    // `durable` is a SET LOCAL: whatever the defaults, the commit waits, and warns if it stops waiting.
    format!(
        "WITH durable AS (
            SELECT set_config('synchronous_commit', 'on', true), set_config('client_min_messages', 'warning', true)
        ), written AS ({change} RETURNING lease.key)
        SELECT ARRAY (SELECT key FROM written), {history}"
    )
}

/// The server's refusal with this SQLSTATE and message.
pub fn refusal(code: &str, message: &str) -> StoreError {
    // Out of memory, out of connections, and PgBouncer's words for that.
    if matches!(code, "53200" | "53300") || message.contains("no more connections allowed") {
        too_busy(message)
    } else if may_pass(code, message) {
        StoreError::retryable(message)
    } else {
        StoreError::fatal(message)
    }
}

fn may_pass(code: &str, message: &str) -> bool {
    match code {
        // The disk is full, and the database was dropped.
        "53100" | "57P04" => false,
        // A protocol violation. PgBouncer gives this one code to all of its own errors.
        "08P01" => !["authentication failed", "no such", "SSL required", "unsupported startup parameter"]
            .iter()
            .any(|text| message.contains(text)),
        // A primary that was demoted, a failed transaction that a pool's last user left open, and a lock timeout.
        "25006" | "25P02" | "55P03" => true,
        // The classes for connections, rollbacks, resources and shutdowns.
        _ => ["08", "40", "53", "57"].iter().any(|class| code.starts_with(class)),
    }
}
