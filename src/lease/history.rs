//! How a store tells that it may have lost writes.

use std::{collections::BTreeMap, time::Duration};

use crate::lease::label::clean_label;

/// The line of writes that a store is on. It changes when the store may have lost writes that it had
/// acknowledged, as after a failover to a replica or a restore from a backup.
///
/// A [`Store`](super::Store) returns it from [`swap_with_history`](super::Store::swap_with_history). After
/// a change, new holders wait until every range that the store may have forgotten has run out.
///
/// It has a name, parts, or both. Only what two histories both have is compared, so clients whose accounts may
/// read different things can share a namespace. All of it is stored and logged, so it must hold no password.
///
/// ```
/// use snowmint::lease::History;
///
/// let before = History::new("cluster 7301 timeline 1");
/// assert!(History::new("cluster 7301 timeline 1").continues(&before));
/// assert!(!History::new("cluster 7301 timeline 2").continues(&before));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History {
    pub(crate) name: Option<String>,
    pub(crate) position: u64,
    pub(crate) parts: BTreeMap<String, String>,
    pub(crate) age: Duration,
}

impl History {
    /// A history of this name.
    ///
    /// Every client, and every server that shares one log of writes, must give the same name. It should
    /// stay the same through a restart or an election that loses nothing. A client that may not read all that
    /// the name is made of starts from `History::default()`, which has none, and adds the parts that it can read.
    pub fn new(name: impl AsRef<str>) -> Self {
        Self { name: Some(storable(name.as_ref(), &[])), ..Self::default() }
    }

    /// Adds a counter to the name, for a store whose name can survive a restore but whose counter then starts again.
    ///
    /// While nothing is lost, it must never be below one that any client got from an earlier, finished call.
    ///
    /// ```
    /// use snowmint::lease::History;
    ///
    /// let at = |log_index| History::new("cluster 7301").at(log_index);
    /// assert!(at(901).continues(&at(900)));
    /// assert!(!at(4).continues(&at(900)));
    /// ```
    #[must_use]
    pub fn at(self, position: u64) -> Self {
        Self { position, ..self }
    }

    /// Adds a value that changes only if writes may have been lost. Leave out one that cannot be read.
    ///
    /// ```
    /// use snowmint::lease::History;
    ///
    /// let privileged = History::new("cluster 7301 timeline 1").part("table", "16384");
    /// assert!(History::default().part("table", "16384").continues(&privileged));
    /// assert!(!History::default().part("table", "24576").continues(&privileged));
    /// ```
    #[must_use]
    pub fn part(mut self, key: &str, value: impl AsRef<str>) -> Self {
        self.parts.insert(storable(key, &PART_MARKS), storable(value.as_ref(), &PART_MARKS));
        self
    }

    /// Adds a stand-in for the part `key`, which may also change when nothing is lost, such as the server's start
    /// time. It is passed over where both histories have that part. Give it from every client, so that it is on
    /// record for those that cannot read the part.
    ///
    /// ```
    /// use snowmint::lease::History;
    ///
    /// let started = |time| History::default().fallback("timeline", time);
    /// let before = started("09:00").part("timeline", "1");
    /// assert!(started("17:30").part("timeline", "1").continues(&before));
    /// assert!(!started("17:30").continues(&before));
    /// ```
    #[must_use]
    pub fn fallback(mut self, key: &str, value: impl AsRef<str>) -> Self {
        self.parts.insert(storable(key, &PART_MARKS) + FALLBACK, storable(value.as_ref(), &PART_MARKS));
        self
    }

    /// Says that this history began at least `age` ago, so that the wait after a change counts from then.
    ///
    /// No earlier history may have acknowledged a write since. So round down, and do not give the uptime of a
    /// server that may have been a replica since it started: its history began when it was promoted.
    ///
    /// ```
    /// use snowmint::lease::History;
    /// use std::time::Duration;
    ///
    /// let after = |seconds| History::new("run 4f2a").began_ago(Duration::from_secs(seconds));
    /// assert!(after(3600).continues(&after(5)));
    /// ```
    #[must_use]
    pub fn began_ago(self, age: Duration) -> Self {
        Self { age, ..self }
    }

    /// Whether a store that was on `earlier`, and is now on this history, gives no sign of a loss.
    pub fn continues(&self, earlier: &Self) -> bool {
        self.pairs(earlier).all(|(ours, theirs)| ours == theirs) && !self.is_behind(earlier)
    }

    /// Whether it has neither a name nor parts, which is how a store without a history is written down.
    pub(crate) fn is_empty(&self) -> bool {
        self.name.is_none() && self.parts.is_empty()
    }

    /// Whether the counter went back under one name.
    pub(crate) fn is_behind(&self, earlier: &Self) -> bool {
        self.name.is_some() && self.name == earlier.name && self.position < earlier.position
    }

    /// The values by which two histories can be compared.
    pub(crate) fn pairs<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (&'a String, &'a String)> {
        let names = self.name.as_ref().zip(other.name.as_ref());
        let both_have = |key: &str| self.parts.contains_key(key) && other.parts.contains_key(key);
        let parts =
            self.parts.iter().filter(move |(key, _)| !key.strip_suffix(FALLBACK).is_some_and(both_have));
        names.into_iter().chain(parts.filter_map(|(key, value)| Some((value, other.parts.get(key)?))))
    }
}

/// The end of a fallback's key.
const FALLBACK: &str = "|else";
/// What a record puts between a part's key and value, between parts, and in a fallback's key.
const PART_MARKS: [char; 3] = ['=', ';', '|'];

/// Two texts must stay apart even if they differ only in what a record cannot hold, so those get a checksum.
fn storable(given: &str, reserved: &[char]) -> String {
    let clean = clean_label(given).replace(reserved, "?");
    if clean == given { clean } else { format!("{clean} {:08x}", crc32fast::hash(given.as_bytes())) }
}
