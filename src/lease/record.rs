//! The stored records. Later releases must go on reading them.
//!
//! A record is ASCII lines: `snowmint-KIND VERSION`, then `NAME VALUE` in a fixed order, then the CRC-32 of
//! all that. Nothing unreadable is ever taken for a default.

use std::{fmt, ops::RangeInclusive, str::FromStr, time::Duration};

use super::History;
use crate::{Layout, Timestamp};

pub(crate) const NAMESPACE_KEY: &str = "namespace";
/// A copy of the namespace's record from before it first grew.
pub(crate) const ORIGINAL_KEY: &str = "original-namespace";
pub(crate) const HISTORY_KEY: &str = "history";
/// A history record whose closure is the latest fence. It is for slots that are added later.
pub(crate) const FENCE_KEY: &str = "fence";
pub(crate) const MOST_SLOTS: u64 = 65_536;

pub(crate) fn slot_key(node: u64) -> String {
    format!("slot-{node}")
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct NamespaceRecord {
    pub(crate) layout: Layout,
    pub(crate) nodes: RangeInclusive<u64>,
    /// The nodes in each slot. More than one makes the record version 2, which older releases refuse.
    pub(crate) block: u64,
    pub(crate) max_window: Duration,
    pub(crate) complete: bool,
    pub(crate) nonce: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SlotRecord {
    pub(crate) fingerprint: u32,
    pub(crate) node: u64,
    /// A tick above every tick that anyone has minted, or still can mint, as this node.
    pub(crate) ceiling: u64,
    pub(crate) held: bool,
    /// New on every write, so that no two writes are equal and a delayed one cannot match again.
    pub(crate) nonce: u64,
    pub(crate) label: String,
    /// Only in a held slot, and not from holders of release 0.1.0.
    pub(crate) tenure: Option<Tenure>,
}

/// What others need to know about a holder. It is stored at the end of the label, since version 1 has no room
/// for another line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tenure {
    pub(crate) window: Duration,
    /// The ceiling that the holder found when it took the slot.
    pub(crate) inherited: u64,
}

/// What the namespace remembers about lost writes. Release 0.1.0 neither reads nor writes it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct HistoryRecord {
    /// The store's history when this was written, if it names one.
    pub(crate) history: Option<History>,
    /// The latest one, which may be long over.
    pub(crate) closure: Option<Closure>,
    pub(crate) nonce: u64,
}

/// A time in which nobody may take a slot, because the store may have forgotten ranges that are in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Closure {
    pub(crate) from: Timestamp,
    pub(crate) until: Timestamp,
}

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

