//! The process's ticker thread.

use std::{
    sync::{Mutex, PoisonError, atomic::AtomicU64},
    thread::{self, Thread},
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use crossbeam_utils::CachePadded;

use super::beat::Beat;
use crate::{
    events::event,
    fork::{self, Process},
};

pub(crate) static BEAT: CachePadded<Beat> = CachePadded::new(Beat(AtomicU64::new(Beat::NO_THREAD)));

const IDLE_BEFORE_PARKING: Duration = Duration::from_millis(250);

/// Starts the thread unless this process has it. `None` if the OS refuses one.
pub(crate) fn start() -> Option<Thread> {
    static RUNNING: Mutex<Option<(Process, Thread)>> = Mutex::new(None);

    let started = fork::uninterrupted(|| -> std::io::Result<Thread> {
        let mut running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, thread)) = running.as_ref().filter(|(owner, _)| owner.is_current()) {
            return Ok(thread.clone());
        }
        let thread = thread::Builder::new().name("snowmint-ticker".into()).spawn(run)?.thread().clone();
        *running = Some((Process::current(), thread.clone()));
        Ok(thread)
    });
    started.inspect_err(|error| event!(warn, "no ticker thread, so calls read the counter: {error}")).ok()
}

fn run() {
    let mut last_used = Instant::now();
    loop {
        if BEAT.pulse() {
            last_used = Instant::now();
        }
        if last_used.elapsed() < IDLE_BEFORE_PARKING {
            thread::sleep(until_next_millisecond());
        } else {
            BEAT.park_until_used();
        }
    }
}

/// Beating just after ticks begin keeps times as fresh as the OS wakes us.
fn until_next_millisecond() -> Duration {
    let wall = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    Duration::from_nanos((1_000_000 - wall.subsec_nanos() % 1_000_000).into())
}
