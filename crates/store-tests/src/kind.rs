//! etcd, ZooKeeper and PostgreSQL behind one face.

use std::fmt::Debug;

use snowmint::lease::{Store, StoreError};
use snowmint_etcd::EtcdStore;
use snowmint_postgres::PostgresStore;
use snowmint_zookeeper::ZooKeeperStore;

use crate::servers::setting;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Etcd,
    ZooKeeper,
    Postgres,
}

/// Empty, and within what the etcd user `app` may touch.
pub fn fresh_namespace() -> String {
    format!("secure-{:x}", fastrand::u64(..))
}

impl Kind {
    pub fn scheme(self) -> &'static str {
        match self {
            Self::Etcd => "etcd",
            Self::ZooKeeper => "zk",
            Self::Postgres => "postgres",
        }
    }

    /// The server that asks for neither TLS nor a password.
    pub fn address(self) -> String {
        setting(match self {
            Self::Etcd => "ETCD",
            Self::ZooKeeper => "ZOOKEEPER",
            Self::Postgres => "POSTGRES_ADDRESS",
        })
    }

    pub fn secure_address(self) -> String {
        match self {
            Self::Etcd => setting("ETCD_SECURE"),
            Self::ZooKeeper => setting("ZOOKEEPER_SECURE"),
            Self::Postgres => self.address(),
        }
    }

    pub fn url(self, hosts: &str, namespace: &str) -> String {
        match self {
            Self::Postgres => format!("postgres://snowmint@{hosts}/snowmint?namespace={namespace}"),
            _ => format!("{}://{hosts}/{namespace}", self.scheme()),
        }
    }

    /// A fresh namespace on the plain server.
    pub fn fresh_url(self) -> String {
        self.url(&self.address(), &fresh_namespace())
    }

    /// With TLS. `login` is `USER` or `USER:PASSWORD`.
    pub fn secure_url(self, login: &str, hosts: &str, namespace: &str, ca: &str) -> String {
        match self {
            Self::Postgres => {
                format!("postgres://{login}@{hosts}/secure?namespace={namespace}&sslrootcert={ca}")
            }
            _ => format!("{}://{login}@{hosts}/{namespace}?ca={ca}", self.scheme()),
        }
    }

    pub fn open(self, url: &str) -> Box<dyn Store> {
        self.open_with_debug(url).unwrap().0
    }

    /// The store and its `Debug` output.
    pub fn open_with_debug(self, url: &str) -> Result<(Box<dyn Store>, String), StoreError> {
        fn shown(store: impl Store + Debug) -> (Box<dyn Store>, String) {
            let debug = format!("{store:?}");
            (Box::new(store), debug)
        }
        match self {
            Self::Etcd => EtcdStore::new(url).map(shown),
            Self::ZooKeeper => ZooKeeperStore::new(url).map(shown),
            Self::Postgres => PostgresStore::new(url).map(shown),
        }
    }
}
