//! Taking IDs apart, putting them together, and the IDs of a time range.

use core::{
    fmt,
    ops::{Bound, Range, RangeBounds, RangeInclusive},
};

use super::{Layout, LayoutError, error::Fault, fit};
use crate::{Id, Timestamp};

/// An ID as [`Layout::decode`] reads it.
///
/// ```
/// use snowmint::{Id, Layout};
///
/// let parts = Layout::TWITTER.decode(Id::from_u64(1541815603606036480))?;
/// assert_eq!(parts.time().to_string(), "2022-06-28T16:07:40.105Z");
/// assert_eq!(parts.fields().collect::<Vec<_>>(), [("datacenter", 11), ("worker", 26)]);
/// assert_eq!(parts.node(), 11 * 32 + 26);
/// # Ok::<(), snowmint::LayoutError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Parts<'a> {
    layout: &'a Layout,
    id: u64,
}

impl<'a> Parts<'a> {
    /// When the ID's tick began.
    pub const fn time(&self) -> Timestamp {
        Timestamp::from_unix_ms(self.layout.geometry.start_ms(self.tick()))
    }

    /// The `time` field: ticks since the epoch.
    pub const fn tick(&self) -> u64 {
        self.layout.geometry.tick_of(self.id)
    }

    /// The node number: the bits of all node fields, joined from the highest down.
    pub const fn node(&self) -> u64 {
        self.layout.geometry.node_of(self.id)
    }

    /// The `seq` field.
    pub const fn sequence(&self) -> u64 {
        self.layout.geometry.seq_of(self.id)
    }

    /// The tag, if the layout has one.
    ///
    /// ```
    /// use snowmint::{Id, Layout};
    ///
    /// let layout: Layout = "instagram,tag=shard".parse()?;
    /// let parts = layout.decode(Id::from_u64(2384288897814875714))?;
    /// assert_eq!((parts.tag(), parts.field("shard"), parts.node()), (Some(2675), Some(2675), 0));
    /// # Ok::<(), snowmint::LayoutError>(())
    /// ```
    pub fn tag(&self) -> Option<u64> {
        self.layout.tag().map(|tag| tag.read(self.id))
    }

    /// The value of the node field or the tag with this name.
    pub fn field(&self, name: &str) -> Option<u64> {
        let mut fields = self.layout.node_fields().chain(self.layout.tag());
        fields.find(|field| field.is_named(name)).map(|field| field.read(self.id))
    }

    /// The name and value of each node field, from the highest bit down.
    pub fn fields(&self) -> impl Iterator<Item = (&'a str, u64)> + use<'a> {
        let id = self.id;
        self.layout.node_fields().map(move |field| (field.name(), field.read(id)))
    }
}

impl fmt::Debug for Parts<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = f.debug_struct("Parts");
        parts.field("time", &self.time()).field("node", &self.node()).field("sequence", &self.sequence());
        if let Some(tag) = self.tag() {
            parts.field("tag", &tag);
        }
        parts.finish()
    }
}

