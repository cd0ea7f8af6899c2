//! A generator's [`Stats`], published through the [metrics](https://docs.rs/metrics) crate.
//!
//! Minting does nothing for this. A [`Publisher`] takes a snapshot when it is asked to, and hands it to the
//! installed recorder. That must be one of metrics 0.25: with another version a program compiles, but nothing
//! is published.
//!
//! | name | type | from |
//! |---|---|---|
//! | `snowmint_ready` | gauge, 0 or 1 | [`Stats::is_ready`] |
//! | `snowmint_node` | gauge | [`Stats::node`] |
//! | `snowmint_lead_seconds` | gauge | [`Stats::lead`] |
//! | `snowmint_layout_end_timestamp_seconds` | gauge | [`Stats::layout_last_time`] |
//! | `snowmint_waits_total` | counter | [`Stats::waits`] |
//! | `snowmint_failed_calls_total` | counter | [`Stats::failed_calls`] |
//! | `snowmint_borrowed_ticks_total` | counter | [`Stats::borrowed_ticks`] |
//! | `snowmint_busy_ticks_total` | counter | [`Stats::busy_ticks`] |
//! | `snowmint_clock_rollbacks_total` | counter | [`Stats::rollbacks`] |
//! | `snowmint_lease_time_left_seconds` | gauge | [`Stats::lease_time_left`] |
//! | `snowmint_lease_renewals_total` | counter | [`Stats::renewals`] |
//! | `snowmint_lease_failed_renewals_total` | counter | [`Stats::failed_renewals`] |
//! | `snowmint_lease_node_changes_total` | counter | [`Stats::node_changes`] |
//! | `snowmint_lease_lost_writes_total` | counter | [`Stats::lost_writes`] |
//!
//! A generator with a fixed node has no `snowmint_lease_*` metrics.

use std::{
    io,
    sync::mpsc::{self, RecvTimeoutError},
    thread::{self, JoinHandle},
    time::Duration,
};

use ::metrics::{Key, Label, Level, Metadata, Recorder, with_recorder};

use crate::{Generator, Stats};

/// So that an interval of zero does not take a whole core.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);

/// Publishes one generator's metrics. It holds a clone of the generator.
///
/// Where your own handler renders the metrics, call [`publish`](Self::publish) first. Where the exporter
/// serves or pushes them by itself, use [`every`](Self::every).
///
/// ```
/// use snowmint::{Generator, metrics::Publisher};
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/external/metrics/example_recorder.rs"));
///
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let recorder = install_recorder();
/// // With your exporter's recorder installed, such as that of metrics-exporter-prometheus:
/// Publisher::new(&Generator::new(35)?).label("generator", "orders").publish();
/// assert_eq!(recorder.gauge("snowmint_node generator=orders"), 35.0);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is published until `publish` or `every`"]
pub struct Publisher {
    ids: Generator,
    labels: Vec<Label>,
}

impl Publisher {
    /// A publisher without labels.
    pub fn new(ids: &Generator) -> Self {
        Self { ids: ids.clone(), labels: Vec::new() }
    }

    /// Adds a label to every metric. Two generators in one process need labels that differ.
    pub fn label(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.labels.push(Label::new(name.into(), value.into()));
        self
    }

    /// Sets every metric to its present value.
    pub fn publish(&self) {
        let stats = self.ids.stats();
        with_recorder(|recorder| Sink { recorder, labels: &self.labels }.write(&stats));
    }

    /// Publishes now, and then at this interval (10 ms at least) from a thread, until the result is dropped.
    ///
    /// # Errors
    ///
    /// If the thread cannot be started.
    pub fn every(self, interval: Duration) -> io::Result<Publishing> {
        self.publish();
        let (stop, stopped) = mpsc::channel();
        let thread = thread::Builder::new().name("snowmint-metrics".into()).spawn(move || {
            while stopped.recv_timeout(interval.max(SHORTEST_INTERVAL)) == Err(RecvTimeoutError::Timeout) {
                self.publish();
            }
        })?;
        Ok(Publishing { stop, thread: Some(thread) })
    }
}

/// The thread of [`Publisher::every`]. Dropping this ends it.
///
/// ```
/// use snowmint::{Generator, metrics::Publisher};
/// use std::time::Duration;
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/external/metrics/example_recorder.rs"));
///
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let recorder = install_recorder();
/// let _publishing = Publisher::new(&Generator::new(35)?).every(Duration::from_secs(5))?;
/// assert_eq!(recorder.gauge("snowmint_ready"), 1.0);
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use = "publishing stops when this is dropped"]
pub struct Publishing {
    stop: mpsc::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Drop for Publishing {
    fn drop(&mut self) {
        // Either fails only if the recorder panicked, and that has been reported.
        let _ = self.stop.send(());
        // The thread's clone may be the generator's last, and must release the lease before `main` returns.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Sink<'a> {
    recorder: &'a dyn Recorder,
    labels: &'a [Label],
}

static METADATA: Metadata<'static> = Metadata::new("snowmint", Level::INFO, Some(module_path!()));

impl Sink<'_> {
    fn write(&self, stats: &Stats) {
        let layout_end = Duration::from_millis(stats.layout_last_time().unix_ms());
        self.gauge(
            "snowmint_ready",
            "1 if a call would get an ID, at worst in the next tick",
            stats.is_ready().into(),
        );
        self.gauge("snowmint_node", "The node number", stats.node() as f64);
        self.gauge("snowmint_lead_seconds", "How far IDs are ahead of the clock", stats.lead().as_secs_f64());
        self.gauge("snowmint_layout_end_timestamp_seconds", "When the layout ends", layout_end.as_secs_f64());
        self.counter("snowmint_waits_total", "Calls that had to wait", stats.waits());
        self.counter("snowmint_failed_calls_total", "Calls that returned an error", stats.failed_calls());
        self.counter("snowmint_borrowed_ticks_total", "Ticks opened early", stats.borrowed_ticks());
        self.counter("snowmint_busy_ticks_total", "Ticks that were more than half used", stats.busy_ticks());
        self.counter(
            "snowmint_clock_rollbacks_total",
            "Times that the wall clock was behind an issued ID",
            stats.rollbacks(),
        );

        let Some(time_left) = stats.lease_time_left().map(|left| left.as_secs_f64()) else { return };
        self.gauge("snowmint_lease_time_left_seconds", "Minting time left without a renewal", time_left);
        self.counter("snowmint_lease_renewals_total", "Renewals that succeeded", stats.renewals());
        self.counter("snowmint_lease_failed_renewals_total", "Renewals that failed", stats.failed_renewals());
        self.counter("snowmint_lease_node_changes_total", "Moves to another node", stats.node_changes());
        self.counter(
            "snowmint_lease_lost_writes_total",
            "Signs that the store lost writes",
            stats.lost_writes(),
        );
    }

    fn gauge(&self, name: &'static str, description: &'static str, value: f64) {
        self.recorder.describe_gauge(name.into(), None, description.into());
        self.recorder.register_gauge(&Key::from_parts(name, self.labels.to_vec()), &METADATA).set(value);
    }

    fn counter(&self, name: &'static str, description: &'static str, total: u64) {
        self.recorder.describe_counter(name.into(), None, description.into());
        self.recorder
            .register_counter(&Key::from_parts(name, self.labels.to_vec()), &METADATA)
            .absolute(total);
    }
}
