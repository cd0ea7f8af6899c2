//! Lets a store's blocking calls use a client that lives on the application's async runtime.

use std::{
    fmt,
    future::poll_fn,
    pin::Pin,
    sync::{Arc, mpsc},
    task::Poll,
    time::Instant,
};

use super::StoreError;
use crate::lease::oneshot::oneshot;

/// One request to a store, which a [`Bridge`] hands to your runtime to spawn.
pub type Task = Pin<Box<dyn Future<Output = ()> + Send>>;

/// Runs an async client's requests for a [`Store`](super::Store).
///
/// The library calls a store from threads of its own. With a bridge, such a thread hands each request to
/// your runtime and waits for the answer, so the runtime is never blocked. The runtime must be free to run
/// the request: on one with a single thread, use `Builder::lease_async` and `Generator::release_async`.
///
/// ```
/// use snowmint::lease::Bridge;
/// use std::time::{Duration, Instant};
///
/// let runtime = tokio::runtime::Runtime::new()?;
/// let handle = runtime.handle().clone();
/// let bridge = Bridge::new(move |task| drop(handle.spawn(task)));
///
/// // As in the body of `Store::get`, which is given the deadline.
/// let deadline = Instant::now() + Duration::from_secs(60);
/// let value = bridge.run(deadline, async { Ok(Some(b"from the client".to_vec())) })?;
/// assert_eq!(value.as_deref(), Some(&b"from the client"[..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Bridge(Arc<dyn Fn(Task) + Send + Sync>);

impl Bridge {
    /// A bridge that starts each request with `spawn`.
    pub fn new(spawn: impl Fn(Task) + Send + Sync + 'static) -> Self {
        Self(Arc::new(spawn))
    }

    /// Runs `request` on the runtime, and blocks until it ends or the deadline comes. At the deadline the
    /// request is dropped, so requests to a stalled server do not pile up.
    ///
    /// # Errors
    ///
    /// The request's own, or a retryable one if it was not done by the deadline or its task was dropped.
    pub fn run<T: Send + 'static>(
        &self,
        deadline: Instant,
        request: impl Future<Output = Result<T, StoreError>> + Send + 'static,
    ) -> Result<T, StoreError> {
        let (sender, answer) = mpsc::channel();
        let ((give_up, mut given_up), mut request) = (oneshot(), Box::pin(request));
        (self.0)(Box::pin(poll_fn(move |context| match Pin::new(&mut given_up).poll(context) {
            Poll::Ready(()) => Poll::Ready(()),
            // Sending fails only if the thread has given up, and then nobody wants the answer.
            Poll::Pending => request.as_mut().poll(context).map(|result| drop(sender.send(result))),
        })));
        answer.recv_timeout(deadline.saturating_duration_since(Instant::now())).unwrap_or_else(|why| {
            give_up.send(());
            Err(StoreError::retryable(match why {
                mpsc::RecvTimeoutError::Timeout => "the request timed out, or its async runtime is blocked",
                mpsc::RecvTimeoutError::Disconnected => {
                    "the request panicked, or its async runtime has stopped"
                }
            }))
        })
    }
}

impl fmt::Debug for Bridge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bridge").finish_non_exhaustive()
    }
}
