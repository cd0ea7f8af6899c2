//! The stored records. Later releases must go on reading them.
//!
//! A record is ASCII lines: `snowmint-KIND VERSION`, then `NAME VALUE` in a fixed order, then the CRC-32 of
//! all that. Nothing unreadable is ever taken for a default.

mod history;
mod namespace;
mod outliers;
mod region;
mod slot;

use std::{fmt, str::FromStr};

pub(crate) use self::{
    history::{FENCE_KEY, HISTORY_KEY, HISTORY_KEYS, HistoryRecord, Quarantine, Reason, StoredHistory},
    namespace::{MOST_SLOTS, NAMESPACE_KEY, NamespaceRecord, ORIGINAL_KEY},
    outliers::{MOST_OUTLIERS, OUTLIERS_KEY, OutliersRecord},
    region::{REGION_KEY, RegionRecord},
    slot::{SlotRecord, Tenure, Usage, slot_key},
};
use super::error::{LeaseError, LeaseErrorKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Damage {
    Missing,
    Empty,
    NotARecord,
    Version(u32),
    Checksum,
    Field(&'static str),
    Foreign,
}

impl Damage {
    /// `repair` is left out for a record of a newer format, which is sound and must not be deleted.
    pub(crate) fn error(self, record: impl fmt::Display, repair: &str) -> LeaseError {
        let advice = if matches!(self, Self::Version(_)) { String::new() } else { format!("; {repair}") };
        LeaseError::new(LeaseErrorKind::Damaged, format_args!("{record} {self}{advice}"))
    }

    pub(crate) fn in_slot(self, node: u64) -> LeaseError {
        let delete = if self == Self::Missing { "" } else { "delete it, and then " };
        let repair = format!("{delete}assign the node again if it was assigned, or else fence the namespace");
        self.error(format_args!("the record of node {node}"), &repair)
    }
}

fn frame(lines: fmt::Arguments<'_>) -> Vec<u8> {
    let mut body = String::with_capacity(192);
    fmt::Write::write_fmt(&mut body, lines).expect("a string takes any text");
    let checksum = checksum_line(&body);
    (body + &checksum).into_bytes()
}

fn checksum_line(body: &str) -> String {
    format!("crc32 {:08x}\n", crc32fast::hash(body.as_bytes()))
}

struct Fields<'a>(std::str::Lines<'a>);

impl<'a> Fields<'a> {
    /// Also returns the record's version, which is 1 to `newest`.
    fn open(bytes: &'a [u8], kind: &str, newest: u32) -> Result<(u32, Self), Damage> {
        if bytes.is_empty() {
            return Err(Damage::Empty);
        }
        // The version comes before all else: a newer format may differ in every other way.
        let heading = bytes.split(|byte| *byte == b'\n').next().and_then(|line| str::from_utf8(line).ok());
        let version = heading.and_then(|line| {
            line.strip_prefix("snowmint-")?.strip_prefix(kind)?.strip_prefix(' ')?.parse().ok()
        });
        let version = version.ok_or(Damage::NotARecord)?;
        if !(1..=newest).contains(&version) {
            return Err(Damage::Version(version));
        }
        let printable = bytes.iter().all(|byte| matches!(byte, b'\n' | b' '..=b'~'));
        let text = str::from_utf8(bytes).ok().filter(|_| printable).ok_or(Damage::Checksum)?;
        let (body, checksum) = text.split_at(text.rfind("crc32 ").ok_or(Damage::Checksum)?);
        if checksum != checksum_line(body) {
            return Err(Damage::Checksum);
        }
        let mut lines = body.lines();
        lines.next();
        Ok((version, Self(lines)))
    }

    fn text(&mut self, name: &'static str) -> Result<&'a str, Damage> {
        self.0.next().and_then(|line| line.strip_prefix(name)?.strip_prefix(' ')).ok_or(Damage::Field(name))
    }

    fn parsed<T: FromStr>(&mut self, name: &'static str) -> Result<T, Damage> {
        self.text(name)?.parse().map_err(|_| Damage::Field(name))
    }

    fn hex(&mut self, name: &'static str) -> Result<u64, Damage> {
        u64::from_str_radix(self.text(name)?, 16).map_err(|_| Damage::Field(name))
    }

    fn end(mut self) -> Result<(), Damage> {
        self.0.next().map_or(Ok(()), |_| Err(Damage::Field("crc32")))
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => write!(f, "is missing"),
            Self::Empty => write!(f, "is empty"),
            Self::NotARecord => write!(f, "is not a snowmint record of this kind"),
            Self::Version(found) => {
                write!(f, "has format version {found}, which this release cannot read (upgrade snowmint)")
            }
            Self::Checksum => write!(f, "fails its checksum"),
            Self::Field(name) => write!(f, "has no valid {name:?} line"),
            Self::Foreign => write!(f, "belongs to another node or layout"),
        }
    }
}
