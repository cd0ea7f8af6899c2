//! Namespaces that have all nodes with one leading field.

use snowmint::{
    Layout,
    lease::{self, Growth, MemoryStore, Namespace},
};

use crate::support::assert_says;

fn layout() -> Layout {
    "time:41,shard:3,region:2,zone:2,seq:10,host:3,tag=shard".parse().unwrap()
}

fn init(store: &MemoryStore, fields: &[(&str, u64)]) -> Result<(), lease::LeaseError> {
    lease::init(store, &Namespace::new(layout()).region(fields))
}

#[test]
fn a_region_is_never_left() {
    let store = MemoryStore::new();
    for _ in 0..2 {
        init(&store, &[("region", 1)]).unwrap();
    }
    lease::init(&store, &Namespace::new(layout())).unwrap();
    assert_says(init(&store, &[("region", 2)]).unwrap_err(), &["exists with nodes 32 to 63"]);
    for (nodes, stray) in [(31..=63, "node 31"), (32..=64, "node 64")] {
        assert_says(lease::grow(&store, &Growth::new().nodes(nodes)).unwrap_err(), &[stray, "region=1"]);
    }
    assert_says(lease::assign(&store, 64, "postgres").unwrap_err(), &["node 64", "region=1"]);
    lease::assign(&store, 63, "postgres").unwrap();
    lease::grow(&store, &Growth::new().max_window(std::time::Duration::from_secs(90))).unwrap();
    let listing = lease::list(&store).unwrap();
    assert_eq!((listing.nodes(), listing.region(), listing.slots().len()), (32..=63, Some("region=1"), 32));
}

#[test]
fn a_namespace_can_grow_to_a_region_but_is_not_one_by_chance() {
    let with_nodes = || {
        let store = MemoryStore::new();
        lease::init(&store, &Namespace::new(layout()).nodes(32..=63)).unwrap();
        store
    };
    let plain = with_nodes();
    lease::grow(&plain, &Growth::new().nodes(0..=63)).unwrap();
    assert_says(init(&plain, &[("region", 1)]).unwrap_err(), &["exists with nodes 0 to 63"]);

    let bound = with_nodes();
    lease::grow(&bound, &Growth::new().region(&[("region", 1)])).unwrap();
    assert_says(lease::grow(&bound, &Growth::new().nodes(0..=63)).unwrap_err(), &["another region"]);
}

#[test]
fn a_region_is_given_by_the_leading_node_fields() {
    let store = MemoryStore::new();
    for name in ["zone", "shard", "seq", "continent"] {
        assert_says(init(&store, &[(name, 1)]).unwrap_err(), &["leading node fields", name]);
    }
    assert_says(init(&store, &[("region", 4)]).unwrap_err(), &["region 4", "0 to 3"]);
    assert_says(init(&store, &[("region", 1), ("region", 2)]).unwrap_err(), &["region"]);
    init(&store, &[("zone", 2), ("Region", 1)]).unwrap();
    assert_eq!(lease::list(&store).unwrap().nodes(), 48..=55);
}
