//! Creating a namespace.

use std::time::Duration;

use super::{
    batches::{SlotWrite, write_slots},
    history::{record_history, record_position},
    namespace::{Namespace, covers, find_namespace, other_namespaces},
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
/// It changes no slot that exists. On a store that [may restart empty](Store::may_restart_empty), a new namespace
/// may replace a lost one, so its first holders wait for the largest window and the skew; see [`init_first_time`].
/// There, defaults with more nodes or a smaller largest window than the stored ones count as other settings.
///
/// # Errors
///
/// If the settings are invalid or differ from the stored ones, the namespace's record is damaged, or the
/// store fails. Also if the namespace [was given no name](Store::is_namespace_named) and the store has others.
pub fn init(store: &dyn Store, namespace: &Namespace) -> Result<(), LeaseError> {
    let creation = Creation { skew: store.default_skew(), may_follow_loss: store.may_restart_empty() };
    off_thread(|| initialise(store, namespace, creation, &Timestamp::now))
}

/// Like [`init`], but states that nothing has ever minted these IDs, so holders start at once on any store.
///
/// Run it by hand, once. After a wipe it would let new holders repeat the IDs of those that still run. That is why
/// it fails if the namespace exists: a start-up script that calls it breaks at its second run, and not at a wipe.
///
/// ```
/// use snowmint::lease::{self, MemoryStore, Namespace};
///
/// let (store, namespace) = (MemoryStore::new(), Namespace::new(snowmint::Layout::DEFAULT));
/// lease::init_first_time(&store, &namespace)?;
/// assert!(lease::init_first_time(&store, &namespace).is_err());
/// # Ok::<(), snowmint::lease::LeaseError>(())
/// ```
///
/// # Errors
///
/// If the namespace exists, even in part, and as for [`init`].
pub fn init_first_time(store: &dyn Store, namespace: &Namespace) -> Result<(), LeaseError> {
    off_thread(|| {
        let first = namespace.first_record()?;
        let bytes = first.encode();
        until_settled(NAMESPACE_KEY, || match find_namespace(store)? {
            // A swap of ours has landed, though its reply was lost.
            Some((_, found)) if found == bytes => Ok(true),
            Some(_) => Err(LeaseError::settings(
                "the namespace exists, so this is not its first time; a plain initialisation is safe to run again",
            )),
            None => {
                check_is_meant(store)?;
                record_history(store, first.max_window, store.default_skew(), None, &Timestamp::now)?;
                swap(store, NAMESPACE_KEY, None, &bytes)
            }
        })?;
        finish(store, first, &bytes)
    })?;
    // This confirms the result and stores the region. If the store was wiped meanwhile, it begins a quarantine.
    init(store, namespace)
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
        if store.may_restart_empty() {
            check_could_replace(&first, &record)?;
        }
        namespace.nodes.iter().try_for_each(|nodes| nodes.record(store, &namespace.layout))?;
        // Done once a read shows it complete, so that a lease taken next finds it too.
        if record.complete {
            return Ok(true);
        }
        record_history(record.max_window)?;
        finish(store, record, &bytes).map(|()| false)
    })
}

/// Creates the slots of a namespace whose record is stored as `bytes`, and marks it as complete.
fn finish(store: &dyn Store, record: NamespaceRecord, bytes: &[u8]) -> Result<(), LeaseError> {
    create_slots(store, &record, record.slots(), 0)?;
    record_position(store)?;
    let complete = NamespaceRecord { complete: true, nonce: os_random()?, ..record };
    swap(store, NAMESPACE_KEY, Some(bytes), &complete.encode()).map(drop)
}

/// Defaults accept whatever is stored. But after a wipe the same call would create `first`, whose further nodes may be
/// in use elsewhere, and whose quarantine may be too short. That must fail now, and not go wrong then.
fn check_could_replace(first: &NamespaceRecord, stored: &NamespaceRecord) -> Result<(), LeaseError> {
    if covers(&stored.nodes, &first.nodes) && first.max_window >= stored.max_window {
        return Ok(());
    }
    Err(LeaseError::settings(format_args!(
        "this store may restart empty, and the default settings would then replace the namespace's and could repeat \
         IDs; give its nodes, {} to {}, and its largest window, {:?}",
        stored.nodes.start(),
        stored.nodes.end(),
        stored.max_window
    )))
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
