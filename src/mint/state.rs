//! What all who mint as one node share.

use std::sync::{
    Arc,
    atomic::{
        self,
        Ordering::{Acquire, Relaxed, Release},
    },
};

use crossbeam_utils::CachePadded;

use super::{
    queue::Queue,
    sequence::{EMPTY, SEALED},
    step::{Grant, Situation},
    ticks::Tick,
    word::LastId,
};
use crate::{
    clock::{
        monotonic_wall::{MonotonicWall, Now},
        source::Anchor,
    },
    layout::geometry::Geometry,
    sys::sync::AtomicU64,
};

/// Padded, so that swaps of the word do not slow down whatever lies beside it.
pub(crate) type SharedState = Arc<CachePadded<NodeState>>;

/// The shortcut uses the first 64 bytes, which are one cache line: everything up to the first fields of `time`.
#[derive(Debug)]
#[repr(C)]
pub(crate) struct NodeState {
    pub(crate) word: LastId,
    /// The `Grant`, in one value so that a node is never paired with another node's end. It has the form of an
    /// ID, `| last tick | node | 1 |`, so a tick may be opened if its first ID is less. `| 0 | node | 0 |` opens none.
    limit: AtomicU64,
    /// Counts the reasons why no call may take the shortcut: one for each call in the queue, and one for a fork.
    pub(crate) holds: AtomicU64,
    pub(crate) anchor: Anchor,
    pub(crate) time: MonotonicWall,
    pub(crate) queue: Queue,
    /// What the word was last raised to. A word that is no greater is not an issued ID.
    skipped_to: atomic::AtomicU64,
    /// The largest `max_lead` of the node's generators, in microseconds.
    pub(crate) largest_lead: atomic::AtomicU64,
    /// Ticks in which more than half of the IDs were used.
    pub(crate) busy_ticks: atomic::AtomicU64,
}

impl NodeState {
    pub(crate) fn new(geometry: &Geometry, grant: Grant, is_os_clock: bool) -> SharedState {
        let state = Self::without_grant(is_os_clock);
        state.set_grant(geometry, grant);
        state
    }

    /// It opens no tick, in any layout.
    pub(crate) fn without_grant(is_os_clock: bool) -> SharedState {
        let state = Self {
            word: LastId(AtomicU64::new(EMPTY)),
            limit: AtomicU64::new(0),
            holds: AtomicU64::new(0),
            anchor: Anchor::default(),
            time: MonotonicWall::new(is_os_clock),
            queue: Queue::default(),
            skipped_to: EMPTY.into(),
            largest_lead: 0.into(),
            busy_ticks: 0.into(),
        };
        Arc::new(CachePadded::new(state))
    }

    #[inline(always)]
    pub(crate) fn situation(&self, geometry: &Geometry, word: u64, now: &Now) -> Situation {
        let (grant, is_skipped) = (self.grant(geometry), word == self.skipped_to.load(Relaxed));
        Situation { word, is_skipped, grant, time: now.time, rollback: now.rollback }
    }

    #[inline(always)]
    pub(crate) fn limit(&self) -> u64 {
        // Acquire pairs with `set_grant`: a swap under this grant comes after the raise that preceded it.
        self.limit.load(Acquire)
    }

    #[inline]
    pub(crate) fn grant(&self, geometry: &Geometry) -> Grant {
        let limit = self.limit();
        Grant { node: geometry.node_of(limit), end: Tick(geometry.tick_of(limit) + geometry.seq_of(limit)) }
    }

    pub(crate) fn set_grant(&self, geometry: &Geometry, Grant { node, end }: Grant) {
        let last = end.0.saturating_sub(1).min(geometry.tick_of(u64::MAX));
        self.limit.store(geometry.pack(last, node, (end.0 > 0).into()), Release);
    }

    /// Moves to a node whose ticks below `floor` may belong to someone else.
    pub(crate) fn switch(&self, geometry: &Geometry, floor: Tick, grant: Grant) {
        self.raise(geometry, floor);
        self.set_grant(geometry, grant);
    }

    /// Gives up every tick below `floor`. Never lowers the word, seals it or unseals it.
    pub(crate) fn raise(&self, geometry: &Geometry, floor: Tick) {
        let Some(last_skipped) = floor.0.checked_sub(1) else { return };
        let id = geometry.last_id_of(last_skipped).min(SEALED - 1);
        self.skipped_to.fetch_max(id, Relaxed);
        self.word.0.fetch_max(id, Release);
    }

    /// The word's tick, if an ID was issued in it.
    pub(crate) fn issued_tick(&self, geometry: &Geometry) -> Option<Tick> {
        // Acquire pairs with `raise`: whoever sees a raised word also sees that it was raised.
        let word = self.word.0.load(Acquire);
        (word > self.skipped_to.load(Relaxed) && word != SEALED).then(|| Tick(geometry.tick_of(word)))
    }

    /// Ends minting for good. Returns the end of the ticks in use, to the first caller alone.
    pub(crate) fn seal(&self, geometry: &Geometry) -> Option<Tick> {
        let word = self.word.0.swap(SEALED, Relaxed);
        (word != SEALED).then(|| Tick(geometry.tick_of(word)).next())
    }

    #[inline]
    pub(crate) fn is_sealed(&self) -> bool {
        self.word.load() == SEALED
    }
}
