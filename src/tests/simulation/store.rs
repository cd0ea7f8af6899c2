//! A store that does everything the `Store` trait allows it to, and can also lose writes.

use std::{
    collections::VecDeque,
    fmt,
    mem::take,
    sync::{Mutex, MutexGuard},
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use super::process::{LONGEST_SILENCE, SKEW, TICK, TrueTime, settings};
use crate::{
    Timestamp,
    lease::{
        History, Store, StoreError,
        admin::init::{Creation, initialise},
        record::{HISTORY_KEY, HISTORY_KEYS, HistoryRecord, NAMESPACE_KEY, SlotRecord, Usage},
    },
};

const OTHER_KEYS: [&str; 3] = [NAMESPACE_KEY, HISTORY_KEYS[1], HISTORY_KEY];

#[derive(Clone)]
pub struct Version {
    pub bytes: Option<Vec<u8>>,
    /// Its place among the writes to all keys.
    number: u64,
    written_at: u64,
}

impl Version {
    pub fn slot(&self) -> SlotRecord {
        SlotRecord::parse(self.bytes.as_ref().unwrap()).unwrap()
    }

    /// Whether `new` would be more than a renewal: a held record over anything but its own holder's running one.
    fn is_claimed_by(&self, new: &SlotRecord, now: u64) -> bool {
        let Usage::Held(tenure) = new.usage else { return false };
        let is_running =
            tenure.is_some_and(|tenure| now < self.written_at + tenure.window.as_micros() as u64);
        // A write that was delayed can have expired by the time it lands.
        let is_renewed = |old: SlotRecord| {
            matches!(old.usage, Usage::Held(_)) && old.label == new.label && now < old.ceiling * TICK
        };
        !(is_running && self.bytes.is_some() && is_renewed(self.slot()))
    }
}

#[derive(Clone)]
pub struct Key {
    versions: Vec<Version>,
    /// Later versions are visible, but were never acknowledged, so a crash may lose them.
    durable: usize,
}

impl Key {
    fn empty() -> Self {
        Self { versions: vec![Version { bytes: None, number: 0, written_at: 0 }], durable: 0 }
    }

    pub fn current(&self) -> &Version {
        self.versions.last().unwrap()
    }

    /// The lowest ceiling that a crash could leave the slot with.
    pub fn safe_ceiling(&self) -> u64 {
        self.versions[self.durable..].iter().map(|version| version.slot().reserved()).min().unwrap()
    }
}

#[derive(Clone)]
struct Write {
    key: usize,
    expected: Option<Vec<u8>>,
    new: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Healthy,
    /// A write may still arrive later.
    Timeout,
    /// A write lands, and its reply is lost.
    LostReply,
    /// A client that resent the write by itself says false, though the first try landed.
    LandsButFalse,
    /// A read returns the value of that many writes ago.
    Stale(usize),
}

/// How the store's history shows a failover.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shows {
    /// It has none, like files.
    Nothing,
    /// By a new name. Its position counts writes.
    NewName,
    /// By a lower position.
    LowerPosition,
}

/// The store as it once was.
struct Backup {
    keys: Vec<Key>,
    timeline: u64,
    claims: u64,
}

pub struct Inside {
    /// The slots, then `OTHER_KEYS`.
    pub keys: Vec<Key>,
    pub shows: Shows,
    pub tells_age: bool,
    pub answers_whole_batches: bool,
    pub may_restart_empty: bool,
    /// Of every kind, including those that lost nothing.
    pub losses: u64,
    /// The number of the present history, and when it began.
    timeline: (u64, u64),
    backup: Option<Backup>,
    claims: u64,
    /// The number of the write that last completed the namespace.
    pub founded: u64,
    pub writes: u64,
    pub slot_reads: u64,
    /// Writes of a new quarantine.
    pub quarantines: u64,
    /// How far its clock is ahead, if it has one.
    pub clock_error: Option<u64>,
    /// The fates of the next reads and writes. After them, chance decides.
    pub script: VecDeque<Fate>,
    /// The chance of a fault in a call, in percent.
    pub flakiness: u32,
    pub loses_replies: bool,
    /// Whether reads of the history's records show what was there first.
    pub hides_history: bool,
    /// How long a write takes.
    pub latency: u64,
    /// How long the latest call kept its caller waiting.
    pub delay: u64,
    /// The time that the latest write was given.
    pub last_timeout: u64,
    /// The slots written since this was last cleared, one bit each.
    pub touched: u32,
    in_flight: Vec<Write>,
    rng: fastrand::Rng,
    time: TrueTime,
}

impl Inside {
    pub fn slots(&self) -> &[Key] {
        &self.keys[..self.keys.len() - OTHER_KEYS.len()]
    }

    fn index_of(&self, key: &str) -> usize {
        let other = OTHER_KEYS.iter().position(|other| *other == key);
        other.map_or_else(|| key["slot-".len()..].parse().unwrap(), |at| self.slots().len() + at)
    }

