//! What a generator's clones share, and everything that happens around a refusal.

use std::{
    any::Any,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use super::{
    MintError,
    error::Refusal,
    minter::Minter,
    step::{EMPTY, SEALED},
    wait::Patience,
};
use crate::{Layout, clock::source::Source, events::event};

/// The generator's view of its lease. Dropping it releases the lease.
pub(crate) trait Tenancy: Any + Send + Sync {
    /// Asks for a renewal now. Takes no lock.
    fn wake(&self);
    fn last_error(&self) -> Option<String>;
}

pub(crate) struct Shared {
    pub(crate) minter: Minter<Source>,
    pub(crate) tenancy: Option<Box<dyn Tenancy>>,
    pub(super) layout: Layout,
    pub(super) max_wait: Duration,
    pub(super) waits: AtomicU64,
    /// A refusal leaves the word as it is, so the word identifies an incident.
    pub(super) logged_word: AtomicU64,
}

impl Shared {
    /// Repeats `attempt`, which was just refused, until it succeeds or patience runs out.
    #[cold]
    pub(super) fn wait<T>(
        &self,
        mut refusal: Refusal,
        mut attempt: impl FnMut() -> Result<T, Refusal>,
    ) -> Result<T, MintError> {
        let mut waiting = None;
        loop {
            let (patience, pause) = self.next_pause(&mut waiting, refusal)?;
            patience.block_for(pause);
            patience.begin_attempt();
            refusal = match attempt() {
                Ok(minted) => return Ok(minted),
                Err(refusal) => refusal,
            };
        }
    }

    /// How long to pause after a refusal, or the error that ends the call.
    pub(super) fn next_pause<'a>(
        &self,
        waiting: &'a mut Option<Patience>,
        refusal: Refusal,
    ) -> Result<(&'a mut Patience, Duration), MintError> {
        let is_first = waiting.is_none();
        let patience = waiting.get_or_insert_with(|| Patience::new(self.max_wait, self.layout.tick()));
        let error = self.refuse(refusal);
        let Some(pause) = patience.pause_for(refusal) else {
            self.log_once(&error);
            return Err(error);
        };
        if is_first {
            self.waits.fetch_add(1, Relaxed);
        }
        Ok((patience, pause))
    }

    #[cold]
    pub(super) fn refuse(&self, refusal: Refusal) -> MintError {
        let error = MintError(refusal);
        if let (Refusal::LeaseExpired { .. }, Some(tenancy)) = (refusal, &self.tenancy) {
            tenancy.wake();
        }
        // A used-up tick is routine until a wait for the next one fails.
        if !matches!(refusal, Refusal::Exhausted { .. }) {
            self.log_once(&error);
        }
        error
    }

    fn log_once(&self, error: &MintError) {
        // A forked child may have inherited the logger's lock. A release was asked for.
        if matches!(error.0, Refusal::Forked | Refusal::Released) {
            return;
        }
        let word = self.minter.word.load();
        if self.logged_word.swap(word, Relaxed) != word {
            event!(error, "cannot mint: {error}");
        }
    }

    /// The tick of the last ID, if there is one.
    pub(super) fn word_tick(&self) -> Option<u64> {
        let word = self.minter.word.load();
        (word != EMPTY && word != SEALED).then(|| self.layout.geometry.tick_of(word))
    }
}
