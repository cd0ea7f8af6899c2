//! Which of the client's errors may pass by themselves.

use redis::{ErrorKind, RedisError};
use snowmint::lease::StoreError;
use snowmint_net::{PASSWORD_VARIABLE, too_busy, transport_error};

pub(crate) const CLUSTER_MODE: &str =
    "the server is in cluster mode, which is not supported: use one primary and its replicas";

pub(crate) fn store_error(error: RedisError) -> StoreError {
    let detail = error.detail().unwrap_or_default();
    match error.code() {
        Some("NOAUTH") => StoreError::fatal(format_args!(
            "the server wants a password: set {PASSWORD_VARIABLE}, or write :PASSWORD@HOST"
        )),
        Some("MOVED" | "ASK" | "CLUSTERDOWN") => StoreError::fatal(CLUSTER_MODE),
        // It is starting, is a replica, lacks replicas, or is being failed over.
        Some(code @ ("LOADING" | "READONLY" | "MASTERDOWN" | "NOREPLICAS" | "TRYAGAIN" | "UNBLOCKED")) => {
            StoreError::retryable(format_args!("{code} {detail}"))
        }
        // It runs another's script, or has no free connection.
        code if code == Some("BUSY") || is_full(&error) => too_busy(detail),
        Some("ERR") if detail.starts_with("unknown command") => {
            // The rest of the message repeats the request.
            StoreError::fatal(detail.split(',').next().unwrap_or_default())
        }
        Some(code) => StoreError::fatal(format_args!("{code} {detail}")),
        None if matches!(error.kind(), ErrorKind::Io | ErrorKind::Parse) => transport_error(&error),
        None => StoreError::fatal(error),
    }
}

pub(crate) fn is_full(error: &RedisError) -> bool {
    error.detail().is_some_and(|detail| detail.contains("max number of clients"))
}
