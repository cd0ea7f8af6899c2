//! How the 64 bits are divided, and what time they count.

#[cfg(feature = "std")]
mod backfill;
mod error;
mod field;
pub(crate) mod geometry;
mod name;
mod parts;
mod presets;
mod tag;
mod text;

use core::time::Duration;

#[cfg(feature = "std")]
pub use self::backfill::Backfill;
use self::{
    error::Fault,
    geometry::{Geometry, max_of},
    name::Name,
};
pub use self::{
    error::{LayoutError, LayoutErrorKind},
    field::Field,
    parts::Parts,
};
use crate::{Timestamp, snippet::Snippet};

const MAX_FIELDS: usize = 10;
const MAX_TICK: Duration = Duration::from_secs(3600);
/// The end of the year 9999: a later epoch could not be written as RFC 3339.
const MAX_EPOCH: Timestamp = Timestamp::from_unix_ms(253_402_300_799_999);

/// How an ID's bits are divided, and how its time is counted.
///
/// The `time` field counts **ticks**, which are steps of a fixed length such as a millisecond, since a moment
/// called the **epoch**. The `seq` field counts the IDs within one tick. The other fields hold the node number,
/// except one, if it is named as the [**tag**](Self::with_tag).
///
/// As text, a layout lists its fields from the highest bit down. `time` comes first, `seq` stands
/// anywhere after it, and every other name is a node field. A preset's name may stand for the
/// fields, and `tick=`, `epoch=` and `tag=` may follow. What `Display` writes parses back to an equal layout.
///
/// ```
/// use snowmint::Layout;
///
/// let layout: Layout = "time:41,region:3,host:7,seq:12,epoch=2020-01-01".parse()?;
/// assert_eq!(layout.node(&[("region", 1), ("host", 2)])?, 130);
/// assert_eq!("twitter,epoch=2024-01-01".parse::<Layout>()?, Layout::DEFAULT);
/// # Ok::<(), snowmint::LayoutError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Layout {
    fields: [Field; MAX_FIELDS],
    field_count: u8,
    pub(crate) geometry: Geometry,
}

impl Layout {
    /// A layout from `(name, width)` pairs, highest bits first.
    ///
    /// ```
    /// use snowmint::Layout;
    /// use std::time::Duration;
    ///
    /// let fields = [("time", 39), ("node", 16), ("seq", 8)];
    /// let layout = Layout::new(&fields, Duration::from_millis(10), "2020-01-01".parse()?)?;
    /// assert_eq!(layout.to_string(), "time:39,node:16,seq:8,tick=10ms,epoch=2020-01-01T00:00:00.000Z");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Unless `time` comes first, `seq` is present, there are at most 10 fields with distinct names,
    /// the widths sum to 64 at most, and the tick is whole milliseconds from 1 ms to an hour.
    pub const fn new(fields: &[(&str, u32)], tick: Duration, epoch: Timestamp) -> Result<Self, LayoutError> {
        match Self::place(fields) {
            Ok(layout) => layout.retimed(tick, epoch),
            Err(fault) => Err(LayoutError(fault)),
        }
    }

    /// [`new`](Self::new) for a `const`, where a bad layout fails the build.
    ///
    /// ```
    /// use snowmint::{Layout, Timestamp};
    /// use std::time::Duration;
    ///
    /// const WIDE: Layout = Layout::constant(
    ///     &[("time", 41), ("node", 6), ("seq", 16)],
    ///     Duration::from_millis(1),
    ///     Timestamp::from_unix_ms(1704067200000),
    /// );
    /// assert_eq!(WIDE.max_node(), 63);
    /// ```
    ///
    /// ```compile_fail,E0080
    /// # use snowmint::Layout;
    /// const TOO_WIDE: Layout = Layout::constant(
    ///     &[("time", 41), ("node", 18), ("seq", 7)],
    ///     Layout::DEFAULT.tick(),
    ///     Layout::DEFAULT.epoch(),
    /// );
    /// ```
    ///
    /// # Panics
    ///
    /// Where `new` returns an error.
    #[track_caller]
    pub const fn constant(fields: &[(&str, u32)], tick: Duration, epoch: Timestamp) -> Self {
        match Self::new(fields, tick, epoch) {
            Ok(layout) => layout,
            Err(_) => panic!("not a valid layout: `Layout::new` with these arguments says why"),
        }
    }

    /// The same fields and tick, counted from another epoch.
    ///
    /// ```
    /// let layout = snowmint::Layout::DEFAULT.with_epoch("2015-01-01".parse()?)?;
    /// assert_eq!(layout.last_time().to_string(), "2084-09-06T15:47:35.551Z");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the epoch is after the year 9999, or the last tick beyond a `u64` of milliseconds.
    pub const fn with_epoch(self, epoch: Timestamp) -> Result<Self, LayoutError> {
        self.retimed(self.tick(), epoch)
    }

    /// Checks the fields, and works out where each one's bits lie. The result has no tick or epoch until `retimed`
    /// gives it those.
    const fn place(named: &[(&str, u32)]) -> Result<Self, Fault> {
        if named.len() > MAX_FIELDS {
            return Err(Fault::TooManyFields { limit: MAX_FIELDS });
        }
        let mut fields = [Field::UNUSED; MAX_FIELDS];
        let (mut width, mut seq) = (0, None);
        let mut at = named.len();
        while at > 0 {
            at -= 1;
            let (name, bits) = named[at];
            let mut later = at + 1;
            while later < named.len() {
                if fields[later].is_named(name) {
                    return Err(Fault::Repeated(Snippet::new(name)));
                }
                later += 1;
            }
            fields[at] = match Field::new(name, bits) {
                Ok(field) => field,
                Err(fault) => return Err(fault),
            };
            fields[at].shift = width as u8;
            width += bits;
            if fields[at].is_named("seq") {
                seq = Some(fields[at]);
            }
        }
        let time = fields[0];
        if !time.is_named("time") {
            return Err(Fault::TimeNotFirst(Snippet::new(time.name())));
        }
        let Some(seq) = seq else {
            return Err(Fault::NoSequence);
        };
        if width > 64 {
            return Err(Fault::TooWide(width));
        }
        let geometry = Geometry {
            time_bits: time.bits() as u8,
            time_shift: time.shift,
            seq_bits: seq.bits() as u8,
            seq_shift: seq.shift,
            tag_bits: 0,
            tag_shift: 0,
            tick_ms: 0,
            epoch_ms: 0,
        };
        Ok(Self { fields, field_count: named.len() as u8, geometry })
    }

