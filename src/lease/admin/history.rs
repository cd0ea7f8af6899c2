//! Reading and updating what a namespace remembers about lost writes.

use std::time::Duration;

use super::batches::read_keys;
use crate::{
    Timestamp,
    lease::{
        History, LeaseError, Store,
        calls::{NO_RECORD, latest_time, os_random, persist, swap, until_settled},
        protocol::quarantine::Sign,
        record::{HISTORY_KEY, HISTORY_KEYS, HistoryRecord, Quarantine, StoredHistory},
    },
};

fn read_history(store: &dyn Store) -> Result<StoredHistory, LeaseError> {
    let mut found = read_keys(store, &HISTORY_KEYS)?;
    StoredHistory::read(found.remove(0)?, found.remove(0)?)
}

/// Stores the position that the store has reached, if it has one. A restore shows only if it takes the position below
/// the stored one, and creating the slots may have raised it a long way.
pub(super) fn record_position(store: &dyn Store) -> Result<(), LeaseError> {
    let stored = read_history(store)?;
    let (record, current) = (stored.record(), current_history(store)?);
    if current.position > record.history.position && current.continues(&record.history) {
        // A swap that does not match means that another has just stored the history, which will do.
        store_history(store, &stored, &record.updated(&current))?;
    }
    Ok(())
}

/// False if the record is no longer as it was read.
fn store_history(
    store: &dyn Store,
    stored: &StoredHistory,
    next: &HistoryRecord,
) -> Result<bool, LeaseError> {
    for (key, expected, new) in stored.swaps(next, os_random()?) {
        if !swap(store, key, expected, &new)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether the namespace records a history that this account cannot see, so that a loss would not show.
pub(super) fn is_history_hidden(store: &dyn Store) -> Result<bool, LeaseError> {
    Ok(read_history(store)?.record().is_hidden_from(&current_history(store)?))
}

fn current_history(store: &dyn Store) -> Result<History, LeaseError> {
    let (_, current) =
        persist(|deadline| store.swap_with_history(HISTORY_KEY, Some(NO_RECORD), NO_RECORD, deadline))?;
    Ok(current.unwrap_or_default())
}

/// Stores the store's present history, and returns the latest quarantine. It begins one if the history has
/// changed, or if there is none that covers `sign`.
pub(super) fn record_history(
    store: &dyn Store,
    max_window: Duration,
    skew: Duration,
    sign: Option<Sign>,
    clock: &dyn Fn() -> Timestamp,
) -> Result<Option<Quarantine>, LeaseError> {
    let mut latest = None;
    until_settled(HISTORY_KEY, || {
        let stored = read_history(store)?;
        let (record, current) = (stored.record(), current_history(store)?);
        let next = match record.loss_to_report(&current, sign, max_window) {
            Some(loss) => record.after_loss(
                &current,
                loss,
                latest_time(store, clock())?,
                max_window.saturating_add(skew),
            ),
            None if record.lags(&current) && !record.is_hidden_from(&current) => record.updated(&current),
            None => record,
        };
        latest = next.quarantine;
        store_history(store, &stored, &next)
    })?;
    Ok(latest)
}
