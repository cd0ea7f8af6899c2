//! Taking a node out of the pool for good.

use std::{thread, time::Duration};

use super::{
    fence::{ceiling_past, fenced_ceiling},
    history::{is_history_hidden, record_history},
    listing::Slot,
    namespace::read_namespace,
    region::check_in_region,
};
use crate::{
    Timestamp,
    lease::{
        LeaseError, LeaseErrorKind, Store,
        calls::{DEFAULT_MAX_SKEW, latest_time, off_thread, os_random, persist, swap, until_settled},
        label::clean_label,
        record::{
            Damage, MOST_OUTLIERS, NamespaceRecord, OUTLIERS_KEY, OutliersRecord, SlotRecord, Usage, slot_key,
        },
    },
    snippet::Snippet,
};

/// Takes a node, or its [block](crate::lease::Namespace::block), out of the pool for good, so that a database, a
/// backfill or a fixed node can have it. `label` says which. It may be run again with the same label.
///
/// The node may lie outside the namespace's range, and [`grow`](crate::lease::grow) then passes over it. That is the
/// safer choice, since such a node stays out of the pool even if the store loses the assignment.
///
/// If a lease may have had the node lately, this waits until its time and the skew have passed. Leases may have
/// minted on the node up to the returned slot's [`ceiling`](Slot::ceiling), so backfill no row older than that.
/// A store that was wiped has forgotten that time, which holds all the same.
///
/// ```
/// use snowmint::lease::{self, MemoryStore, Namespace, SlotState};
///
/// let store = MemoryStore::new();
/// lease::init(&store, &Namespace::new(snowmint::Layout::DEFAULT))?;
/// let slot = lease::assign(&store, 1023, "postgres")?;
/// assert_eq!((slot.state(), slot.ceiling()), (SlotState::Assigned, None));
/// # Ok::<(), snowmint::lease::LeaseError>(())
/// ```
///
/// # Errors
///
/// If the node is held, far ahead, assigned with another label, or outside the layout or the namespace's region; if
/// the label is not 1 to 100 printable ASCII characters; or if the store fails. Also for a node inside the range on a
/// store that [may restart empty](Store::may_restart_empty).
pub fn assign(store: &dyn Store, node: u64, label: &str) -> Result<Slot, LeaseError> {
    let label = label.trim();
    // Labels tell assignees apart, so two must not be cleaned into one.
    if label.is_empty() || clean_label(label) != label {
        return Err(LeaseError::settings(format_args!(
            "the label {} is not 1 to 100 printable ASCII characters",
            Snippet::new(label)
        )));
    }
    off_thread(|| {
        let namespace = read_namespace(store)?;
        namespace.layout.check_node(node).map_err(LeaseError::settings)?;
        check_in_region(store, &(node..=node))?;
        if namespace.nodes.contains(&node) && store.may_restart_empty() {
            return Err(LeaseError::settings(format_args!(
                "this store may restart empty, which would put node {node} back in the pool; assign one outside the \
                 namespace's range, {} to {}. If that leaves none in the layout or region, no node can be assigned here",
                namespace.nodes.start(),
                namespace.nodes.end()
            )));
        }
        let assignment =
            Assignment { store, namespace: &namespace, node: node - node % namespace.block, label };
        let (mut record, is_new) = assignment.store_it(0)?;
        // The store may have failed over, and lost a claim, between our look at its history and our write.
        let forgotten = if is_new { assignment.end_of_forgotten_claims()? } else { 0 };
        if forgotten > record.first_tick() {
            (record, _) = assignment.store_it(forgotten)?;
        }
        thread::sleep(assignment.wait_for(record.first_tick())?);
        Ok(Slot::of(record, &namespace.layout))
    })
}

struct Assignment<'a> {
    store: &'a dyn Store,
    namespace: &'a NamespaceRecord,
    /// The lowest of its block.
    node: u64,
    label: &'a str,
}

