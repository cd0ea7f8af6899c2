//! Connecting to the hosts of a URL.
//!
//! After a failover, the old primary may come back and take writes again, with records that are out of date.
//! Holders on two primaries would be given the same nodes. So all hosts are asked at once, and none is used
//! unless those that take writes have the same data.

use std::{
    fmt,
    sync::{Arc, mpsc},
    thread,
    time::{Duration, Instant},
};

use snowmint::lease::StoreError;

use crate::Endpoint;

/// Once one host is ready, the others get this long to answer. It is all that a dead host can add to a start.
const GRACE: Duration = Duration::from_millis(750);
const TOO_BUSY: &str = "the server is too busy: ";

/// How to reach one kind of server.
pub trait Dial: Send + Sync + 'static {
    /// Used by one call at a time.
    type Connection: Send;

    /// Connects and logs in.
    fn dial(&self, endpoint: &Endpoint, deadline: Instant) -> Result<Self::Connection, StoreError>;

    /// Text that two hosts share only if they lead to the same data, as two poolers of one server do, or two
    /// members of one cluster. A server that takes no writes must fail here or in `dial`, with a retryable error.
    fn identify(&self, connection: &Self::Connection, deadline: Instant) -> Result<String, StoreError>;
}

/// The error of a call that reached its deadline.
pub fn timed_out() -> StoreError {
    StoreError::retryable("timed out")
}

/// The error of a host that runs but has no room for us, and so has not said whether it takes writes.
pub fn too_busy(cause: impl fmt::Display) -> StoreError {
    StoreError::retryable(format_args!("{TOO_BUSY}{cause}"))
}

/// Whether the error is one of [`too_busy`].
pub fn is_too_busy(error: &StoreError) -> bool {
    error.to_string().starts_with(TOO_BUSY)
}

/// A connection to a host, or the retryable error that it gave.
pub(crate) type Answer<D> = Result<<D as Dial>::Connection, StoreError>;

/// Gives an answer for each endpoint, in order.
///
/// A host that runs and turns us away fails the whole call. It may be the true primary, with a new password, or with
/// all its connections taken by the clients that have just failed over.
pub(crate) fn dial_all<D: Dial>(
    dialer: &Arc<D>,
    endpoints: &[Endpoint],
    deadline: Instant,
) -> Result<Vec<Answer<D>>, StoreError> {
    if let [only] = endpoints {
        return Ok(vec![Ok(dialer.dial(only, deadline).map_err(|error| only.blame(&error))?)]);
    }
    let arrivals = start_dialing(dialer, endpoints, deadline)?;
    let mut answers: Vec<Answer<D>> = endpoints.iter().map(|_| Err(timed_out())).collect();
    let (mut first_ready, mut limit) = (None, deadline);
    while let Ok((at, outcome)) = arrivals.recv_timeout(limit.saturating_duration_since(Instant::now())) {
        answers[at] = match outcome {
            Err(error) if !error.is_retryable() || is_too_busy(&error) => {
                return Err(endpoints[at].blame(&error));
            }
            Err(error) => Err(error),
            Ok((connection, identity)) => {
                let (first, expected) = first_ready.get_or_insert_with(|| (at, identity.clone()));
                if identity != *expected {
                    return Err(disagreement(&endpoints[at.min(*first)], &endpoints[at.max(*first)]));
                }
                limit = limit.min(Instant::now() + GRACE).min(halfway_to(deadline));
                Ok(connection)
            }
        };
    }
    Ok(answers)
}

type Arrival<D> = (usize, Result<(<D as Dial>::Connection, String), StoreError>);

/// Each host gets a thread, which ends by the deadline. If nobody waits for it any more, it drops its connection.
fn start_dialing<D: Dial>(
    dialer: &Arc<D>,
    endpoints: &[Endpoint],
    deadline: Instant,
) -> Result<mpsc::Receiver<Arrival<D>>, StoreError> {
    let (sender, arrivals) = mpsc::channel();
    for (at, endpoint) in endpoints.iter().cloned().enumerate() {
        let (dialer, sender) = (dialer.clone(), sender.clone());
        let ask = move || {
            let outcome = dialer.dial(&endpoint, deadline).and_then(|connection| {
                dialer.identify(&connection, deadline).map(|identity| (connection, identity))
            });
            drop(sender.send((at, outcome)));
        };
        let started = thread::Builder::new().name("snowmint-dial".into()).spawn(ask);
        started.map_err(|error| StoreError::retryable(format_args!("cannot start a thread: {error}")))?;
    }
    Ok(arrivals)
}

/// It may pass by itself, since the tool that made the failover often demotes the old primary soon after.
fn disagreement(one: &Endpoint, other: &Endpoint) -> StoreError {
    StoreError::retryable(format_args!(
        "{one} and {other} both take writes but do not share their data, so each could hand out the same \
         nodes: stop the one that is out of date, or make it a replica"
    ))
}

pub(crate) fn halfway_to(deadline: Instant) -> Instant {
    let now = Instant::now();
    now + deadline.saturating_duration_since(now) / 2
}
