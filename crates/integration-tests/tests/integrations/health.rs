//! `Stats` as JSON, and as Prometheus metrics.

use std::{
    thread,
    time::{Duration, Instant, UNIX_EPOCH},
};

use metrics_exporter_prometheus::PrometheusBuilder;
use serde_json::json;
use snowmint::{
    Generator, Layout, ManualClock,
    lease::{Fault, Lease, MemoryStore, Namespace},
    metrics::Publisher,
};

/// Has borrowed 3 ticks, and then failed 2 calls.
fn busy_generator() -> Generator {
    let clock = ManualClock::new(UNIX_EPOCH + Duration::from_secs(1735689600));
    let builder = Generator::builder().layout(Layout::JS_SAFE).max_lead(Duration::from_millis(3));
    let ids = builder.clock(clock).build(7).unwrap();
    assert_eq!((0..4 * 128 + 2).filter(|_| ids.try_next_id().is_err()).count(), 2);
    ids
}

fn scrape(publishers: &[Publisher]) -> String {
    let recorder = PrometheusBuilder::new().build_recorder();
    metrics::with_local_recorder(&recorder, || publishers.iter().for_each(Publisher::publish));
    recorder.handle().render()
}

fn value(scraped: &str, series: &str) -> Option<f64> {
    scraped.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
}

/// The limit is far above any real delay, so it catches hangs and says nothing about speed.
#[track_caller]
fn eventually(condition: impl Fn() -> bool) {
    let limit = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < limit, "it never happened");
        thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn golden_json() {
    let expected = json!({
        "ready": true, "node": 7, "last_node": 7, "waits": 0, "failed_calls": 2, "borrowed_ticks": 3,
        "busy_ticks": 4, "rollbacks": 0, "lead_ms": 3, "layout_last_time": "2093-09-06T15:47:35.551Z",
        "lease_time_left_ms": null, "lease_error": null,
        "renewals": 0, "failed_renewals": 0, "node_changes": 0, "lost_writes": 0,
    });
    assert_eq!(json!(busy_generator().stats()), expected);
}

#[test]
fn golden_metrics_of_a_fixed_node() {
    let publisher = Publisher::new(&busy_generator());
    // Publishing twice must not count anything twice.
    let scraped = scrape(&[publisher.clone(), publisher]);
    let mut series: Vec<&str> = scraped.lines().filter(|line| line.starts_with("snowmint")).collect();
    series.sort();
    let expected = [
        "snowmint_borrowed_ticks_total 3",
        "snowmint_busy_ticks_total 4",
        "snowmint_clock_rollbacks_total 0",
        "snowmint_failed_calls_total 2",
        "snowmint_layout_end_timestamp_seconds 3903090455.551",
        "snowmint_lead_seconds 0.003",
        "snowmint_node 7",
        "snowmint_ready 1",
        "snowmint_waits_total 0",
    ];
    assert_eq!(series, expected);
    assert!(scraped.contains("# HELP snowmint_waits_total Calls") && scraped.contains("waits_total counter"));
}

#[test]
fn labels_keep_two_generators_apart() {
    let generators = [("busy", busy_generator()), ("idle", snowmint::testing::generator())];
    let scraped = scrape(&generators.map(|(name, ids)| Publisher::new(&ids).label("generator", name)));
    assert_eq!(value(&scraped, "snowmint_failed_calls_total{generator=\"busy\"}"), Some(2.0));
    assert_eq!(value(&scraped, "snowmint_failed_calls_total{generator=\"idle\"}"), Some(0.0));
}

/// The only test that installs a recorder for the whole process.
#[test]
fn a_thread_publishes_a_lease_through_an_outage() {
    let prometheus = PrometheusBuilder::new().install_recorder().unwrap();
    let now = |series| value(&prometheus.render(), series).unwrap();
    let store = MemoryStore::new();
    let lease = Lease::new(store.clone()).create_if_missing(Namespace::new(Layout::DEFAULT));
    let ids = Generator::builder().lease(lease.window(Duration::from_millis(600))).unwrap();
    let publishing = Publisher::new(&ids).every(Duration::ZERO).unwrap();
    eventually(|| {
        now("snowmint_lease_renewals_total") > 0.0 && now("snowmint_lease_time_left_seconds") > 0.0
    });

    store.set_fault(Some(Fault::Unreachable));
    eventually(|| now("snowmint_ready") == 0.0 && now("snowmint_lease_failed_renewals_total") > 0.0);
    let stats = json!(ids.stats());
    assert!(stats["lease_error"].is_string() && stats["lease_time_left_ms"] == 0, "{stats}");

    store.set_fault(None);
    eventually(|| now("snowmint_ready") == 1.0);
    assert_eq!([now("snowmint_lease_node_changes_total"), now("snowmint_lease_lost_writes_total")], [0.0; 2]);

    drop(publishing);
    ids.release().unwrap();
    // A thread with the same interval shows that a publisher which was left would have had its chances.
    let _witness = Publisher::new(&ids).label("role", "witness").every(Duration::ZERO).unwrap();
    for failed in 1..=5 {
        assert!(ids.next_id().is_err());
        eventually(|| now("snowmint_failed_calls_total{role=\"witness\"}") == f64::from(failed));
    }
    assert_eq!(now("snowmint_failed_calls_total"), 0.0, "it went on publishing");
}
