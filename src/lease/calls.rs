//! What every caller of a store needs: a thread of its own, retries, randomness and a check on the clock.

use std::{
    panic::resume_unwind,
    thread,
    time::{Duration, Instant},
};

use super::{LeaseError, LeaseErrorKind, Store, StoreError};
use crate::{Timestamp, clock::units::Time};

pub(super) const CALL_TIMEOUT: Duration = Duration::from_secs(5);
/// Before there is a lease to keep, a store that fails for this long is reported.
pub(super) const OUTAGE_LIMIT: Duration = Duration::from_secs(5);
/// The most that `Store` is promised to be asked at once.
pub(super) const MOST_KEYS: usize = 1024;
/// No record equals this. A swap that expects it writes nothing, but still tells the store's history.
pub(super) const NO_RECORD: &[u8] = b"?";
/// Tries at reading and swapping one key. More than a few means that reads are not catching up.
const MOST_TRIES: u32 = 100;
/// This many slots that fail mean that the store itself is failing.
pub(super) const MOST_FAILED_SLOTS: usize = 8;
pub(super) const DEFAULT_MAX_SKEW: Duration = Duration::from_secs(300);

/// The caller's thread may belong to an async runtime, where a store's own runtime would panic.
pub(crate) fn off_thread<T: Send>(
    work: impl FnOnce() -> Result<T, LeaseError> + Send,
) -> Result<T, LeaseError> {
    os_random()?;
    thread::scope(|scope| {
        let worker = thread::Builder::new()
            .name("snowmint-lease".into())
            .spawn_scoped(scope, work)
            .map_err(no_thread)?;
        worker.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}

pub(crate) fn no_thread(error: std::io::Error) -> LeaseError {
    LeaseError::new(LeaseErrorKind::System, format_args!("cannot start a thread for the lease: {error}"))
}

/// Repeats a call through a short outage.
pub(super) fn persist<T>(mut call: impl FnMut(Instant) -> Result<T, StoreError>) -> Result<T, StoreError> {
    let mut failing_since = None;
    loop {
        match call(Instant::now() + CALL_TIMEOUT) {
            Err(error)
                if error.is_retryable()
                    && failing_since.get_or_insert_with(Instant::now).elapsed() < OUTAGE_LIMIT =>
            {
                thread::sleep(Duration::from_millis(100));
            }
            answer => return answer,
        }
    }
}

pub(super) fn swap(
    store: &dyn Store,
    key: &str,
    expected: Option<&[u8]>,
    new: &[u8],
) -> Result<bool, LeaseError> {
    Ok(persist(|deadline| store.swap_with_history(key, expected, new, deadline))?.0)
}

/// Repeats `attempt`, which reads and swaps, until it says that it is done, for 5 s or so.
pub(super) fn until_settled(
    key: &str,
    mut attempt: impl FnMut() -> Result<bool, LeaseError>,
) -> Result<(), LeaseError> {
    let mut unsettled_since = None;
    for tries in 0..MOST_TRIES {
        thread::sleep(Duration::from_millis(tries.saturating_sub(2).into()));
        if attempt()? {
            return Ok(());
        }
        // The first few tries may be long ones, with many slots to write.
        if tries > 2 && unsettled_since.get_or_insert_with(Instant::now).elapsed() > OUTAGE_LIMIT {
            break;
        }
    }
    Err(out_of_date(key))
}

/// A store must answer for at least one of the keys that it was asked about, or a caller would ask for ever.
pub(super) fn check_count<T>(answers: Vec<T>, asked: usize) -> Result<Vec<T>, StoreError> {
    match answers.len() {
        got if (1..=asked).contains(&got) => Ok(answers),
        got => Err(StoreError::fatal(format_args!("it gave {got} answers for {asked} keys"))),
    }
}

pub(super) fn out_of_date(key: &str) -> LeaseError {
    StoreError::retryable(format_args!("its reads of {key:?} do not agree with its swaps")).into()
}

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub(super) fn os_random() -> Result<u64, LeaseError> {
    getrandom::u64().map_err(|error| {
        LeaseError::new(LeaseErrorKind::System, format_args!("the OS gave no randomness: {error}"))
    })
}

/// Every lease operation begins in `off_thread`, which fails with this before it can touch a thread or a clock.
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub(super) fn os_random() -> Result<u64, LeaseError> {
    let problem = "leases need threads and randomness from an OS, which this target lacks; use a fixed node";
    Err(LeaseError::new(LeaseErrorKind::System, problem))
}

/// A wild clock would write a ceiling that blocks its slot for as long as the clock is wrong.
/// `now` must be read before the store's time, so that a pause in between does no harm.
pub(super) fn check_clock(now: Time, store_time: Option<Time>, limit: Duration) -> Result<(), LeaseError> {
    let ahead = store_time.map_or(Duration::ZERO, |store_time| now.since(store_time).duration());
    if ahead <= limit {
        return Ok(());
    }
    let message = format!(
        "this clock is {ahead:.0?} ahead of the lease store's, more than the {limit:?} allowed; correct the wrong one"
    );
    Err(LeaseError::new(LeaseErrorKind::Clock, message))
}

/// The later of our clock and the store's, unless ours is far ahead.
pub(super) fn latest_time(store: &dyn Store, ours: Timestamp) -> Result<Timestamp, LeaseError> {
    let theirs = persist(|deadline| store.now(deadline))?;
    let theirs =
        theirs.map(|theirs| Timestamp::from_system_time(theirs).unwrap_or(Timestamp::from_unix_ms(0)));
    check_clock(time_of(ours), theirs.map(time_of), DEFAULT_MAX_SKEW)?;
    Ok(theirs.map_or(ours, |theirs| theirs.max(ours)))
}

pub(super) fn time_of(timestamp: Timestamp) -> Time {
    Time::after_1970(Duration::from_millis(timestamp.unix_ms()))
}

pub(super) fn check_skew(skew: Duration) -> Result<(), LeaseError> {
    if skew <= Duration::from_secs(86_400) {
        return Ok(());
    }
    Err(LeaseError::settings(format_args!(
        "a skew of {skew:?} is more than a day, and a wait for it cannot be undone"
    )))
}
