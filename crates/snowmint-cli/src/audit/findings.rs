//! What a set of IDs shows, worked out in one pass over them once they are sorted.

use std::collections::{BTreeMap, HashMap};

use snowmint::{Layout, Timestamp};

use super::{chart::Chart, spans::Spans};
use crate::sites::Preset;

pub struct Findings {
    pub layout: Layout,
    pub ids: u64,
    pub distinct: u64,
    pub bad_values: u64,
    /// These count as IDs and as duplicates, but belong to no node and no time.
    pub without_time: u64,
    /// The first and last time of all.
    pub times: Option<(Timestamp, Timestamp)>,
    pub future: u64,
    /// The first and last time of those in the future.
    pub future_times: Option<(Timestamp, Timestamp)>,
    pub nodes: BTreeMap<u64, Node>,
    pub chart: Chart,
}

pub struct Node {
    pub ids: u64,
    pub duplicates: Spans,
    pub first: Timestamp,
    pub last: Timestamp,
    /// The earliest of the ticks with the most distinct IDs.
    pub busiest_tick: Timestamp,
    pub busiest_ids: u64,
    /// The distinct IDs so far in the tick of `last`.
    in_last_tick: u64,
}

impl Findings {
    /// Every ID fits `layout`. Times after `present` are in the future.
    pub fn of(mut ids: Vec<u64>, layout: Layout, bad_values: u64, present: Timestamp) -> Self {
        // In place, so that the IDs are all that takes memory. Time is the highest field, so this sorts by time.
        ids.sort_unstable();
        let parts = |id: u64| layout.decode(id.into()).expect("each ID was checked when it was read");
        let time = |id: u64| parts(id).time();
        let ends = |ids: &[u64]| Some((time(*ids.first()?), time(*ids.last()?)));
        let preset = Preset::of(&layout);
        let is_timeless = |id: &u64| preset.is_some_and(|preset| preset.why_timeless(time(*id)).is_some());
        let (timeless, timed) = ids.split_at(ids.partition_point(is_timeless));
        let (past, future) = timed.split_at(timed.partition_point(|id| time(*id) <= present));

        // Hashed while it fills, since a search of a tree for each ID took longer than the sorting.
        let mut nodes = HashMap::new();
        let mut distinct = timeless.chunk_by(u64::eq).count() as u64;
        for copies in timed.chunk_by(u64::eq) {
            let (id, parts) = (copies[0], parts(copies[0]));
            let node = nodes.entry(parts.node()).or_insert_with(|| Node::new(parts.time()));
            node.add(id, parts.time(), copies.len() as u64);
            distinct += 1;
        }
        Self {
            layout,
            ids: ids.len() as u64,
            distinct,
            bad_values,
            without_time: timeless.len() as u64,
            times: ends(timed),
            future: future.len() as u64,
            future_times: ends(future),
            nodes: nodes.into_iter().collect(),
            // One ID from a wrong clock would squeeze all the others into one bar.
            chart: Chart::of(if past.is_empty() { future } else { past }, layout.tick(), time),
        }
    }

    pub fn duplicates(&self) -> u64 {
        self.ids - self.distinct
    }

    /// How many IDs one node can mint in a tick.
    pub fn cap(&self) -> u64 {
        self.layout.max_sequence() + 1
    }

    pub fn share_of_cap(&self, node: &Node) -> f64 {
        node.busiest_ids as f64 / self.cap() as f64
    }

    /// From this time on, IDs are too large for a signed 64-bit integer, such as SQL's `bigint`.
    pub fn outgrows_i64(&self) -> Option<Timestamp> {
        self.layout.decode((1_u64 << 63).into()).ok().map(|parts| parts.time())
    }
}

impl Node {
    fn new(time: Timestamp) -> Self {
        let duplicates = Spans::new();
        Self {
            ids: 0,
            duplicates,
            first: time,
            last: time,
            busiest_tick: time,
            busiest_ids: 0,
            in_last_tick: 0,
        }
    }

    /// IDs come in the order of their times.
    fn add(&mut self, id: u64, time: Timestamp, copies: u64) {
        self.ids += copies;
        self.in_last_tick = if time == self.last { self.in_last_tick + 1 } else { 1 };
        self.last = time;
        if self.in_last_tick > self.busiest_ids {
            (self.busiest_tick, self.busiest_ids) = (time, self.in_last_tick);
        }
        if copies > 1 {
            self.duplicates.add(id, time, copies - 1);
        }
    }
}