    fn history(&self) -> Option<History> {
        let (timeline, began) = self.timeline;
        let history = match self.shows {
            Shows::Nothing => return None,
            Shows::NewName => History::new(timeline.to_string()).at(self.writes),
            Shows::LowerPosition => History::new("0").at(1000 - timeline),
        };
        Some(history.began_ago(Duration::from_micros(if self.tells_age {
            self.time.get() - began
        } else {
            0
        })))
    }

    pub fn recorded(&self) -> HistoryRecord {
        HistoryRecord::read(HISTORY_KEY, self.keys.last().unwrap().current().bytes.as_deref()).unwrap()
    }

    /// Whether the next newcomer will find that the history has changed, and begin a quarantine.
    pub fn has_unrecorded_loss(&self) -> bool {
        self.history().is_some_and(|current| !current.continues(&self.recorded().history))
    }

    fn apply(&mut self, write: &Write) -> bool {
        let (current, now) = (self.keys[write.key].current(), self.time.get());
        if current.bytes != write.expected {
            return false;
        }
        if write.key == self.keys.len() - 1 {
            let quarantine = |bytes| HistoryRecord::read(HISTORY_KEY, bytes).unwrap().quarantine;
            self.quarantines +=
                u64::from(quarantine(Some(&write.new)) != quarantine(write.expected.as_deref()));
        } else if write.key == self.slots().len() {
            self.founded = self.writes + 1;
            // `init` leaves a slot that exists as it is. A store's log has that write before this one.
            self.keys.iter_mut().for_each(|key| key.durable = key.versions.len() - 1);
        } else if write.key < self.slots().len() && current.bytes.as_ref() != Some(&write.new) {
            self.claims += u64::from(current.is_claimed_by(&SlotRecord::parse(&write.new).unwrap(), now));
        }
        self.writes += 1;
        self.touched |= 1 << write.key;
        // A swap that only checks a record does not make it any younger.
        let current = self.keys[write.key].current();
        let written_at = if current.bytes.as_ref() == Some(&write.new) { current.written_at } else { now };
        self.keys[write.key].versions.push(Version {
            bytes: Some(write.new.clone()),
            number: self.writes,
            written_at,
        });
        true
    }

    fn next_fate(&mut self, faults: &[Fate]) -> Fate {
        let is_faulty = self.flakiness > 0 && self.rng.u32(..100) < self.flakiness;
        let by_chance = if is_faulty { faults[self.rng.usize(..faults.len())] } else { Fate::Healthy };
        self.script.pop_front().unwrap_or(by_chance)
    }

    /// A delayed write arrives, and may arrive again later.
    pub fn deliver(&mut self) {
        if !self.in_flight.is_empty() {
            let at = self.rng.usize(..self.in_flight.len());
            let write =
                if self.rng.bool() { self.in_flight.swap_remove(at) } else { self.in_flight[at].clone() };
            self.apply(&write);
        }
    }

    pub fn heal(&mut self) {
        (self.flakiness, self.latency) = (0, 0);
        for write in take(&mut self.in_flight) {
            self.apply(&write);
        }
    }

    /// Loses only what was never acknowledged.
    pub fn crash(&mut self) {
        self.keys.iter_mut().for_each(|key| key.versions.truncate(key.durable + 1));
    }

    /// Goes on in a new history, from a copy that has only the first `kept` writes.
    pub fn fail_over(&mut self, kept: u64) {
        self.losses += 1;
        self.timeline = (self.losses, self.time.get());
        for key in &mut self.keys {
            key.versions.retain(|version| version.number <= kept);
            key.durable = key.versions.len() - 1;
        }
    }

    /// Loses every key, and stays in its history.
    pub fn wipe(&mut self) {
        self.losses += 1;
        self.keys.fill(Key::empty());
    }

    pub fn back_up(&mut self) {
        self.backup =
            Some(Backup { keys: self.keys.clone(), timeline: self.timeline.0, claims: self.claims });
    }

    /// Comes back as it was at the backup, history and all, so nothing shows the loss. After a failover, that is a
    /// failback. It is refused, with false, if a claim would be forgotten. Clients notice a break.
    pub fn roll_back(&mut self) -> bool {
        let Some(backup) = self.backup.as_ref().filter(|backup| backup.claims == self.claims) else {
            return false;
        };
        self.time.pass(LONGEST_SILENCE + TICK);
        (self.keys, self.timeline) = (backup.keys.clone(), (backup.timeline, self.time.get()));
        // A claim in the backup may have been acknowledged since, so a later crash must not lose it.
        self.keys.iter_mut().for_each(|key| key.durable = key.versions.len() - 1);
        self.losses += 1;
        true
    }
}

impl fmt::Display for Inside {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let HistoryRecord { history, quarantine } = self.recorded();
        let (until, timeline) =
            (quarantine.map(|latest| latest.until.unix_ms() * 1000 / TICK), self.timeline.0);
        write!(f, "{:?} {timeline}, recorded {:?}, quarantine to {until:?}", self.shows, history.name)?;
        self.slots().iter().map(Key::current).try_for_each(|version| match version.bytes {
            Some(_) => write!(f, "; {:?} to {}", version.slot().usage, version.slot().ceiling),
            None => write!(f, "; missing"),
        })
    }
}

