//! etcd's tokens expire. Changing its users disturbs other logins, so this has a test binary to itself.

use store_tests::{
    Kind::Etcd,
    fresh_namespace, patiently,
    servers::{authority, etcdctl},
};

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_void_token_is_replaced_within_the_call() {
    let name = fresh_namespace();
    let login = format!("{name}:secret");
    let add_user = || {
        etcdctl(&["user", "add", &login]);
        etcdctl(&["user", "grant-role", &name, "app"]);
    };
    add_user();
    let store = Etcd.open(&Etcd.secure_url(&login, &Etcd.secure_address(), &name, &authority("ca")));
    assert_eq!(store.compare_and_swap("key", None, b"1", patiently()), Ok(true));

    etcdctl(&["user", "delete", &name]);
    add_user();
    assert_eq!(store.compare_and_swap("key", Some(b"1"), b"2", patiently()), Ok(true));
}
