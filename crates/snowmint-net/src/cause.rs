//! From a client's chain of errors to a store's one.

use std::{error::Error, io, iter};

use snowmint::lease::StoreError;

/// A failure below the store's protocol. It may pass by itself, unless TLS refused the server.
pub fn transport_error(error: &(dyn Error + 'static)) -> StoreError {
    let mut message = String::new();
    for cause in iter::successors(Some(error), |error| next_cause(*error)) {
        if let Some(refusal) = cause.downcast_ref::<rustls::Error>() {
            return StoreError::fatal(format_args!("TLS failed: {refusal}"));
        }
        let text = cause.to_string();
        if message.is_empty() {
            message = text;
        } else if !message.contains(&text) {
            message = format!("{message}: {text}");
        }
    }
    StoreError::retryable(message)
}

/// `io::Error::source` skips the error that it wraps.
fn next_cause<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
        Some(wrapped) => Some(wrapped),
        None => error.source(),
    }
}
