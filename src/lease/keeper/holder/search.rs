//! Looking for a slot to claim, and freeing the expired ones on the way: rules 5, 6 and 12.

use std::{cmp::Reverse, time::Duration};

use super::{Holder, Outcome};
use crate::{
    clock::units::{Micros, Time},
    lease::{
        LeaseError, LeaseErrorKind,
        calls::{MOST_FAILED_SLOTS, MOST_KEYS},
        protocol::{
            phase::{Pass, Search, Slot, Tally, Watch},
            slots::{Standing, View, freed, standing},
        },
        record::{Usage, slot_key},
    },
};

/// Slots asked for in the first read. Each later read asks for as many as have been read.
const FIRST_BATCH: usize = 16;
/// A start leaves one expired slot behind at most, so freeing a few keeps well ahead.
const MOST_FREED: usize = 4;

impl Holder {
    /// The first free slot in a random order is a uniform choice among all the free ones.
    pub(super) fn new_pass(&mut self) -> Pass {
        let mut order: Vec<u64> =
            self.terms.pinned.map_or_else(|| self.terms.namespace.slots().collect(), |node| vec![node]);
        self.link.rng.shuffle(&mut order);
        Pass { order, ..Pass::default() }
    }

    /// `None` at the end of the pass.
    pub(super) async fn next_candidate(&mut self, search: &mut Search) -> Result<Option<Slot>, LeaseError> {
        let mut most = MOST_KEYS;
        while failures(&search.pass.tally) < MOST_FAILED_SLOTS {
            let pass = &mut search.pass;
            let unread = &pass.order[pass.read..];
            match pass.free.pop().or_else(|| pass.second_best.pop_if(|_| unread.is_empty())) {
                Some(slot) if self.handle.may_take(slot.node) => return Ok(Some(slot)),
                Some(_) => pass.tally.fixed += 1,
                None if unread.is_empty() => break,
                None => {
                    let batch = unread[..pass.read.max(FIRST_BATCH).min(most).min(unread.len())].to_vec();
                    most = if self.read_batch(&batch, search).await? { MOST_KEYS } else { batch.len() / 2 };
                }
            }
        }
        Ok(None)
    }

    /// False if the store refused several slots at once. Any of them may be the cause, so ask for fewer.
    async fn read_batch(&mut self, nodes: &[u64], search: &mut Search) -> Result<bool, LeaseError> {
        let keys: Vec<String> = nodes.iter().copied().map(slot_key).collect();
        match self.get_many(&keys.iter().map(String::as_str).collect::<Vec<_>>()).await {
            Ok(values) => {
                search.pass.read += values.len();
                let now = self.checked_now()?;
                nodes.iter().zip(values).for_each(|(node, found)| self.consider(*node, found, now, search));
                // A write of ours that has landed is claimed first, or it would keep a slot from others.
                search.pass.free.sort_by_key(|slot| slot.ceiling > 0);
                search.pass.second_best.sort_by_key(|slot| Reverse(slot.inherited));
            }
            Err(error) if error.retry_after().is_some() => return Err(error),
            Err(_) if nodes.len() > 1 => return Ok(false),
            // It may concern this slot alone. If it is the whole store's, a few more end the pass.
            Err(error) => {
                search.pass.read += 1;
                search.pass.tally.failed_reads.push(error);
            }
        }
        Ok(true)
    }

    fn consider(&self, node: u64, found: Option<Vec<u8>>, now: Time, Search { watches, pass }: &mut Search) {
        let record = match self.parse_slot(node, found.as_deref()) {
            Ok(record) => record,
            Err(damage) => return pass.tally.damaged.push(damage.in_slot(node)),
        };
        let (uptime, _) = self.link.answered_at;
        let watch =
            Watch::after_look(watches.get(&node).copied(), record.nonce, uptime, self.link.unbroken_since);
        watches.insert(node, watch);
        let since = now.timestamp();
        let slot = |inherited, ceiling| Slot {
            node,
            expected: found,
            inherited,
            ceiling,
            since,
            confirmed: None,
            failures: 0,
        };
        let watched = uptime - watch.since;
        match standing(&record, self.nonces.contains(&record.nonce), watched, &self.view(now)) {
            Standing::Ours { floor } => pass.free.push(slot(floor, record.reserved())),
            Standing::Free { floor } => pass.free.push(slot(floor, 0)),
            Standing::Usable { floor } => pass.second_best.push(slot(floor, 0)),
            Standing::Held { watch_left, is_expired } => {
                pass.tally.held += 1;
                // A live holder would have renewed before half of the watch.
                if (is_expired || watched > watch_left) && !watch.has_changed {
                    pass.tally.watch_left =
                        Some(pass.tally.watch_left.map_or(watch_left, |other| other.min(watch_left)));
                    pass.expired
                        .extend((is_expired && matches!(record.usage, Usage::Held(_))).then_some(node));
                }
            }
            Standing::Ahead => pass.tally.ahead += 1,
            Standing::Assigned => pass.tally.assigned.push(record.label),
        }
    }

