//! The record of one slot.
//!
//! Version 1 has no room for more lines, and every release must be able to share a namespace. So whatever was added
//! later is stored as *marks* in square brackets at the end of the label, and `held` and `ceiling` are safe to act
//! on without them.

use std::time::Duration;

use super::{Damage, Fields, frame};
use crate::Timestamp;

pub(crate) fn slot_key(node: u64) -> String {
    format!("slot-{node}")
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SlotRecord {
    pub(crate) fingerprint: u32,
    pub(crate) node: u64,
    /// A tick above every tick that anyone has minted, or still can mint, as this node.
    pub(crate) ceiling: u64,
    pub(crate) usage: Usage,
    /// Random, so that no two writes are equal and a holder knows its own.
    pub(crate) nonce: u64,
    pub(crate) label: String,
    /// When the holder in the label took the slot, or when it was assigned.
    pub(crate) since: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    /// Unused, released or fenced.
    Free,
    /// The oldest records state no tenure.
    Held(Option<Tenure>),
    /// Held and expired, until a passer-by raised the ceiling past any renewal that the store may have forgotten.
    /// It keeps the holder's nonce, and the holder's own ceiling is `reserved`.
    Freed { tenure: Tenure, reserved: u64 },
    /// Out of the pool for good, so the ceiling is `u64::MAX`. Leases have used no tick from `inherited` on.
    Assigned { inherited: u64 },
}

/// What others need to know about a holder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tenure {
    pub(crate) window: Duration,
    /// The tick from which the holder may mint. Below it, a paused predecessor still may.
    pub(crate) inherited: u64,
}

impl SlotRecord {
    pub(crate) fn free(fingerprint: u32, node: u64, ceiling: u64, nonce: u64) -> Self {
        Self { fingerprint, node, ceiling, usage: Usage::Free, nonce, label: String::new(), since: None }
    }

    /// The end of the ticks that holders have reserved, as far as the store remembers.
    pub(crate) fn reserved(&self) -> u64 {
        match self.usage {
            Usage::Freed { reserved, .. } => reserved,
            _ => self.ceiling,
        }
    }

    pub(crate) fn tenure(&self) -> Option<Tenure> {
        match self.usage {
            Usage::Held(tenure) => tenure,
            Usage::Freed { tenure, .. } => Some(tenure),
            Usage::Free | Usage::Assigned { .. } => None,
        }
    }

    /// The tick from which the one in the label may mint, or 0 if the record does not say.
    pub(crate) fn first_tick(&self) -> u64 {
        match self.usage {
            Usage::Assigned { inherited } => inherited,
            _ => self.tenure().map_or(0, |tenure| tenure.inherited),
        }
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let Self { fingerprint, node, ceiling, usage, nonce, label, since } = self;
        let mut marks = String::new();
        if let Some(since) = since {
            marks += &format!(" [since-ms {}]", since.unix_ms());
        }
        if let Some(Tenure { window, inherited }) = self.tenure() {
            marks += &format!(" [window-ms {} from {inherited}]", window.as_micros().div_ceil(1000));
        }
        match usage {
            Usage::Freed { reserved, .. } => marks += &format!(" [freed from {reserved}]"),
            Usage::Assigned { inherited } => marks += &format!(" [assigned from {inherited}]"),
            Usage::Free | Usage::Held(_) => {}
        }
        let held = matches!(usage, Usage::Held(_));
        frame(format_args!(
            "snowmint-slot 1\nnamespace {fingerprint:08x}\nnode {node}\nceiling {ceiling}\nheld {held}\n\
             nonce {nonce:016x}\nlabel {label}{marks}\n"
        ))
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, Damage> {
        let (_, mut fields) = Fields::open(bytes, "slot", 1)?;
        let fingerprint = fields.hex("namespace")?.try_into().map_err(|_| Damage::Field("namespace"))?;
        let (node, ceiling) = (fields.parsed("node")?, fields.parsed("ceiling")?);
        let (held, nonce, mut label) = (fields.parsed("held")?, fields.hex("nonce")?, fields.text("label")?);
        let usage = if held {
            Usage::Held(take_tenure(&mut label))
        } else if ceiling == u64::MAX {
            Usage::Assigned { inherited: take_number(&mut label, "assigned from ").unwrap_or(0) }
        } else {
            let freed = take_number(&mut label, "freed from ")
                .and_then(|reserved| Some(Usage::Freed { tenure: take_tenure(&mut label)?, reserved }));
            freed.unwrap_or(Usage::Free)
        };
        let since = take_number(&mut label, "since-ms ").map(Timestamp::from_unix_ms);
        fields.end().map(|()| Self { fingerprint, node, ceiling, usage, nonce, label: label.into(), since })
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

/// Removes the label's last mark, if it begins with `name` and `read` understands the rest.
fn take_mark<T>(label: &mut &str, name: &str, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    let (before, mark) = label.strip_suffix(']')?.rsplit_once(" [")?;
    read(mark.strip_prefix(name)?).inspect(|_| *label = before)
}

fn take_number(label: &mut &str, name: &str) -> Option<u64> {
    take_mark(label, name, |number| number.parse().ok())
}

fn take_tenure(label: &mut &str) -> Option<Tenure> {
    take_mark(label, "window-ms ", |numbers| {
        let (window_ms, inherited) = numbers.split_once(" from ")?;
        Some(Tenure {
            window: Duration::from_millis(window_ms.parse().ok()?),
            inherited: inherited.parse().ok()?,
        })
    })
}
