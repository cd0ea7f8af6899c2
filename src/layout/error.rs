//! Why a layout, or a value in it, was refused.

use core::{fmt, time::Duration};

use super::{geometry::max_of, name::Name};
use crate::{Id, ParseTimestampError, Timestamp, snippet::Snippet};

/// A layout is malformed, or a node, tag, time or ID does not fit it.
///
/// ```
/// use snowmint::{Layout, LayoutErrorKind};
///
/// let error = Layout::DEFAULT.node(&[("datacenter", 0), ("worker", 32)]).unwrap_err();
/// assert_eq!(error.kind(), LayoutErrorKind::DoesNotFit);
/// assert_eq!(error.to_string(), "worker 32 does not fit in 5 bits (0 to 31)");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LayoutError(pub(super) Fault);

/// What a [`LayoutError`] is about.
///
/// ```
/// use snowmint::{Layout, LayoutErrorKind};
///
/// let error = Layout::DEFAULT.bounds_at("1999-12-31".parse()?).unwrap_err();
/// assert_eq!(error.kind(), LayoutErrorKind::TimeOutOfRange);
/// # Ok::<(), snowmint::ParseTimestampError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LayoutErrorKind {
    /// The text, fields, tick, epoch or tag do not make a layout.
    InvalidLayout,
    /// A node was given by its fields, and one is unknown, missing or repeated.
    NodeFields,
    /// A node, one of its fields, a sequence number, a tag or an ID is too large for its bits. A layout without
    /// a tag has no room for any.
    DoesNotFit,
    /// A time is before the layout's epoch or after its last time.
    TimeOutOfRange,
    /// A range of times does not end after it starts.
    EmptyRange,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    BadItem(Snippet),
    NoSuchPreset {
        name: Snippet,
        presets: &'static [&'static str],
    },
    FieldAfterPreset(Snippet),
    BadName(Snippet),
    BadWidth {
        name: Name,
        bits: u32,
    },
    Repeated(Snippet),
    TooManyFields {
        limit: usize,
    },
    TimeNotFirst(Snippet),
    NoSequence,
    TooWide(u32),
    UnreadableTick(Snippet),
    BadTick(Duration),
    BadEpoch(ParseTimestampError),
    YearAsEpoch(u16),
    LateEpoch {
        epoch: Timestamp,
        limit: Timestamp,
    },
    BadTag(Snippet),
    NoTag(u64),
    EndlessRange {
        time_bits: u8,
        tick: Duration,
    },
    NoSuchNodeField {
        name: Snippet,
        known: Option<Snippet>,
    },
    MissingNodeField(Snippet),
    RepeatedNodeField(Snippet),
    DoesNotFit {
        name: Name,
        bits: u8,
        value: u64,
    },
    IdTooWide {
        id: Id,
        bits: u32,
    },
    BeforeEpoch {
        time: Timestamp,
        epoch: Timestamp,
    },
    #[cfg_attr(not(feature = "std"), allow(dead_code, reason = "backfill needs std"))]
    TooOldToBackfill {
        time: Timestamp,
        epoch: Timestamp,
        year: i16,
    },
    PastEnd {
        time: Timestamp,
        last: Timestamp,
    },
    EmptyRange {
        from: Timestamp,
        to: Timestamp,
    },
}

impl LayoutError {
    /// What went wrong, for a program to act on.
    pub const fn kind(&self) -> LayoutErrorKind {
        match self.0 {
            Fault::BadItem(_)
            | Fault::NoSuchPreset { .. }
            | Fault::FieldAfterPreset(_)
            | Fault::BadName(_)
            | Fault::BadWidth { .. }
            | Fault::Repeated(_)
            | Fault::TooManyFields { .. }
            | Fault::TimeNotFirst(_)
            | Fault::NoSequence
            | Fault::TooWide(_)
            | Fault::UnreadableTick(_)
            | Fault::BadTick(_)
            | Fault::BadEpoch(_)
            | Fault::YearAsEpoch(_)
            | Fault::LateEpoch { .. }
            | Fault::BadTag(_)
            | Fault::EndlessRange { .. } => LayoutErrorKind::InvalidLayout,
            Fault::NoSuchNodeField { .. } | Fault::MissingNodeField(_) | Fault::RepeatedNodeField(_) => {
                LayoutErrorKind::NodeFields
            }
            Fault::DoesNotFit { .. } | Fault::NoTag(_) | Fault::IdTooWide { .. } => {
                LayoutErrorKind::DoesNotFit
            }
            Fault::BeforeEpoch { .. } | Fault::TooOldToBackfill { .. } | Fault::PastEnd { .. } => {
                LayoutErrorKind::TimeOutOfRange
            }
            Fault::EmptyRange { .. } => LayoutErrorKind::EmptyRange,
        }
    }
}

