//! Noticing that the store may have lost writes, reporting it, and keeping newcomers out: rules 8, 9 and 11.

use std::{mem, time::Duration};

use super::{Holder, Outcome};
use crate::{
    Timestamp,
    lease::{
        History, LeaseError, LeaseErrorKind,
        calls::{NO_RECORD, out_of_date, time_of},
        protocol::{
            phase::{Sent, Slot},
            quarantine::{Admission, Sign, admission},
        },
        record::{
            HISTORY_KEY, HISTORY_KEYS, HistoryRecord, NAMESPACE_KEY, NamespaceRecord, Quarantine, Reason,
            StoredHistory,
        },
    },
    mint::error::Obstacle,
    sys::events::event,
};

/// After a failover, many holders try to store the quarantine at once. Those who fail read the winner's.
const TRIES_IN_A_ROUND: u32 = 3;

/// What a holder has seen of the store's history.
#[derive(Clone, Debug, Default)]
pub(super) struct Witness {
    /// From the latest swap that told one.
    current: History,
    /// When that swap was sent, in Unix milliseconds.
    asked_at: u64,
    /// The namespace's, as last read.
    record: HistoryRecord,
    /// A loss that we saw, until we know that a quarantine covers it.
    unreported: Option<Sign>,
    /// The reasons of the signs since our slot was last confirmed.
    pub(super) recent: Vec<Reason>,
    /// The latest quarantine that we have read, and when it ends for us.
    waiting_for: Option<(Quarantine, Timestamp)>,
}

impl Holder {
    pub(super) fn note_history(&mut self, current: History, sent_at: Timestamp) {
        let last_asked_at =
            Timestamp::from_unix_ms(mem::replace(&mut self.witness.asked_at, sent_at.unix_ms()));
        let sign = Sign::between(&self.witness.current, &current, last_asked_at);
        self.witness.current = current;
        if let Some(sign) = sign {
            self.link.unbroken_since = self.uptime();
            self.note_loss(sign);
        }
    }

    /// The loss came after the write `sent`. If we are secure and have seen no other sign of it, it also came after
    /// any quarantine that we know of.
    pub(super) fn note_record_went_back(&mut self, slot: &Slot, sent: Sent) {
        let known =
            self.witness.record.quarantine.filter(|_| self.is_secure(slot) && self.witness.recent.is_empty());
        let past_known =
            Timestamp::from_unix_ms(known.map_or(0, |known| known.from.unix_ms().saturating_add(1)));
        let after = sent.time.timestamp().max(past_known.min(self.now().timestamp()));
        self.note_loss(Sign::new(Reason::RecordWentBack, after));
    }

    fn note_loss(&mut self, mut sign: Sign) {
        sign.after = self.witness.unreported.map_or(sign.after, |earlier| earlier.after.max(sign.after));
        self.witness.unreported = Some(sign);
        self.count_loss(sign.reason);
    }

    /// One loss can give several signs, so it is counted once between two confirmations.
    fn count_loss(&mut self, reason: Reason) {
        if self.witness.recent.is_empty() {
            self.counts.lost_writes += 1;
            event!(warn, "{}", reason.describe());
        }
        if !self.witness.recent.contains(&reason) {
            self.witness.recent.push(reason);
        }
    }

    pub(super) async fn report_loss(&mut self) -> Result<(), LeaseError> {
        if self.witness.unreported.is_some() {
            self.update_history().await?;
        }
        Ok(())
    }

    /// The first tick that a newcomer may use, or why it may not claim a slot yet.
    pub(super) async fn admit(&mut self) -> Result<u64, Outcome> {
        if !self.update_history().await.map_err(Outcome::Setback)? {
            let message = "the namespace has gone from the lease store; once it is initialised again with the same \
                           settings, fence it before any process starts";
            let error = LeaseError::new(LeaseErrorKind::NoNamespace, message).retry(self.terms.window / 3);
            return Err(Outcome::NoSlot { error, watch_left: None });
        }
        let (now, latest) = (self.now(), self.witness.record.quarantine);
        if self.witness.waiting_for.map(|(known, _)| known) != latest {
            let (first_seen, terms) = (self.later_clock(now).timestamp(), &self.terms);
            self.witness.waiting_for =
                latest.map(|new| (new, new.end_for(first_seen, terms.namespace.max_window, terms.skew)));
        }
        let quarantine = self.witness.waiting_for.map(|(quarantine, end)| (end, quarantine.reason));
        let (message, wait, obstacle) = match admission(quarantine, self.blind_for(), now.timestamp()) {
            Admission::Open { after } => {
                return Ok(after.map_or(0, |end| self.tick_after(time_of(end), Duration::ZERO) + 1));
            }
            Admission::Quarantined { until, reason } => (
                format!(
                    "{}, so no node can be taken until {until}, when every range that the store may have forgotten \
                     has run out",
                    reason.describe()
                ),
                time_of(until).since(now).duration(),
                if reason == Reason::Fenced { Obstacle::NoSlot } else { Obstacle::Quarantine },
            ),
            Admission::Blind { left } => (
                "the lease store tells other clients its history but not this one, which cannot rule out lost writes \
                 and so waits as after a failover; check its privileges, or its Store implementation"
                    .into(),
                left,
                Obstacle::Quarantine,
            ),
        };
        Err(Outcome::Quarantined(LeaseError::new(LeaseErrorKind::NoSlot, message).retry(wait), obstacle))
    }

