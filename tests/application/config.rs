//! Settings from variables. Those from files are tested in crates/integration-tests.

use std::{error::Error, time::Duration};

use snowmint::{
    Config, ConfigError, ConfigErrorKind, Generator, Layout,
    lease::{self, MemoryStore, Namespace, StoreError},
};

use crate::support::{assert_says, ms};

/// Lines of `NAME=VALUE`, without the prefix.
fn read(lines: &[&str]) -> Result<Config, ConfigError> {
    let pairs = lines.iter().map(|line| line.split_once('=').unwrap());
    Config::default().with_vars(pairs.map(|(name, value)| (format!("SNOWMINT_{name}"), value)))
}

fn store() -> MemoryStore {
    let store = MemoryStore::new();
    lease::init(&store, &Namespace::new(Layout::JS_SAFE)).unwrap();
    store
}

fn open(url: &str) -> Result<MemoryStore, StoreError> {
    if url == "memory:" { Ok(store()) } else { Err(StoreError::fatal("no such store")) }
}

#[test]
fn every_setting_reaches_the_builder() {
    let config = read(&[
        "LAYOUT=js-safe",
        "MAX_LEAD= 5ms\r",
        "MAX_WAIT=0",
        "REFUSE_ROLLBACK=1m 30s",
        "SPREAD_SEQUENCE=TRUE",
        "TICKER=1",
        "TRUST_COUNTER=100ms",
    ]);
    let by_hand = Generator::builder()
        .layout(Layout::JS_SAFE)
        .max_lead(ms(5))
        .max_wait(Duration::ZERO)
        .refuse_rollback(ms(90_000))
        .spread_sequence(true)
        .ticker(true)
        .trust_counter(ms(100));
    assert_eq!(format!("{:?}", config.unwrap().builder()), format!("{by_hand:?}"));
    assert_eq!(format!("{:?}", Config::default().builder()), format!("{:?}", Generator::builder()));
}

#[test]
fn a_node_is_a_number_a_block_or_fields() {
    for (text, nodes) in [("35", 35..=35), ("8 - 15", 8..=15), ("worker=4, datacenter=1", 36..=36)] {
        let config = read(&[&format!("NODE={text}")]).unwrap();
        assert_eq!(config.nodes().unwrap(), Some(nodes.clone()));
        assert_eq!(config.build().unwrap().stats().nodes(), nodes);
    }
    let layout_comes_later = read(&["NODE=shard=5000", "LAYOUT=instagram"]).unwrap();
    assert_eq!(layout_comes_later.nodes().unwrap(), Some(5000..=5000));
}

#[test]
fn a_lease_url_is_opened_with_the_node_and_the_window() {
    let ids = read(&["LEASE=memory:", "NODE=9", "LEASE_WINDOW=50s"]).unwrap().build_with(open).unwrap();
    assert_eq!((ids.stats().node(), ids.layout()), (9, &Layout::JS_SAFE));
    let too_long = read(&["LEASE=memory:", "LEASE_WINDOW=2h"]).unwrap().build_with(open).unwrap_err();
    assert!(too_long.lease_error().is_some() && too_long.build_error().is_none());
    assert_says(too_long, &["7200s"]);
    let fixed = read(&["NODE=37"]).unwrap().build_with(open).unwrap();
    assert_eq!((fixed.stats().node(), fixed.stats().lease_time_left()), (37, None));
}

#[test]
fn with_a_lease_a_node_is_still_a_number_a_block_or_fields() {
    let open = |_: &str| {
        let store = MemoryStore::new();
        lease::init(&store, &Namespace::new(Layout::JS_SAFE).block(8)).map(|_| store)
    };
    let start = |node| read(&["LEASE=memory:", &format!("NODE={node}")]).unwrap().build_with(open);
    for node in ["8-15", "9", "node=9"] {
        assert_eq!(start(node).unwrap().stats().nodes(), 8..=15, "{node}");
    }
    assert_says(start("8-11").unwrap_err(), &["blocks of 8", "8-15"]);
    assert_says(read(&["LEASE=memory:", "NODE=node=9"]).unwrap().nodes().unwrap_err(), &["set layout too"]);
}

