//! What the store trait asks for.

use std::time::{Duration, Instant, SystemTime};

use snowmint::{
    Generator, Layout,
    lease::{self, Lease, Namespace, SlotState, Swap, conformance},
};
use store_tests::{Kind, Link, Proxy, calls_of_a_start, fresh_namespace, patiently, wait_until};

fn conforms(kind: Kind) {
    let url = kind.fresh_url();
    conformance::check(|| kind.open(&url)).unwrap();
}
on_each_server!(conforms);

fn tells_the_time(kind: Kind) {
    let store = kind.open(&kind.fresh_url());
    assert_eq!(store.compare_and_swap("key", None, b"", patiently()), Ok(true));
    let before = SystemTime::now();
    let theirs = store.now(patiently()).unwrap().unwrap();
    let slack = Duration::from_secs(2);
    assert!((before - slack..SystemTime::now() + slack).contains(&theirs), "{theirs:?} at {before:?}");
}
on_each_server!(tells_the_time);

fn a_start_takes_seven_calls_at_most(kind: Kind) {
    let url = kind.fresh_url();
    lease::init(&kind.open(&url), &Namespace::new(Layout::DEFAULT).nodes(0..=63)).unwrap();
    let calls = calls_of_a_start(kind.open(&url));
    assert!(calls.len() <= 7, "{calls:?}");
}
on_each_server!(a_start_takes_seven_calls_at_most);

fn fails_over_and_reconnects(kind: Kind) {
    let proxies = [(); 3].map(|()| Proxy::to(&kind.address()));
    let store = kind.open(&kind.url(&proxies.each_ref().map(Proxy::address).join(","), &fresh_namespace()));
    let swap = |from: Option<&[u8]>, to: &[u8]| {
        store.compare_and_swap("key", from, to, Instant::now() + Duration::from_secs(12))
    };
    assert_eq!(swap(None, b"1"), Ok(true));

    proxies[0].set(Link::Silent);
    proxies[1].set(Link::Closed);
    assert_eq!(swap(Some(b"1"), b"2"), Ok(true));

    proxies[0].set(Link::Closed);
    proxies[2].cut_until_noticed(&store);
    proxies[1].set(Link::Open);
    assert_eq!(swap(Some(b"2"), b"3"), Ok(true));
}
on_each_server!(fails_over_and_reconnects);

fn namespaces_and_labels_stay_data(kind: Kind) {
    let (name, label) = (fresh_namespace(), "'); DROP TABLE snowmint_leases; -- ../\"");
    let open = |name: &str| kind.open(&kind.url(&kind.address(), name));
    let lease = Lease::new(open(&name)).create_if_missing(one_node()).label(label);
    let _ids = Generator::builder().lease(lease).unwrap();
    assert_eq!(lease::list(&open(&name)).unwrap().slots()[0].note(), label);

    let neighbour = open(&format!("{name}-a"));
    assert_eq!(neighbour.compare_and_swap("b", None, b"theirs", patiently()), Ok(true));
    for key in ["b", "a-b", &format!("../{name}-a/b")] {
        assert!(!matches!(open(&name).get(key, patiently()), Ok(Some(_))), "{key} reached the neighbour");
    }
}
on_each_server!(namespaces_and_labels_stay_data);

/// More slots than one request takes, so that every store has to cut its batches.
fn a_whole_namespace_is_made_listed_and_fenced(kind: Kind) {
    let store = kind.open(&kind.fresh_url());
    let count =
        |state| lease::list(&store).unwrap().slots().iter().filter(|slot| slot.state() == state).count();
    lease::init(&store, &Namespace::new(Layout::DEFAULT).nodes(0..=299)).unwrap();
    assert_eq!(count(SlotState::Free), 300);
    lease::fence(&store, Duration::from_secs(3600)).unwrap();
    assert_eq!(count(SlotState::Ahead), 300);

    let names: Vec<String> = (0..300).map(|at| format!("key-{at}")).collect();
    let keys: Vec<&str> = names.iter().map(String::as_str).collect();
    let swaps: Vec<_> = keys.iter().map(|key| Swap::new(key, None, b"")).collect();
    assert!(store.swap_many(&swaps, patiently()).unwrap().len() >= 100);
    assert!(store.get_many(&keys, patiently()).unwrap().len() >= 100);
}
on_each_server!(a_whole_namespace_is_made_listed_and_fenced);

fn works_inside_tokio(kind: Kind) {
    let url = kind.fresh_url();
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let store = kind.open(&url);
        lease::init(&store, &one_node()).unwrap();
        let released = Generator::builder().lease(kind.open(&url)).unwrap();
        let first = released.next_id().unwrap();
        released.release().unwrap();
        let dropped = Generator::builder().lease(kind.open(&url)).unwrap();
        assert!(dropped.next_id().unwrap() > first);
        drop(dropped);
        wait_until("the drop has released it", || {
            lease::list(&store).unwrap().slots()[0].state() == SlotState::Free
        });
        // More calls than a task's budget allows between two yields.
        for _ in 0..200 {
            assert_eq!(store.get("absent", patiently()), Ok(None));
        }
    });
}
on_each_server!(works_inside_tokio);

fn one_node() -> Namespace {
    Namespace::new(Layout::DEFAULT).nodes(0..=0)
}