impl NamespaceRecord {
    pub(crate) fn encode(&self) -> Vec<u8> {
        let Self { layout, nodes, block, max_window, complete, nonce } = self;
        let (first, last, max_window_ms) = (nodes.start(), nodes.end(), max_window.as_millis());
        let (version, block) = if *block == 1 { (1, String::new()) } else { (2, format!("block {block}\n")) };
        frame(format_args!(
            "snowmint-namespace {version}\nlayout {layout}\nfirst-node {first}\nlast-node {last}\n{block}\
             max-window-ms {max_window_ms}\ncomplete {complete}\nnonce {nonce:016x}\n"
        ))
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, Damage> {
        let (version, mut fields) = Fields::open(bytes, "namespace", 2)?;
        let record = Self {
            layout: fields.parsed("layout")?,
            nodes: fields.parsed("first-node")?..=fields.parsed("last-node")?,
            block: if version == 1 { 1 } else { fields.parsed("block")? },
            max_window: Duration::from_millis(fields.parsed("max-window-ms")?),
            complete: fields.parsed("complete")?,
            nonce: fields.hex("nonce")?,
        };
        if !record.block.is_power_of_two() {
            return Err(Damage::Field("block"));
        }
        let (first, last) = record.nodes.clone().into_inner();
        if first > last || last > record.layout.max_node() || (last - first) / record.block >= MOST_SLOTS {
            return Err(Damage::Field("last-node"));
        }
        if !record.has_whole_blocks() {
            return Err(Damage::Field("block"));
        }
        fields.end().map(|()| record)
    }

    pub(crate) fn has_whole_blocks(&self) -> bool {
        self.nodes.start().is_multiple_of(self.block) && (self.nodes.end() + 1).is_multiple_of(self.block)
    }

    /// The node that names each slot: the lowest of its block.
    pub(crate) fn slots(&self) -> impl Iterator<Item = u64> + use<> {
        let block = self.block;
        (self.nodes.start() / block..=self.nodes.end() / block).map(move |at| at * block)
    }

    /// Covers what gives a ceiling its meaning, and so survives a second `init` with the same layout.
    pub(crate) fn fingerprint(&self) -> u32 {
        let geometry = &self.layout.geometry;
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(&[geometry.time_bits, geometry.time_shift, geometry.seq_bits, geometry.seq_shift]);
        hasher.update(&geometry.tick_ms.to_be_bytes());
        hasher.update(&geometry.epoch_ms.to_be_bytes());
        if self.block > 1 {
            hasher.update(&self.block.to_be_bytes());
        }
        if geometry.tag_bits > 0 {
            hasher.update(&[geometry.tag_bits, geometry.tag_shift]);
        }
        hasher.finalize()
    }
}

impl SlotRecord {
    pub(crate) fn encode(&self) -> Vec<u8> {
        let Self { fingerprint, node, ceiling, held, nonce, label, tenure } = self;
        let tenure = tenure.map_or(String::new(), |Tenure { window, inherited }| {
            format!(" [window-ms {} from {inherited}]", window.as_micros().div_ceil(1000))
        });
        frame(format_args!(
            "snowmint-slot 1\nnamespace {fingerprint:08x}\nnode {node}\nceiling {ceiling}\nheld {held}\n\
             nonce {nonce:016x}\nlabel {label}{tenure}\n"
        ))
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, Damage> {
        let (_, mut fields) = Fields::open(bytes, "slot", 1)?;
        let fingerprint = fields.hex("namespace")?.try_into().map_err(|_| Damage::Field("namespace"))?;
        let (node, ceiling) = (fields.parsed("node")?, fields.parsed("ceiling")?);
        let (held, nonce, label) = (fields.parsed("held")?, fields.hex("nonce")?, fields.text("label")?);
        let split = Tenure::split_off(label).filter(|_| held);
        let (label, tenure) = split.map_or((label, None), |(label, tenure)| (label, Some(tenure)));
        fields.end().map(|()| Self { fingerprint, node, ceiling, held, nonce, label: label.into(), tenure })
    }

    /// Parses what a store returned for `node`, and checks that it belongs there.
    pub(crate) fn read(found: Option<&[u8]>, fingerprint: u32, node: u64) -> Result<Self, Damage> {
        let record = Self::parse(found.ok_or(Damage::Missing)?)?;
        if (record.fingerprint, record.node) == (fingerprint, node) {
            Ok(record)
        } else {
            Err(Damage::Foreign)
        }
    }
}

impl Tenure {
    fn split_off(label: &str) -> Option<(&str, Self)> {
        let (label, numbers) = label.strip_suffix(']')?.rsplit_once('[')?;
        let (window_ms, inherited) = numbers.strip_prefix("window-ms ")?.split_once(' ')?;
        let window = Duration::from_millis(window_ms.parse().ok()?);
        Some((
            label.strip_suffix(' ')?,
            Self { window, inherited: inherited.strip_prefix("from ")?.parse().ok()? },
        ))
    }
}

impl HistoryRecord {
    pub(crate) fn encode(&self) -> Vec<u8> {
        let Self { history, closure, nonce } = self;
        let (name, position) = history
            .as_ref()
            .map_or(("", 0), |history| (history.name.as_deref().unwrap_or_default(), history.position));
        let (from, until) =
            closure.map_or((0, 0), |closure| (closure.from.unix_ms(), closure.until.unix_ms()));
        frame(format_args!(
            "snowmint-history 1\nnamed {}\nname {name}\nposition {position}\nclosed-from-ms {from}\n\
             closed-until-ms {until}\nnonce {nonce:016x}\n",
            history.is_some()
        ))
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, Damage> {
        let (_, mut fields) = Fields::open(bytes, "history", 1)?;
        let is_named: bool = fields.parsed("named")?;
        let history = History { name: Some(fields.parsed("name")?), ..History::default() }
            .at(fields.parsed("position")?);
        let from = Timestamp::from_unix_ms(fields.parsed("closed-from-ms")?);
        let until = Timestamp::from_unix_ms(fields.parsed("closed-until-ms")?);
        let closure = (until.unix_ms() > 0).then_some(Closure { from, until });
        let record = Self { history: is_named.then_some(history), closure, nonce: fields.hex("nonce")? };
        fields.end().map(|()| record)
    }
}

/// Makes any text safe as a label: one short line of printable ASCII.
pub(crate) fn clean_label(label: &str) -> String {
    label.chars().take(100).map(|c| if matches!(c, ' '..='~') { c } else { '?' }).collect()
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
