//! The sqlx, Redis and Kubernetes stores against real servers that stay up. `faults` has the rest.

/// Makes a test for each constructor, of a function that takes an `Optional`.
macro_rules! on_each_store {
    ($check:ident) => {
        on_each_store!($check: postgres_pool PostgresPool, mysql_pool MySqlPool, mysql_url MySqlUrl,
            redis_client RedisClient, redis_url RedisUrl,
            kubernetes_client KubernetesClient, kubernetes_url KubernetesUrl);
    };
    ($check:ident: $($name:ident $kind:ident),+) => {
        mod $check {$(
            #[test]
            #[ignore = "needs scripts/servers.sh run"]
            fn $name() {
                super::$check(store_tests::optional::Optional::$kind);
            }
        )+}
    };
}

mod contract;
mod deploy;
mod forgotten_namespace;
mod kubernetes;
mod mysql;
mod postgres_pools;
mod redis;
mod urls;

use std::{fmt::Debug, time::Duration};

use snowmint::{
    Layout,
    lease::{Namespace, StoreError},
};

/// Short, since a new namespace in Redis waits for its largest window.
const WINDOW: Duration = Duration::from_secs(3);

fn one_node() -> Namespace {
    Namespace::new(Layout::DEFAULT).nodes(0..=0).max_window(WINDOW)
}

#[track_caller]
fn assert_fatal<T: Debug>(outcome: Result<T, StoreError>, cause: &str) {
    let error = outcome.unwrap_err();
    assert!(!error.is_retryable() && error.to_string().contains(cause), "{error:?}");
}

#[track_caller]
fn assert_retryable<T: Debug>(outcome: Result<T, StoreError>, cause: &str) {
    let error = outcome.unwrap_err();
    assert!(error.is_retryable() && error.to_string().contains(cause), "{error:?}");
}
