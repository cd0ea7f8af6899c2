//! Servers that accept a connection and never answer.

use std::{
    thread,
    time::{Duration, Instant},
};

use snowmint::lease::StoreError;
use store_tests::{Kind, Link, Proxy, for_each_store, patiently};

const ALLOWED: Duration = Duration::from_millis(300);
/// Below any timeout of the clients' own.
const LATE: Duration = Duration::from_secs(5);

#[track_caller]
fn assert_times_out<T>(call: impl FnOnce(Instant) -> Result<T, StoreError>) {
    let started = Instant::now();
    let error = call(started + ALLOWED).err().unwrap();
    assert!(error.is_retryable() && error.to_string().contains("timed out"), "{error}");
    assert!(started.elapsed() < LATE, "the call took {:?}", started.elapsed());
}

fn every_call_keeps_its_deadline(kind: Kind) {
    let server = Proxy::dead_end(Link::Silent);
    let store = kind.open(&kind.url(server.address(), "x"));
    thread::scope(|scope| {
        scope.spawn(|| assert_times_out(|deadline| store.get("key", deadline)));
        scope.spawn(|| assert_times_out(|deadline| store.compare_and_swap("key", None, b"new", deadline)));
        scope.spawn(|| assert_times_out(|deadline| store.now(deadline)));
    });
}
for_each_store!(every_call_keeps_its_deadline);

fn a_store_can_be_built_called_and_dropped_in_a_task(kind: Kind) {
    let server = Proxy::dead_end(Link::Silent);
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let store = kind.open(&kind.url(server.address(), "x"));
        assert_times_out(|deadline| store.get("key", deadline));
    });
}
for_each_store!(a_store_can_be_built_called_and_dropped_in_a_task);

fn an_error_names_every_server_and_no_password(kind: Kind) {
    let servers = [Proxy::dead_end(Link::Closed), Proxy::dead_end(Link::Closed)];
    let hosts = servers.each_ref().map(Proxy::address);
    let store = kind.open(&format!("{}://u:hunter2@{}/x", kind.scheme(), hosts.join(",")));
    let error = store.get("key", patiently()).unwrap_err();
    let message = error.to_string();
    assert!(error.is_retryable(), "{message}");
    assert!(hosts.iter().all(|host| message.contains(host)) && !message.contains("hunter"), "{message}");
}
for_each_store!(an_error_names_every_server_and_no_password);