impl Assignment<'_> {
    /// Returns the record, and whether this call made it. Leases count as ending at the tick `earliest` or later.
    fn store_it(&self, earliest: u64) -> Result<(SlotRecord, bool), LeaseError> {
        let (key, fingerprint) = (slot_key(self.node), self.namespace.fingerprint());
        let (mut stored, mut is_new) = (None, false);
        until_settled(&key, || {
            let found = persist(|deadline| self.store.get(&key, deadline))?;
            let old = match SlotRecord::read(found.as_deref(), fingerprint, self.node) {
                Err(Damage::Missing) => None,
                read => Some(read.map_err(|damage| damage.in_slot(self.node))?),
            };
            let (since, inherited) = match old {
                Some(SlotRecord { usage: Usage::Assigned { inherited }, label, since, .. })
                    if label == self.label =>
                {
                    (since, inherited)
                }
                old => {
                    is_new = true;
                    (Some(Timestamp::now()), self.end_of_leases(old)?.max(self.end_of_forgotten_claims()?))
                }
            };
            let new = SlotRecord {
                usage: Usage::Assigned { inherited: inherited.max(earliest) },
                label: self.label.into(),
                since,
                ..SlotRecord::free(fingerprint, self.node, u64::MAX, os_random()?)
            };
            self.wait_for(new.first_tick())?;
            if !self.namespace.nodes.contains(&self.node) {
                self.list_as_outlier()?;
            }
            // An assignment that is there is written again, since a read does not prove it durable.
            swap(self.store, &key, found.as_deref(), &stored.insert(new).encode())
        })?;
        Ok((stored.expect("the attempt that succeeded has set it"), is_new))
    }

    fn list_as_outlier(&self) -> Result<(), LeaseError> {
        until_settled(OUTLIERS_KEY, || {
            let found = persist(|deadline| self.store.get(OUTLIERS_KEY, deadline))?;
            let mut record = OutliersRecord::read(found.as_deref())?;
            if !record.nodes.insert(self.node) {
                return Ok(true);
            }
            if record.nodes.len() > MOST_OUTLIERS {
                return Err(LeaseError::settings(format_args!(
                    "{MOST_OUTLIERS} nodes were assigned outside the namespace's range, which is the limit"
                )));
            }
            swap(self.store, OUTLIERS_KEY, found.as_deref(), &record.encode())
        })
    }

    /// A tick above all that the slot's holders can mint. Refuses a slot that is in use.
    fn end_of_leases(&self, old: Option<SlotRecord>) -> Result<u64, LeaseError> {
        let (namespace, node) = (self.namespace, self.node);
        match old {
            None if namespace.nodes.contains(&node) => self.reach_of(namespace.max_window),
            None => fenced_ceiling(self.store, namespace),
            Some(SlotRecord { usage: Usage::Assigned { .. }, label, .. }) => {
                let problem = format!("node {node} is assigned to {label:?}, for good; choose another");
                Err(LeaseError::new(LeaseErrorKind::NoSlot, problem))
            }
            Some(SlotRecord { usage: Usage::Held(tenure), ceiling, label, .. }) => {
                let left = time_until(self.start_of(ceiling));
                if !left.is_zero() {
                    let problem =
                        format!("node {node} is held by {label:?}; stop that process, or choose another");
                    return Err(LeaseError::new(LeaseErrorKind::NoSlot, problem).retry(left));
                }
                // It looks expired, but the store may have forgotten a renewal.
                self.reach_of(tenure.map_or(namespace.max_window, |tenure| tenure.window))
            }
            Some(unheld) => Ok(unheld.ceiling),
        }
    }

    /// A tick above all that a holder can mint whose claim the store may have lost, or 0.
    fn end_of_forgotten_claims(&self) -> Result<u64, LeaseError> {
        let (store, max_window) = (self.store, self.namespace.max_window);
        let quarantine = record_history(store, max_window, store.default_skew(), None, &Timestamp::now)?;
        // One that is over costs no wait, but tells a backfill that the node's past may be in use.
        let was_in_pool = self.namespace.nodes.contains(&self.node);
        let until =
            quarantine.map(|latest| latest.until).filter(|until| was_in_pool || *until > Timestamp::now());
        let unseen = if is_history_hidden(store)? { self.reach_of(max_window)? } else { 0 };
        Ok(until.map_or(0, |until| ceiling_past(until, self.namespace)).max(unseen))
    }

    /// A tick above all that a holder with this window can have reserved by now.
    fn reach_of(&self, window: Duration) -> Result<u64, LeaseError> {
        let now = latest_time(self.store, Timestamp::now())?;
        Ok(ceiling_past(later(now, window.saturating_add(self.store.default_skew())), self.namespace))
    }

    /// How long it is until every clock has passed the leases before `tick`. A wait that no lease explains is refused.
    fn wait_for(&self, tick: u64) -> Result<Duration, LeaseError> {
        let (end, skew) = (self.start_of(tick), self.store.default_skew());
        let left = if tick == 0 { Duration::ZERO } else { time_until(later(end, skew)) };
        if left <= self.namespace.max_window + DEFAULT_MAX_SKEW {
            return Ok(left);
        }
        let problem =
            format!("node {} is reserved until {end}; check this clock, or choose another", self.node);
        Err(LeaseError::new(LeaseErrorKind::NoSlot, problem).retry(left))
    }

    fn start_of(&self, tick: u64) -> Timestamp {
        Timestamp::from_unix_ms(self.namespace.layout.geometry.start_ms(tick))
    }
}

fn later(time: Timestamp, span: Duration) -> Timestamp {
    Timestamp::from_unix_ms(time.unix_ms().saturating_add(span.as_millis() as u64))
}

fn time_until(time: Timestamp) -> Duration {
    Duration::from_millis(time.unix_ms().saturating_sub(Timestamp::now().unix_ms()))
}
