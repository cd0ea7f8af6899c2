//! Reading and writing many slots in few calls.

use std::time::Instant;

use crate::lease::{
    LeaseError, Store, StoreError, Swap,
    calls::{CALL_TIMEOUT, MOST_FAILED_SLOTS, MOST_KEYS, check_count, persist},
    record::{NAMESPACE_KEY, slot_key},
};

/// An answer for each slot. An error here concerns that slot alone.
pub(super) type Answers<T> = Vec<Result<T, LeaseError>>;

pub(super) struct SlotWrite {
    pub(super) node: u64,
    pub(super) expected: Option<Vec<u8>>,
    pub(super) new: Vec<u8>,
}

/// An outage fails the whole call. Any other failure is put down to the slot that causes it.
pub(super) fn read_slots(store: &dyn Store, nodes: &[u64]) -> Result<Answers<Option<Vec<u8>>>, LeaseError> {
    let names: Vec<String> = nodes.iter().copied().map(slot_key).collect();
    let keys: Vec<&str> = names.iter().map(String::as_str).collect();
    read_keys(store, &keys)
}

pub(super) fn read_keys(store: &dyn Store, keys: &[&str]) -> Result<Answers<Option<Vec<u8>>>, LeaseError> {
    in_batches(keys, |batch, deadline| store.get_many(batch, deadline), StoreError::is_retryable)
}

/// Says of each write whether it matched. A few may fail by themselves; more fail the whole call.
pub(super) fn write_slots(store: &dyn Store, writes: &[SlotWrite]) -> Result<Answers<bool>, LeaseError> {
    let keys: Vec<String> = writes.iter().map(|write| slot_key(write.node)).collect();
    let swaps: Vec<Swap<'_>> = writes
        .iter()
        .zip(&keys)
        .map(|(write, key)| Swap::new(key, write.expected.as_deref(), &write.new))
        .collect();
    let mut failures = 0;
    // One slot can time out by itself, as when its row is locked.
    let is_down = || store.get(NAMESPACE_KEY, Instant::now() + CALL_TIMEOUT).is_err();
    let concerns_all = |error: &StoreError| {
        failures += 1;
        failures > MOST_FAILED_SLOTS || (error.is_retryable() && is_down())
    };
    in_batches(&swaps, |batch, deadline| store.swap_many(batch, deadline), concerns_all)
}

/// Asks until every item has its answer, or until a failure `concerns_all`.
fn in_batches<I, T>(
    items: &[I],
    ask: impl Fn(&[I], Instant) -> Result<Vec<T>, StoreError>,
    mut concerns_all: impl FnMut(&StoreError) -> bool,
) -> Result<Answers<T>, LeaseError> {
    let (mut answers, mut most) = (Vec::with_capacity(items.len()), MOST_KEYS);
    while answers.len() < items.len() {
        let batch = &items[answers.len()..items.len().min(answers.len() + most)];
        match persist(|deadline| check_count(ask(batch, deadline)?, batch.len())) {
            Ok(more) => {
                answers.extend(more.into_iter().map(Ok));
                most = MOST_KEYS.min(2 * most);
            }
            // Any item may have caused a refusal, so ask for fewer until it is alone.
            Err(error) if !error.is_retryable() && batch.len() > 1 => most = batch.len() / 2,
            Err(error) if concerns_all(&error) => return Err(error.into()),
            Err(error) => answers.push(Err(error.into())),
        }
    }
    Ok(answers)
}
