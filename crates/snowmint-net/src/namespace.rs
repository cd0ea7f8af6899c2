//! Names that cannot reach outside their own place in a store.

use std::fmt;

use snowmint::lease::StoreError;

use crate::url::{is_plain, quoted};

const LONGEST: usize = 64;

/// The name of a namespace. The rule is the same in every store.
#[derive(Clone)]
pub struct Namespace {
    name: String,
    is_named: bool,
}

impl Namespace {
    /// Where etcd and ZooKeeper keep all namespaces.
    pub const ROOT: &str = "/snowmint";

    /// How many other namespaces an error names at most.
    pub const MOST_LISTED: usize = 20;

    /// Checks the name.
    pub fn new(name: &str) -> Result<Self, StoreError> {
        check("namespace", name).map(|()| Self { name: name.into(), is_named: true })
    }

    /// `new`, for a URL's parameter. Without one, the name is `default`.
    pub fn from_parameter(name: Option<&str>) -> Result<Self, StoreError> {
        name.map_or_else(|| Ok(Self { name: "default".into(), is_named: false }), Self::new)
    }

    /// False if the URL gave no name.
    pub fn is_named(&self) -> bool {
        self.is_named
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
        &self.name
    }

    /// `/snowmint/NAME`
    pub fn path(&self) -> String {
        format!("{}/{}", Self::ROOT, self.name)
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
        "the {what} {} must be 1 to {LONGEST} ASCII letters, digits, '-', '_' or '.', and not start with '.'",
        quoted(name)
    )))
}

impl fmt::Debug for Namespace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}
