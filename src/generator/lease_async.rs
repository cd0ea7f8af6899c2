//! Taking and releasing a lease from async code. The blocking calls run on a thread of their own.

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    thread,
};

use super::{Builder, Generator};
use crate::lease::{Lease, LeaseError, calls::no_thread, oneshot::oneshot};

impl Builder {
    /// [`lease`](Self::lease) for async code. It works on any runtime, and never blocks the caller's thread.
    ///
    /// It is safe to cancel: a node that is leased after all is released again. Dropping this generator does
    /// not block either, so its release goes on in the background. Before the program ends, await
    /// [`Generator::release_async`].
    ///
    /// ```
    /// use snowmint::lease::{Lease, MemoryStore, Namespace};
    /// use snowmint::{Generator, Layout};
    ///
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let lease = Lease::new(MemoryStore::new()).create_if_missing(Namespace::new(Layout::DEFAULT));
    /// let ids = Generator::builder().lease_async(lease).await?;
    /// assert!(ids.next_id_async(tokio::time::sleep).await.is_ok());
    /// ids.release_async().await?;
    /// assert!(ids.try_next_id().is_err());
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// The same as `lease`.
    pub async fn lease_async(self, lease: impl Into<Lease>) -> Result<Generator, LeaseError> {
        let start = self.starter(lease.into());
        on_own_thread(move || {
            let generator = start()?;
            if let Some(keeper) = &generator.shared.keeper {
                keeper.never_block_on_drop();
            }
            Ok(generator)
        })
        .await
    }
}

impl Generator {
    /// [`release`](Self::release) for async code. It never blocks the caller's thread.
    ///
    /// Minting ends at the first poll. If the future is dropped after that, the release still goes on.
    ///
    /// # Errors
    ///
    /// The same as `release`.
    pub async fn release_async(&self) -> Result<(), LeaseError> {
        let Some(keeper) = &self.shared.keeper else { return Ok(()) };
        keeper.begin_release()?;
        let generator = self.clone();
        on_own_thread(move || generator.release()).await
    }
}

/// If the future is dropped, the work still runs to its end, and its result is dropped.
async fn on_own_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, LeaseError> + Send + 'static,
) -> Result<T, LeaseError> {
    let (sender, outcome) = oneshot();
    let run = move || sender.send(catch_unwind(AssertUnwindSafe(work)));
    thread::Builder::new().name("snowmint-lease".into()).spawn(run).map_err(no_thread)?;
    outcome.await.unwrap_or_else(|panic| resume_unwind(panic))
}
