//! From a lease URL to a store.

use snowmint::lease::{FileStore, LeaseError, LeaseErrorKind, Store};

use crate::failure::Failure;

/// The store, if its cargo feature is on.
macro_rules! open_with {
    ($feature:literal, $store:expr) => {{
        #[cfg(feature = $feature)]
        return Ok(Box::new($store.map_err(Failure::usage)?));
        #[cfg(not(feature = $feature))]
        Err(Failure::usage(concat!(
            "this build lacks that store: install snowmint-cli with --features ",
            $feature
        )))
    }};
}

/// The URL may hold a password, so no message repeats it.
pub fn open(url: &str) -> Result<Box<dyn Store>, Failure> {
    let (scheme, rest) = url.split_once(':').unwrap_or_default();
    match scheme.to_ascii_lowercase().as_str() {
        "file" => open_dir(rest),
        "etcd" => open_with!("etcd", snowmint_etcd::EtcdStore::new(url)),
        "zk" => open_with!("zookeeper", snowmint_zookeeper::ZooKeeperStore::new(url)),
        "postgres" | "postgresql" => open_with!("postgres", snowmint_postgres::PostgresStore::new(url)),
        _ => Err(Failure::usage(
            "a lease URL starts with file:, etcd://, zk:// or postgres://; for a directory, write file:DIR",
        )),
    }
}

/// A missing namespace is most often a wrong path, so name it. Only a file URL is sure to hold no password.
pub fn failure_at(url: &str) -> impl FnOnce(LeaseError) -> Failure {
    move |error| match error.kind() {
        LeaseErrorKind::NoNamespace if url.starts_with("file:") => {
            Failure::failed(format_args!("{url:?}: {error}"))
        }
        _ => error.into(),
    }
}

fn open_dir(path: &str) -> Result<Box<dyn Store>, Failure> {
    let dir = match path.strip_prefix("//") {
        Some(absolute) if absolute.starts_with('/') => absolute,
        Some(_) => {
            return Err(Failure::usage(
                "a file store is local: write file:DIR or file:///DIR, without a host",
            ));
        }
        None => path,
    };
    // A shell does not expand it after the colon, and a folder named ~ would be private to one directory.
    if dir == "~" || dir.starts_with("~/") {
        return Err(Failure::usage(format_args!("the ~ in {dir:?} is not expanded: write file:$HOME/...")));
    }
    Ok(Box::new(FileStore::new(dir).map_err(Failure::usage)?))
}
