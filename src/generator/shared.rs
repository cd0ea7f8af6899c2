//! What a generator's clones share, and what happens after a refusal: an error, or a wait and another try.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use super::wait::{self, WaitBudget};
use crate::{
    Layout, MintError,
    clock::host::Host,
    lease::keeper::Keeper,
    mint::{
        error::Refusal,
        minter::Minter,
        queue::{Place, Turn},
        sequence::SEALED,
    },
    sys::events::event,
};

pub(super) struct Shared {
    /// Dropping it releases the lease.
    pub(super) keeper: Option<Keeper>,
    pub(super) layout: Layout,
    pub(super) minter: Minter<Host>,
    max_wait: Duration,
    pub(super) waits: AtomicU64,
    pub(super) failed_calls: AtomicU64,
    /// A refusal leaves the word as it is, so the word identifies an incident.
    logged_word: AtomicU64,
}

/// One call that waits.
struct Waiter<'a> {
    shared: &'a Shared,
    budget: WaitBudget,
    place: Place<'a>,
    is_counted: bool,
}

impl Shared {
    pub(super) fn new(
        minter: Minter<Host>,
        layout: Layout,
        max_wait: Duration,
        keeper: Option<Keeper>,
    ) -> Self {
        let [waits, failed_calls, logged_word] = [0, 0, SEALED].map(AtomicU64::new);
        Self { minter, keeper, layout, max_wait, waits, failed_calls, logged_word }
    }

    /// Ends a call that does not wait.
    #[cold]
    pub(super) fn fail(&self, refusal: Refusal) -> MintError {
        self.failed_calls.fetch_add(1, Relaxed);
        MintError(self.notice(refusal))
    }

    /// Repeats `attempt`, a call for `count` IDs that was just refused, until it succeeds or may wait no more.
    #[cold]
    pub(super) fn wait<T>(
        &self,
        mut refusal: Refusal,
        count: u64,
        mut attempt: impl FnMut(Turn) -> Result<T, Refusal>,
    ) -> Result<T, MintError> {
        let mut waiter = Waiter::new(self, count);
        loop {
            if !wait::block_for(waiter.next_pause(refusal)?) {
                return Err(self.give_up(refusal));
            }
            refusal = match attempt(waiter.begin_attempt()) {
                Ok(minted) => return Ok(minted),
                Err(refusal) => refusal,
            };
        }
    }

    /// `wait`, through the user's `sleep`.
    pub(super) async fn wait_async<T, F: Future>(
        &self,
        mut refusal: Refusal,
        count: u64,
        mut sleep: impl FnMut(Duration) -> F,
        mut attempt: impl FnMut(Turn) -> Result<T, Refusal>,
    ) -> Result<T, MintError> {
        let mut waiter = Waiter::new(self, count);
        loop {
            sleep(waiter.next_pause(refusal)?).await;
            refusal = match attempt(waiter.begin_attempt()) {
                Ok(minted) => return Ok(minted),
                Err(refusal) => refusal,
            };
        }
    }

    /// Tells the lease of a refusal, and logs it. Returns the refusal as the caller should see it.
    fn notice(&self, refusal: Refusal) -> Refusal {
        let refusal = self.keeper.as_ref().map_or(refusal, |keeper| keeper.explain(refusal));
        // A used-up tick is routine until a wait for the next one fails.
        if !matches!(refusal, Refusal::Exhausted { .. }) {
            self.log_once(refusal);
        }
        refusal
    }

    fn give_up(&self, refusal: Refusal) -> MintError {
        self.failed_calls.fetch_add(1, Relaxed);
        self.log_once(refusal);
        MintError(refusal)
    }

    fn log_once(&self, refusal: Refusal) {
        // A forked child may have inherited the logger's lock. A release was asked for.
        if matches!(refusal, Refusal::Forked | Refusal::Released) {
            return;
        }
        let word = self.minter.state.word.load();
        if self.logged_word.swap(word, Relaxed) != word {
            event!(error, "cannot mint: {}", MintError(refusal));
        }
    }
}

impl<'a> Waiter<'a> {
    fn new(shared: &'a Shared, count: u64) -> Self {
        let Minter { state, rules, .. } = &shared.minter;
        let place = Place::new(&state.queue, &state.holds, count, &rules.sequence);
        Self {
            shared,
            budget: WaitBudget::new(shared.max_wait, shared.layout.tick()),
            place,
            is_counted: false,
        }
    }

    /// How long to pause after a refusal, or the error that ends the call.
    fn next_pause(&mut self, refusal: Refusal) -> Result<Duration, MintError> {
        if let (Refusal::LeaseExpired { .. }, Some(keeper)) = (refusal, &self.shared.keeper) {
            keeper.hurry();
        }
        let (refusal, awaited_before) = (self.shared.notice(refusal), self.budget.awaited_tick);
        let pause = self.budget.pause_for(refusal).ok_or_else(|| self.shared.give_up(refusal))?;
        if self.budget.awaited_tick > awaited_before {
            self.place.move_up();
        }
        if !std::mem::replace(&mut self.is_counted, true) {
            self.shared.waits.fetch_add(1, Relaxed);
        }
        Ok(pause)
    }

    fn begin_attempt(&mut self) -> Turn {
        self.budget.begin_attempt();
        self.place.turn
    }
}
