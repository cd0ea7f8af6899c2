//! One pass over the slots, in random order, looking for one to take.

use std::{cmp::Reverse, collections::BTreeMap, time::Duration};

use super::{
    Holder, Progress, Step,
    slot::HeldSlot,
    takeover::{Verdict, Watch},
};
use crate::{
    clock::units::{Micros, Time},
    lease::{LeaseError, LeaseErrorKind, batches::MOST_KEYS, calls::MOST_FAILED_SLOTS, record::SlotRecord},
};

/// Slots asked for in the first read. Each later read asks for twice as many.
const FIRST_BATCH: usize = 16;
/// With a slot in hand that is not ideal, how many more reads to make for a better one.
const READS_FOR_BETTER: u32 = 16;
/// If this many slots were in use lately by our clock, it is the clock that the other holders have too.
const WITNESSES: u32 = 16;

/// What one pass keeps for the next, until a slot is ours.
#[derive(Debug, Default)]
pub(super) struct Memory {
    pub(super) watches: BTreeMap<u64, Watch>,
    /// Slots that we left, but in which a write of ours may turn up.
    set_aside: BTreeMap<u64, HeldSlot>,
    /// Slots that failed. They are passed over until a pass has found no other.
    stuck: Vec<(u64, LeaseError)>,
    damage: Option<LeaseError>,
    has_failed: bool,
}

impl Memory {
    pub(super) fn set_aside(&mut self, slot: HeldSlot) {
        self.set_aside.insert(slot.node, slot);
    }

    pub(super) fn note_stuck(&mut self, node: u64, error: LeaseError) {
        self.stuck.push((node, error));
    }

    /// The latest fault among the slots that were passed over.
    pub(super) fn into_fault(mut self) -> Option<LeaseError> {
        self.damage.or(self.stuck.pop().map(|(_, error)| error))
    }
}

/// The best is first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// Its record is one of ours, whose reply never came.
    Ours,
    /// Released, and usable at once. The one that was used last is best: on a clock that is far ahead, each
    /// slot that is used is spoilt, and so runs in a row spoil the same one.
    Ready(Reverse<u64>),
    /// Abandoned, or a little ahead. The lowest ceiling is best.
    Usable(u64),
}

#[derive(Debug, Default)]
struct Pass {
    candidates: Vec<(Rank, HeldSlot)>,
    has_ideal: bool,
    witnesses: u32,
    held: u32,
    ahead: u32,
    damaged: u32,
    fixed: u32,
    watch_left: Option<Duration>,
}

impl Holder {
    pub(super) async fn search(&mut self) -> Step<Progress> {
        if self.memory.has_failed {
            self.reread_namespace().await?;
        }
        self.admission(true).await?;
        let order = self.order_of_search();
        let (mut pass, mut unread) = (Pass::default(), &order[..]);
        let (mut batch, mut reads_for_better) = (FIRST_BATCH, READS_FOR_BETTER);
        while !unread.is_empty() && self.memory.stuck.len() < MOST_FAILED_SLOTS {
            let asked = batch.min(unread.len());
            let read = self.read_batch(&unread[..asked], &mut pass).await?;
            if read == 0 {
                batch = asked / 2;
                continue;
            }
            (unread, batch) = (&unread[read..], MOST_KEYS.min(2 * batch));
            reads_for_better -= u32::from(!pass.candidates.is_empty());
            if pass.has_ideal || reads_for_better == 0 || unread.is_empty() {
                self.try_candidates(&mut pass).await?;
                reads_for_better = READS_FOR_BETTER;
            }
        }
        let error = self.failure(&pass);
        (self.memory.has_failed, self.memory.damage) = (true, None);
        self.memory.stuck.clear();
        Ok(Progress::NoSlot { error, watch_left: pass.watch_left })
    }

    fn order_of_search(&mut self) -> Vec<u64> {
        let mut nodes: Vec<u64> =
            self.terms.pinned.map_or_else(|| self.terms.namespace.slots().collect(), |node| vec![node]);
        nodes.retain(|node| self.memory.stuck.iter().all(|(stuck, _)| stuck != node));
        self.rng.shuffle(&mut nodes);
        nodes.sort_by_key(|node| !self.memory.set_aside.contains_key(node));
        nodes
    }

    /// Returns how many of `nodes` it has dealt with: none if the store refused several, since any may be the cause.
    async fn read_batch(&mut self, nodes: &[u64], pass: &mut Pass) -> Step<usize> {
        match self.get_slots(nodes).await {
            Ok(values) => {
                let (read, now) = (values.len(), self.checked_now()?);
                nodes.iter().zip(values).for_each(|(node, found)| self.consider(*node, found, now, pass));
                Ok(read)
            }
            Err(error) if error.retry_after().is_some() => {
                self.try_candidates(pass).await?;
                Err(error.into())
            }
            Err(_) if nodes.len() > 1 => Ok(0),
            // It may concern this slot alone. If it is the whole store's, a few more end the pass.
            Err(error) => {
                self.memory.note_stuck(nodes[0], error);
                Ok(1)
            }
        }
    }