impl fmt::Display for LayoutError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Fault::BadItem(item) => {
                write!(f, "{item} is not NAME:BITS, tick=DURATION, epoch=TIME or tag=NAME")
            }
            Fault::NoSuchPreset { name, presets } => {
                write!(f, "{name} is not a layout: give fields such as time:41,node:10,seq:12, or one of")?;
                let mut separator = " ";
                presets
                    .iter()
                    .try_for_each(|name| write!(f, "{}{name}", core::mem::replace(&mut separator, ", ")))
            }
            Fault::FieldAfterPreset(item) => {
                write!(
                    f,
                    "{item} cannot follow a preset: list every field, or add just tick=, epoch= and tag="
                )
            }
            Fault::BadName(name) => write!(
                f,
                "{name} is not a field name: use a letter, then letters, digits, _ or -, {} at most",
                Name::MAX_LEN
            ),
            Fault::BadWidth { name, bits } => {
                write!(f, "field {name:?} has {bits} bits, but a field takes 1 to 63")
            }
            Fault::Repeated(name) | Fault::RepeatedNodeField(name) => write!(f, "{name} is given twice"),
            Fault::TooManyFields { limit } => write!(f, "a layout has {limit} fields at most"),
            Fault::TimeNotFirst(name) => write!(f, "the first field must be \"time\", not {name}"),
            Fault::NoSequence => write!(f, "the layout needs a field named \"seq\""),
            Fault::TooWide(bits) => write!(f, "the fields add up to {bits} bits, but an ID has 64"),
            Fault::UnreadableTick(text) => write!(f, "tick {text} is not a duration such as 1ms, 10ms or 1s"),
            Fault::BadTick(tick) => {
                write!(f, "tick {tick:?} is not a whole number of milliseconds from 1ms to 1h")
            }
            Fault::BadEpoch(error) => write!(f, "epoch: {error}"),
            Fault::YearAsEpoch(year) => {
                write!(f, "epoch {year} would be Unix milliseconds; for the year, write {year}-01-01")
            }
            Fault::LateEpoch { epoch, limit } => write!(f, "epoch {epoch} is after {limit}"),
            Fault::BadTag(name) => {
                write!(
                    f,
                    "{name} cannot be the tag: name one of the layout's fields, other than time and seq"
                )
            }
            Fault::NoTag(value) => {
                write!(f, "tag {value} has no place in the layout: name a field as its tag, with tag=NAME")
            }
            Fault::EndlessRange { time_bits, tick } => {
                write!(
                    f,
                    "{time_bits} bits of {tick:?} ticks run past 64 bits of milliseconds: use fewer time bits"
                )
            }
            Fault::NoSuchNodeField { name, known } => {
                write!(f, "the layout has no node field named {name}: it has ")?;
                match known {
                    Some(names) => write!(f, "{names}"),
                    None => write!(f, "none"),
                }
            }
            Fault::MissingNodeField(name) => write!(f, "node field {name} needs a value"),
            Fault::DoesNotFit { name, bits, value } => {
                let unit = if *bits == 1 { "bit" } else { "bits" };
                write!(f, "{} {value} does not fit in {bits} {unit} (0 to {})", name.as_str(), max_of(*bits))
            }
            Fault::IdTooWide { id, bits } => write!(f, "ID {id} does not fit in the layout's {bits} bits"),
            Fault::BeforeEpoch { time, epoch } => write!(f, "{time} is before the layout's epoch, {epoch}"),
            Fault::TooOldToBackfill { time, epoch, year } => write!(
                f,
                "{time} is before the layout's epoch, {epoch}: use a layout with an earlier one, such as epoch={year}-01-01"
            ),
            Fault::PastEnd { time, last } => write!(f, "{time} is after the layout's last time, {last}"),
            Fault::EmptyRange { from, to } => write!(f, "the range is empty: {to} is not after {from}"),
        }
    }
}

impl core::error::Error for LayoutError {}
