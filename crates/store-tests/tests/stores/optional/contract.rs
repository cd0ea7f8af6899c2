//! What the store trait asks for.

use std::time::{Duration, Instant, SystemTime};

use snowmint::{
    Generator, Layout,
    lease::{self, Lease, Namespace, Slot, Store, conformance},
};
use store_tests::{
    Link, PATIENCE, Proxy, calls_of_a_start, fresh_namespace,
    optional::{Optional, RUNTIME, kubernetes_as},
    patiently, wait_until,
};

use super::{WINDOW, assert_retryable, one_node};

fn conforms(kind: Optional) {
    let url = kind.fresh_url();
    conformance::check(|| kind.open(&url)).unwrap();
}
on_each_store!(conforms);

fn tells_the_time(kind: Optional) {
    let store = kind.open(&kind.fresh_url());
    let before = SystemTime::now();
    let theirs = store.now(patiently()).unwrap().unwrap();
    let slack = Duration::from_secs(2);
    assert!((before - slack..SystemTime::now() + slack).contains(&theirs), "{theirs:?} at {before:?}");
}
on_each_store!(tells_the_time);

fn a_start_takes_seven_calls_at_most(kind: Optional) {
    let url = kind.fresh_url();
    lease::init_first_time(&kind.open(&url), &Namespace::new(Layout::DEFAULT).nodes(0..=15)).unwrap();
    let calls = calls_of_a_start(kind.open(&url));
    assert!(calls.len() <= 7, "{calls:?}");
}
on_each_store!(a_start_takes_seven_calls_at_most);

fn namespaces_and_keys_stay_apart(kind: Optional) {
    let name = fresh_namespace();
    let open = |name: &str| kind.open(&kind.url(&kind.address(), name));
    let (store, neighbour) = (open(&name), open(&format!("{name}-a")));
    assert_eq!(neighbour.compare_and_swap("b", None, b"theirs", patiently()), Ok(true));
    for key in ["b", "a-b", "-b", "b-", "x-bx", "-", &"k".repeat(64)] {
        let value = format!("{key}'); DROP TABLE snowmint_leases; -- $1 \\").into_bytes();
        assert_eq!(store.compare_and_swap(key, None, &value, patiently()), Ok(true), "{key}");
        assert_eq!(store.get(key, patiently()), Ok(Some(value)));
    }
    assert_eq!(neighbour.get("b", patiently()), Ok(Some(b"theirs".to_vec())));
}
on_each_store!(namespaces_and_keys_stay_apart);

fn leases_on_a_runtime_with_one_thread(kind: Optional) {
    let url = kind.fresh_url();
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let lease = || Lease::new(kind.open_in_this_runtime(&url)).window(WINDOW).wait_for_slot(PATIENCE);
        let first = Generator::builder().lease_async(lease().create_if_missing(one_node())).await.unwrap();
        let id = first.next_id().unwrap();
        first.release_async().await.unwrap();
        let second = Generator::builder().lease_async(lease()).await.unwrap();
        assert!(second.next_id().unwrap() > id);
        second.release_async().await.unwrap();
    });
}
on_each_store!(leases_on_a_runtime_with_one_thread);

fn keeps_deadlines_and_reconnects(kind: Optional) {
    let (proxy, name) = (Proxy::to(&kind.address()), fresh_namespace());
    let store: Box<dyn Store> = if kind == Optional::KubernetesClient {
        let _context = RUNTIME.enter();
        Box::new(kubernetes_as("orders", proxy.address(), &name))
    } else {
        kind.open(&kind.url(proxy.address(), &name))
    };
    assert_eq!(store.compare_and_swap("key", None, b"1", patiently()), Ok(true));

    proxy.set(Link::Silent);
    let soon = || Instant::now() + Duration::from_millis(300);
    wait_until("the cut is noticed", || store.get("key", soon()).is_err());
    assert_retryable(store.get("key", soon()), "timed out");
    assert_retryable(store.compare_and_swap("key", Some(b"0"), b"2", soon()), "timed out");
    assert_retryable(store.now(soon()), "timed out");

    proxy.set(Link::Open);
    assert_eq!(store.compare_and_swap("key", Some(b"1"), b"2", patiently()), Ok(true));
}
on_each_store!(keeps_deadlines_and_reconnects: postgres_pool PostgresPool, mysql_pool MySqlPool,
    mysql_url MySqlUrl, redis_client RedisClient, redis_url RedisUrl, kubernetes_client KubernetesClient);

/// That is more slots than the SQL and Kubernetes stores write in one call.
fn fences_and_lists_150_nodes(kind: Optional) {
    let store = kind.open(&kind.fresh_url());
    lease::init(&store, &Namespace::new(Layout::DEFAULT).nodes(0..=149)).unwrap();
    lease::fence(&store, Duration::ZERO).unwrap();
    let listing = lease::list(&store).unwrap();
    assert!(listing.slots().iter().filter(|slot| slot.note() == "fence").map(Slot::node).eq(0..150));
}
on_each_store!(fences_and_lists_150_nodes: postgres_pool PostgresPool, mysql_url MySqlUrl,
    redis_url RedisUrl, kubernetes_url KubernetesUrl);
