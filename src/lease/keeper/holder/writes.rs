//! Writing our own slot, which is how it is claimed, renewed and released: rules 1 to 4 and 10.

use std::fmt;

use super::{Holder, Outcome};
use crate::{
    lease::{
        LeaseError, LeaseErrorKind,
        calls::out_of_date,
        protocol::{
            phase::{Sent, Slot},
            slots::{Writer, writer},
        },
        record::{Damage, Reason, SlotRecord, Tenure, Usage, slot_key},
    },
    mint::{step::Grant, ticks::Tick},
};

/// A round may have to learn of an earlier write that landed, and of a new history, before a swap counts.
const SWAPS_IN_A_ROUND: u32 = 3;
/// One stuck slot must not keep us from the others.
const TRIES_AT_A_SLOT: u32 = 3;
/// A record may be unreadable for a moment while a backup is copied over it.
const TRIES_AT_DAMAGE: u32 = 2;
/// An older write that turns up is taken for another's, which costs us the slot but is safe.
const MOST_NONCES: usize = 1024;

/// The result of a try at claiming or renewing.
pub(super) enum Attempt {
    /// We may mint from `floor` on.
    Confirmed { floor: Tick },
    /// The slot stays the one in hand.
    Later(Outcome),
    /// The slot is another's, or damaged.
    Lost(LeaseError),
    /// The slot takes no write.
    Stuck(LeaseError),
}

/// What to do after a swap that did not match.
enum Mismatch {
    SwapAgain,
    /// The read that should explain it was stale.
    Unexplained,
    Leave(LeaseError),
}

impl Holder {
    pub(super) async fn raise_ceiling(&mut self, slot: &mut Slot) -> Attempt {
        match self.try_to_raise(slot).await {
            Ok(attempt) => attempt,
            Err(error) => self.write_failed(slot, error).await,
        }
    }

    async fn try_to_raise(&mut self, slot: &mut Slot) -> Result<Attempt, LeaseError> {
        for _ in 0..SWAPS_IN_A_ROUND {
            // A holder whose window ran out may have had a successor that the store forgot, so it is a newcomer.
            let opening = if self.is_secure(slot) { Ok(0) } else { self.admit().await };
            let (opening, sent) = match opening.and_then(|opening| Ok((opening, self.sending()?))) {
                Ok(both) => both,
                Err(outcome) => return Ok(Attempt::Later(outcome)),
            };
            // The floor is not raised to our own time, which may be wrong, since the word never comes down again.
            let (floor, window_end) =
                (slot.inherited.max(opening), self.tick_after(sent.time, self.terms.window));
            let ceiling = window_end.max(floor).max(slot.ceiling);
            if slot.confirmed.is_none() {
                slot.since = sent.time.max(self.handle.rules.ticks.start(Tick(floor))).timestamp();
            }
            let tenure = Tenure { window: self.terms.window, inherited: slot.inherited };
            if self.write(slot, ceiling, Usage::Held(Some(tenure))).await? {
                // We may have been paused since the write was sent, so ask again whether we are secure.
                if self.is_secure(slot) || self.is_still_admitted() {
                    self.confirm(slot, ceiling, sent);
                    self.handle.switch(Tick(floor), Grant { node: slot.node, end: Tick(window_end) });
                    self.trim_grant();
                    return Ok(Attempt::Confirmed { floor: Tick(floor) });
                }
                continue;
            }
            match self.explain_mismatch(slot).await? {
                // Even if an earlier write of ours has landed, a read does not prove it durable.
                Mismatch::SwapAgain => {}
                Mismatch::Unexplained => break,
                Mismatch::Leave(why) => return Ok(Attempt::Lost(why)),
            }
        }
        Err(out_of_date(&slot_key(slot.node)))
    }

    /// `end` is the end of the ticks in use. A slot that has become another's counts as released.
    pub(super) async fn lower_ceiling(&mut self, slot: &mut Slot, end: Tick) -> Result<(), LeaseError> {
        for _ in 0..SWAPS_IN_A_ROUND {
            // From the moment that this is sent, a successor may start at the lower ceiling.
            slot.ceiling = slot.inherited.max(slot.ceiling.min(end.0));
            if self.write(slot, slot.ceiling, Usage::Free).await? {
                return Ok(());
            }
            match self.explain_mismatch(slot).await? {
                Mismatch::SwapAgain => {}
                Mismatch::Unexplained => break,
                Mismatch::Leave(_) => return Ok(()),
            }
        }
        Err(out_of_date(&slot_key(slot.node)))
    }

    fn sending(&self) -> Result<Sent, Outcome> {
        let (uptime, time) = (self.uptime(), self.checked_now().map_err(Outcome::Setback)?);
        Ok(Sent { time, monotonic: self.handle.monotonic(), uptime })
    }

    async fn write(&mut self, slot: &mut Slot, ceiling: u64, usage: Usage) -> Result<bool, LeaseError> {
        let (fingerprint, nonce) = (self.terms.namespace.fingerprint(), self.link.new_nonce()?);
        if self.nonces.len() == MOST_NONCES {
            // The first may be that of the last confirmed write.
            self.nonces.remove(1);
        }
        self.nonces.push(nonce);
        let (node, label, since) = (slot.node, self.terms.label.clone(), Some(slot.since));
        let record = SlotRecord { fingerprint, node, ceiling, usage, nonce, label, since }.encode();
        let matched = self.swap(&slot_key(node), slot.expected.as_deref(), &record).await?;
        if matched {
            slot.expected = Some(record);
        }
        Ok(matched)
    }

