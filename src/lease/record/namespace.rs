//! The record of a namespace's settings.

use std::{ops::RangeInclusive, time::Duration};

use super::{Damage, Fields, frame};
use crate::Layout;

pub(crate) const NAMESPACE_KEY: &str = "namespace";
/// A copy of the namespace's record from before it first grew.
pub(crate) const ORIGINAL_KEY: &str = "original-namespace";
pub(crate) const MOST_SLOTS: u64 = 65_536;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct NamespaceRecord {
    pub(crate) layout: Layout,
    pub(crate) nodes: RangeInclusive<u64>,
    /// The nodes in each slot. More than one makes the record version 2.
    pub(crate) block: u64,
    pub(crate) max_window: Duration,
    pub(crate) complete: bool,
    pub(crate) nonce: u64,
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
