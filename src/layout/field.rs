//! One named run of bits.

use core::fmt;

use super::{error::Fault, geometry::max_of, name::Name};
use crate::snippet::Snippet;

/// One field of a [`Layout`](crate::Layout): `time`, `seq`, the tag or a node field.
///
/// ```
/// let fields = snowmint::Layout::SONYFLAKE.fields();
/// let drawn: Vec<_> = fields.iter().map(|field| (field.name(), field.bits(), field.shift())).collect();
/// assert_eq!(drawn, [("time", 39, 24), ("seq", 8, 16), ("machine", 16, 0)]);
/// assert!(fields[2].is_node());
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Field {
    name: Name,
    bits: u8,
    pub(super) shift: u8,
    pub(super) role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    TimeOrSequence,
    Node,
    Tag,
}

impl Field {
    pub(super) const UNUSED: Self = Self { name: Name::EMPTY, bits: 0, shift: 0, role: Role::Node };

    pub(super) const fn new(text: &str, bits: u32) -> Result<Self, Fault> {
        let Some(name) = Name::new(text) else {
            return Err(Fault::BadName(Snippet::new(text)));
        };
        if bits == 0 || bits > 63 {
            return Err(Fault::BadWidth { name, bits });
        }
        let is_node = !text.eq_ignore_ascii_case("time") && !text.eq_ignore_ascii_case("seq");
        Ok(Self {
            name,
            bits: bits as u8,
            shift: 0,
            role: if is_node { Role::Node } else { Role::TimeOrSequence },
        })
    }

    /// The name, in lower case.
    pub const fn name(&self) -> &str {
        self.name.as_str()
    }

    /// The width.
    pub const fn bits(&self) -> u32 {
        self.bits as u32
    }

    /// The position of the field's lowest bit.
    pub const fn shift(&self) -> u32 {
        self.shift as u32
    }

    /// Whether this is part of the node number, that is, not `time`, `seq` or the tag.
    pub const fn is_node(&self) -> bool {
        matches!(self.role, Role::Node)
    }

    pub(super) const fn is_named(&self, name: &str) -> bool {
        self.name().eq_ignore_ascii_case(name)
    }

    pub(super) const fn read(&self, id: u64) -> u64 {
        (id >> self.shift) & max_of(self.bits)
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.name(), self.bits)
    }
}
