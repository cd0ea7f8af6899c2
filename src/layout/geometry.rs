//! A layout without its names: bit positions, tick and epoch, and the arithmetic on them.

/// ```text
/// | unused | time      | node, high part | seq      | node, low part |
///          '- time_bits                  '- seq_bits
///                      '- time_shift                '- seq_shift    '- 0
/// ```
///
/// A tag, if there is one, lies anywhere below `time`, and may cut either part of the node in two. Minting
/// leaves its bits 0, and they are set afterwards.
///
/// These methods check nothing. Their callers, `Layout` and the generator, make sure that each value fits its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Geometry {
    pub(crate) time_bits: u8,
    pub(crate) time_shift: u8,
    pub(crate) seq_bits: u8,
    pub(crate) seq_shift: u8,
    /// This and `tag_shift` are 0 in a layout without a tag.
    pub(crate) tag_bits: u8,
    pub(crate) tag_shift: u8,
    pub(crate) tick_ms: u64,
    pub(crate) epoch_ms: u64,
}

/// The largest value of a field 0 to 63 bits wide.
pub(crate) const fn max_of(bits: u8) -> u64 {
    (1 << bits) - 1
}

/// A run of bits that the node number skips.
#[derive(Clone, Copy)]
struct Gap {
    shift: u8,
    bits: u8,
}

impl Gap {
    /// Moves the value's higher bits up, past the gap.
    const fn open(self, value: u64) -> u64 {
        ((value >> self.shift) << (self.shift + self.bits)) + (value & max_of(self.shift))
    }

    /// Drops the bits in the gap, and moves the higher ones down.
    const fn close(self, value: u64) -> u64 {
        ((value >> (self.shift + self.bits)) << self.shift) + (value & max_of(self.shift))
    }
}

impl Geometry {
    pub(crate) const fn last_tick(&self) -> u64 {
        max_of(self.time_bits)
    }

    pub(crate) const fn node_bits(&self) -> u8 {
        self.time_shift - self.seq_bits - self.tag_bits
    }

    pub(crate) const fn tick_of(&self, id: u64) -> u64 {
        id >> self.time_shift
    }

    pub(crate) const fn seq_of(&self, id: u64) -> u64 {
        (id >> self.seq_shift) & max_of(self.seq_bits)
    }

    pub(crate) const fn node_of(&self, id: u64) -> u64 {
        let (lower, upper) = self.gaps();
        lower.close(upper.close(id & max_of(self.time_shift)))
    }

    /// The ID with these parts and tag 0.
    pub(crate) const fn pack(&self, tick: u64, node: u64, seq: u64) -> u64 {
        let (lower, upper) = self.gaps();
        (tick << self.time_shift) + upper.open(lower.open(node)) + (seq << self.seq_shift)
    }

    /// The two runs of bits below `time` that are not the node's: the sequence and the tag, the lower one first.
    const fn gaps(&self) -> (Gap, Gap) {
        let seq = Gap { shift: self.seq_shift, bits: self.seq_bits };
        let tag = Gap { shift: self.tag_shift, bits: self.tag_bits };
        if tag.shift <= seq.shift { (tag, seq) } else { (seq, tag) }
    }

    pub(crate) const fn with_tag(&self, id: u64, tag: u64) -> u64 {
        (id & !(max_of(self.tag_bits) << self.tag_shift)) + (tag << self.tag_shift)
    }

    /// The largest ID of a tick: every bit below `time` set.
    pub(crate) const fn last_id_of(&self, tick: u64) -> u64 {
        (tick << self.time_shift) + max_of(self.time_shift)
    }

    /// `None` before the epoch. The result may lie past the last tick.
    pub(crate) const fn tick_at(&self, unix_ms: u64) -> Option<u64> {
        match unix_ms.checked_sub(self.epoch_ms) {
            Some(since) => Some(since / self.tick_ms),
            None => None,
        }
    }

    /// When a tick starts, in Unix milliseconds. Saturates far past the last tick.
    pub(crate) const fn start_ms(&self, tick: u64) -> u64 {
        self.epoch_ms.saturating_add(tick.saturating_mul(self.tick_ms))
    }

    /// The last millisecond of the last tick.
    pub(crate) const fn last_ms(&self) -> u64 {
        self.start_ms(self.last_tick() + 1) - 1
    }
}

/// Whether two blocks of nodes can give the same ID, in layouts that differ in nothing but their tags. They can,
/// unless some bit is fixed in both and differs between them.
#[cfg(feature = "std")]
pub(crate) fn collide_through_tag(blocks: [(Geometry, &core::ops::RangeInclusive<u64>); 2]) -> bool {
    let [(one, _), (other, _)] = blocks;
    let [(first, varying), (other_first, other_varying)] = blocks.map(|(space, nodes)| {
        let within_block = space.pack(0, nodes.end() - nodes.start(), 0);
        (space.pack(0, *nodes.start(), 0), space.with_tag(within_block, max_of(space.tag_bits)))
    });
    one != other
        && one == (Geometry { tag_bits: one.tag_bits, tag_shift: one.tag_shift, ..other })
        && (first ^ other_first) & !(varying | other_varying) == 0
}
