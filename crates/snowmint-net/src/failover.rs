//! Keeping a connection to one of several servers.

use std::{
    fmt, mem, process,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Instant,
};

use snowmint::lease::StoreError;

use crate::Endpoint;

/// How to reach one kind of server.
pub trait Dial {
    /// Used by one call at a time.
    type Connection;

    /// Connects and logs in.
    fn dial(&self, endpoint: &Endpoint, deadline: Instant) -> Result<Self::Connection, StoreError>;
}

/// The error of a call that reached its deadline.
pub fn timed_out() -> StoreError {
    StoreError::retryable("timed out")
}

/// Runs calls on the server that last worked, and on the others when it fails.
pub struct Failover<D: Dial> {
    dialer: D,
    endpoints: Vec<Endpoint>,
    /// Only a hint, so it needs no ordering.
    preferred: AtomicUsize,
    /// A call takes the connection out, so that no call waits for another past its own deadline.
    idle: Mutex<Option<Idle<D::Connection>>>,
}

struct Idle<C> {
    connection: C,
    endpoint: usize,
    process: u32,
}

impl<D: Dial> Failover<D> {
    /// Makes no connection.
    pub fn new(dialer: D, endpoints: Vec<Endpoint>) -> Self {
        Self { dialer, endpoints, preferred: AtomicUsize::new(0), idle: Mutex::new(None) }
    }

    /// Tries each server in turn. `request` may be run again after a try whose outcome is unknown.
    pub fn call<T>(
        &self,
        deadline: Instant,
        request: impl Fn(&D::Connection, Instant) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let (first, count) = (self.preferred.load(Relaxed), self.endpoints.len());
        let mut failures = Vec::new();
        for turn in 0..count {
            let now = Instant::now();
            if now >= deadline {
                break;
            }
            // A silent server must leave time for the next one.
            let limit = if turn + 1 < count { now + (deadline - now) / 2 } else { deadline };
            let at = (first + turn) % count;
            let error = match self.call_one(at, limit, &request) {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            self.preferred.store((at + 1) % count, Relaxed);
            let failure = format!("{}: {error}", self.endpoints[at]);
            if !error.is_retryable() {
                return Err(StoreError::fatal(failure));
            }
            failures.push(failure);
        }
        Err(if failures.is_empty() { timed_out() } else { StoreError::retryable(failures.join("; ")) })
    }

    /// A connection that failed is dropped, so a late reply is never taken for the next call's.
    fn call_one<T>(
        &self,
        endpoint: usize,
        deadline: Instant,
        request: impl Fn(&D::Connection, Instant) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let ask = |connection| {
            let answer = request(&connection, deadline)?;
            let _spare = self.idle().replace(Idle { connection, endpoint, process: process::id() });
            Ok::<T, StoreError>(answer)
        };
        match self.take_idle().filter(|idle| idle.endpoint == endpoint).map(|idle| ask(idle.connection)) {
            // The connection or its login may just have gone stale while it was idle.
            Some(Err(error)) if error.is_retryable() && Instant::now() < deadline => {}
            Some(outcome) => return outcome,
            None => {}
        }
        ask(self.dialer.dial(&self.endpoints[endpoint], deadline)?)
    }

    fn take_idle(&self) -> Option<Idle<D::Connection>> {
        let idle = self.idle().take()?;
        if idle.process == process::id() {
            return Some(idle);
        }
        // After a fork the socket is still the parent's, so it must be neither used nor shut down.
        mem::forget(idle);
        None
    }

    fn idle(&self) -> MutexGuard<'_, Option<Idle<D::Connection>>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<D: Dial> Drop for Failover<D> {
    fn drop(&mut self) {
        self.take_idle();
    }
}

impl<D: Dial> fmt::Debug for Failover<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.endpoints.fmt(f)
    }
}
