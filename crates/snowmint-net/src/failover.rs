//! Keeping a connection to one of several servers.

use std::{
    fmt, mem, process,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Instant,
};

use snowmint::lease::StoreError;

use crate::{
    Dial, Endpoint,
    dial::{dial_all, halfway_to},
    timed_out,
};

/// Runs calls on the server that last worked, and on the others when it fails.
pub struct Failover<D: Dial> {
    dialer: Arc<D>,
    endpoints: Vec<Endpoint>,
    /// Where to begin after connecting anew. Only a hint, so it needs no ordering.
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
        Self { dialer: Arc::new(dialer), endpoints, preferred: AtomicUsize::new(0), idle: Mutex::new(None) }
    }

    /// Tries the connection in hand, and then new ones. `request` may be run again after a try whose outcome is
    /// unknown.
    pub fn call<T>(
        &self,
        deadline: Instant,
        request: impl Fn(&D::Connection, Instant) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        // A silent server must leave time for the next one.
        let limit = |is_last: bool| if is_last { deadline } else { halfway_to(deadline) };
        if Instant::now() >= deadline {
            return Err(timed_out());
        }
        if let Some(Idle { connection, endpoint, .. }) = self.take_idle() {
            match self.ask(endpoint, connection, limit(self.endpoints.len() == 1), &request) {
                // The connection or its login may just have gone stale while it was idle.
                Err(error) if error.is_retryable() && Instant::now() < deadline => {}
                outcome => return outcome,
            }
        }
        let answers = dial_all(&self.dialer, &self.endpoints, deadline)?;
        let mut untried = answers.iter().filter(|answer| answer.is_ok()).count();
        let mut answers: Vec<_> = answers.into_iter().enumerate().collect();
        answers.rotate_left(self.preferred.load(Relaxed));
        let mut failures = Vec::new();
        for (endpoint, answer) in answers {
            let outcome =
                answer.map_err(|error| self.endpoints[endpoint].blame(&error)).and_then(|connection| {
                    untried -= 1;
                    self.ask(endpoint, connection, limit(untried == 0), &request)
                });
            match outcome {
                Err(error) if error.is_retryable() => failures.push(error.to_string()),
                outcome => return outcome,
            }
        }
        Err(StoreError::retryable(failures.join("; ")))
    }

    /// A connection that failed is dropped, so a late reply is never taken for the next call's.
    fn ask<T>(
        &self,
        endpoint: usize,
        connection: D::Connection,
        deadline: Instant,
        request: impl Fn(&D::Connection, Instant) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let answer = request(&connection, deadline).map_err(|error| {
            self.preferred.store((endpoint + 1) % self.endpoints.len(), Relaxed);
            self.endpoints[endpoint].blame(&error)
        })?;
        let _spare = self.idle().replace(Idle { connection, endpoint, process: process::id() });
        Ok(answer)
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