    fn consider(&mut self, node: u64, found: Option<Vec<u8>>, now: Time, pass: &mut Pass) {
        let record = match SlotRecord::read(found.as_deref(), self.fingerprint, node) {
            Ok(record) => record,
            Err(damage) => {
                pass.damaged += 1;
                self.memory.damage = Some(LeaseError::damaged_slot(node, damage));
                return;
            }
        };
        let earlier = self.memory.set_aside.get(&node);
        if let Some(slot) = earlier.filter(|slot| slot.is_carried_by(&record, &self.nonces)) {
            pass.has_ideal = true;
            return pass.candidates.push((Rank::Ours, HeldSlot { expected: found, ..slot.clone() }));
        }
        let ceiling = record.ceiling;
        let is_recent = self.start_of(ceiling) + Micros::of(self.terms.max_skew) >= now;
        pass.witnesses += u32::from(is_recent);
        match record.held.then(|| self.judge_held(&record)) {
            None | Some(Verdict::Abandoned) => {}
            Some(Verdict::InUse) => return pass.held += 1,
            Some(Verdict::Doubtful(left)) => {
                pass.watch_left = Some(pass.watch_left.map_or(left, |other| other.min(left)));
                return pass.held += 1;
            }
        }
        // Moving to a slot gives up every tick below its ceiling, so first use what is left of a lost one.
        let horizon = if self.time_left().is_zero() { self.window_end(now) } else { self.tick_at(now) };
        if ceiling > horizon.min(self.handle.rules.geometry.last_tick()) {
            return pass.ahead += 1;
        }
        let is_ready = !record.held && ceiling <= self.tick_at(now);
        pass.has_ideal |=
            is_ready && (self.store_time().is_some() || is_recent || pass.witnesses >= WITNESSES);
        let slot = HeldSlot {
            node,
            expected: found.clone(),
            replaced: found,
            inherited: ceiling,
            ceiling: 0,
            first_write: self.nonces.latest() + 1,
            claimed_in: self.tick_at(now),
            failures: 0,
        };
        pass.candidates
            .push((if is_ready { Rank::Ready(Reverse(ceiling)) } else { Rank::Usable(ceiling) }, slot));
    }

    /// Ends the turn unless every candidate slips away.
    async fn try_candidates(&mut self, pass: &mut Pass) -> Step<()> {
        pass.has_ideal = false;
        let mut candidates = std::mem::take(&mut pass.candidates);
        candidates.sort_by_key(|(rank, _)| *rank);
        while !candidates.is_empty() {
            let (_, slot) = candidates.remove(0);
            let stuck = self.memory.stuck.len();
            if stuck >= MOST_FAILED_SLOTS {
                break;
            }
            if !self.handle.may_take(slot.node) {
                pass.fixed += 1;
                continue;
            }
            match self.try_to_hold(slot).await {
                Progress::Lost(_) => pass.held += u32::from(self.memory.stuck.len() == stuck),
                progress => return Err(progress),
            }
            // Others may be starting too. If all kept to one order, they would race for every slot in it.
            let usable_at_once = candidates.partition_point(|(rank, _)| !matches!(rank, Rank::Usable(_)));
            let ours = candidates.partition_point(|(rank, _)| *rank == Rank::Ours);
            self.rng.shuffle(&mut candidates[ours..usable_at_once]);
        }
        Ok(())
    }

    fn failure(&self, Pass { held, ahead, damaged, fixed, .. }: &Pass) -> LeaseError {
        let last_failure = self.memory.stuck.last().map(|(_, error)| error);
        let store_is_to_blame = held + ahead == 0 || self.memory.stuck.len() >= MOST_FAILED_SLOTS;
        if let Some(failure) = last_failure.filter(|_| store_is_to_blame) {
            return failure.clone();
        }
        let mut message = match (self.terms.pinned, self.terms.namespace.nodes.clone().into_inner()) {
            (None, (first, last)) if first < last => format!("no node from {first} to {last} is free"),
            (pinned, (first, _)) => format!("node {} is not free", pinned.unwrap_or(first)),
        };
        message += &format!(": {held} held, {ahead} ahead of this clock, {damaged} damaged");
        let hints = [
            (*held > 0).then(|| "a held node is free once its holder has not renewed it for a window".to_string()),
            (*ahead > 0).then(|| "check this clock, or wait if the namespace was fenced".to_string()),
            (*fixed > 0).then(|| {
                format!("{fixed} in use by this process as fixed nodes, which must lie outside the namespace's range")
            }),
            self.memory.damage.as_ref().map(LeaseError::to_string),
            last_failure.map(LeaseError::to_string),
        ];
        for hint in hints.into_iter().flatten() {
            message += &format!("; {hint}");
        }
        match (held + ahead, fixed) {
            (0, 0) => LeaseError::new(LeaseErrorKind::Damaged, message),
            (0, _) => LeaseError::settings(message),
            _ => LeaseError::new(LeaseErrorKind::NoSlot, message).retry(self.terms.window / 3),
        }
    }
}