    /// Whether a newcomer's write, which has just landed, did so in the recorded history that admitted it.
    pub(super) fn is_still_admitted(&self) -> bool {
        let Witness { current, record, unreported, .. } = &self.witness;
        let is_recorded =
            current.is_empty() || (!record.history.is_empty() && current.continues(&record.history));
        is_recorded && unreported.is_none() && self.blind_for().is_zero()
    }

    /// Rule 11: how much longer we must wait because we cannot see the recorded history.
    fn blind_for(&self) -> Duration {
        let is_blind = self.witness.record.is_hidden_from(&self.witness.current);
        let length = if is_blind { self.quarantine_length() } else { Duration::ZERO };
        length.saturating_sub(self.uptime() - self.link.unbroken_since)
    }

    /// Whether the store's history is worth writing down though nothing was lost. While we are blind it must not
    /// be, or the next client like us would find it unchanged and not wait.
    pub(super) fn is_record_behind(&self) -> bool {
        self.witness.record.lags(&self.witness.current) && self.blind_for().is_zero()
    }

    /// Reads what the namespace remembers, and stores what we know that it does not show. Returns whether the
    /// namespace is still there.
    pub(super) async fn update_history(&mut self) -> Result<bool, LeaseError> {
        for _ in 0..TRIES_IN_A_ROUND {
            let (has_namespace, mut stored) = self.read_namespace_and_history().await?;
            self.witness.record = stored.record();
            // The history is asked for after the read, or another holder could have stored a later position.
            if has_namespace && self.link.store.may_restart_empty() {
                // A wipe need not change the history, and then a stale read could hide the quarantine that `init`
                // stored after it. Only a swap shows that the read was current.
                let (found, same) = stored.rewrite();
                if !self.swap(HISTORY_KEY, found.as_deref(), &same).await? {
                    continue;
                }
            } else if !self.witness.record.history.is_empty() {
                self.swap(HISTORY_KEY, Some(NO_RECORD), NO_RECORD).await?;
            }
            let Witness { record, current, unreported: seen, .. } = self.witness.clone();
            let loss = record.loss_to_report(&current, seen, self.terms.namespace.max_window);
            let next = match loss {
                Some(loss) => {
                    self.read_store_clock().await?;
                    let now = self.later_clock(self.checked_now()?).timestamp();
                    record.after_loss(&current, loss, now, self.quarantine_length())
                }
                None if self.is_record_behind() => record.updated(&current),
                None => record,
            };
            // The history can change again while we write.
            if !self.store_history(&stored, &next).await? || !self.witness.current.continues(&current) {
                continue;
            }
            if let Some((loss, Quarantine { until, .. })) = loss.zip(next.quarantine) {
                if seen.is_none() {
                    self.count_loss(loss.reason);
                }
                event!(warn, "the lease namespace admits no new holder until {until}");
            }
            (self.witness.record, self.witness.unreported) = (next, None);
            return Ok(has_namespace);
        }
        Err(out_of_date(HISTORY_KEY))
    }

    /// False if someone else wrote first.
    async fn store_history(
        &mut self,
        stored: &StoredHistory,
        next: &HistoryRecord,
    ) -> Result<bool, LeaseError> {
        for (key, expected, new) in stored.swaps(next, self.link.new_nonce()?) {
            if !self.swap(key, expected, &new).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Learns whether the namespace has grown, and says whether it is still there.
    async fn read_namespace_and_history(&mut self) -> Result<(bool, StoredHistory), LeaseError> {
        let (keys, mut found) = ([NAMESPACE_KEY, HISTORY_KEYS[0], HISTORY_KEYS[1]], Vec::new());
        while found.len() < keys.len() {
            found.extend(self.get_many(&keys[found.len()..]).await?);
        }
        let known = &mut self.terms.namespace;
        let namespace = found.remove(0).and_then(|bytes| NamespaceRecord::parse(&bytes).ok());
        let namespace = namespace.filter(|new| new.complete && new.fingerprint() == known.fingerprint());
        let is_there = namespace.is_some();
        if let Some(new) = namespace {
            *known = NamespaceRecord { max_window: new.max_window.max(known.max_window), ..new };
        }
        Ok((is_there, StoredHistory::read(found.remove(0), found.remove(0))?))
    }

    fn quarantine_length(&self) -> Duration {
        self.terms.namespace.max_window.saturating_add(self.terms.skew)
    }
}
