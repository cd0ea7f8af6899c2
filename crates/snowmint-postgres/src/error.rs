//! Which of the client's errors may pass by themselves.

use snowmint::lease::StoreError;
use snowmint_net::{PASSWORD_VARIABLE, postgres, transport_error};
use tokio_postgres::{Error, error::SqlState};

pub(crate) fn store_error(error: Error) -> StoreError {
    match error.as_db_error() {
        Some(refusal) => postgres::refusal(refusal.code().code(), refusal.message()),
        None => client_error(&error),
    }
}

/// Adds the way out to a refusal that concerns TLS.
pub(crate) fn connect_error(error: Error) -> StoreError {
    const ADVICE: [(&str, &str); 5] = [
        ("not valid for name", "use the name in the certificate, or sslmode=verify-ca with sslrootcert=FILE"),
        (
            "invalid peer certificate",
            "name the server's authority with sslrootcert=FILE, or encrypt without checking it with sslmode=no-verify",
        ),
        ("does not support TLS", "sslmode or PGSSLMODE asks for it"),
        ("no encryption", "if the server accepts only TLS, set sslmode=verify-full"),
        ("SSL required", "set sslmode=verify-full"),
    ];
    let failure = store_error(error);
    match ADVICE.iter().find(|(sign, _)| failure.to_string().contains(sign)) {
        Some((_, advice)) => StoreError::fatal(format_args!("{failure}; {advice}")),
        None => failure,
    }
}

/// Whether the server might accept the same login with TLS switched the other way. A wrong password or a
/// certificate that failed its check is no reason to try again in plain text.
pub(crate) fn may_be_about_encryption(error: &Error) -> bool {
    match error.as_db_error() {
        Some(refusal) => {
            *refusal.code() == SqlState::INVALID_AUTHORIZATION_SPECIFICATION
                || refusal.message().contains("SSL required")
        }
        None => {
            let message = transport_error(error).to_string();
            let is_unreadable = message.contains("UnsupportedCertVersion");
            error.to_string().contains("TLS handshake")
                && (is_unreadable || !message.contains("peer certificate"))
        }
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
