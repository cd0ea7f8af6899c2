//! Tells minting calls, without a lock, that waiting for the lease is pointless.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use crate::{clock::units::Micros, mint::error::Obstacle};

const OBSTACLES: [Obstacle; 5] =
    [Obstacle::Store, Obstacle::Clock, Obstacle::NoSlot, Obstacle::Quarantine, Obstacle::Damage];
const OBSTACLE_BITS: u32 = 3;
/// No index into `OBSTACLES`.
const NOT_STALLED: u64 = u64::MAX;
/// While an attempt is under way, nobody knows when it will end.
const RETRY_DURING_ATTEMPT: Duration = Duration::from_millis(100);

pub(super) struct Stall {
    origin: Instant,
    /// The time of the next attempt in microseconds since `origin`, above an index into `OBSTACLES`.
    packed: AtomicU64,
}

impl Default for Stall {
    fn default() -> Self {
        Self { origin: Instant::now(), packed: NOT_STALLED.into() }
    }
}

impl Stall {
    pub(super) fn set(&self, obstacle: Obstacle, next_attempt: Duration) {
        let at = Micros::of(self.origin.elapsed() + next_attempt).0;
        let index = OBSTACLES.iter().position(|known| *known == obstacle).unwrap_or_default();
        self.packed.store(at << OBSTACLE_BITS | index as u64, Relaxed);
    }

    pub(super) fn clear(&self) {
        self.packed.store(NOT_STALLED, Relaxed);
    }

    /// What is in the way, and how long it is until the next attempt.
    pub(super) fn get(&self) -> Option<(Obstacle, Micros)> {
        let packed = self.packed.load(Relaxed);
        let obstacle = *OBSTACLES.get((packed % (1 << OBSTACLE_BITS)) as usize)?;
        let left = Duration::from_micros(packed >> OBSTACLE_BITS).checked_sub(self.origin.elapsed());
        Some((obstacle, Micros::of(left.unwrap_or(RETRY_DURING_ATTEMPT))))
    }
}
