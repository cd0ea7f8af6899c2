//! When a namespace goes into quarantine, and when it admits a newcomer again.
//!
//! A range that the store forgot was reserved before the loss, for the largest window at most, on a clock that is
//! ahead by the skew at most. So it ends before a quarantine of that length does, and new ranges begin after it.

use std::time::Duration;

use crate::{
    Timestamp,
    lease::{
        History,
        calls::DEFAULT_MAX_SKEW,
        record::{HistoryRecord, Quarantine, Reason},
    },
};

/// Evidence that the store may have lost writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sign {
    pub(crate) reason: Reason,
    /// The loss came after this time, so a quarantine that began earlier is about another one.
    pub(crate) after: Timestamp,
    /// The loss came at least this long ago.
    age: Duration,
}

impl Sign {
    pub(crate) fn new(reason: Reason, after: Timestamp) -> Self {
        Self { reason, after, age: Duration::ZERO }
    }

    /// The sign, if any, that a store gives by being on `current` when it was on `earlier` at the time `after`.
    pub(crate) fn between(earlier: &History, current: &History, after: Timestamp) -> Option<Self> {
        // A counter can go back under an old name, whose age then says nothing about when.
        let age = if current.is_behind(earlier) { Duration::ZERO } else { current.age };
        (!current.continues(earlier)).then_some(Self { reason: Reason::HistoryChanged, after, age })
    }
}

/// `current` is always the store's history, from a call that began after the record was read. An earlier one could
/// be behind the record with nothing lost.
impl HistoryRecord {
    /// The loss that needs a new quarantine: one that `current` shows, or `seen` unless the latest covers it.
    pub(crate) fn loss_to_report(
        &self,
        current: &History,
        seen: Option<Sign>,
        max_window: Duration,
    ) -> Option<Sign> {
        let covers =
            |latest: Quarantine, sign: &Sign| latest.from >= sign.after && latest.length() >= max_window;
        let seen = seen.filter(|sign| !self.quarantine.is_some_and(|latest| covers(latest, sign)));
        match (seen, Sign::between(&self.history, current, Timestamp::from_unix_ms(0))) {
            (Some(seen), Some(shown)) => Some(Sign { age: seen.age.min(shown.age), ..seen }),
            (seen, shown) => seen.or(shown),
        }
    }

    /// Whether the record has a history, and `current` has nothing that can be compared with it.
    pub(crate) fn is_hidden_from(&self, current: &History) -> bool {
        !self.history.is_empty() && current.pairs(&self.history).next().is_none()
    }

    /// Whether `current` is worth storing though nothing was lost. A restore shows only if it takes the position
    /// below the stored one, so that must not fall far behind.
    pub(crate) fn lags(&self, current: &History) -> bool {
        let History { name, position, parts, .. } = &self.history;
        (current.name.is_some() && (name.is_none() || current.position / 2 > *position))
            || current.parts.iter().any(|(key, value)| parts.get(key) != Some(value))
    }

    /// The record with `current` in it. After a change, parts that this client cannot see are dropped, or they would
    /// show the same change to others, who would begin a second quarantine. The name is kept all the same: some
    /// clients have nothing else, and do not wait where none is recorded.
    pub(crate) fn updated(&self, current: &History) -> Self {
        let mut history = self.history.clone();
        if !current.continues(&history) {
            history.parts.clear();
        }
        if current.name.is_some() {
            (history.name, history.position) = (current.name.clone(), current.position);
        }
        history.parts.extend(current.parts.clone());
        Self { history, quarantine: self.quarantine }
    }

    /// The record with `current` in it, and a quarantine of `length` from the loss.
    pub(crate) fn after_loss(&self, current: &History, loss: Sign, now: Timestamp, length: Duration) -> Self {
        let from = Timestamp::from_unix_ms(now.unix_ms().saturating_sub(loss.age.as_millis() as u64));
        let new = Quarantine::starting(from.max(loss.after.min(now)), length, loss.reason);
        // One from a clock that was far ahead is dropped. Any other must not be cut short.
        let far_ahead = Quarantine::starting(now, DEFAULT_MAX_SKEW, loss.reason).until;
        let quarantine = match self.quarantine.filter(|old| old.from <= far_ahead) {
            Some(old) if old.until > new.until => Quarantine { from: old.from.max(new.from), ..old },
            _ => new,
        };
        Self { quarantine: Some(quarantine), ..self.updated(current) }
    }
}

impl Quarantine {
    /// When it ends for a newcomer that first saw it at `first_seen`.
    pub(crate) fn end_for(&self, first_seen: Timestamp, max_window: Duration, skew: Duration) -> Timestamp {
        // Whoever stored it may have allowed for less skew than we do, but a fence states its own. A window that has
        // grown since is no reason to wait, so it is made longer by our skew at most.
        let (stored, extra) =
            (self.length(), if self.reason == Reason::Fenced { Duration::ZERO } else { skew });
        let length = max_window.saturating_add(skew).clamp(stored, stored.saturating_add(extra));
        // One that began when we saw it would be just as safe. So one from a clock that is ahead costs no more.
        Self::starting(self.from.min(first_seen), length, self.reason).until
    }
}

/// Whether a newcomer may claim a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Admission {
    /// It may, and mint after this time.
    Open {
        after: Option<Timestamp>,
    },
    Quarantined {
        until: Timestamp,
        reason: Reason,
    },
    /// It cannot see the recorded history, and must stay in touch with the store for this much longer.
    Blind {
        left: Duration,
    },
}

/// `quarantine` is the latest one's end for this newcomer and its reason.
pub(crate) fn admission(
    quarantine: Option<(Timestamp, Reason)>,
    blind_for: Duration,
    now: Timestamp,
) -> Admission {
    match quarantine {
        Some((until, reason)) if now < until => Admission::Quarantined { until, reason },
        _ if !blind_for.is_zero() => Admission::Blind { left: blind_for },
        _ => Admission::Open { after: quarantine.map(|(until, _)| until) },
    }
}

impl Reason {
    /// Says only what is known.
    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::HistoryChanged => {
                "the lease store may have lost writes, since it was restarted, failed over or restored"
            }
            Self::RecordWentBack => "the lease store has lost writes, as a holder found",
            Self::Created => {
                "the namespace has just been created, and may replace one that was lost while its holders run"
            }
            Self::Fenced => "the namespace was fenced",
        }
    }
}