    fn confirm(&mut self, slot: &mut Slot, ceiling: u64, sent: Sent) {
        // From now on an earlier write of ours would be a sign of a loss, and its lower ceiling shows it for one.
        if ceiling > slot.ceiling {
            self.nonces.drain(..self.nonces.len() - 1);
        }
        (slot.ceiling, slot.confirmed, slot.failures) = (ceiling, Some(sent), 0);
        self.granted = Some((slot.node, sent));
        self.link.write_time = self.uptime() - sent.uptime;
        self.witness.recent.clear();
    }

    /// Whether a read shows a sound record that is not ours.
    pub(super) async fn is_replaced(&mut self, slot: &Slot) -> bool {
        let Ok(found) = self.get(&slot_key(slot.node)).await else { return false };
        self.parse_slot(slot.node, found.as_deref()).is_ok_and(|record| !self.nonces.contains(&record.nonce))
    }

    pub(super) fn parse_slot(&self, node: u64, found: Option<&[u8]>) -> Result<SlotRecord, Damage> {
        SlotRecord::read(found, self.terms.namespace.fingerprint(), node)
    }

    fn writer_of(&self, record: &SlotRecord, slot: &Slot) -> Writer {
        let written_at = |tenure: Option<Tenure>, ceiling| {
            let window = tenure.map_or(self.terms.window, |tenure| tenure.window);
            self.handle.rules.geometry.start_ms(ceiling).saturating_sub(window.as_millis() as u64)
        };
        writer(record, self.nonces.contains(&record.nonce), self.is_secure(slot), slot, written_at)
    }

    async fn explain_mismatch(&mut self, slot: &mut Slot) -> Result<Mismatch, LeaseError> {
        let (node, key) = (slot.node, slot_key(slot.node));
        let mut found = self.get(&key).await?;
        if found == slot.expected {
            return Ok(Mismatch::Unexplained);
        }
        let (writer, reserved, label) = match self.parse_slot(node, found.as_deref()) {
            Ok(record) => (self.writer_of(&record, slot), record.reserved(), record.label),
            Err(Damage::Missing) if self.is_secure(slot) => (Writer::Past, 0, String::new()),
            Err(_) if self.is_secure(slot) && slot.failures < TRIES_AT_DAMAGE => {
                return Ok(Mismatch::Unexplained);
            }
            Err(damage) => return Ok(Mismatch::Leave(damage.in_slot(node))),
        };
        if let (Writer::Past | Writer::Rival, Some(sent)) = (writer, slot.confirmed) {
            // A stale read looks the same. Only a swap shows that this is what the store holds now. It changes
            // nothing, or puts our record where there is none.
            let same = found.clone().or_else(|| slot.expected.clone()).unwrap_or_default();
            if !self.swap(&key, found.as_deref(), &same).await? {
                return Ok(Mismatch::Unexplained);
            }
            found = Some(same);
            self.note_record_went_back(slot, sent);
        }
        // If the history changed, a rival saw that too and is waiting. Otherwise nothing warned it.
        let is_rival_minting = !self.witness.recent.contains(&Reason::HistoryChanged);
        let may_write_over = self.is_secure(slot);
        Ok(match writer {
            Writer::Successor => leave(format_args!("node {node} was taken over by {label:?}")),
            Writer::Twin => {
                // The copy has the same nonces. Should the store bring one back, the slot would still be the copy's.
                self.nonces.clear();
                self.stop(node, format_args!("a copy of this process has node {node}"))
            }
            Writer::Rival if is_rival_minting => self.stop(
                node,
                format_args!("the store lost a write and gave node {node} to {label:?} as well, so IDs may have been repeated"),
            ),
            Writer::Past | Writer::Rival if !may_write_over => {
                leave(format_args!("the store lost a write to node {node}, whose range has run out"))
            }
            Writer::Past | Writer::Rival => {
                (slot.ceiling, slot.expected) = (slot.ceiling.max(reserved), found);
                Mismatch::SwapAgain
            }
            Writer::Us => {
                self.adopt(slot, found);
                Mismatch::SwapAgain
            }
        })
    }

    /// Goes on from a record of our own. A claim may have begun from a stale read, with lower ticks than it has.
    fn adopt(&self, slot: &mut Slot, found: Option<Vec<u8>>) {
        if let (None, Ok(record)) = (slot.confirmed, self.parse_slot(slot.node, found.as_deref())) {
            slot.inherited =
                slot.inherited.max(record.tenure().map_or(record.ceiling, |tenure| tenure.inherited));
            slot.ceiling = slot.ceiling.max(record.reserved());
        }
        slot.expected = found;
    }

    /// Gives up what is left of our range, because another mints in it.
    fn stop(&self, node: u64, why: fmt::Arguments<'_>) -> Mismatch {
        self.handle.set_grant(Grant::expired(node));
        leave(why)
    }

    /// Stays with the slot unless it seems stuck. Each slot that we leave may turn out to be held in our name.
    async fn write_failed(&mut self, slot: &mut Slot, error: LeaseError) -> Attempt {
        slot.failures += 1;
        let is_worth_a_look =
            !self.is_secure(slot) && (error.retry_after().is_none() || slot.failures >= TRIES_AT_A_SLOT);
        if is_worth_a_look && let Ok(found) = self.get(&slot_key(slot.node)).await {
            let record = self.parse_slot(slot.node, found.as_deref());
            if found == slot.expected || !record.is_ok_and(|record| self.nonces.contains(&record.nonce)) {
                return Attempt::Stuck(error);
            }
            // Our writes land, and only the replies are lost.
            self.adopt(slot, found);
            slot.failures = 0;
        }
        Attempt::Later(Outcome::Setback(error))
    }
}

fn leave(why: fmt::Arguments<'_>) -> Mismatch {
    Mismatch::Leave(LeaseError::new(LeaseErrorKind::Store, format_args!("{why}; looking for another node")))
}