    fn view(&self, now: Time) -> View {
        let (window, last_tick) = (self.terms.window, self.handle.rules.geometry.last_tick());
        let tick = |time| self.tick_after(time, Duration::ZERO).min(last_tick);
        // Moving to a slot gives up every tick below its ceiling, so first use what is left of a lost one.
        let horizon = if self.time_left().is_zero() {
            self.tick_after(now, window).saturating_sub(1)
        } else {
            tick(now)
        };
        let now = self.earlier_clock(now);
        let long_ago = tick(Time(now.0.saturating_sub(Micros::of(self.terms.skew).0)));
        View { now: tick(now), long_ago, horizon, window, skew: self.terms.skew }
    }

    pub(super) async fn free_if_expired(&mut self, node: u64) -> Result<(), LeaseError> {
        let key = slot_key(node);
        let found = self.get(&key).await?;
        let Ok(record) = self.parse_slot(node, found.as_deref()) else { return Ok(()) };
        let now = self.checked_now()?;
        if let Some(record) =
            freed(record, &self.view(now), |span| self.tick_after(self.later_clock(now), span) + 1)
        {
            self.swap(&key, found.as_deref(), &record.encode()).await?;
        }
        Ok(())
    }

    /// It asks for admission though there is nothing to claim, so that a quarantine runs while slots are watched.
    pub(super) async fn end_of_pass(&mut self, Pass { expired, tally, .. }: &Pass) -> Outcome {
        // A watch is lost if this start is cut short, but a freed slot opens for the next one.
        for node in expired.iter().take(MOST_FREED) {
            if self.free_if_expired(*node).await.is_err() {
                break;
            }
        }
        match self.admit().await {
            Ok(_) => Outcome::NoSlot { error: self.no_slot(tally), watch_left: tally.watch_left },
            Err(outcome) => outcome,
        }
    }

    fn no_slot(&self, tally: &Tally) -> LeaseError {
        let Tally { held, ahead, fixed, assigned, damaged, failed_reads, failed_writes, .. } = tally;
        // A slot was free, so waiting for another would not help: the store is full, say.
        let refusal = failed_writes.iter().find(|error| error.retry_after().is_none());
        let failure = refusal.or(failed_writes.last()).or(failed_reads.last());
        if let Some(failure) = failure
            && (refusal.is_some() || held + ahead == 0 || failures(tally) >= MOST_FAILED_SLOTS)
        {
            return failure.clone();
        }
        let mut message = match (self.terms.pinned, self.terms.namespace.nodes.clone().into_inner()) {
            (None, (first, last)) if first < last => format!("no node from {first} to {last} is free"),
            (pinned, (first, _)) => format!("node {} is not free", pinned.unwrap_or(first)),
        };
        message += &format!(": {held} held, {ahead} ahead of this clock, {} damaged", damaged.len());
        let hints = [
            (*held > 0).then(|| "a held node is free once its holder has not renewed it for a window and the skew".into()),
            (*ahead > 0).then(|| "check this clock, or wait if the namespace was fenced".into()),
            assigned.first().map(|label| format!("{} assigned for good, as to {label:?}", assigned.len())),
            (*fixed > 0).then(|| {
                format!("{fixed} in use by this process as fixed nodes, which must lie outside the namespace's range")
            }),
            damaged.last().map(LeaseError::to_string),
            failure.map(LeaseError::to_string),
        ];
        for hint in hints.into_iter().flatten() {
            message += &format!("; {hint}");
        }
        match held + ahead {
            0 if *fixed == 0 && !damaged.is_empty() => LeaseError::new(LeaseErrorKind::Damaged, message),
            0 => LeaseError::settings(message),
            _ => LeaseError::new(LeaseErrorKind::NoSlot, message).retry(self.terms.window / 3),
        }
    }
}

fn failures(tally: &Tally) -> usize {
    tally.failed_reads.len() + tally.failed_writes.len()
}

/// The latest fault among the slots that were passed over.
pub(super) fn last_fault(tally: &Tally) -> Option<&LeaseError> {
    tally.damaged.last().or(tally.failed_writes.last()).or(tally.failed_reads.last())
}

/// The slots to free after a start. A store that answers for one key at a time has shown only those before the first
/// free one. So the rest of the first batch gets a look too.
pub(super) fn passed(pass: &Pass) -> Vec<u64> {
    let unread = pass.order.iter().take(FIRST_BATCH).skip(pass.read);
    unread.chain(pass.expired.iter().take(MOST_FREED)).copied().collect()
}
