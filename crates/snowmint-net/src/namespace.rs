//! Names that cannot reach outside their own place in a store.

use std::fmt;

use snowmint::lease::StoreError;

use crate::url::is_plain;

const LONGEST: usize = 64;

/// The name of a namespace. The rule is the same in every store.
pub struct Namespace(String);

impl Namespace {
    /// Where etcd and ZooKeeper keep all namespaces.
    pub const ROOT: &str = "/snowmint";

    /// Checks the name.
    pub fn new(name: &str) -> Result<Self, StoreError> {
        check("namespace", name).map(|()| Self(name.into()))
    }

    /// `new`, for a name that is a URL's path.
    pub fn from_path(path: &str) -> Result<Self, StoreError> {
        if path.is_empty() {
            return Err(StoreError::fatal("the URL has no namespace: write HOST:PORT/NAMESPACE"));
        }
        Self::new(path)
    }

    /// The name alone.
    pub fn name(&self) -> &str {
        &self.0
    }

    /// `/snowmint/NAME`
    pub fn path(&self) -> String {
        format!("{}/{}", Self::ROOT, self.0)
    }

    /// `/snowmint/NAME/KEY`
    pub fn path_of(&self, key: &str) -> Result<String, StoreError> {
        check("key", key).map(|()| format!("{}/{key}", self.path()))
    }
}

fn check(what: &str, name: &str) -> Result<(), StoreError> {
    if (1..=LONGEST).contains(&name.len()) && !name.starts_with('.') && name.chars().all(is_plain) {
        return Ok(());
    }
    Err(StoreError::fatal(format_args!(
        "the {what} {name:?} must be 1 to {LONGEST} ASCII letters, digits, '-', '_' or '.', and not start with '.'"
    )))
}

impl fmt::Debug for Namespace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
