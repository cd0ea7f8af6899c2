//! Each store against a healthy server.

/// Makes three tests that need the servers.
macro_rules! on_each_server {
    ($check:ident) => {
        store_tests::for_each_store!(
            #[ignore = "needs scripts/servers.sh run"]
            $check
        );
    };
}

mod contract;
mod database;
mod etcd;
mod postgres;
mod postgres_urls;
mod security;
mod zookeeper;
