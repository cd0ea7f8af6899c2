//! Which of the client's errors may pass by themselves.

use snowmint::lease::StoreError;
use snowmint_net::{PASSWORD_VARIABLE, transport_error};
use tokio_postgres::{
    Error,
    error::{DbError, SqlState},
};

pub(crate) fn store_error(error: Error) -> StoreError {
    match error.as_db_error() {
        Some(refusal) if may_pass(refusal) => StoreError::retryable(refusal.message()),
        Some(refusal) => StoreError::fatal(refusal.message()),
        None => client_error(&error),
    }
}

fn may_pass(refusal: &DbError) -> bool {
    match *refusal.code() {
        SqlState::DISK_FULL | SqlState::DATABASE_DROPPED => false,
        // PgBouncer gives this one code to all of its own errors.
        SqlState::PROTOCOL_VIOLATION => !["authentication failed", "no such", "SSL required"]
            .iter()
            .any(|text| refusal.message().contains(text)),
        // A primary that was demoted, and a lock timeout.
        SqlState::READ_ONLY_SQL_TRANSACTION | SqlState::LOCK_NOT_AVAILABLE => true,
        // The classes for connections, rollbacks, resources and shutdowns.
        ref code => ["08", "40", "53", "57"].iter().any(|class| code.code().starts_with(class)),
    }
}

/// The client tells its own errors apart only in their text.
fn client_error(error: &Error) -> StoreError {
    const LASTING: [&str; 3] = ["does not support TLS", "invalid dns name", "authentication error"];
    let failure = transport_error(error);
    let message = failure.to_string();
    if message.contains("password missing") {
        StoreError::fatal(format_args!("the server wants a password: set {PASSWORD_VARIABLE} or PGPASSWORD"))
    } else if LASTING.iter().any(|text| message.contains(text)) {
        StoreError::fatal(message)
    } else {
        failure
    }
}
