//! A simulated process: the shipped holder and minter, on a clock that the simulation sets.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use crate::{
    clock::reading::{Reading, STALE, TimeSource},
    generator::{
        backoff::Backoff,
        minter::Minter,
        step::{Grant, Rules, SEALED, Want},
        word::Word,
    },
    layout::geometry::Geometry,
    lease::holder::{Holder, Terms},
};

/// `time:30,node:2,seq:2` in ticks of 10 ms. Few IDs to a window, so that any overlap soon collides.
pub const GEOMETRY: Geometry =
    Geometry { time_bits: 30, time_shift: 4, seq_bits: 2, seq_shift: 0, tick_ms: 10, epoch_ms: 0 };
pub const TICK: u64 = 10_000;
pub const WINDOW: u64 = 12 * TICK;
pub const MAX_SKEW: u64 = 3 * WINDOW;

/// Undisciplined, so it goes back more freely than a real generator's time can.
#[derive(Clone)]
pub struct WildClock(Arc<AtomicU64>);

impl TimeSource for WildClock {
    fn is_fresh(&self, _: u64) -> bool {
        false
    }

    fn stamp(&self, _: u64, _: u64) -> u64 {
        STALE
    }

    fn read(&self) -> Reading {
        Reading { micros: self.0.load(Relaxed), rollback: 0, mark: STALE }
    }

    fn read_exact(&self) -> Reading {
        self.read()
    }

    fn is_inherited(&self) -> bool {
        false
    }
}

pub struct Process {
    pub holder: Holder<WildClock>,
    pub minter: Minter<WildClock>,
    pub clock_error: i64,
    /// The most that its clock has read.
    pub latest_reading: u64,
    pub paused_until: u64,
    pub last_id: u64,
}

impl Process {
    pub fn start(nodes: std::ops::RangeInclusive<u64>, max_lead: u64, mut rng: fastrand::Rng) -> Self {
        let clock = WildClock(Arc::default());
        let word = Arc::new(Word::new(&GEOMETRY, Grant::expired(0)));
        let rules = Rules { geometry: GEOMETRY, max_lead, max_rollback: u64::MAX, spread: false };
        let minter = || Minter::new(clock.clone(), rules, word.clone(), Backoff::BRIEF);
        let (window, max_skew) = (Duration::from_micros(WINDOW), Duration::from_micros(MAX_SKEW));
        // One label for all, as in containers that share a host name and a process ID.
        let terms =
            Terms { geometry: GEOMETRY, fingerprint: 0, nodes, window, max_skew, label: "app pid 1".into() };
        let holder = Holder::new(minter(), terms, Box::new(move || Ok(rng.u64(..)))).unwrap();
        Self { holder, minter: minter(), clock_error: 0, latest_reading: 0, paused_until: 0, last_id: 0 }
    }

    pub fn at(&mut self, true_time: u64) -> &mut Self {
        let reading = true_time.saturating_add_signed(self.clock_error);
        self.minter.source.0.store(reading, Relaxed);
        self.latest_reading = self.latest_reading.max(reading);
        self
    }

    pub fn mint(&mut self, count: u64) -> Option<std::ops::RangeInclusive<u64>> {
        let (claim, _) = self.minter.claim(Want::up_to(count), None).ok()?;
        assert!(claim.first > std::mem::replace(&mut self.last_id, claim.last), "IDs went back");
        Some(claim.first..=claim.last)
    }

    pub fn release(&mut self) {
        if let Some(last_tick) = self.minter.seal() {
            self.holder.release(last_tick);
        }
    }

    pub fn is_sealed(&self) -> bool {
        self.minter.word.load() == SEALED
    }
}
