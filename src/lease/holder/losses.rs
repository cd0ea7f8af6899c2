//! Noticing that the store may have lost writes, and keeping newcomers out until that can do no harm.
//!
//! There are two signs: the store names another history, or our own record has gone back. Whoever sees one
//! first stores a closure (see `closure.rs`). A holder is *secure* while nobody can have taken its slot over, and
//! then goes on as before. Any other is a *newcomer*, and waits.

use std::time::Duration;

use super::{Holder, Progress, Step};
use crate::{
    Timestamp,
    clock::units::{Micros, Time},
    lease::{
        History, LeaseError, LeaseErrorKind,
        calls::out_of_date,
        closure::NO_RECORD,
        record::{Closure, HISTORY_KEY, HistoryRecord, NAMESPACE_KEY, NamespaceRecord},
    },
    sys::events::event,
};

/// After a failover, many holders try to store the closure at once. Those who fail read the winner's.
const ROUNDS_IN_A_TURN: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sign {
    RecordWentBack,
    HistoryChanged,
}

#[derive(Debug, Default)]
pub(super) struct Losses {
    /// From the latest swap.
    history: Option<History>,
    /// The namespace's, as last read.
    record: HistoryRecord,
    /// The strongest since our slot was last confirmed.
    sign: Option<Sign>,
    /// When the last confirmed write was sent or, before there is one, when the holder was made.
    confirmed_at: Time,
    /// We saw a sign, and must make sure of a closure that began at this time or later.
    closure_due: Option<Timestamp>,
    /// The latest closure that we have read, and when it ends for us.
    waiting_for: Option<(Closure, Time)>,
}

impl Losses {
    pub(super) fn since(now: Time) -> Self {
        Self { confirmed_at: now, ..Self::default() }
    }

    pub(super) fn note_confirmation(&mut self, sent_at: Time) {
        (self.sign, self.confirmed_at) = (None, sent_at);
    }

    pub(super) fn has_history_changed(&self) -> bool {
        self.sign == Some(Sign::HistoryChanged)
    }

    pub(super) fn is_closure_due(&self) -> bool {
        self.closure_due.is_some()
    }

    /// Whether we know something that the namespace's record may not show yet.
    pub(super) fn has_news(&self) -> bool {
        self.is_closure_due() || self.is_record_left() || self.record.lags(self.history.as_ref())
    }

    fn is_record_left(&self) -> bool {
        self.record.is_left_by(self.history.as_ref())
    }

    /// A closure from someone who knew a smaller largest window is too short.
    fn is_covered(&self, max_window: Duration) -> bool {
        let covers =
            |closure: Closure, due| closure.from >= due && closure.length() >= Micros::of(max_window);
        self.closure_due.is_none_or(|due| self.record.closure.is_some_and(|closure| covers(closure, due)))
    }

    /// A warning if other clients of the store are told its history, and we are not.
    pub(super) fn blindness(&self) -> Option<LeaseError> {
        let message = "the lease store tells other clients its history but not this one, so IDs may repeat if this \
                       process starts just after a failover; check its privileges, or its Store implementation";
        (self.record.history.is_some() && self.history.is_none())
            .then(|| LeaseError::new(LeaseErrorKind::Store, message))
    }
}

impl Holder {
    pub(super) fn note_history(&mut self, current: History) {
        let has_changed = self.losses.history.as_ref().is_some_and(|last| !current.continues(last));
        self.losses.history = Some(current);
        if has_changed {
            self.note_loss(Sign::HistoryChanged);
        }
    }

    pub(super) fn note_loss(&mut self, sign: Sign) {
        self.count_loss(sign);
        // The loss came after our last confirmation, so a closure from before that is about another one. After a
        // failover, though, the closure may come from a machine whose clock is behind ours.
        let leeway =
            if self.losses.has_history_changed() { Micros::of(self.terms.skew) } else { Micros::ZERO };
        let earliest = Time(self.losses.confirmed_at.0.saturating_sub(leeway.0)).timestamp();
        // A closure that we have already outlived is about an earlier loss too.
        let outlived = self.confirmation.and_then(|confirmation| confirmation.outlived);
        let past_outlived = outlived.map_or(0, |closure| closure.from.unix_ms().saturating_add(1));
        self.losses.closure_due = Some(earliest.max(Timestamp::from_unix_ms(past_outlived)));
    }

    /// One loss can give several signs, so it is counted once between two confirmations.
    fn count_loss(&mut self, sign: Sign) {
        if self.losses.sign.is_none() {
            self.counts.lost_writes += 1;
            match sign {
                Sign::RecordWentBack => event!(warn, "the lease store lost a write: our record went back"),
                Sign::HistoryChanged => {
                    event!(warn, "the lease store may have lost a write: its history changed")
                }
            }
        }
        self.losses.sign = self.losses.sign.max(Some(sign));
    }

    /// Whether a write of our slot, which the store has just acknowledged, gives us the right to mint.
    pub(super) fn write_counts(&self, is_newcomer: bool) -> bool {
        let losses = &self.losses;
        if is_newcomer {
            // It must have landed in the history that we were admitted to.
            let is_recorded = losses.record.history.is_some() || losses.history.is_none();
            is_recorded && !losses.is_record_left() && !losses.is_closure_due()
        } else {
            // We may have been paused since the write was sent, so ask again.
            losses.sign.is_none() || self.is_secure()
        }
    }