    const fn retimed(mut self, tick: Duration, epoch: Timestamp) -> Result<Self, LayoutError> {
        let whole_ms = tick.subsec_nanos().is_multiple_of(1_000_000);
        if tick.is_zero() || !whole_ms || tick.as_millis() > MAX_TICK.as_millis() {
            return Err(LayoutError(Fault::BadTick(tick)));
        }
        if epoch.unix_ms() > MAX_EPOCH.unix_ms() {
            return Err(LayoutError(Fault::LateEpoch { epoch, limit: MAX_EPOCH }));
        }
        let time_bits = self.geometry.time_bits;
        if epoch.unix_ms() as u128 + (tick.as_millis() << time_bits) > u64::MAX as u128 {
            return Err(LayoutError(Fault::EndlessRange { time_bits, tick }));
        }
        self.geometry.tick_ms = tick.as_millis() as u64;
        self.geometry.epoch_ms = epoch.unix_ms();
        Ok(self)
    }

    /// Every field, from the highest bit down.
    pub const fn fields(&self) -> &[Field] {
        self.fields.split_at(self.field_count as usize).0
    }

    /// The sum of the widths. Up to 63, every ID is a non-negative `i64`.
    pub const fn bits(&self) -> u32 {
        (self.geometry.time_shift + self.geometry.time_bits) as u32
    }

    /// The unit of the `time` field.
    pub const fn tick(&self) -> Duration {
        Duration::from_millis(self.geometry.tick_ms)
    }

    /// The start of tick 0.
    pub const fn epoch(&self) -> Timestamp {
        Timestamp::from_unix_ms(self.geometry.epoch_ms)
    }

    /// The last millisecond in which IDs can be minted.
    pub const fn last_time(&self) -> Timestamp {
        Timestamp::from_unix_ms(self.geometry.last_ms())
    }

    /// The largest node number; 0 in a layout without node fields.
    pub const fn max_node(&self) -> u64 {
        max_of(self.geometry.node_bits())
    }

    /// The largest sequence number. They start at 0, so 4095 means 4,096 IDs a tick on each node.
    pub const fn max_sequence(&self) -> u64 {
        max_of(self.geometry.seq_bits)
    }

    /// The node number that has these values in its fields.
    ///
    /// ```
    /// assert_eq!(snowmint::Layout::DEFAULT.node(&[("datacenter", 1), ("worker", 3)])?, 35);
    /// # Ok::<(), snowmint::LayoutError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Unless each node field is given once, with a value that fits.
    pub fn node(&self, values: &[(&str, u64)]) -> Result<u64, LayoutError> {
        for (name, value) in values {
            let field = self.node_fields().find(|field| field.is_named(name));
            let field = field.ok_or_else(|| self.no_such_node_field(name))?;
            fit(field.name(), field.bits() as u8, *value)?;
        }
        self.node_fields().try_fold(0, |node, field| {
            let mut given = values.iter().filter(|(name, _)| field.is_named(name));
            match (given.next(), given.next()) {
                (Some((_, value)), None) => Ok((node << field.bits()) + value),
                (None, _) => Err(LayoutError(Fault::MissingNodeField(Snippet::new(field.name())))),
                _ => Err(LayoutError(Fault::RepeatedNodeField(Snippet::new(field.name())))),
            }
        })
    }

    fn node_fields(&self) -> impl Iterator<Item = &Field> {
        self.fields().iter().filter(|field| field.is_node())
    }

    fn no_such_node_field(&self, name: &str) -> LayoutError {
        let (mut names, mut len) = ([b','; MAX_FIELDS * (Name::MAX_LEN + 1)], 0);
        for name in self.node_fields().map(Field::name) {
            names[len..][..name.len()].copy_from_slice(name.as_bytes());
            len += name.len() + 1;
        }
        let known = names[..len].strip_suffix(b",").and_then(|names| str::from_utf8(names).ok());
        LayoutError(Fault::NoSuchNodeField { name: Snippet::new(name), known: known.map(Snippet::new) })
    }

    pub(crate) fn check_node(&self, node: u64) -> Result<u64, LayoutError> {
        fit("node", self.geometry.node_bits(), node)
    }

    /// The error for an ID that is asked for after the layout's last one.
    fn used_up(&self) -> LayoutError {
        let last = self.last_time();
        LayoutError(Fault::PastEnd { time: Timestamp::from_unix_ms(last.unix_ms() + 1), last })
    }
}

/// The value, if it fits in that many bits. `name` is what the error calls it.
#[inline]
fn fit(name: &str, bits: u8, value: u64) -> Result<u64, LayoutError> {
    if value <= max_of(bits) {
        return Ok(value);
    }
    let name = Name::new(name).expect("callers give a field's name, or a word that could be one");
    Err(LayoutError(Fault::DoesNotFit { name, bits, value }))
}

impl Default for Layout {
    fn default() -> Self {
        Self::DEFAULT
    }
}
