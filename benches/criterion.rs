//! Every contestant under criterion, to compare a change with a saved baseline.
#![allow(missing_docs, reason = "criterion's macros make public items")]

mod support;

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use support::{contestants, harness::thread_counts, text};

fn minting(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("mint");
    for contestant in contestants::all() {
        for threads in thread_counts().into_iter().filter(|threads| *threads <= contestant.most_threads) {
            group.throughput(Throughput::Elements(threads as u64 * contestant.ids_per_call));
            group.bench_function(BenchmarkId::new(contestant.name, threads), |bencher| {
                bencher.iter_custom(|calls| contestant.run.time(threads, calls));
            });
        }
    }
}

fn text_forms(criterion: &mut Criterion) {
    for pair in text::pairs() {
        let mut group = criterion.benchmark_group(pair.name);
        group.throughput(Throughput::Elements(text::BATCH as u64));
        group.bench_function("snowmint", |bencher| bencher.iter_custom(&pair.ours));
        group.bench_function(pair.peer_name, |bencher| bencher.iter_custom(&pair.peer));
    }
}

criterion_group! {
    name = benches;
    // Few, long samples: more threads than cores must each get several time slices.
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(2));
    targets = minting, text_forms
}
criterion_main!(benches);
