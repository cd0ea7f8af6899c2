//! HTTP replies that a healthy etcd does not give.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::TcpListener,
    thread,
};

use snowmint::lease::StoreError;
use store_tests::{Kind, child::with_environment, patiently};

/// Gives one reply, and returns its address. `head` is the status and any headers.
fn serve(head: &str, body: &str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let reply = format!("HTTP/1.1 {head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    thread::spawn(move || {
        let mut client = BufReader::new(listener.accept()?.0);
        client.skip_until(b'}')?;
        client.get_mut().write_all(reply.as_bytes())?;
        io::copy(&mut client, &mut io::sink())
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
