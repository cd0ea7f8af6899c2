//! Turns a wall clock that may step back into time that never falls behind the IDs already issued.
//!
//! While the wall clock is at or past the time of the newest ID, it is the time. Otherwise it has stepped
//! back, and time goes on from that ID at 90% of monotonic time's rate, until the wall clock has caught up.
//! Only an issued ID is remembered, so a wrong time that nobody minted in leaves no trace.

use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering::Relaxed};

use super::{
    machine::Sample,
    units::{CATCH_UP_FACTOR, Micros, Time},
};
use crate::sys::events::event;

/// A smaller gap is rounding or a coarse clock, and is not reported as a rollback.
const JITTER: Micros = Micros(1000);
const NO_OFFSET: i64 = i64::MIN;

/// The rollbacks of the OS clock. Each node notices a step for itself, and it must be counted once.
static OS_ROLLBACKS: AtomicU64 = AtomicU64::new(0);
/// The wall time less monotonic time at the last of those, which changes only when the clock is stepped.
static OS_SETTING: AtomicI64 = AtomicI64::new(0);

/// The time for new IDs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Now {
    pub(crate) time: Time,
    /// How far `time` is ahead of a wall clock that stepped back; otherwise zero.
    pub(crate) rollback: Micros,
    /// What `remember` stores if an ID is issued at this time.
    offset: i64,
}

impl Now {
    /// On a wall clock that has not stepped back.
    #[inline(always)]
    pub(crate) fn at(time: Time) -> Self {
        Self { time, rollback: Micros::ZERO, offset: NO_OFFSET }
    }
}

/// One node's memory of time. Racing threads can leave it a little old, which can delay an ID but not
/// repeat one. So every access is `Relaxed`, and most writes are plain stores.
#[derive(Debug)]
#[repr(C)]
pub(crate) struct MonotonicWall {
    /// When the newest ID was issued for which a clock was asked. Later ones took their time from the anchor.
    latest: AtomicU64,
    /// While this is set, time counts on as `slow(monotonic) + offset`.
    offset: AtomicI64,
    /// Whether time also counts on between IDs. That shows a step back which is smaller than the time
    /// since the newest ID, as `refuse_rollback` needs.
    counts_idle_time: AtomicBool,
    /// The shortcut uses the fields before this one.
    pub(crate) is_os_clock: bool,
    /// The offset holds still during a rollback, so it tells one rollback from the next.
    reported_offset: AtomicI64,
    rollbacks: AtomicU64,
}

fn slow(monotonic: Micros) -> i64 {
    (monotonic.0 - monotonic.0 / CATCH_UP_FACTOR) as i64
}

impl MonotonicWall {
    pub(crate) fn new(is_os_clock: bool) -> Self {
        Self {
            latest: AtomicU64::new(0),
            offset: AtomicI64::new(NO_OFFSET),
            reported_offset: AtomicI64::new(NO_OFFSET),
            rollbacks: AtomicU64::new(if is_os_clock { OS_ROLLBACKS.load(Relaxed) } else { 0 }),
            counts_idle_time: AtomicBool::new(false),
            is_os_clock,
        }
    }

    /// From now on, for every generator of the node: one that did not count would hide a step from the others.
    pub(crate) fn count_idle_time(&self) {
        self.counts_idle_time.store(true, Relaxed);
    }

    #[inline(always)]
    pub(crate) fn counts_idle_time(&self) -> bool {
        self.counts_idle_time.load(Relaxed)
    }

    /// Notes that an ID may have been issued at `time`, as by an earlier holder of the node.
    pub(crate) fn inherit(&self, time: Time) {
        if self.latest.fetch_max(time.0, Relaxed) < time.0 {
            // A count that began at an earlier time would leave time standing still until it caught up.
            self.offset.store(NO_OFFSET, Relaxed);
        }
    }

    /// Whether `wall` is the time, as it usually is. Otherwise it takes `measure` to tell the time.
    #[inline(always)]
    pub(crate) fn accepts(&self, wall: Time) -> bool {
        wall >= Time(self.latest.load(Relaxed)) && !self.counts_idle_time()
    }

    /// The time, whatever the wall clock did.
    pub(crate) fn measure(&self, sample: impl FnOnce() -> Sample) -> Now {
        let counts_idle_time = self.counts_idle_time();
        // Loaded before the sample is taken: anything newer than the sample would look like a rollback.
        let (latest, mut offset) = (Time(self.latest.load(Relaxed)), self.offset.load(Relaxed));
        let Sample { before, wall, after } = sample();
        if wall >= latest && !counts_idle_time {
            offset = NO_OFFSET;
        } else if wall < latest && offset == NO_OFFSET {
            // Stored at once, or a node whose tick is used up would never reach the next one.
            let begun = latest.0 as i64 - slow(after);
            offset = self.offset.compare_exchange(NO_OFFSET, begun, Relaxed, Relaxed).err().unwrap_or(begun);
        }
        // `before` here and `after` elsewhere each make the time smaller. So a thread that was preempted in
        // the middle of its sample neither runs ahead nor sees a rollback.
        let counted = Time(offset.saturating_add(slow(before)).max(0) as u64);
        let time = wall.max(latest).max(counted);
        let rollback = Some(time.since(wall)).filter(|gap| *gap >= JITTER).unwrap_or_default();
        if rollback > Micros::ZERO {
            self.report(offset, rollback, wall.0 as i64 - before.0 as i64);
        }
        if counts_idle_time {
            offset = offset.max(wall.0 as i64 - slow(after));
        }
        Now { time, rollback, offset }
    }

    /// Notes that an ID was issued at `now`.
    #[inline(always)]
    pub(crate) fn remember(&self, now: &Now) {
        if now.time >= Time(self.latest.load(Relaxed)) {
            self.latest.store(now.time.0, Relaxed);
            self.offset.store(now.offset, Relaxed);
        }
    }

    /// `setting` is the wall time less monotonic time.
    fn report(&self, offset: i64, gap: Micros, setting: i64) {
        if self.reported_offset.load(Relaxed) == offset
            || self.reported_offset.swap(offset, Relaxed) == offset
        {
            return;
        }
        let has_counted_all = self.rollbacks.load(Relaxed) == self.rollbacks();
        let is_another_setting =
            self.is_os_clock && OS_SETTING.swap(setting, Relaxed).abs_diff(setting) >= JITTER.0;
        // If another node has counted a step since we last did, and saw the clock set as it is now, it was this one.
        if has_counted_all || is_another_setting {
            self.count().fetch_add(1, Relaxed);
            event!(warn, "the wall clock stepped back by {:?}", gap.duration());
        }
        self.rollbacks.store(self.rollbacks(), Relaxed);
    }

    fn count(&self) -> &AtomicU64 {
        if self.is_os_clock { &OS_ROLLBACKS } else { &self.rollbacks }
    }

    pub(crate) fn rollbacks(&self) -> u64 {
        self.count().load(Relaxed)
    }
}