impl Layout {
    /// Reads an ID's time, node, sequence and tag.
    ///
    /// ```
    /// use snowmint::{Id, Layout};
    ///
    /// let parts = Layout::DISCORD.decode(Id::from(175928847299117063_u64))?;
    /// assert_eq!(parts.time().to_string(), "2016-04-30T11:18:25.796Z");
    /// assert_eq!(parts.field("worker"), Some(1));
    /// assert_eq!(parts.sequence(), 7);
    /// # Ok::<(), snowmint::LayoutError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the ID has a bit set above the layout's fields.
    pub const fn decode(&self, id: Id) -> Result<Parts<'_>, LayoutError> {
        if self.geometry.tick_of(id.to_u64()) > self.geometry.last_tick() {
            return Err(LayoutError(Fault::IdTooWide { id, bits: self.bits() }));
        }
        Ok(Parts { layout: self, id: id.to_u64() })
    }

    /// The ID with these parts. The time is rounded down to its tick, and a tag is 0.
    ///
    /// The same parts give the same ID, so this is for tests and comparisons. `Backfill` gives distinct IDs
    /// at past times.
    ///
    /// ```
    /// use snowmint::Layout;
    ///
    /// let id = Layout::DISCORD.compose("2016-04-30 11:18:25.796".parse()?, 32, 7)?;
    /// assert_eq!(id.to_u64(), 175928847299117063);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the time is outside the layout's range, or the node or sequence does not fit.
    pub fn compose(&self, time: Timestamp, node: u64, sequence: u64) -> Result<Id, LayoutError> {
        let tick = self.tick_at(time)?;
        let sequence = fit("sequence", self.geometry.seq_bits, sequence)?;
        Ok(self.geometry.pack(tick, self.check_node(node)?, sequence).into())
    }

    /// The smallest and largest ID of the tick that contains `time`, over all nodes and tags.
    ///
    /// ```
    /// let first_tick = snowmint::Layout::DEFAULT.bounds_at("2024-01-01".parse()?)?;
    /// assert_eq!((first_tick.start().to_u64(), first_tick.end().to_u64()), (0, (1 << 22) - 1));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the time is outside the layout's range.
    pub fn bounds_at(&self, time: Timestamp) -> Result<RangeInclusive<Id>, LayoutError> {
        self.bounds_between(time, time)
    }

    /// The smallest and largest ID that a time in the range can have, for `WHERE id BETWEEN`.
    ///
    /// A tick that the range covers in part is included whole. Any part of the range that
    /// lies outside the layout's times is left out. In a 64-bit layout, an open end gives an ID too large
    /// for a `BIGINT`.
    ///
    /// ```
    /// use snowmint::{Layout, Timestamp};
    ///
    /// let (from, to): (Timestamp, Timestamp) = ("2024-01-02".parse()?, "2024-01-03".parse()?);
    /// let day = Layout::DEFAULT.bounds(from..to)?;
    /// assert_eq!(day.start().to_u64(), 362387865600000);
    /// assert_eq!(day.end().to_u64(), 724775731199999);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the range is empty, or lies wholly outside the layout's.
    pub fn bounds(&self, range: impl RangeBounds<Timestamp>) -> Result<RangeInclusive<Id>, LayoutError> {
        let just_after = |time: &Timestamp| Timestamp::from_unix_ms(time.unix_ms().saturating_add(1));
        let from = match range.start_bound() {
            Bound::Included(time) => *time,
            Bound::Excluded(time) => just_after(time),
            Bound::Unbounded => Timestamp::from_unix_ms(0),
        };
        let to = match range.end_bound() {
            Bound::Included(time) => just_after(time),
            Bound::Excluded(time) => *time,
            Bound::Unbounded => Timestamp::from_unix_ms(u64::MAX),
        };
        if from >= to {
            return Err(LayoutError(Fault::EmptyRange { from, to }));
        }
        let last = Timestamp::from_unix_ms(to.unix_ms() - 1);
        self.bounds_between(from.max(self.epoch()), last.min(self.last_time()))
    }

    /// The first ID of the range and the first ID after it, for `id >= start AND id < end` and for the
    /// bounds of a partition.
    ///
    /// Both times are rounded down to their tick, so ranges that meet give bounds that meet, with no hole
    /// and no overlap. Any part of the range that lies outside the layout's times is left out.
    ///
    /// If the range runs past the layout's last time, `end` is one more than its largest ID. In a 63-bit layout
    /// such as the default, that does not fit a `BIGINT`: leave the upper bound out of the query.
    ///
    /// ```
    /// use snowmint::{Layout, Timestamp};
    ///
    /// let [january, february, march]: [Timestamp; 3] =
    ///     ["2025-01-01".parse()?, "2025-02-01".parse()?, "2025-03-01".parse()?];
    /// let first = Layout::DEFAULT.half_open_bounds(january..february)?;
    /// let second = Layout::DEFAULT.half_open_bounds(february..march)?;
    /// assert_eq!(first.end, second.start);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the range is empty or lies wholly outside the layout's, or if it runs past the last tick of a
    /// 64-bit layout, where no larger ID is left to end it.
    pub fn half_open_bounds(&self, range: Range<Timestamp>) -> Result<Range<Id>, LayoutError> {
        let covered = self.bounds(range.clone())?;
        let end = match self.tick_at(range.end) {
            Ok(tick) => self.geometry.pack(tick, 0, 0),
            Err(past_end) => covered.end().to_u64().checked_add(1).ok_or(past_end)?,
        };
        Ok(*covered.start()..end.into())
    }

    fn bounds_between(&self, first: Timestamp, last: Timestamp) -> Result<RangeInclusive<Id>, LayoutError> {
        let min = self.geometry.pack(self.tick_at(first)?, 0, 0);
        Ok(min.into()..=self.geometry.last_id_of(self.tick_at(last)?).into())
    }

    pub(crate) fn tick_at(&self, time: Timestamp) -> Result<u64, LayoutError> {
        match self.geometry.tick_at(time.unix_ms()) {
            None => Err(LayoutError(Fault::BeforeEpoch { time, epoch: self.epoch() })),
            Some(tick) if tick <= self.geometry.last_tick() => Ok(tick),
            Some(_) => Err(LayoutError(Fault::PastEnd { time, last: self.last_time() })),
        }
    }
}
