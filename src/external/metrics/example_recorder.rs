// A recorder that keeps gauges, for the doc examples of `snowmint::metrics`, which include this file. A real
// exporter would slow down every build of this crate's tests.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, atomic::Ordering},
};

use metrics::{Counter, Gauge, Histogram, Key, KeyName, Metadata, SharedString, Unit, atomics::AtomicU64};

#[derive(Clone, Default)]
struct Gauges(Arc<Mutex<HashMap<String, Arc<AtomicU64>>>>);

fn install_recorder() -> Gauges {
    let gauges = Gauges::default();
    assert!(metrics::set_global_recorder(gauges.clone()).is_ok());
    gauges
}

impl Gauges {
    fn gauge(&self, name: &str) -> f64 {
        f64::from_bits(self.0.lock().unwrap()[name].load(Ordering::Acquire))
    }
}

impl metrics::Recorder for Gauges {
    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}

    fn register_counter(&self, _: &Key, _: &Metadata<'_>) -> Counter {
        Counter::noop()
    }

    fn register_gauge(&self, key: &Key, _: &Metadata<'_>) -> Gauge {
        let labels: String = key.labels().map(|label| format!(" {}={}", label.key(), label.value())).collect();
        Gauge::from_arc(self.0.lock().unwrap().entry(format!("{}{labels}", key.name())).or_default().clone())
    }

    fn register_histogram(&self, _: &Key, _: &Metadata<'_>) -> Histogram {
        Histogram::noop()
    }
}