#[test]
fn lease_wait_outlasts_a_holder() {
    let store = store();
    let start = |lines| {
        let config = read(lines).unwrap();
        config.builder().lease(config.lease(store.clone()).unwrap())
    };
    let holder = start(&["NODE=3"]).unwrap();
    std::thread::scope(|scope| {
        // Without the setting, this would give up after 400 ms.
        let next = scope.spawn(|| start(&["NODE=3", "LEASE_WINDOW=300ms", "LEASE_WAIT=1m"]));
        std::thread::sleep(ms(1000));
        holder.release().unwrap();
        assert_eq!(next.join().unwrap().unwrap().stats().node(), 3);
    });
}

#[test]
fn a_bad_value_is_named_with_its_variable_and_cause() {
    for (line, words) in [
        ("LAYOUT=jssafe", "SNOWMINT_LAYOUT: \"jssafe\" is not a layout"),
        ("NODE=-1", "SNOWMINT_NODE: \"-1\" is not a number"),
        ("NODE=15-8", "\"15-8\" is not"),
        ("NODE=web-3", "\"web-3\" is not"),
        ("NODE=worker=x", "\"worker=x\" is not"),
        ("MAX_LEAD=5", "SNOWMINT_MAX_LEAD: \"5\" is not a duration: give a number and a unit"),
        ("MAX_WAIT=-1s", "negative"),
        ("TICKER=\x1b[2J", "SNOWMINT_TICKER: \"\\u{1b}[2J\" is not true or false"),
    ] {
        let error = read(&[line]).unwrap_err();
        assert_eq!(error.kind(), ConfigErrorKind::BadValue);
        assert_says(error, &[words]);
    }
    assert!(read(&["LAYOUT=jssafe"]).unwrap_err().source().is_none(), "the message has the cause already");
}

#[test]
fn settings_that_give_no_generator_say_why() {
    for (lines, kind, words) in [
        (&[][..], ConfigErrorKind::Combination, "no default node"),
        (&["NODE=1", "LEASE_WINDOW=5s"], ConfigErrorKind::Combination, "lease_window is set"),
        (&["NODE=1", "LEASE_SKEW=5s"], ConfigErrorKind::Combination, "lease_skew is set"),
        (&["LEASE=memory:", "LEASE_SKEW=25h"], ConfigErrorKind::Start, "skew"),
        (&["NODE=8-15", "LEASE=memory:"], ConfigErrorKind::Start, "single nodes"),
        (&["NODE=rack=1", "LEASE=memory:"], ConfigErrorKind::Start, "\"rack\""),
        (&["NODE=worker=32,datacenter=0"], ConfigErrorKind::BadValue, "node: worker 32 does not fit"),
        (&["LEASE=other:"], ConfigErrorKind::BadValue, "lease: no such store"),
        (&["NODE=1", "TRUST_COUNTER=2s"], ConfigErrorKind::Start, "trust_counter 2s"),
        (&["NODE=1024"], ConfigErrorKind::Start, "node 1024 does not fit"),
    ] {
        let error = read(lines).unwrap().build_with(open).unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert_says(error, &[words]);
    }
}

#[test]
fn a_node_that_was_meant_to_be_leased_is_never_used_as_a_fixed_one() {
    assert_says(read(&["NODE=1", "LEASE=memory:"]).unwrap().build().unwrap_err(), &["lease is set"]);
}

#[test]
fn an_unknown_variable_is_refused_unless_it_is_empty_or_anothers() {
    assert_says(read(&["MAXLEAD=5ms"]).unwrap_err(), &["SNOWMINT_MAXLEAD is not a setting", "MAX_LEAD"]);
    let passed_over =
        ["NODE=", "LEASE= ", "LEASE_PASSWORD=x", "PUBLIC_KEYS=x", "SERVICE_HOST=x", "ETCD_PORT_2379_TCP=x"];
    assert_eq!(read(&passed_over).unwrap().with_vars([("NODE", "x")]).unwrap(), Config::default());
}

#[cfg(unix)]
#[test]
fn bytes_that_are_not_text_matter_only_in_our_variables() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};
    let read = |name| Config::default().with_vars([(name, OsStr::from_bytes(b"file:\xff"))]);
    assert_says(read("SNOWMINT_LEASE").unwrap_err(), &["SNOWMINT_LEASE: it is not UTF-8"]);
    assert_eq!(read("HOME").unwrap(), Config::default());
}

#[test]
fn debug_hides_the_lease_url() {
    let config = read(&["LEASE=postgres://app:hunter2@db/shop"]).unwrap();
    assert_eq!(config.lease_url(), Some("postgres://app:hunter2@db/shop"));
    assert!(!format!("{config:?}").contains("hunter2"));
}
