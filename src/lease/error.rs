//! Why a lease operation failed.

use std::{error::Error, fmt, time::Duration};

use super::store::StoreError;

/// A lease could not be taken or released, or a namespace could not be managed. The message says what to do.
///
/// ```
/// use snowmint::lease::{LeaseErrorKind, MemoryStore};
///
/// let error = snowmint::Generator::builder().lease(MemoryStore::new()).unwrap_err();
/// assert_eq!((error.kind(), error.retry_after()), (LeaseErrorKind::NoNamespace, None));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeaseError {
    kind: LeaseErrorKind,
    message: String,
    retry_after: Option<Duration>,
}

/// The cause of a [`LeaseError`].
///
/// ```
/// use snowmint::lease::{self, LeaseErrorKind, MemoryStore, Namespace};
///
/// let too_many = Namespace::new(snowmint::Layout::DEFAULT).nodes(0..=1024);
/// assert_eq!(lease::init(&MemoryStore::new(), &too_many).unwrap_err().kind(), LeaseErrorKind::Settings);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LeaseErrorKind {
    /// A setting is wrong, or differs from the namespace's.
    Settings,
    /// The namespace has not been initialised.
    NoNamespace,
    /// A record is damaged, missing or of a newer format.
    Damaged,
    /// No slot is free, or none may be taken yet because the namespace is in quarantine.
    NoSlot,
    /// The store did not answer, or refused.
    Store,
    /// The clock is far ahead of the store's, behind the `after` ID, or outside the layout's range.
    Clock,
    /// The lease belongs to the process that this one was forked from.
    Forked,
    /// The operating system gave no thread or no randomness.
    System,
}

impl LeaseError {
    pub(crate) fn new(kind: LeaseErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), retry_after: None }
    }

    pub(super) fn settings(message: impl fmt::Display) -> Self {
        Self::new(LeaseErrorKind::Settings, message)
    }

    pub(crate) fn retry(self, after: Duration) -> Self {
        Self { retry_after: Some(after), ..self }
    }

    /// The cause.
    pub fn kind(&self) -> LeaseErrorKind {
        self.kind
    }

    /// When it is worth trying again, or `None` if someone has to change something first.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }
}

impl fmt::Display for LeaseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Error for LeaseError {}

impl From<StoreError> for LeaseError {
    fn from(error: StoreError) -> Self {
        if error.is_retryable() {
            let message =
                format!("the lease store did not answer: {error}; check that it is running and reachable");
            Self::new(LeaseErrorKind::Store, message).retry(Duration::from_secs(1))
        } else {
            Self::new(LeaseErrorKind::Store, format_args!("cannot use the lease store: {error}"))
        }
    }
}
