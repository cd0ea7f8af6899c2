//! HTTP replies that a healthy etcd does not give.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::TcpListener,
    thread,
};

use snowmint::lease::{History, StoreError};
use store_tests::{Kind, child::with_environment, patiently};

/// Gives one reply, and returns its address. `head` is the status and any headers.
fn serve(head: &str, body: &str) -> String {
    serve_each(&[(head, body)])
}

/// Gives each reply on a connection of its own.
fn serve_each(replies: &[(&str, &str)]) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let replies: Vec<String> = replies
        .iter()
        .map(|(head, body)| {
            format!("HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
        })
        .collect();
    thread::spawn(move || {
        replies.iter().try_for_each(|reply| {
            let mut client = BufReader::new(listener.accept()?.0);
            let is_get = client.fill_buf()?.starts_with(b"GET");
            client.skip_until(if is_get { b'\n' } else { b'}' })?;
            client.get_mut().write_all(reply.as_bytes())?;
            io::copy(&mut client, &mut io::sink()).map(drop)
        })
    });
    address
}

fn get_from(head: &str, body: &str) -> Result<Option<Vec<u8>>, StoreError> {
    Kind::Etcd.open(&Kind::Etcd.url(&serve(head, body), "x")).get("key", patiently())
}

const ABSENT: &str = r#"{"header":{}}"#;

#[test]
fn only_etcd_can_say_that_a_key_is_absent() {
    assert_eq!(get_from("200 OK", ABSENT), Ok(None));
    for (head, body) in [("200 OK", ""), ("200 OK", "{}"), ("200 OK", "<html>"), ("404 Not Found", "")] {
        let error = get_from(head, body).unwrap_err();
        assert!(!error.is_retryable() && error.to_string().contains("not from etcd"), "{error}");
    }
}

#[test]
fn passing_failures_are_told_from_lasting_ones() {
    for (code, message, is_retryable) in [
        (14, "etcdserver: no leader", true),
        (16, "etcdserver: invalid auth token", true),
        (3, "etcdserver: revision of auth store is old", true),
        (8, "etcdserver: too many requests", true),
        (8, "etcdserver: mvcc: database space exceeded", false),
        (9, "etcdserver: rpc not supported for learner", true),
        (9, "etcdserver: role name not found", false),
        (7, "etcdserver: permission denied", false),
    ] {
        let error =
            get_from("400 Bad Request", &format!(r#"{{"code":{code},"message":"{message}"}}"#)).unwrap_err();
        assert!(error.is_retryable() == is_retryable && error.to_string().contains(message), "{error:?}");
    }
    assert!(get_from("502 Bad Gateway", "<html>").unwrap_err().is_retryable());
}

#[test]
fn a_redirect_is_not_followed() {
    let head = format!("302 Found\r\nLocation: http://{}/", serve("200 OK", ABSENT));
    assert!(get_from(&head, "").unwrap_err().to_string().contains("HTTP 302"));
}

#[test]
fn a_proxy_in_the_environment_is_ignored() {
    let proxy = format!("http://{}", serve("403 Forbidden", ""));
    with_environment(&[("ALL_PROXY", &proxy), ("NO_PROXY", ""), ("no_proxy", "")], || {
        assert_eq!(get_from("200 OK", ABSENT), Ok(None));
    });
}

#[test]
fn a_learner_is_passed_over() {
    let learner =
        serve("400 Bad Request", r#"{"code":9,"message":"etcdserver: rpc not supported for learner"}"#);
    let store =
        Kind::Etcd.open(&Kind::Etcd.url(&format!("{learner},{}", serve_each(&[("200 OK", ABSENT); 2])), "x"));
    assert_eq!(store.get("key", patiently()), Ok(None));
}

#[test]
fn a_refusal_that_concerns_tls_says_so() {
    for (body, advice) in [
        ("Client sent an HTTP request to an HTTPS server.", "add tls=true"),
        ("CommonName of client sending a request against gateway will be ignored", "has a Common Name"),
    ] {
        let error = get_from("400 Bad Request", body).unwrap_err();
        assert!(!error.is_retryable() && error.to_string().contains(advice), "{error:?}");
    }
}

#[test]
fn a_user_who_may_not_see_the_status_gets_what_the_metrics_show() {
    let written = ("200 OK", r#"{"header":{"cluster_id":"1","revision":"50"},"succeeded":true}"#);
    let denied = ("403 Forbidden", r#"{"code":7,"message":"etcdserver: permission denied"}"#);
    let metrics =
        "etcd_debugging_mvcc_current_revision 50\netcd_server_proposals_committed_total 1.234567e+06\n";
    for (reply, history) in
        [(("200 OK", metrics), Some(History::new("etcd 1").at(1_234_567))), (("404 Not Found", ""), None)]
    {
        let store = Kind::Etcd.open(&Kind::Etcd.url(&serve_each(&[written, denied, reply, reply]), "x"));
        let is_blind = history.is_none();
        assert_eq!(store.swap_with_history("key", None, b"", patiently()), Ok((true, history)));
        assert_eq!(store.shown_losses(patiently()).unwrap().unwrap().starts_with("nothing"), is_blind);
    }
}

#[test]
fn the_status_of_a_member_that_lacks_the_write_is_not_its_history() {
    let server = serve_each(&[
        ("200 OK", r#"{"header":{"cluster_id":"1","revision":"50"},"succeeded":true}"#),
        ("200 OK", r#"{"header":{"cluster_id":"1","revision":"49"},"raftIndex":"59"}"#),
        ("200 OK", r#"{"header":{"cluster_id":"1","revision":"50"},"raftIndex":"60"}"#),
    ]);
    let store = Kind::Etcd.open(&Kind::Etcd.url(&server, "x"));
    let history = History::new("etcd 1").at(60);
    assert_eq!(store.swap_with_history("key", None, b"", patiently()), Ok((true, Some(history))));
}

#[test]
fn fewer_keys_are_asked_for_where_transactions_must_be_smaller() {
    let server = serve_each(&[
        ("400 Bad Request", r#"{"code":3,"message":"etcdserver: too many operations in txn request"}"#),
        ("200 OK", r#"{"header":{},"responses":[{"response_range":{}}]}"#),
    ]);
    let store = Kind::Etcd.open(&Kind::Etcd.url(&server, "x"));
    assert_eq!(store.get_many(&["a", "b"], patiently()), Ok(vec![None]));
}
