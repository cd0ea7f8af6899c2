//! A store that does everything the `Store` trait allows it to, and can also lose writes.

use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard},
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use super::process::{TrueTime, namespace};
use crate::lease::{
    History, Store, StoreError,
    record::{HISTORY_KEY, HistoryRecord, NAMESPACE_KEY, SlotRecord},
};

#[derive(Clone)]
pub struct Version {
    pub bytes: Option<Vec<u8>>,
    /// Its place among the writes to all keys.
    number: u64,
}

impl Version {
    pub fn slot(&self) -> SlotRecord {
        SlotRecord::parse(self.bytes.as_ref().unwrap()).unwrap()
    }
}

#[derive(Clone)]
pub struct Key {
    versions: Vec<Version>,
    /// Later versions are visible, but were never acknowledged, so a crash may lose them.
    durable: usize,
}

impl Key {
    fn new(bytes: Option<Vec<u8>>) -> Self {
        Self { versions: vec![Version { bytes, number: 0 }], durable: 0 }
    }

    pub fn current(&self) -> &Version {
        self.versions.last().unwrap()
    }

    /// The lowest ceiling that a crash could leave the slot with.
    pub fn safe_ceiling(&self) -> u64 {
        self.versions[self.durable..].iter().map(|version| version.slot().ceiling).min().unwrap()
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

pub struct Inside {
    /// The slots, then the namespace's record, then its history record.
    pub keys: Vec<Key>,
    pub shows: Shows,
    pub failovers: u64,
    pub writes: u64,
    pub slot_reads: u64,
    /// Writes of a new closure.
    pub closures: u64,
    /// How far its clock is ahead, if it has one.
    pub clock_error: Option<u64>,
    /// The fates of the next reads and writes. After them, chance decides.
    pub script: VecDeque<Fate>,
    /// The chance of a fault in a call, in percent.
    pub flakiness: u32,
    pub loses_replies: bool,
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
}

impl Inside {
    pub fn slots(&self) -> &[Key] {
        &self.keys[..self.keys.len() - 2]
    }

    fn index_of(&self, key: &str) -> usize {
        match key {
            NAMESPACE_KEY => self.keys.len() - 2,
            HISTORY_KEY => self.keys.len() - 1,
            slot => slot["slot-".len()..].parse().unwrap(),
        }
    }

    fn history(&self) -> Option<History> {
        // Names are made by hand, since `History::new` is slow enough to matter here.
        let name = |number: u64| char::from(b'0' + number as u8).to_string();
        match self.shows {
            Shows::Nothing => None,
            Shows::NewName => Some(History::new(name(self.failovers)).at(self.writes)),
            Shows::LowerPosition => Some(History::new(name(0)).at(1000 - self.failovers)),
        }
    }

    /// Whether the next newcomer will find that the history has changed, and close the namespace.
    pub fn has_unrecorded_loss(&self) -> bool {
        let record = self.keys.last().unwrap().current().bytes.as_deref().map(HistoryRecord::parse);
        let histories = record.and_then(|record| record.unwrap().history).zip(self.history());
        histories.is_some_and(|(recorded, current)| !current.continues(&recorded))
    }

    fn apply(&mut self, write: &Write) -> bool {
        if self.keys[write.key].current().bytes != write.expected {
            return false;
        }
        if write.key == self.keys.len() - 1 {
            let closure = |bytes: &[u8]| HistoryRecord::parse(bytes).unwrap().closure;
            self.closures += u64::from(closure(&write.new) != write.expected.as_deref().and_then(closure));
        }
        self.writes += 1;
        self.touched |= 1 << write.key;
        self.keys[write.key].versions.push(Version { bytes: Some(write.new.clone()), number: self.writes });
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
        for write in std::mem::take(&mut self.in_flight) {
            self.apply(&write);
        }
    }

    /// Loses only what was never acknowledged.
    pub fn crash(&mut self) {
        self.keys.iter_mut().for_each(|key| key.versions.truncate(key.durable + 1));
    }

    /// Goes on from a copy that has only the first `kept` writes.
    pub fn fail_over(&mut self, kept: u64) {
        self.failovers += 1;
        for key in &mut self.keys {
            key.versions.retain(|version| version.number <= kept);
            key.durable = key.versions.len() - 1;
        }
    }
}

pub struct WildStore(Mutex<Inside>, TrueTime);

impl WildStore {
    pub fn new(nodes: u64, shows: Shows, time: TrueTime, rng: fastrand::Rng) -> Self {
        let namespace = namespace(nodes);
        let fingerprint = namespace.fingerprint();
        let free = |node| SlotRecord {
            fingerprint,
            node,
            ceiling: 0,
            held: false,
            nonce: 0,
            label: "".into(),
            tenure: None,
        };
        let slots = (0..nodes).map(|node| Key::new(Some(free(node).encode())));
        let mut inside = Inside {
            keys: slots.chain([Key::new(Some(namespace.encode()))]).collect(),
            shows,
            failovers: 0,
            writes: 0,
            slot_reads: 0,
            closures: 0,
            clock_error: None,
            script: VecDeque::new(),
            flakiness: 0,
            loses_replies: false,
            latency: 0,
            delay: 0,
            last_timeout: 0,
            touched: 0,
            in_flight: Vec::new(),
            rng,
        };
        let recorded =
            inside.history().map(|history| HistoryRecord { history: Some(history), ..Default::default() });
        inside.keys.push(Key::new(recorded.map(|record| record.encode())));
        Self(Mutex::new(inside), time)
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
            Fate::Healthy => 0,
            Fate::Stale(age) => age % versions.len(),
            _ => return timeout(),
        };
        Ok(versions[versions.len() - 1 - age].bytes.clone())
    }

    fn get_many(&self, keys: &[&str], deadline: Instant) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let count = self.inside().rng.usize(1..=keys.len());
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
        if inside.latency > inside.last_timeout || (inside.loses_replies && key != HISTORY_KEY) {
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

    fn now(&self, _: Instant) -> Result<Option<SystemTime>, StoreError> {
        let inside = &mut *self.inside();
        if inside.rng.u32(..300) < inside.flakiness {
            return timeout();
        }
        Ok(inside.clock_error.map(|error| UNIX_EPOCH + Duration::from_micros(self.1.get() + error)))
    }
}
