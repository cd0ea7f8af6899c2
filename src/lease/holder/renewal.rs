//! Raising a slot's ceiling, which is how a slot is both taken and kept.

use std::time::Duration;

use super::{
    Holder, Progress, Step,
    slot::{Confirmation, HeldSlot},
};
use crate::{
    clock::units::{Micros, Time},
    lease::{
        LeaseError,
        calls::out_of_date,
        record::{SlotRecord, slot_key},
    },
    mint::{step::Grant, ticks::Tick},
    sys::events::event,
};

/// A turn may have to learn of an earlier write that landed, and of a new history, before a swap counts.
pub(super) const SWAPS_IN_A_TURN: u32 = 3;
/// One stuck slot must not keep us from the others.
const TRIES_AT_A_SLOT: u32 = 3;

/// A write that the store has acknowledged.
struct Written {
    floor: u64,
    ceiling: u64,
    /// Our time and uptime, from just before it was sent.
    sent: (Time, Duration),
}

impl Holder {
    /// One attempt. Unless it ends with `Lost`, the slot stays the one in hand.
    pub(super) async fn try_to_hold(&mut self, mut slot: HeldSlot) -> Progress {
        let progress = self.raise_ceiling(&mut slot).await.unwrap_or_else(|early| early);
        if matches!(progress, Progress::Lost(_)) {
            // The range that we reserved stays ours, so minting goes on in it while we search.
            self.confirmation = None;
            self.memory.set_aside(slot);
        } else {
            self.slot = Some(slot);
        }
        progress
    }

    async fn raise_ceiling(&mut self, slot: &mut HeldSlot) -> Step<Progress> {
        let key = slot_key(slot.node);
        for _ in 0..SWAPS_IN_A_TURN {
            // A holder whose range ran out may have had a successor that the store forgot, so it is a newcomer.
            let is_newcomer = !self.is_secure();
            let opening = if is_newcomer { self.admission(false).await? } else { 0 };
            // The floor is not raised to our own time, which may be wrong, since the word never comes down again.
            let floor = slot.inherited.max(opening);
            let (uptime, now) = (self.uptime(), self.checked_now()?);
            // Not `floor + window`: a crash loop would push the slot ever further ahead.
            let ceiling = self.window_end(now).max(floor + 1).max(slot.ceiling);
            let record = self.new_record(slot, ceiling, true);
            match self.swap(&key, slot.expected.as_deref(), &record).await {
                Ok(true) => {
                    slot.expected = Some(record);
                    if self.write_counts(is_newcomer) {
                        return Ok(self.confirm(slot, Written { floor, ceiling, sent: (now, uptime) }));
                    }
                }
                // Even if an earlier write of ours has landed, a read does not prove it durable. So write again.
                Ok(false) if self.explain_mismatch(slot).await? => {}
                Ok(false) => break,
                Err(error) => return self.write_failed(slot, error).await,
            }
        }
        self.write_failed(slot, out_of_date(&key)).await
    }

    /// The one place where the right to mint grows: after the store has acknowledged our own swap.
    fn confirm(
        &mut self,
        slot: &mut HeldSlot,
        Written { floor, ceiling, sent: (now, uptime) }: Written,
    ) -> Progress {
        let node = slot.node;
        self.handle.switch(Tick(floor), Grant { node, end: Tick(ceiling) });
        (slot.ceiling, slot.first_write, slot.replaced, slot.failures) =
            (ceiling, self.nonces.latest(), None, 0);
        self.link.write_time = self.uptime() - uptime;
        self.losses.note_confirmation(now);
        let confirmation = Confirmation {
            secure_until: uptime + self.terms.window.min(self.start_of(ceiling).since(now).duration()),
            renew_at: self.renewal_time(ceiling),
            renew_by: Micros(self.handle.monotonic().0 + Micros::of(self.terms.window / 3).0),
            outlived: self.confirmation.and_then(|earlier| earlier.outlived),
        };
        if self.confirmation.replace(confirmation).is_some() {
            return Progress::Renewed;
        }
        event!(info, "leased node {node}");
        self.counts.node_changes += u64::from(self.last_node.replace(node).is_some_and(|last| last != node));
        Progress::Acquired {
            floor: Tick(floor),
            warning: self.losses.blindness().or(std::mem::take(&mut self.memory).into_fault()),
        }
    }

    /// After a quarter to a third of the window.
    fn renewal_time(&mut self, ceiling: u64) -> Time {
        if ceiling >= self.handle.rules.ticks.end.0 {
            return Time(u64::MAX);
        }
        let window = Micros::of(self.terms.window).0;
        Time(self.start_of(ceiling).0.saturating_sub(self.rng.u64(window / 3 * 2..=window / 4 * 3)))
    }

    /// Stays with the slot unless it seems stuck. Each slot that we leave may turn out to be held in our name.
    async fn write_failed(&mut self, slot: &mut HeldSlot, error: LeaseError) -> Step<Progress> {
        slot.failures += 1;
        if self.is_secure() || (error.retry_after().is_some() && slot.failures < TRIES_AT_A_SLOT) {
            return Err(error.into());
        }
        let Ok(found) = self.get(&slot_key(slot.node)).await else { return Err(error.into()) };
        slot.failures = 0;
        let record = SlotRecord::read(found.as_deref(), self.fingerprint, slot.node);
        if found != slot.expected && record.is_ok_and(|record| slot.is_carried_by(&record, &self.nonces)) {
            // Our writes land, and only the replies are lost.
            slot.expected = found;
            return Err(error.into());
        }
        self.memory.note_stuck(slot.node, error.clone());
        Err(Progress::Lost(error))
    }
}
