//! From a lease URL to a store.

use snowmint::lease::{LeaseError, LeaseErrorKind, Store};

use crate::failure::{CREATE, Failure};

/// The URL may hold a password, so no message repeats it.
pub fn open(url: &str) -> Result<Box<dyn Store>, Failure> {
    snowmint_url::open(url).map_err(Failure::usage)
}

/// A missing namespace is most often a wrong path, so name it. Only a file URL is sure to hold no password.
pub fn failure_at(url: &str) -> impl FnOnce(LeaseError) -> Failure {
    move |error| match error.kind() {
        LeaseErrorKind::NoNamespace if url.starts_with("file:") => {
            Failure::failed(format_args!("{url:?}: {error}")).with_hint(CREATE)
        }
        _ => error.into(),
    }
}
