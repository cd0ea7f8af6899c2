//! The process's ticker thread.

use std::{
    io,
    sync::{Mutex, PoisonError, atomic::AtomicU64},
    thread,
    time::Duration,
};

use crossbeam_utils::CachePadded;

use super::{beat::Beat, units::Time};
use crate::sys::{
    events::event,
    fork::{self, Process},
    time::{self, Instant},
};

pub(crate) static BEAT: CachePadded<Beat> = CachePadded::new(Beat(AtomicU64::new(Beat::NO_THREAD)));

/// An answer costs its caller the slow path, so the thread asks seldom.
const BETWEEN_QUESTIONS: Duration = Duration::from_millis(100);
const IDLE_BEFORE_RESTING: Duration = Duration::from_millis(250);
/// At rest it looks for an answer this often. Until it finds one, calls ask the OS for the time.
const BETWEEN_LOOKS: Duration = Duration::from_millis(10);

/// Starts the thread unless this process has it. False if the OS refuses one.
pub(crate) fn start() -> bool {
    static RUNS_IN: Mutex<Option<Process>> = Mutex::new(None);

    let started = fork::uninterrupted(|| -> io::Result<()> {
        let mut runs_in = RUNS_IN.lock().unwrap_or_else(PoisonError::into_inner);
        if *runs_in != Some(Process::current()) {
            thread::Builder::new().name("snowmint-ticker".into()).spawn(run)?;
            *runs_in = Some(Process::current());
        }
        Ok(())
    });
    started.inspect_err(|error| event!(warn, "no ticker thread, so calls read the counter: {error}")).is_ok()
}

fn run() {
    loop {
        beat_for(BETWEEN_QUESTIONS, || true);
        BEAT.ask();
        beat_for(IDLE_BEFORE_RESTING, || BEAT.is_asking());
        while BEAT.is_asking() {
            BEAT.rest();
            thread::sleep(BETWEEN_LOOKS);
        }
    }
}

/// Beats for that long, or until `goes_on` says no.
fn beat_for(span: Duration, goes_on: impl Fn() -> bool) {
    let start = Instant::now();
    while start.elapsed() < span && goes_on() {
        let now = time::wall();
        BEAT.pulse(Time::after_1970(now));
        // Beating just after ticks begin keeps times as fresh as the OS wakes us.
        thread::sleep(Duration::from_nanos((1_000_000 - now.subsec_nanos() % 1_000_000).into()));
    }
}
