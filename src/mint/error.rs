//! Why a call got no ID.

use core::{error::Error, fmt, time::Duration};

use super::ticks::Tick;
use crate::{
    Timestamp,
    clock::units::{CATCH_UP_FACTOR, Micros},
    layout::geometry::max_of,
};

/// How often to look whether a lease has been renewed.
const LEASE_RETRY: Duration = Duration::from_millis(5);

/// A lease is *stalled* when it has run out and its keeper's attempts fail; a call does not wait for that to pass.
/// A tag's `bits` are 0 in a layout that has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "std"), allow(dead_code, reason = "leases and forks need std"))]
pub(crate) enum Refusal {
    Exhausted { tick: Tick, wait: Micros },
    Rollback { gap: Micros, limit: Micros },
    BeforeEpoch { now: Timestamp, epoch: Timestamp },
    RangeEnded { now: Timestamp, last: Timestamp },
    LeaseExpired { node: u64 },
    LeaseStalled { node: u64, obstacle: Obstacle, retry: Micros },
    Released,
    StorePanicked,
    Forked,
    Tag { value: u64, bits: u8 },
}

/// What keeps a lease from being renewed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "std"), allow(dead_code, reason = "leases need std"))]
pub(crate) enum Obstacle {
    Store,
    Clock,
    NoSlot,
    Quarantine,
    Damage,
}

/// A call got no ID, and left the generator as it was.
///
/// [`retry_after`](Self::retry_after) tells "later" from "never".
///
/// ```
/// use snowmint::{Generator, ManualClock, MintErrorKind};
/// use std::time::SystemTime;
///
/// let ids = Generator::builder().clock(ManualClock::new(SystemTime::now())).build(1)?;
/// assert_eq!(ids.reserve(4096)?.len(), 4096); // the whole tick
/// let error = ids.try_next_id().unwrap_err();
/// assert!(error.kind() == MintErrorKind::Exhausted && error.retry_after().is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MintError(pub(crate) Refusal);

/// The cause of a [`MintError`].
///
/// ```
/// use snowmint::{Generator, ManualClock, MintErrorKind};
/// use std::time::SystemTime;
///
/// let clock = ManualClock::new(SystemTime::now());
/// let ids = Generator::builder().clock(clock.clone()).build(1)?;
/// clock.advance(std::time::Duration::from_secs(100 * 365 * 86_400));
/// assert_eq!(ids.next_id().unwrap_err().kind(), MintErrorKind::OutOfRange);
/// # Ok::<(), snowmint::BuildError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MintErrorKind {
    /// No ID is left until the clock reaches a later tick.
    Exhausted,
    /// The wall clock stepped back further than `refuse_rollback` allows.
    Rollback,
    /// The clock is outside the layout's time range, or the last tick is used up.
    OutOfRange,
    /// The lease ran out and has not been renewed yet. While renewals are known to fail, a call does not wait,
    /// and `retry_after` is the time until the next attempt.
    LeaseExpired,
    /// The lease was released, or ended because its store panicked.
    Released,
    /// The generator was built before this process was forked.
    Forked,
    /// The layout has no tag, or the value does not fit it.
    Tag,
}

impl MintError {
    /// The cause.
    pub fn kind(&self) -> MintErrorKind {
        match self.0 {
            Refusal::Exhausted { .. } => MintErrorKind::Exhausted,
            Refusal::Rollback { .. } => MintErrorKind::Rollback,
            Refusal::BeforeEpoch { .. } | Refusal::RangeEnded { .. } => MintErrorKind::OutOfRange,
            Refusal::LeaseExpired { .. } | Refusal::LeaseStalled { .. } => MintErrorKind::LeaseExpired,
            Refusal::Released | Refusal::StorePanicked => MintErrorKind::Released,
            Refusal::Forked => MintErrorKind::Forked,
            Refusal::Tag { .. } => MintErrorKind::Tag,
        }
    }

    /// When to try again, or `None` if waiting will not help.
    pub fn retry_after(&self) -> Option<Duration> {
        match self.0 {
            Refusal::Exhausted { wait, .. } => Some(wait.duration()),
            Refusal::Rollback { gap, limit } => {
                Some(Duration::from_micros((gap.0 - limit.0).saturating_mul(CATCH_UP_FACTOR)))
            }
            Refusal::BeforeEpoch { now, epoch } => {
                Some(Duration::from_millis(epoch.unix_ms() - now.unix_ms()))
            }
            Refusal::LeaseExpired { .. } => Some(LEASE_RETRY),
            Refusal::LeaseStalled { retry, .. } => Some(retry.duration()),
            Refusal::RangeEnded { .. }
            | Refusal::Released
            | Refusal::StorePanicked
            | Refusal::Forked
            | Refusal::Tag { .. } => None,
        }
    }
}

impl fmt::Display for MintError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let span = Micros::duration;
        match self.0 {
            Refusal::Exhausted { wait, .. } => {
                write!(f, "no ID is left until the clock reaches the next free tick, in {:?}", span(wait))
            }
            Refusal::Rollback { gap, limit } => write!(
                f,
                "the wall clock stepped back and is {:?} behind, more than the {:?} allowed",
                span(gap),
                span(limit)
            ),
            Refusal::BeforeEpoch { now, epoch } => {
                write!(f, "the clock reads {now}, before the layout's epoch, {epoch}")
            }
            Refusal::RangeEnded { now, last } => {
                write!(
                    f,
                    "the layout has no IDs left: its time range ends at {last}, and the clock reads {now}"
                )
            }
            Refusal::LeaseExpired { node } => write!(
                f,
                "the lease on node {node} has run out; minting resumes when the lease store renews it"
            ),
            Refusal::LeaseStalled { node, obstacle, retry } => {
                let cause = match obstacle {
                    Obstacle::Store => "the lease store does not answer, or refuses",
                    Obstacle::Clock => "this clock is far ahead of the lease store's",
                    Obstacle::NoSlot => "no node is free, or the namespace is fenced",
                    Obstacle::Quarantine => {
                        "the lease store may have lost writes, so no node can be taken yet"
                    }
                    Obstacle::Damage => "a record in the lease store is damaged",
                };
                write!(
                    f,
                    "the lease on node {node} has run out, and {cause}; try again in {:.0?}",
                    span(retry)
                )
            }
            Refusal::StorePanicked => {
                write!(f, "the lease ended because its store panicked; build a new generator to mint again")
            }
            Refusal::Released => write!(f, "the lease was released; build a new generator to mint again"),
            Refusal::Forked => write!(
                f,
                "the generator belongs to the process that this one was forked from; build one with another node"
            ),
            Refusal::Tag { value, bits: 0 } => {
                write!(f, "tag {value} has no place in the layout: name a field as its tag, with tag=NAME")
            }
            Refusal::Tag { value, bits } => {
                write!(f, "tag {value} does not fit in the layout's {bits}-bit tag (0 to {})", max_of(bits))
            }
        }
    }
}

impl Error for MintError {}
