//! Closing a namespace to new holders, because its store may have lost writes.
//!
//! A range that the store forgot was reserved before the loss was noticed, for the largest window at most, on a
//! clock that is ahead by the skew at most. So it ends before the closure does, and new ranges begin after that.

use std::time::Duration;

use super::{
    History, LeaseError, LeaseErrorKind, Store,
    calls::{DEFAULT_MAX_SKEW, latest_time, os_random, persist, until_settled},
    record::{Closure, Damage, HISTORY_KEY, HistoryRecord},
};
use crate::{
    Timestamp,
    clock::units::{Micros, Time},
};

/// No record equals this. A swap that expects it writes nothing, but still tells the store's history.
pub(super) const NO_RECORD: &[u8] = b"?";

impl Closure {
    pub(super) fn starting(from: Timestamp, length: Duration) -> Self {
        let until = from.unix_ms().saturating_add(length.as_micros().div_ceil(1000) as u64);
        Self { from, until: Timestamp::from_unix_ms(until) }
    }

    pub(super) fn end(&self) -> Time {
        Time::after_1970(Duration::from_millis(self.until.unix_ms()))
    }

    pub(super) fn length(&self) -> Micros {
        Micros::of(Duration::from_millis(self.until.unix_ms().saturating_sub(self.from.unix_ms())))
    }
}

impl HistoryRecord {
    /// A namespace that has no such record yet has an empty one.
    pub(super) fn read(key: &str, found: Option<&[u8]>) -> Result<Self, LeaseError> {
        found.map_or(Ok(Self::default()), Self::parse).map_err(|damage| {
            let repair = match damage {
                Damage::Version(_) => "",
                _ => "; delete it and fence the namespace",
            };
            LeaseError::new(LeaseErrorKind::Damaged, format_args!("the record {key:?} {damage}{repair}"))
        })
    }

    /// Whether the store may have lost writes since this record was written. `current` must come from a call
    /// that began after the record was read, or it could be behind with nothing lost.
    pub(super) fn is_left_by(&self, current: Option<&History>) -> bool {
        self.history.as_ref().zip(current).is_some_and(|(recorded, current)| !current.continues(recorded))
    }

    /// Whether `current` is worth storing though nothing was lost. A restore shows only if it takes the position
    /// below the stored one, so that must not fall far behind.
    pub(super) fn lags(&self, current: Option<&History>) -> bool {
        current.is_some_and(|current| {
            self.history.as_ref().is_none_or(|recorded| current.position / 2 > recorded.position)
        })
    }

    /// The record that follows this one. A new closure covers all that an earlier one did, and replaces it.
    pub(super) fn next(&self, current: Option<History>, closure: Option<Closure>, nonce: u64) -> Self {
        Self { history: current.or(self.history.clone()), closure: closure.or(self.closure), nonce }
    }
}

pub(super) fn check_skew(skew: Duration) -> Result<(), LeaseError> {
    if skew <= Duration::from_secs(86_400) {
        return Ok(());
    }
    Err(LeaseError::settings(format_args!(
        "a skew of {skew:?} is more than a day, and a wait for it cannot be undone"
    )))
}

/// The record, and its bytes if it exists.
pub(super) fn read_history(store: &dyn Store) -> Result<(HistoryRecord, Option<Vec<u8>>), LeaseError> {
    let found = persist(|deadline| store.get(HISTORY_KEY, deadline))?;
    Ok((HistoryRecord::read(HISTORY_KEY, found.as_deref())?, found))
}

/// Stores the store's present history, if it names one, and returns the latest closure. It also closes the
/// namespace for `length` if the history has changed, if `must_close` is set, or if the stored closure came from
/// a clock that was far ahead.
pub(super) fn record_history(
    store: &dyn Store,
    length: Duration,
    must_close: bool,
) -> Result<Option<Closure>, LeaseError> {
    let mut latest = None;
    until_settled(HISTORY_KEY, || {
        let (record, bytes) = read_history(store)?;
        let swap = |expected, new: &[u8]| {
            persist(|deadline| store.swap_with_history(HISTORY_KEY, expected, new, deadline))
        };
        let (_, current) = swap(Some(NO_RECORD), NO_RECORD)?;
        let far_ahead = Closure::starting(Timestamp::now(), DEFAULT_MAX_SKEW).until;
        let is_wild = record.closure.is_some_and(|closure| closure.from > far_ahead);
        let closes = must_close || is_wild || record.is_left_by(current.as_ref());
        let is_up_to_date = !closes && !record.lags(current.as_ref());
        let closure = if closes { Some(Closure::starting(latest_time(store)?, length)) } else { None };
        let next = record.next(current, closure, os_random()?);
        latest = next.closure;
        Ok(is_up_to_date || swap(bytes.as_deref(), &next.encode())?.0)
    })?;
    Ok(latest)
}
