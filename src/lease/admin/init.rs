//! Creating a namespace.

use std::time::Duration;

use super::{
    batches::{SlotWrite, write_slots},
    history::record_history,
    namespace::{Namespace, find_namespace, other_namespaces},
};
use crate::{
    Timestamp,
    lease::{
        LeaseError, Store,
        calls::{off_thread, os_random, persist, swap, until_settled},
        protocol::quarantine::Sign,
        record::{NAMESPACE_KEY, NamespaceRecord, ORIGINAL_KEY, Reason, SlotRecord},
    },
};

/// Creates a namespace and a free slot for each of its nodes. See [`Namespace`] for an example.
///
/// It may be run again, or by many at once, and also with the old settings after a [`grow`](crate::lease::grow).
/// It writes nothing to a complete namespace. On a store that [may restart empty](Store::may_restart_empty), the
/// first holders wait for the largest window and the skew.
///
/// # Errors
///
/// If the settings are invalid or differ from the stored ones, the namespace's record is damaged, or the
/// store fails. Also if the namespace [was given no name](Store::is_namespace_named) and the store has others.
pub fn init(store: &dyn Store, namespace: &Namespace) -> Result<(), LeaseError> {
    let creation = Creation { skew: store.default_skew(), may_follow_loss: store.may_restart_empty() };
    off_thread(|| initialise(store, namespace, creation, &Timestamp::now))
}

/// How a namespace is created, if it has to be.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Creation {
    pub(crate) skew: Duration,
    /// Whether a lost namespace may still have holders, so that the new one must begin in quarantine.
    pub(crate) may_follow_loss: bool,
}

/// `clock` is `Timestamp::now`, except in the simulation.
pub(crate) fn initialise(
    store: &dyn Store,
    namespace: &Namespace,
    creation: Creation,
    clock: &dyn Fn() -> Timestamp,
) -> Result<(), LeaseError> {
    let first = namespace.first_record()?;
    let sign = creation.may_follow_loss.then(|| Sign::new(Reason::Created, clock()));
    // The history is stored before all else. So any copy of the store that has a part of the namespace also shows
    // which history it came from, and nobody finds a slot without finding the quarantine.
    let record_history = |max_window| record_history(store, max_window, creation.skew, sign, clock);
    until_settled(NAMESPACE_KEY, || {
        let Some((record, bytes)) = find_namespace(store)? else {
            check_is_meant(store)?;
            record_history(first.max_window)?;
            return swap(store, NAMESPACE_KEY, None, &first.encode()).map(|_| false);
        };
        namespace.check_against(&record, &record).or_else(|mismatch| {
            let found = persist(|deadline| store.get(ORIGINAL_KEY, deadline))?;
            let original = found.and_then(|bytes| NamespaceRecord::parse(&bytes).ok()).ok_or(mismatch)?;
            namespace.check_against(&record, &original)
        })?;
        if !record.complete {
            record_history(record.max_window)?;
            create_slots(store, &record, record.slots(), 0)?;
            let complete = NamespaceRecord { complete: true, nonce: os_random()?, ..record };
            swap(store, NAMESPACE_KEY, Some(&bytes), &complete.encode())?;
        }
        // Done once a read shows it, so that a lease taken next finds it too.
        Ok(record.complete)
    })
}

/// Refuses to create a namespace beside others when its name was probably just left out.
fn check_is_meant(store: &dyn Store) -> Result<(), LeaseError> {
    let others = if store.is_namespace_named() { None } else { other_namespaces(store)? };
    others.map_or(Ok(()), |others| {
        Err(LeaseError::settings(format_args!(
            "no namespace was named, and the store has {others}; name the one that these IDs come from, since a \
             second namespace on the same nodes would repeat them"
        )))
    })
}

/// Slots that exist already are left as they are.
pub(super) fn create_slots(
    store: &dyn Store,
    namespace: &NamespaceRecord,
    nodes: impl Iterator<Item = u64>,
    ceiling: u64,
) -> Result<(), LeaseError> {
    let create = |node| {
        let new = SlotRecord::free(namespace.fingerprint(), node, ceiling, os_random()?).encode();
        Ok(SlotWrite { node, expected: None, new })
    };
    let writes = nodes.map(create).collect::<Result<Vec<_>, LeaseError>>()?;
    write_slots(store, &writes)?.into_iter().try_for_each(|answer| answer.map(drop))
}
