//! What only ZooKeeper can get wrong.

use store_tests::{Kind::ZooKeeper, fresh_namespace, patiently};

use super::security::{assert_refused, assert_writes};

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_chroot_holds_namespaces_of_its_own() {
    let open = |path: &str| ZooKeeper.open(&ZooKeeper.url(&ZooKeeper.address(), path));
    let (parent, name) = (fresh_namespace(), fresh_namespace());
    // Any znode can be a chroot, so another namespace's will do.
    let inside = open(&format!("snowmint/{parent}/{name}"));
    assert_refused(&inside, &format!("the chroot \"/snowmint/{parent}\" does not exist"));
    assert_writes(&open(&parent));

    assert_writes(&inside);
    assert_eq!(inside.get_many(&["key", "absent"], patiently()), Ok(vec![Some(b"value".to_vec()), None]));
    assert_eq!(
        open(&format!("snowmint/{parent}/misspelt")).other_namespaces(patiently()),
        Ok(vec![name.clone()])
    );
    assert_eq!(open(&name).get("key", patiently()), Ok(None));
    assert_eq!(open(&parent).get("snowmint", patiently()), Ok(Some(Vec::new())));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn znodes_that_were_created_later_are_another_history() {
    let history = || {
        let store = ZooKeeper.open(&ZooKeeper.fresh_url());
        store.swap_with_history("key", None, b"", patiently()).unwrap().1.unwrap()
    };
    let original = history();
    // Creation times have a step of one millisecond.
    std::thread::sleep(std::time::Duration::from_millis(2));
    assert!(!history().continues(&original));
}
