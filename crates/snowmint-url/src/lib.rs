//! Open any [snowmint] lease store from its URL, so that the store is a matter of configuration.
//!
//! | URL | cargo feature |
//! |---|---|
//! | `file:DIR` | always there |
//! | `etcd://HOST/NAMESPACE` | `etcd` |
//! | `k8s://KUBE_NAMESPACE/NAMESPACE` | `kubernetes` |
//! | `mysql://USER@HOST/DATABASE?namespace=NAME`, or `mariadb://` | `mysql` |
//! | `postgres://USER@HOST/DATABASE?namespace=NAME`, or `postgresql://` | `postgres` |
//! | `redis://HOST/DATABASE?namespace=NAME`, or `rediss://` | `redis` |
//! | `zk://HOST/NAMESPACE` | `zookeeper` |
//!
//! No feature is on by default. A program that chooses k8s-openapi's API version itself turns on
//! `kubernetes-own-api` instead of `kubernetes`.
//!
//! ```
//! use snowmint::lease::{self, Namespace};
//! use snowmint::{Generator, Layout};
//!
//! # let dir = tempfile::tempdir()?;
//! # let url = format!("file:{}", dir.path().display());
//! let store = snowmint_url::open(&url)?;
//! lease::init(&store, &Namespace::new(Layout::DEFAULT).nodes(7..=7))?; // once, when deploying
//!
//! let ids = Generator::builder().lease(store)?;
//! assert_eq!(ids.stats().node(), 7);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use snowmint::lease::{FileStore, Store, StoreError};

/// The store, if its cargo feature is on. The error names `$name`, which is the feature to ask for.
macro_rules! open_with {
    ($feature:literal, $store:expr) => {
        open_with!($feature, $feature, $store)
    };
    ($name:literal, $feature:literal, $store:expr) => {{
        #[cfg(feature = $feature)]
        return Ok(Box::new($store?));
        #[cfg(not(feature = $feature))]
        Err(StoreError::fatal(concat!(
            "this build lacks that store: snowmint-url, or the command, needs the cargo feature ",
            $name
        )))
    }};
}

/// The store that `url` names. It connects when first used, and needs no async runtime of yours.
///
/// ```
/// let error = snowmint_url::open("/var/lib/leases").err().unwrap();
/// assert!(error.to_string().contains("write file:DIR"));
/// ```
///
/// # Errors
///
/// If no store has the URL's scheme, its cargo feature is off, or the store refuses the URL. The message never
/// holds the URL's password.
pub fn open(url: &str) -> Result<Box<dyn Store>, StoreError> {
    // The network stores trim the end too. A directory's name may end in a space.
    let (scheme, rest) = url.trim_start().split_once(':').unwrap_or_default();
    match scheme.to_ascii_lowercase().as_str() {
        "file" => open_dir(rest),
        "etcd" => open_with!("etcd", snowmint_etcd::EtcdStore::new(url)),
        "k8s" => {
            open_with!("kubernetes", "kubernetes-own-api", snowmint_kubernetes::KubernetesStore::new(url))
        }
        "mysql" | "mariadb" => open_with!("mysql", snowmint_sqlx::SqlxStore::mysql_url(url)),
        "postgres" | "postgresql" => open_with!("postgres", snowmint_postgres::PostgresStore::new(url)),
        "redis" | "rediss" => open_with!("redis", snowmint_redis::RedisStore::new(url)),
        "zk" => open_with!("zookeeper", snowmint_zookeeper::ZooKeeperStore::new(url)),
        // The URL may hold a password, so the message does not repeat it.
        _ => Err(StoreError::fatal(
            "a lease URL starts with file:, etcd://, zk://, postgres://, mysql://, redis:// or k8s://; \
             for a directory, write file:DIR",
        )),
    }
}

fn open_dir(path: &str) -> Result<Box<dyn Store>, StoreError> {
    let dir = match path.strip_prefix("//") {
        Some(absolute) if absolute.starts_with('/') => absolute,
        Some(_) => {
            return Err(StoreError::fatal(
                "a file store is local: write file:DIR or file:///DIR, without a host",
            ));
        }
        None => path,
    };
    // A shell does not expand it after the colon, and a folder named ~ would be private to one directory.
    if dir == "~" || dir.starts_with("~/") {
        return Err(StoreError::fatal(format_args!(
            "the ~ in {dir:?} is not expanded: write file:$HOME/..."
        )));
    }
    Ok(Box::new(FileStore::new(dir).map_err(StoreError::fatal)?))
}

#[cfg(test)]
mod tests {
    /// Each URL is malformed, so a store that is built in refuses it before it looks at the environment.
    #[test]
    fn a_store_that_is_not_built_in_names_its_feature() {
        for (url, feature, is_on) in [
            ("etcd:", "etcd", cfg!(feature = "etcd")),
            ("k8s:", "kubernetes", cfg!(feature = "kubernetes-own-api")),
            ("mariadb:", "mysql", cfg!(feature = "mysql")),
            ("PostgreSQL:", "postgres", cfg!(feature = "postgres")),
            ("rediss:", "redis", cfg!(feature = "redis")),
            ("zk:", "zookeeper", cfg!(feature = "zookeeper")),
        ] {
            let error = super::open(url).err().unwrap();
            assert_eq!(error.to_string().ends_with(&format!("cargo feature {feature}")), !is_on, "{error}");
        }
    }
}