pub struct WildStore(Mutex<Inside>, TrueTime);

impl WildStore {
    pub fn new(nodes: u64, shows: Shows, time: TrueTime, rng: fastrand::Rng) -> Self {
        let inside = Inside {
            keys: vec![Key::empty(); nodes as usize + OTHER_KEYS.len()],
            shows,
            tells_age: false,
            answers_whole_batches: false,
            may_restart_empty: false,
            losses: 0,
            timeline: (0, time.get()),
            backup: None,
            claims: 0,
            founded: 0,
            writes: 0,
            slot_reads: 0,
            quarantines: 0,
            clock_error: None,
            script: VecDeque::new(),
            flakiness: 0,
            loses_replies: false,
            hides_history: false,
            latency: 0,
            delay: 0,
            last_timeout: 0,
            touched: 0,
            in_flight: Vec::new(),
            rng,
            time: time.clone(),
        };
        let store = Self(Mutex::new(inside), time);
        store.create_if_missing(false);
        store
    }

    /// Runs the shipped `init` in one step, with no faults. A failover can still leave any part of it behind.
    pub fn create_if_missing(&self, may_follow_loss: bool) {
        let (nodes, flakiness, latency) = {
            let inside = &mut *self.inside();
            (inside.slots().len() as u64, take(&mut inside.flakiness), take(&mut inside.latency))
        };
        let creation = Creation { skew: Duration::from_micros(SKEW), may_follow_loss };
        initialise(self, &settings(nodes), creation, &|| Timestamp::from_unix_ms(self.1.get() / 1000))
            .unwrap();
        let inside = &mut *self.inside();
        (inside.flakiness, inside.latency) = (flakiness, latency);
    }

    pub fn inside(&self) -> MutexGuard<'_, Inside> {
        self.0.try_lock().unwrap()
    }
}

fn timeout<T>() -> Result<T, StoreError> {
    Err(StoreError::retryable("timeout"))
}

impl Store for WildStore {
    fn get(&self, key: &str, _: Instant) -> Result<Option<Vec<u8>>, StoreError> {
        let inside = &mut *self.inside();
        inside.slot_reads += u64::from(key.starts_with("slot-"));
        let stale = Fate::Stale(inside.rng.usize(..6));
        // Scripts are about slots, so the reads of other keys do not use them up.
        let is_scripted_away = !inside.script.is_empty() && !key.starts_with("slot-");
        let fate =
            if is_scripted_away { Fate::Healthy } else { inside.next_fate(&[Fate::Timeout, stale, stale]) };
        let versions = &inside.keys[inside.index_of(key)].versions;
        let age = match fate {
            _ if inside.hides_history && HISTORY_KEYS.contains(&key) => versions.len() - 1,
            Fate::Healthy => 0,
            Fate::Stale(age) => age % versions.len(),
            _ => return timeout(),
        };
        Ok(versions[versions.len() - 1 - age].bytes.clone())
    }

    fn get_many(&self, keys: &[&str], deadline: Instant) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let least = if self.inside().answers_whole_batches { keys.len() } else { 1 };
        let count = self.inside().rng.usize(least..=keys.len());
        keys[..count].iter().map(|key| self.get(key, deadline)).collect()
    }

    fn compare_and_swap(
        &self,
        key: &str,
        old: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        self.swap_with_history(key, old, new, deadline).map(|(matched, _)| matched)
    }

    fn swap_with_history(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<(bool, Option<History>), StoreError> {
        let inside = &mut *self.inside();
        let write = Write { key: inside.index_of(key), expected: expected.map(Vec::from), new: new.to_vec() };
        inside.last_timeout = (deadline - self.1.instant()).as_micros() as u64;
        inside.delay = inside.latency.min(inside.last_timeout);
        let mut fate =
            inside.next_fate(&[Fate::Timeout, Fate::Timeout, Fate::LostReply, Fate::LandsButFalse]);
        if inside.latency > inside.last_timeout || (inside.loses_replies && key.starts_with("slot-")) {
            fate = Fate::LostReply;
        }
        let matched = fate != Fate::Timeout && inside.apply(&write);
        if fate == Fate::Healthy {
            let key = &mut inside.keys[write.key];
            key.durable = if matched { key.versions.len() - 1 } else { key.durable };
            return Ok((matched, inside.history()));
        }
        inside.in_flight.push(write);
        if fate == Fate::LandsButFalse { Ok((false, inside.history())) } else { timeout() }
    }

    fn may_restart_empty(&self) -> bool {
        self.inside().may_restart_empty
    }

    fn now(&self, _: Instant) -> Result<Option<SystemTime>, StoreError> {
        let inside = &mut *self.inside();
        if inside.rng.u32(..300) < inside.flakiness {
            return timeout();
        }
        Ok(inside.clock_error.map(|error| UNIX_EPOCH + Duration::from_micros(self.1.get() + error)))
    }
}