    /// The first tick that a newcomer may use. Ends the turn while the namespace is closed.
    pub(super) async fn admission(&mut self, asks_for_history: bool) -> Step<u64> {
        // If the store fails over again while we wait, the second wait should not begin only after the first.
        let is_waiting = self.losses.waiting_for.is_some_and(|(_, end)| self.now() < end);
        self.update_history(asks_for_history || is_waiting).await?;
        let outlived = self.confirmation.and_then(|confirmation| confirmation.outlived);
        let Some(closure) = self.losses.record.closure.filter(|closure| Some(*closure) != outlived) else {
            return Ok(0);
        };
        let now = self.now();
        // Whoever stored it may have allowed for less skew than we do, as `init` does. A window that has grown
        // since then is no reason to wait, so it is made longer by our skew at most.
        let stored = closure.length().duration();
        let length = self.closure_length().clamp(stored, stored.saturating_add(self.terms.skew));
        let needed = Closure::starting(closure.from, length);
        // A closure that we began now would be just as safe. So one from a clock that is ahead costs no more.
        let latest = || (closure, needed.end().min(self.later_clock(now) + needed.length()));
        let waiting_for =
            self.losses.waiting_for.filter(|(known, _)| *known == closure).unwrap_or_else(latest);
        let (_, end) = *self.losses.waiting_for.insert(waiting_for);
        if now < end {
            let message = format!(
                "the lease store may have lost writes, as in a failover or a restore, so no node can be taken \
                 until {}, when every range that it may have forgotten has run out",
                end.timestamp()
            );
            let error = LeaseError::new(LeaseErrorKind::NoSlot, message);
            return Err(Progress::Closed(error.retry(end.since(now).duration())));
        }
        Ok(self.tick_at(end) + 1)
    }

    /// Reads the namespace's history record, and stores what we know that it does not show.
    pub(super) async fn update_history(&mut self, asks_for_history: bool) -> Step<()> {
        for _ in 0..ROUNDS_IN_A_TURN {
            let found = self.get(HISTORY_KEY).await?;
            self.losses.record = HistoryRecord::read(HISTORY_KEY, found.as_deref())?;
            // The history is asked for after the read, or another holder could have stored a later position.
            if self.losses.has_news() || (asks_for_history && self.losses.record.history.is_some()) {
                self.swap(HISTORY_KEY, Some(NO_RECORD), NO_RECORD).await?;
            }
            let must_close =
                self.losses.is_record_left() || !self.losses.is_covered(self.terms.namespace.max_window);
            self.losses.closure_due.take_if(|_| !must_close);
            if !self.losses.has_news() || self.store_history(found.as_deref(), must_close).await? {
                if self.is_secure()
                    && let Some(held) = &mut self.confirmation
                {
                    held.outlived = self.losses.record.closure;
                }
                return Ok(());
            }
        }
        Err(out_of_date(HISTORY_KEY).into())
    }

    /// False if someone else wrote first, or the history changed again.
    async fn store_history(&mut self, expected: Option<&[u8]>, must_close: bool) -> Step<bool> {
        let mut closure = None;
        if must_close {
            self.reread_namespace().await?;
            let from = self.later_clock(self.checked_now()?).timestamp();
            closure = Some(Closure::starting(from, self.closure_length()));
        }
        let is_first_sign = self.losses.is_record_left() && self.last_node.is_none();
        let next = self.losses.record.next(self.losses.history.clone(), closure, self.nonces.next());
        if !self.swap(HISTORY_KEY, expected, &next.encode()).await?
            || next.is_left_by(self.losses.history.as_ref())
        {
            return Ok(false);
        }
        if is_first_sign {
            self.count_loss(Sign::HistoryChanged);
        }
        if let Some(Closure { until, .. }) = closure {
            event!(warn, "the lease namespace is closed to new holders until {until}");
        }
        (self.losses.record, self.losses.closure_due) = (next, None);
        Ok(true)
    }

    fn closure_length(&self) -> Duration {
        self.terms.namespace.max_window.saturating_add(self.terms.skew)
    }

    /// Our time or the store's. A closure from a clock that is behind would be over too soon for everyone.
    fn later_clock(&self, now: Time) -> Time {
        self.store_time().map_or(now, |theirs| theirs.clamp(now, now + Micros::of(self.terms.max_skew)))
    }

    /// Learns whether the namespace has grown. A record that is missing or another's teaches nothing.
    pub(super) async fn reread_namespace(&mut self) -> Step<()> {
        let found = self.get(NAMESPACE_KEY).await?.and_then(|bytes| NamespaceRecord::parse(&bytes).ok());
        if let Some(mut found) =
            found.filter(|found| found.complete && found.fingerprint() == self.fingerprint)
        {
            found.max_window = found.max_window.max(self.terms.namespace.max_window);
            self.terms.namespace = found;
        }
        Ok(())
    }
}
