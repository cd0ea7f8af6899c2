//! What the store trait asks for.

use std::time::{Duration, Instant, SystemTime};

use snowmint::{
    Generator, Layout,
    lease::{self, Lease, Namespace, SlotState, conformance},
};
use store_tests::{Kind, Link, Proxy, fresh_namespace, patiently};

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
        assert_ne!(lease::list(&store).unwrap().slots()[0].state(), SlotState::Held);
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
