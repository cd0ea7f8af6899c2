//! What only etcd can get wrong.

use store_tests::{
    Kind::Etcd,
    fresh_namespace, patiently,
    servers::{Server, action, authority},
    wait_until,
};

use super::security::assert_writes;

/// Newer servers refuse with another code than this one. `offline/etcd_replies.rs` has their reply.
#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_learner_is_passed_over() {
    let voter = action("new_etcd", &["etcd-growing"]);
    let learner = action("new_etcd_learner", &["etcd-growing"]);
    let alone = Etcd.open(&Etcd.url(&learner, "x"));
    // Until it has heard from the leader, it refuses for that reason.
    wait_until("the learner refuses as a learner", || {
        let error = alone.get("key", patiently()).unwrap_err();
        assert!(error.is_retryable(), "{error}");
        error.to_string().contains("learner")
    });
    assert_writes(&Etcd.open(&Etcd.url(&format!("{learner},{voter}"), "x")));
}

/// etcd's tokens expire. Changing its users disturbs other logins, so this has a server to itself.
#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_void_token_is_replaced_within_the_call() {
    let server = Server::start("etcd", "etcd-tokens-secure");
    let as_root = |arguments: &[&str]| server.action("etcd_root", arguments);
    let add_user = || {
        as_root(&["user", "add", "brief:secret"]);
        as_root(&["user", "grant-role", "brief", "app"]);
    };
    add_user();
    let store =
        Etcd.open(&Etcd.secure_url("brief:secret", server.address(), &fresh_namespace(), &authority("ca")));
    assert_eq!(store.compare_and_swap("key", None, b"1", patiently()), Ok(true));

    as_root(&["user", "delete", "brief"]);
    add_user();
    assert_eq!(store.compare_and_swap("key", Some(b"1"), b"2", patiently()), Ok(true));
}
