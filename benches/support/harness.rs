//! Runs one contestant on several threads: for speed, for latency, and to check its IDs.

use std::{
    hint::black_box,
    sync::Barrier,
    thread,
    time::{Duration, Instant},
};

use super::stopwatch::Stopwatch;

/// The loops are compiled for each contestant, so no call in them goes through a pointer.
pub trait Run: Sync {
    /// From the first thread's start to the last one's end, with `calls` on each.
    fn time(&self, threads: usize, calls: u64) -> Duration;
    /// Every call's duration in nanoseconds, sorted. It includes one read of the counter.
    fn latencies(&self, threads: usize, calls: usize, pause: Duration) -> Vec<u64>;
    /// Each call's duration in nanoseconds, timer included, with a `pause` before each, on this thread.
    fn paced(&self, calls: usize, pause: &mut dyn FnMut()) -> Vec<u64>;
    fn results(&self, threads: usize, calls: usize) -> Vec<u64>;
}

/// A contestant is a function that makes each thread's minting closure.
impl<Make, Mint> Run for Make
where
    Make: Fn() -> Mint + Sync,
    Mint: FnMut() -> u64,
{
    fn time(&self, threads: usize, calls: u64) -> Duration {
        wake_up(self());
        let spans = race(threads, self, |mut mint| {
            let start = Instant::now();
            for _ in 0..calls {
                black_box(mint());
            }
            (start, Instant::now())
        });
        let start = spans.iter().map(|span| span.0).min().unwrap();
        spans.iter().map(|span| span.1).max().unwrap() - start
    }

    fn latencies(&self, threads: usize, calls: usize, pause: Duration) -> Vec<u64> {
        wake_up(self());
        let clock = quanta::Clock::new();
        let pause = pause.as_nanos() as u64;
        // Not zeros, so that the pages are touched before the race.
        let prepare = || (self(), vec![1; calls]);
        let mut all = race(threads, &prepare, |(mut mint, mut samples)| {
            for sample in &mut samples {
                let start = clock.raw();
                black_box(mint());
                let end = clock.raw();
                *sample = clock.delta_as_nanos(start, end);
                while clock.delta_as_nanos(end, clock.raw()) < pause {}
            }
            samples
        })
        .concat();
        all.sort_unstable();
        all
    }

    fn paced(&self, calls: usize, pause: &mut dyn FnMut()) -> Vec<u64> {
        // Not counted: they follow another contestant's calls.
        const FIRST_CALLS: usize = 2;
        let (stopwatch, mut mint, mut counts) = (Stopwatch::new(), self(), vec![1; FIRST_CALLS + calls]);
        for count in &mut counts {
            pause();
            let start = stopwatch.read();
            black_box(mint());
            *count = stopwatch.read() - start;
        }
        counts[FIRST_CALLS..].iter().map(|count| stopwatch.nanos(*count)).collect()
    }

    fn results(&self, threads: usize, calls: usize) -> Vec<u64> {
        race(threads, self, |mint| std::iter::repeat_with(mint).take(calls).collect::<Vec<u64>>()).concat()
    }
}

/// A ticker rests while the other contestants run, and takes up to 10 ms to notice a call.
fn wake_up(mut mint: impl FnMut() -> u64) {
    black_box(mint());
    thread::sleep(Duration::from_millis(12));
}

fn race<P, R: Send>(
    threads: usize,
    prepare: &(impl Fn() -> P + Sync),
    work: impl Fn(P) -> R + Sync,
) -> Vec<R> {
    let barrier = Barrier::new(threads);
    thread::scope(|scope| {
        let run = || {
            let prepared = prepare();
            barrier.wait();
            work(prepared)
        };
        let handles: Vec<_> = (0..threads).map(|_| scope.spawn(run)).collect();
        handles.into_iter().map(|handle| handle.join().unwrap()).collect()
    })
}

/// 1, 2, 8, and every power of two up to the number of cores.
pub fn thread_counts() -> Vec<usize> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    (0..16).map(|power| 1 << power).filter(|count| *count <= cores || [2, 8].contains(count)).collect()
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn percentile(sorted: &[u64], share: f64) -> f64 {
    sorted[((sorted.len() - 1) as f64 * share) as usize] as f64
}
