//! Which of sqlx's errors may pass by themselves.

use std::io::ErrorKind;

use snowmint::lease::StoreError;
use sqlx::{Error, error::DatabaseError};

pub(crate) fn store_error(error: Error) -> StoreError {
    match &error {
        Error::Database(refusal) => database_error(&**refusal),
        // This is how rustls refuses a certificate.
        Error::Io(cause) if cause.kind() == ErrorKind::InvalidData => {
            StoreError::fatal(format_args!("TLS failed: {cause}"))
        }
        Error::Io(cause) => StoreError::retryable(cause),
        // A connection that breaks during the handshake shows as a protocol error.
        Error::Protocol(_) | Error::PoolTimedOut => StoreError::retryable(error),
        Error::PoolClosed => StoreError::fatal("the pool is closed: release the generator before closing it"),
        _ => StoreError::fatal(error),
    }
}

fn database_error(refusal: &dyn DatabaseError) -> StoreError {
    #[cfg(feature = "mysql")]
    if let Some(refusal) = refusal.try_downcast_ref::<sqlx::mysql::MySqlDatabaseError>() {
        return match refusal.number() {
            // Too many connections: in all, for this user, and for this account in an hour.
            1040 | 1203 | 1226 => snowmint_net::too_busy(refusal.message()),
            _ if may_pass_in_mysql(refusal) => StoreError::retryable(refusal.message()),
            _ => StoreError::fatal(refusal.message()),
        };
    }
    snowmint_net::postgres::refusal(&refusal.code().unwrap_or_default(), refusal.message())
}

#[cfg(feature = "mysql")]
fn may_pass_in_mysql(refusal: &sqlx::mysql::MySqlDatabaseError) -> bool {
    match refusal.number() {
        // A lock was not had in time.
        1205 => true,
        // A primary that was demoted, or whose InnoDB is read-only.
        1036 | 1290 | 1792 | 1836 | 1874 => true,
        // The statement or its connection was killed, or ran out of time.
        1317 | 1927 | 1969 | 3024 | 4031 => true,
        // The classes for connections and shutdowns, and for rollbacks.
        _ => refusal.code().is_some_and(|state| state.starts_with("08") || state.starts_with("40")),
    }
}
