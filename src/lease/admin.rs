//! What an operator does to a namespace.

use std::{
    thread,
    time::{Duration, SystemTime},
};

use super::{
    LeaseError, Namespace, Store, StoreError,
    calls::{DEFAULT_MAX_SKEW, check_clock, off_thread, os_random, persist},
    namespace::{find_namespace, read_namespace},
    record::{Damage, NAMESPACE_KEY, NamespaceRecord, SlotRecord, slot_key},
    search::{MOST_UNANSWERED, damaged_slot},
};
use crate::Timestamp;

/// Rounds of read and swap on one key. More than a few means that reads are not catching up.
const MOST_ROUNDS: u32 = 100;

/// Creates a namespace and a free slot for each of its nodes.
///
/// It may be run again, or by many at once. It writes nothing to a complete namespace.
///
/// # Errors
///
/// If the settings are invalid or differ from the stored ones, the namespace's record is damaged, or the
/// store fails.
pub fn init(store: &dyn Store, namespace: &Namespace) -> Result<(), LeaseError> {
    off_thread(|| initialise(store, namespace))
}

pub(super) fn initialise(store: &dyn Store, namespace: &Namespace) -> Result<(), LeaseError> {
    let claim = namespace.first_record()?.encode();
    until_settled(NAMESPACE_KEY, || {
        let Some((record, bytes)) = find_namespace(store)? else {
            return swap(store, NAMESPACE_KEY, None, &claim).map(|_| false);
        };
        namespace.check_against(&record)?;
        if !record.complete {
            for node in record.nodes.clone() {
                swap(store, &slot_key(node), None, &free_slot(&record, node, 0, "")?)?;
            }
            let complete = NamespaceRecord { complete: true, nonce: os_random()?, ..record };
            swap(store, NAMESPACE_KEY, Some(&bytes), &complete.encode())?;
        }
        // Done once a read shows it, so that a lease taken next finds it too.
        Ok(record.complete)
    })
}

/// Makes a namespace safe after its store was restored from a backup. Returns the time at which minting
/// can resume.
///
/// Each slot's ceiling is raised past anything that a forgotten holder could have reserved: now, plus the
/// namespace's largest window, plus `skew`. That is the most that any holder's time is ahead of this clock,
/// including its [`lead`](crate::Stats::lead) after a step back. Live holders lose their slots and stop at
/// the end of their windows. Missing slots are made anew.
///
/// # Errors
///
/// If the namespace is missing, the store fails, or this clock is far ahead of the store's. A slot that is
/// damaged or stuck is left as it is, and reported after the others have been fenced.
pub fn fence(store: &dyn Store, skew: Duration) -> Result<Timestamp, LeaseError> {
    if skew > Duration::from_secs(86_400) {
        return Err(LeaseError::settings(format_args!(
            "a skew of {skew:?} is more than a day, and a fence cannot be undone"
        )));
    }
    off_thread(|| {
        let namespace = read_namespace(store)?;
        let geometry = namespace.layout.geometry;
        let mut highest = 0;
        let (mut fault, mut failures) = (None, 0);
        for node in namespace.nodes.clone() {
            // Read for each slot, since holders of the slots ahead go on reserving meanwhile.
            let until_ms = latest_time(store)?
                .unix_ms()
                .saturating_add(namespace.max_window.saturating_add(skew).as_millis() as u64);
            let ceiling = geometry.tick_at(until_ms).unwrap_or(0).min(geometry.last_tick()) + 1;
            highest = highest.max(ceiling);
            match fence_slot(store, &namespace, node, ceiling) {
                Ok(damage) => fault = fault.or(damage.map(|damage| damaged_slot(node, damage))),
                Err(error) if failures == MOST_UNANSWERED => return Err(error),
                Err(error) => (fault, failures) = (Some(error), failures + 1),
            }
        }
        fault.map_or(Ok(Timestamp::from_unix_ms(geometry.start_ms(highest))), Err)
    })
}

fn latest_time(store: &dyn Store) -> Result<Timestamp, LeaseError> {
    let ours = Timestamp::now();
    let theirs: Option<SystemTime> = persist(|deadline| store.now(deadline))?;
    check_clock(ours.unix_ms().saturating_mul(1000), theirs, DEFAULT_MAX_SKEW)?;
    Ok(theirs.and_then(Timestamp::from_system_time).map_or(ours, |theirs| theirs.max(ours)))
}

fn fence_slot(
    store: &dyn Store,
    namespace: &NamespaceRecord,
    node: u64,
    ceiling: u64,
) -> Result<Option<Damage>, LeaseError> {
    let key = slot_key(node);
    let mut unreadable = None;
    until_settled(&key, || {
        let found = persist(|deadline| store.get(&key, deadline))?;
        let old = match SlotRecord::read(found.as_deref(), namespace.fingerprint(), node) {
            Ok(record) => record.ceiling,
            Err(Damage::Missing) => 0,
            Err(damage) => {
                unreadable = Some(damage);
                return Ok(true);
            }
        };
        swap(store, &key, found.as_deref(), &free_slot(namespace, node, old.max(ceiling), "fence")?)
    })?;
    Ok(unreadable)
}

fn free_slot(
    namespace: &NamespaceRecord,
    node: u64,
    ceiling: u64,
    label: &str,
) -> Result<Vec<u8>, LeaseError> {
    let (fingerprint, nonce) = (namespace.fingerprint(), os_random()?);
    Ok(SlotRecord { fingerprint, node, ceiling, held: false, nonce, label: label.into() }.encode())
}

fn swap(store: &dyn Store, key: &str, expected: Option<&[u8]>, new: &[u8]) -> Result<bool, LeaseError> {
    Ok(persist(|deadline| store.compare_and_swap(key, expected, new, deadline))?)
}

fn until_settled(key: &str, mut round: impl FnMut() -> Result<bool, LeaseError>) -> Result<(), LeaseError> {
    for rounds in 0..MOST_ROUNDS {
        thread::sleep(Duration::from_millis(rounds.into()));
        if round()? {
            return Ok(());
        }
    }
    Err(StoreError::retryable(format_args!("its reads of {key:?} stay out of date")).into())
}
