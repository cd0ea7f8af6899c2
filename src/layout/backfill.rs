//! IDs for rows that are older than their ID column.

use std::{collections::HashMap, fmt};

use super::{Layout, LayoutError, error::Fault};
use crate::{Id, Timestamp};

/// Gives old rows distinct IDs that carry each row's own time.
///
/// Times may come in any order. A row gets the lowest unused sequence number of its tick. If that tick is
/// full, it gets one in the next tick that has room. No clock is read, so the same times in the same order
/// always give the same IDs. To start an interrupted job again, start from the first row, and order the rows by
/// something that cannot tie.
///
/// The IDs are unique only if **the node is set aside** for this one `Backfill`: no generator, lease or other
/// backfill may have used it, or use it later, for the same ticks.
///
/// A time before the layout's epoch is an error. If you choose an earlier epoch, as below, **the generators that
/// mint new rows need it too**, or old and new IDs do not sort together.
///
/// In a layout with a tag, the IDs have tag 0: [`Layout::tagged`] gives each row its own.
///
/// It remembers each tick that it has used, so its memory grows with the number of distinct ticks: by 20 to
/// 60 bytes for each.
///
/// ```
/// use snowmint::{Backfill, Layout};
///
/// let layout: Layout = "default,epoch=2019-01-01".parse()?;
/// let mut backfill = Backfill::new(layout, 1023)?;
/// let newer = backfill.id_at("2023-05-01 09:30".parse()?)?;
/// let older = backfill.id_at("2019-03-14".parse()?)?;
/// let same_time = backfill.id_at("2019-03-14".parse()?)?;
///
/// assert!(older < same_time && same_time < newer);
/// assert_eq!(layout.decode(same_time)?.time().to_string(), "2019-03-14T00:00:00.000Z");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Backfill {
    layout: Layout,
    node: u64,
    /// For each tick that was used, where to look for its next row's ID. That is a *position*: a tick in the high
    /// bits and a sequence number in the low ones, so adding 1 to a tick's last position gives the next tick's first.
    /// A full tick's entry thus points at a later tick, whose own entry must be looked up in turn.
    next: HashMap<u64, u64>,
}

impl Backfill {
    /// A backfill on this node, which nothing else may use.
    ///
    /// # Errors
    ///
    /// If the node does not fit the layout.
    pub fn new(layout: Layout, node: u64) -> Result<Self, LayoutError> {
        layout.check_node(node)?;
        // ID 0 is never issued, since programs use it for "none".
        let next = if node == 0 { HashMap::from([(0, 1)]) } else { HashMap::new() };
        Ok(Self { layout, node, next })
    }

    /// The ID for one more row that was created at `time`.
    ///
    /// # Errors
    ///
    /// If the time is before the layout's epoch (the message suggests an earlier one) or after its last
    /// time, or if every tick from there to the last is full. A failed call uses up nothing.
    pub fn id_at(&mut self, time: Timestamp) -> Result<Id, LayoutError> {
        let Self { layout, node, next } = self;
        if time < layout.epoch() {
            let fault = Fault::TooOldToBackfill { time, epoch: layout.epoch(), year: year_of(time) };
            return Err(LayoutError(fault));
        }
        let (wanted, seq_bits) = (layout.tick_at(time)?, layout.geometry.seq_bits);
        let mut tick = wanted;
        let id = loop {
            let position = next.entry(tick).or_insert(tick << seq_bits);
            if *position >> seq_bits == tick {
                let id = id_of(layout, *node, *position)?;
                *position += 1;
                break id;
            }
            tick = *position >> seq_bits;
        };
        // Points each full tick on the way straight at this one, so that later rows need not walk them all.
        let mut full = wanted;
        while full != tick {
            full = next.insert(full, tick << seq_bits).map_or(tick, |position| position >> seq_bits);
        }
        Ok(id)
    }
}

fn id_of(layout: &Layout, node: u64, position: u64) -> Result<Id, LayoutError> {
    let geometry = &layout.geometry;
    let tick = position >> geometry.seq_bits;
    // The ID of all ones is never issued either.
    let id =
        (tick <= geometry.last_tick()).then(|| geometry.pack(tick, node, position & layout.max_sequence()));
    id.filter(|id| *id != u64::MAX).map(Id::from).ok_or_else(|| layout.used_up())
}

/// jiff ends with the year 9999. That is enough, since this is asked only of times before a layout's epoch.
fn year_of(time: Timestamp) -> i16 {
    let time = jiff::Timestamp::from_millisecond(time.unix_ms() as i64).unwrap_or(jiff::Timestamp::MAX);
    jiff::tz::Offset::UTC.to_datetime(time).year()
}

impl fmt::Debug for Backfill {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backfill")
            .field("layout", &self.layout)
            .field("node", &self.node)
            .finish_non_exhaustive()
    }
}
