//! What a namespace remembers about lost writes: the store's history, and the latest quarantine.
//!
//! It takes two keys, because the format of `history` has no room for a history's parts or a quarantine's reason.
//! Those are in `evidence`. The two cannot be written together, so each has the quarantine too: whoever finds
//! either half up to date also finds the quarantine that came with it.

use std::time::Duration;

use super::{Damage, Fields, frame};
use crate::{
    Timestamp,
    lease::{error::LeaseError, history::History},
};

pub(crate) const HISTORY_KEY: &str = "history";
const EVIDENCE_KEY: &str = "evidence";
pub(crate) const HISTORY_KEYS: [&str; 2] = [HISTORY_KEY, EVIDENCE_KEY];
/// A record in the format of `history`, whose quarantine is a fence's.
pub(crate) const FENCE_KEY: &str = "fence";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct HistoryRecord {
    /// The store's history when this was written.
    pub(crate) history: History,
    /// The latest one, which may be long over.
    pub(crate) quarantine: Option<Quarantine>,
}

/// A time in which nobody may claim a slot, because the store may have forgotten ranges that are in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Quarantine {
    pub(crate) from: Timestamp,
    pub(crate) until: Timestamp,
    pub(crate) reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    /// Also stands for a reason that was not stored.
    HistoryChanged,
    RecordWentBack,
    /// The namespace was created where a lost one may still have holders.
    Created,
    Fenced,
}

const REASONS: [(Reason, &str); 4] = [
    (Reason::HistoryChanged, "history-changed"),
    (Reason::RecordWentBack, "record-went-back"),
    (Reason::Created, "created"),
    (Reason::Fenced, "fenced"),
];

impl Quarantine {
    pub(crate) fn starting(from: Timestamp, length: Duration, reason: Reason) -> Self {
        let until = from.unix_ms().saturating_add(length.as_micros().div_ceil(1000) as u64);
        Self { from, until: Timestamp::from_unix_ms(until), reason }
    }

    pub(crate) fn length(&self) -> Duration {
        Duration::from_millis(self.until.unix_ms().saturating_sub(self.from.unix_ms()))
    }
}

impl HistoryRecord {
    /// The half that is stored under `key`. A missing one is empty.
    pub(crate) fn read(key: &str, found: Option<&[u8]>) -> Result<Self, LeaseError> {
        let parse = if key == EVIDENCE_KEY { Self::parse_evidence } else { Self::parse_history };
        found.map_or(Ok(Self::default()), parse).map_err(|damage| {
            let repair = "while no process starts, delete it and fence the namespace";
            damage.error(format_args!("the record {key:?}"), repair)
        })
    }

    /// The half that belongs under `key`.
    pub(crate) fn encode(&self, key: &str, nonce: u64) -> Vec<u8> {
        let History { name, position, parts, .. } = &self.history;
        let head = if key == EVIDENCE_KEY {
            let parts: Vec<String> = parts.iter().map(|(key, value)| format!("{key}={value}")).collect();
            let reason = self.quarantine.map(|quarantine| quarantine.reason);
            let reason =
                REASONS.iter().find(|(known, _)| Some(*known) == reason).map_or("none", |(_, word)| word);
            format!("evidence 1\nparts {}\nreason {reason}", parts.join(";"))
        } else {
            let (is_named, name) = (name.is_some(), name.as_deref().unwrap_or_default());
            format!("history 1\nnamed {is_named}\nname {name}\nposition {position}")
        };
        let (from, until) =
            self.quarantine.map_or((0, 0), |latest| (latest.from.unix_ms(), latest.until.unix_ms()));
        frame(format_args!(
            "snowmint-{head}\nclosed-from-ms {from}\nclosed-until-ms {until}\nnonce {nonce:016x}\n"
        ))
    }

    fn parse_history(bytes: &[u8]) -> Result<Self, Damage> {
        let (_, mut fields) = Fields::open(bytes, "history", 1)?;
        let is_named: bool = fields.parsed("named")?;
        let name = Some(fields.parsed("name")?).filter(|_| is_named);
        let history = History { name, position: fields.parsed("position")?, ..History::default() };
        Self::parse_rest(fields, history, Reason::HistoryChanged)
    }

    fn parse_evidence(bytes: &[u8]) -> Result<Self, Damage> {
        let (_, mut fields) = Fields::open(bytes, "evidence", 1)?;
        let part = |text: &str| text.split_once('=').map(|(key, value)| (key.into(), value.into()));
        let parts = fields.text("parts")?.split_terminator(';').map(part).collect::<Option<_>>();
        let history = History { parts: parts.ok_or(Damage::Field("parts"))?, ..History::default() };
        let word = fields.text("reason")?;
        let reason = REASONS.iter().find(|(_, known)| *known == word);
        Self::parse_rest(fields, history, reason.map_or(Reason::HistoryChanged, |(reason, _)| *reason))
    }

    fn parse_rest(mut fields: Fields<'_>, history: History, reason: Reason) -> Result<Self, Damage> {
        let from = Timestamp::from_unix_ms(fields.parsed("closed-from-ms")?);
        let until = Timestamp::from_unix_ms(fields.parsed("closed-until-ms")?);
        fields.hex("nonce")?;
        let quarantine = (until.unix_ms() > 0).then_some(Quarantine { from, until, reason });
        fields.end().map(|()| Self { history, quarantine })
    }
}

/// A half's key, its expected value and its new one.
type HalfSwap<'a> = (&'static str, Option<&'a [u8]>, Vec<u8>);

/// Both halves as they were read, in the order of `HISTORY_KEYS`.
pub(crate) struct StoredHistory {
    found: [Option<Vec<u8>>; 2],
    halves: [HistoryRecord; 2],
}

impl StoredHistory {
    pub(crate) fn read(history: Option<Vec<u8>>, evidence: Option<Vec<u8>>) -> Result<Self, LeaseError> {
        let halves = [
            HistoryRecord::read(HISTORY_KEY, history.as_deref())?,
            HistoryRecord::read(EVIDENCE_KEY, evidence.as_deref())?,
        ];
        Ok(Self { found: [history, evidence], halves })
    }

    pub(crate) fn record(&self) -> HistoryRecord {
        let [named, evidence] = &self.halves;
        // Of two that end together this picks the second, which has the reason.
        let quarantine = self.halves.iter().filter_map(|half| half.quarantine).max_by_key(|each| each.until);
        HistoryRecord {
            history: History { parts: evidence.history.parts.clone(), ..named.history.clone() },
            quarantine,
        }
    }

    /// The expected and new values of a swap of `HISTORY_KEY` that changes nothing, or creates an empty record.
    pub(crate) fn rewrite(&mut self) -> (Option<Vec<u8>>, Vec<u8>) {
        let found = self.found[0].clone();
        (found, self.found[0].get_or_insert_with(|| self.halves[0].encode(HISTORY_KEY, 0)).clone())
    }

    /// The swaps that store `next`. Stop at one that does not match.
    pub(crate) fn swaps(&self, next: &HistoryRecord, nonce: u64) -> Vec<HalfSwap<'_>> {
        // The half that showed a change goes first. If it was only a stale read, nothing is then written.
        let order = if next.history.continues(&self.halves[0].history) { [1, 0] } else { [0, 1] };
        let swap = |at: usize| {
            let (key, new) = (HISTORY_KEYS[at], next.encode(HISTORY_KEYS[at], nonce));
            (new != self.halves[at].encode(key, nonce)).then_some((key, self.found[at].as_deref(), new))
        };
        order.into_iter().filter_map(swap).collect()
    }
}
