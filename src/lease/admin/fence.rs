//! An operator's answer to a loss of writes that the store cannot show.

use std::time::Duration;

use super::{
    batches::{SlotWrite, read_slots, write_slots},
    history::record_history,
    namespace::read_namespace,
};
use crate::{
    Timestamp,
    lease::{
        LeaseError, Store,
        calls::{check_skew, latest_time, off_thread, os_random, persist, until_settled},
        protocol::quarantine::Sign,
        record::{Damage, FENCE_KEY, HistoryRecord, NamespaceRecord, Quarantine, Reason, SlotRecord, Usage},
    },
};

/// Few enough that holders seldom renew between a batch's read and its write.
const SLOTS_AT_ONCE: usize = 256;

/// Makes a namespace safe after its store was restored from a backup. Returns the time at which minting
/// can resume, which is when the first slot opens.
///
/// Each slot's ceiling is raised past anything that a forgotten holder could have reserved: now, plus the
/// namespace's largest window, plus `skew`. That is the most that any holder's time is ahead of this clock,
/// including its [`lead`](crate::Stats::lead) after a step back. Live holders lose their slots and stop at
/// the end of their windows. Missing slots are made anew. A slot that is further ahead keeps its ceiling and label,
/// and an [assigned](crate::lease::assign) one is left as it is. Make any lost assignment again before the fence.
///
/// ```
/// use snowmint::lease::{self, MemoryStore, Namespace};
/// use std::time::Duration;
///
/// let store = MemoryStore::new();
/// lease::init(&store, &Namespace::new(snowmint::Layout::DEFAULT).nodes(0..=0))?;
/// let resumes = lease::fence(&store, Duration::from_secs(5))?;
/// assert_eq!(lease::list(&store)?.slots()[0].ceiling(), Some(resumes));
/// # Ok::<(), snowmint::lease::LeaseError>(())
/// ```
///
/// # Errors
///
/// If the namespace is missing, the store fails, or this clock is far ahead of the store's. A slot that is
/// damaged or stuck is left as it is, and reported after the others have been fenced.
pub fn fence(store: &dyn Store, skew: Duration) -> Result<Timestamp, LeaseError> {
    check_skew(skew)?;
    off_thread(|| {
        let namespace = read_namespace(store)?;
        let length = namespace.max_window.saturating_add(skew);
        // No earlier quarantine will do, since the restore may have come after it.
        let sign = Sign::new(Reason::Fenced, Timestamp::from_unix_ms(u64::MAX));
        let quarantine = record_history(store, namespace.max_window, skew, Some(sign), &Timestamp::now);
        let mut fence = Fence { store, namespace: &namespace, length, lowest: None, fault: None };
        for nodes in namespace.slots().collect::<Vec<_>>().chunks(SLOTS_AT_ONCE) {
            let mut left = nodes.to_vec();
            until_settled("slot", || fence.raise(&mut left).map(|()| left.is_empty()))?;
        }
        let opens = Timestamp::from_unix_ms(namespace.layout.geometry.start_ms(fence.lowest.unwrap_or(0)));
        fence
            .fault
            .map_or(quarantine, Err)
            .map(|quarantine| quarantine.map_or(opens, |quarantine| opens.max(quarantine.until)))
    })
}

struct Fence<'a> {
    store: &'a dyn Store,
    namespace: &'a NamespaceRecord,
    length: Duration,
    /// The lowest ceiling that was written.
    lowest: Option<u64>,
    /// The error of the first slot that could not be fenced.
    fault: Option<LeaseError>,
}

impl Fence<'_> {
    /// Leaves in `nodes` the slots that someone else wrote meanwhile.
    fn raise(&mut self, nodes: &mut Vec<u64>) -> Result<(), LeaseError> {
        let fingerprint = self.namespace.fingerprint();
        let found = read_slots(self.store, nodes)?;
        // Read for each batch, since holders of the slots ahead go on reserving meanwhile.
        let until =
            Quarantine::starting(latest_time(self.store, Timestamp::now())?, self.length, Reason::Fenced)
                .until;
        let fenced = ceiling_past(until, self.namespace);
        let (mut writes, mut ceilings) = (Vec::new(), Vec::new());
        for (node, found) in nodes.drain(..).zip(found) {
            let Some(expected) = self.unless_faulty(found) else { continue };
            let raised = match SlotRecord::read(expected.as_deref(), fingerprint, node) {
                Ok(SlotRecord { usage: Usage::Assigned { .. }, .. }) => continue,
                // The label tells who put the slot so far ahead.
                Ok(record) if record.reserved() > fenced => {
                    Ok((record.reserved(), record.label, record.since))
                }
                Ok(_) | Err(Damage::Missing) => Ok((fenced, "fence".into(), None)),
                Err(damage) => Err(damage.in_slot(node)),
            };
            let Some((ceiling, label, since)) = self.unless_faulty(raised) else { continue };
            let record =
                SlotRecord { label, since, ..SlotRecord::free(fingerprint, node, ceiling, os_random()?) };
            writes.push(SlotWrite { node, expected, new: record.encode() });
            ceilings.push(ceiling);
        }
        for ((write, ceiling), matched) in writes.iter().zip(ceilings).zip(write_slots(self.store, &writes)?)
        {
            match self.unless_faulty(matched) {
                Some(true) => self.lowest = Some(self.lowest.map_or(ceiling, |lowest| lowest.min(ceiling))),
                Some(false) => nodes.push(write.node),
                None => {}
            }
        }
        Ok(())
    }

    fn unless_faulty<T>(&mut self, answer: Result<T, LeaseError>) -> Option<T> {
        answer.map_err(|fault| self.fault = self.fault.take().or(Some(fault))).ok()
    }
}

/// The ceiling that a fence record asks of new slots, or 0. Such records are read but no longer written, since a
/// fence's quarantine covers slots that are added later.
pub(super) fn fenced_ceiling(store: &dyn Store, namespace: &NamespaceRecord) -> Result<u64, LeaseError> {
    let found = persist(|deadline| store.get(FENCE_KEY, deadline))?;
    let quarantine = HistoryRecord::read(FENCE_KEY, found.as_deref())?.quarantine;
    Ok(quarantine.map_or(0, |quarantine| ceiling_past(quarantine.until, namespace)))
}

pub(super) fn ceiling_past(time: Timestamp, namespace: &NamespaceRecord) -> u64 {
    let geometry = namespace.layout.geometry;
    geometry.tick_at(time.unix_ms()).unwrap_or(0).min(geometry.last_tick()) + 1
}
