//! Why settings were refused, or gave no generator.

use std::{error::Error, fmt};

use super::key::{KEYS, PREFIX, SECRETS};
use crate::{BuildError, lease::LeaseError};

pub(super) type Cause = Box<dyn Error + Send + Sync>;

/// A [`Config`](super::Config) could not be read, or no generator could be started from it.
///
/// ```
/// use snowmint::{Config, ConfigErrorKind};
///
/// let error = Config::default().with_vars([("SNOWMINT_LAYUOT", "tsid")]).unwrap_err();
/// assert_eq!(error.kind(), ConfigErrorKind::UnknownKey);
/// assert!(error.to_string().contains("SNOWMINT_LAYUOT"));
/// ```
#[derive(Debug)]
pub struct ConfigError(Problem);

/// What a [`ConfigError`] is about.
///
/// ```
/// use snowmint::{Config, ConfigErrorKind};
///
/// assert_eq!(Config::default().build().unwrap_err().kind(), ConfigErrorKind::Combination);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConfigErrorKind {
    /// A `SNOWMINT_*` variable is not a setting.
    UnknownKey,
    /// A setting's value cannot be read, or the lease URL gave no store.
    BadValue,
    /// A setting is missing, or does not go with the others or with the call.
    Combination,
    /// The generator did not start. [`ConfigError::build_error`] or [`ConfigError::lease_error`] has the details.
    Start,
}

#[derive(Debug)]
pub(super) enum Problem {
    UnknownVariable(String),
    BadValue { name: String, cause: Cause },
    Unopened(Cause),
    NoNode,
    LeaseNotUsed,
    NeedsLease(&'static str),
    FieldsWithoutLayout,
    Start(Cause),
}

impl ConfigError {
    pub(super) fn start(cause: impl Into<Cause>) -> Self {
        Self(Problem::Start(cause.into()))
    }

    /// What went wrong, for a program to act on.
    pub fn kind(&self) -> ConfigErrorKind {
        match self.0 {
            Problem::UnknownVariable(_) => ConfigErrorKind::UnknownKey,
            Problem::BadValue { .. } | Problem::Unopened(_) => ConfigErrorKind::BadValue,
            Problem::NoNode
            | Problem::LeaseNotUsed
            | Problem::NeedsLease(_)
            | Problem::FieldsWithoutLayout => ConfigErrorKind::Combination,
            Problem::Start(_) => ConfigErrorKind::Start,
        }
    }

    /// Why a generator with a fixed node did not start, if that is what went wrong.
    ///
    /// ```
    /// use snowmint::{BuildErrorKind, Config};
    ///
    /// let error = Config::default().with_vars([("SNOWMINT_NODE", "1024")])?.build().unwrap_err();
    /// assert_eq!(error.build_error().map(|cause| cause.kind()), Some(BuildErrorKind::Settings));
    /// # Ok::<(), snowmint::ConfigError>(())
    /// ```
    pub fn build_error(&self) -> Option<&BuildError> {
        if let Problem::Start(cause) = &self.0 { cause.downcast_ref() } else { None }
    }

    /// Why no node could be leased, if that is what went wrong.
    ///
    /// ```
    /// use snowmint::Config;
    /// use snowmint::lease::{LeaseErrorKind, MemoryStore, StoreError};
    ///
    /// let config = Config::default().with_vars([("SNOWMINT_LEASE", "memory:")])?;
    /// let error = config.build_with(|_| Ok::<_, StoreError>(MemoryStore::new())).unwrap_err();
    /// assert_eq!(error.lease_error().map(|cause| cause.kind()), Some(LeaseErrorKind::NoNamespace));
    /// # Ok::<(), snowmint::ConfigError>(())
    /// ```
    pub fn lease_error(&self) -> Option<&LeaseError> {
        if let Problem::Start(cause) = &self.0 { cause.downcast_ref() } else { None }
    }
}

impl From<Problem> for ConfigError {
    fn from(problem: Problem) -> Self {
        Self(problem)
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Problem::UnknownVariable(name) => {
                let known = KEYS.map(|(key, _)| key.to_uppercase()).join(", ") + ", " + &SECRETS.join(", ");
                write!(f, "{} is not a setting: after {PREFIX} comes one of {known}", name.escape_debug())
            }
            Problem::BadValue { name, cause } => write!(f, "{name}: {cause}"),
            Problem::Unopened(cause) => write!(f, "lease: {cause}"),
            Problem::NoNode => write!(
                f,
                "set node or lease (SNOWMINT_NODE or SNOWMINT_LEASE): there is no default node, since two \
                 processes on one node repeat IDs"
            ),
            Problem::LeaseNotUsed => {
                write!(
                    f,
                    "lease is set, but `Config::build` takes only a fixed node; `Config::build_with` leases"
                )
            }
            Problem::NeedsLease(key) => write!(f, "{key} is set, but lease is not"),
            Problem::FieldsWithoutLayout => {
                write!(
                    f,
                    "node is given by its fields, so its number depends on the lease's namespace; set layout too"
                )
            }
            Problem::Start(cause) => cause.fmt(f),
        }
    }
}

impl Error for ConfigError {
    /// The message includes the cause, so this is only what lies behind that cause.
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match &self.0 {
            Problem::BadValue { cause, .. } | Problem::Unopened(cause) | Problem::Start(cause) => {
                cause.source()
            }
            _ => None,
        }
    }
}
