//! Starting a generator on a lease, and ending the lease.

use super::{BuildError, BuildErrorKind, Builder, Generator, wait};
use crate::{
    lease::{Lease, LeaseError, LeaseErrorKind, calls::off_thread},
    mint::{
        handle::LeaseHandle,
        state::{NodeState, SharedState},
    },
};

impl Builder {
    /// A generator whose node number is leased from a [`Store`](crate::lease::Store), or by a [`Lease`] with more settings.
    ///
    /// Blocks until it has a node; async code has [`lease_async`](Self::lease_async). Unless [`layout`](Self::layout)
    /// was called, the layout is the namespace's. See the [`lease`](crate::lease) module for an example.
    ///
    /// # Errors
    ///
    /// For any [`LeaseErrorKind`](crate::lease::LeaseErrorKind). A store that does not answer is tried for 5 s
    /// more, and a full namespace for [`Lease::wait_for_slot`]. Whatever the store does, the search for a node ends
    /// within that wait, the namespace's largest window, the skew and 45 s together.
    pub fn lease(self, lease: impl Into<Lease>) -> Result<Generator, LeaseError> {
        off_thread(self.starter(lease.into()))
    }

    /// The start, to be run on another thread. The state is allocated on this one, so that it lies near the caller's
    /// other data. In another thread's heap it would cost a call a further page to look up.
    pub(super) fn starter(self, lease: Lease) -> impl FnOnce() -> Result<Generator, LeaseError> + Send {
        let state = NodeState::without_grant(self.base_clock().is_real);
        move || self.start(lease, state)
    }

    fn start(mut self, lease: Lease, state: SharedState) -> Result<Generator, LeaseError> {
        let (layout, terms) = lease.negotiate(self.layout, self.max_lead)?;
        // Further ahead, a burst would reach the ceiling before a renewal is due.
        self.max_lead = self.max_lead.min(terms.window / 2);
        let clock = self.base_clock();
        let rules =
            self.rules(&layout, terms.namespace.block.ilog2() as u8, clock.wall()).map_err(lease_error)?;
        let (keeper, floor) = lease.take(terms, LeaseHandle::new(state.clone(), rules, clock.clone()))?;
        let generator =
            Generator::assemble(self.minter(rules, state), layout, self.wait_limit(&layout), Some(keeper));
        if clock.is_real {
            // A predecessor may have released a little ahead of our clock.
            wait::until_tick(&generator.shared.minter, floor);
        }
        Ok(generator)
    }
}

impl Generator {
    /// Ends minting on every clone and frees the leased node, so that a successor can start at once.
    ///
    /// Blocks for 3 s at most. Without a lease it does nothing. Dropping the last clone or handle releases
    /// too: that ignores errors, and after half a second goes on in the background.
    ///
    /// # Errors
    ///
    /// If the store did not confirm it, or in a forked child. The node then frees itself in time.
    pub fn release(&self) -> Result<(), LeaseError> {
        self.shared.keeper.as_ref().map_or(Ok(()), |keeper| keeper.release())
    }
}

fn lease_error(error: BuildError) -> LeaseError {
    let kind = if error.kind() == BuildErrorKind::Settings {
        LeaseErrorKind::Settings
    } else {
        LeaseErrorKind::Clock
    };
    let converted = LeaseError::new(kind, &error);
    error.retry_after().into_iter().fold(converted, LeaseError::retry)
}
