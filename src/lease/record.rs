//! The stored records, format version 1. Later releases must go on reading it.
//!
//! A record is ASCII lines: `snowmint-KIND VERSION`, then `NAME VALUE` in a fixed order, then the CRC-32 of
//! all that. Nothing unreadable is ever taken for a default.

use std::{fmt, ops::RangeInclusive, str::FromStr, time::Duration};

use crate::Layout;

const VERSION: u32 = 1;
pub(crate) const NAMESPACE_KEY: &str = "namespace";
pub(crate) const MOST_SLOTS: u64 = 65_536;

pub(crate) fn slot_key(node: u64) -> String {
    format!("slot-{node}")
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct NamespaceRecord {
    pub(crate) layout: Layout,
    pub(crate) nodes: RangeInclusive<u64>,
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
        let Self { layout, nodes, max_window, complete, nonce } = self;
        let (first, last, max_window_ms) = (nodes.start(), nodes.end(), max_window.as_millis());
        frame(
            "namespace",
            format_args!(
                "layout {layout}\nfirst-node {first}\nlast-node {last}\nmax-window-ms {max_window_ms}\n\
                 complete {complete}\nnonce {nonce:016x}\n"
            ),
        )
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, Damage> {
        let mut fields = Fields::open(bytes, "namespace")?;
        let record = Self {
            layout: fields.parsed("layout")?,
            nodes: fields.parsed("first-node")?..=fields.parsed("last-node")?,
            max_window: Duration::from_millis(fields.parsed("max-window-ms")?),
            complete: fields.parsed("complete")?,
            nonce: fields.hex("nonce")?,
        };
        let (first, last) = record.nodes.clone().into_inner();
        if first > last || last > record.layout.max_node() || last - first >= MOST_SLOTS {
            return Err(Damage::Field("last-node"));
        }
        fields.end().map(|()| record)
    }

    /// Covers what gives a ceiling its meaning, and so survives a second `init` with the same layout.
    pub(crate) fn fingerprint(&self) -> u32 {
        let geometry = &self.layout.geometry;
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(&[geometry.time_bits, geometry.time_shift, geometry.seq_bits, geometry.seq_shift]);
        hasher.update(&geometry.tick_ms.to_be_bytes());
        hasher.update(&geometry.epoch_ms.to_be_bytes());
        hasher.finalize()
    }
}

impl SlotRecord {
    pub(crate) fn encode(&self) -> Vec<u8> {
        let Self { fingerprint, node, ceiling, held, nonce, label } = self;
        frame(
            "slot",
            format_args!(
                "namespace {fingerprint:08x}\nnode {node}\nceiling {ceiling}\nheld {held}\nnonce {nonce:016x}\nlabel {label}\n"
            ),
        )
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, Damage> {
        let mut fields = Fields::open(bytes, "slot")?;
        let record = Self {
            fingerprint: fields.hex("namespace")?.try_into().map_err(|_| Damage::Field("namespace"))?,
            node: fields.parsed("node")?,
            ceiling: fields.parsed("ceiling")?,
            held: fields.parsed("held")?,
            nonce: fields.hex("nonce")?,
            label: fields.parsed("label")?,
        };
        fields.end().map(|()| record)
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

/// Makes any text safe as a label: one short line of printable ASCII.
pub(crate) fn clean_label(label: &str) -> String {
    label.chars().take(100).map(|c| if matches!(c, ' '..='~') { c } else { '?' }).collect()
}

fn frame(kind: &str, fields: fmt::Arguments<'_>) -> Vec<u8> {
    let body = format!("snowmint-{kind} {VERSION}\n{fields}");
    let checksum = checksum_line(&body);
    (body + &checksum).into_bytes()
}

fn checksum_line(body: &str) -> String {
    format!("crc32 {:08x}\n", crc32fast::hash(body.as_bytes()))
}

struct Fields<'a>(std::str::Lines<'a>);

impl<'a> Fields<'a> {
    fn open(bytes: &'a [u8], kind: &str) -> Result<Self, Damage> {
        if bytes.is_empty() {
            return Err(Damage::Empty);
        }
        // The version comes before all else: a newer format may differ in every other way.
        let heading = bytes.split(|byte| *byte == b'\n').next().and_then(|line| str::from_utf8(line).ok());
        let version = heading.and_then(|line| {
            line.strip_prefix("snowmint-")?.strip_prefix(kind)?.strip_prefix(' ')?.parse().ok()
        });
        match version.ok_or(Damage::NotARecord)? {
            VERSION => {}
            other => return Err(Damage::Version(other)),
        }
        let printable = bytes.iter().all(|byte| matches!(byte, b'\n' | b' '..=b'~'));
        let text = str::from_utf8(bytes).ok().filter(|_| printable).ok_or(Damage::Checksum)?;
        let (body, checksum) = text.split_at(text.rfind("crc32 ").ok_or(Damage::Checksum)?);
        if checksum != checksum_line(body) {
            return Err(Damage::Checksum);
        }
        let mut lines = body.lines();
        lines.next();
        Ok(Self(lines))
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
                write!(f, "has format version {found}, and this release reads {VERSION} (upgrade snowmint)")
            }
            Self::Checksum => write!(f, "fails its checksum"),
            Self::Field(name) => write!(f, "has no valid {name:?} line"),
            Self::Foreign => write!(f, "belongs to another node or layout"),
        }
    }
}
