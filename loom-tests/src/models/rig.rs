//! A minter on a clock that a model can set, and a runner that reports what happened in any execution.

use std::{
    collections::BTreeSet,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use loom::sync::atomic::AtomicU64;

use crate::{
    clock::reading::{Reading, STALE, TimeSource},
    generator::{
        backoff::Backoff,
        error::Refusal,
        minter::Minter,
        step::{Grant, Rules, Want},
        word::Word,
    },
    layout::geometry::Geometry,
};

/// `time:20,node:2,seq:2`: four IDs a tick.
pub const GEOMETRY: Geometry =
    Geometry { time_bits: 20, time_shift: 4, seq_bits: 2, seq_shift: 0, tick_ms: 1, epoch_ms: 0 };
pub const NODE: u64 = 2;

/// Tick, node and sequence.
pub type Minted = (u64, u64, u64);

/// The time, and whether the next reader stalls. That flag is std's, so loom does not see it.
pub struct ModelClock(AtomicU64, AtomicBool);

impl ModelClock {
    /// A read-modify-write, because a real clock never returns an old value. Relaxed, because reading one
    /// orders nothing.
    fn micros(&self) -> u64 {
        self.0.fetch_add(0, Relaxed)
    }
}

impl TimeSource for ModelClock {
    fn is_fresh(&self, stamp: u64) -> bool {
        stamp != STALE && self.micros() < stamp
    }

    fn stamp(&self, mark: u64, micros: u64) -> u64 {
        mark + micros
    }

    fn read(&self) -> Reading {
        let micros = self.micros();
        if self.1.swap(false, Relaxed) {
            loom::thread::yield_now();
        }
        Reading { micros, rollback: 0, mark: micros }
    }

    fn read_exact(&self) -> Reading {
        self.read()
    }

    fn is_inherited(&self) -> bool {
        false
    }
}

#[derive(Clone)]
pub struct Rig(pub Arc<Minter<ModelClock>>);

impl Rig {
    /// At tick 100, having minted `minted` IDs in it.
    pub fn new(minted: u64, last_tick: u64) -> Self {
        let rules = Rules { geometry: GEOMETRY, max_lead: 0, max_rollback: u64::MAX, spread: false };
        let word = Arc::new(Word::new(&GEOMETRY, Grant { node: NODE, last_tick }));
        let rig = Self(Arc::new(Minter::new(
            ModelClock(AtomicU64::new(100_000), AtomicBool::new(false)),
            rules,
            word,
            Backoff::BRIEF,
        )));
        for sequence in 0..minted {
            assert_eq!(rig.mint(), Ok((100, NODE, sequence)));
        }
        rig
    }

    pub fn set_tick(&self, tick: u64) {
        self.0.source.0.swap(tick * 1000, Relaxed);
    }

    /// Left to itself, loom never puts another thread's swap between our reading and our load of the word.
    pub fn stall_after_next_reading(&self) {
        self.0.source.1.store(true, Relaxed);
    }

    /// The two calls that `Generator::try_next_id` makes.
    pub fn mint(&self) -> Result<Minted, Refusal> {
        self.0.try_one().or_else(|miss| Ok(self.0.claim(Want::ONE, Some(miss))?.0.first)).map(parts)
    }

    pub fn reserve(&self, count: u64) -> Vec<Minted> {
        let (claim, _) = self.0.claim(Want::up_to(count), None).unwrap();
        (claim.first..=claim.last).map(parts).collect()
    }

    pub fn spawn<T: 'static>(&self, work: impl FnOnce(Self) -> T + 'static) -> loom::thread::JoinHandle<T> {
        let rig = self.clone();
        loom::thread::spawn(move || work(rig))
    }
}

fn parts(id: u64) -> Minted {
    (GEOMETRY.tick_of(id), GEOMETRY.node_of(id), GEOMETRY.seq_of(id))
}

/// Explores every execution and returns the distinct results.
///
/// loom can miss orderings of a load followed by a write (its issue 392). So each model compares this set
/// with all the outcomes that should be possible, and fails if one never happened.
pub fn outcomes<T: Ord + Send + 'static>(model: impl Fn() -> T + Send + Sync + 'static) -> Vec<T> {
    let seen = Arc::new(Mutex::new(BTreeSet::new()));
    let record = seen.clone();
    loom::model(move || {
        let outcome = model();
        record.lock().unwrap().insert(outcome);
    });
    std::mem::take(&mut *seen.lock().unwrap()).into_iter().collect()
}

pub fn assert_distinct(ids: &[Minted]) {
    assert_eq!(ids.iter().collect::<BTreeSet<_>>().len(), ids.len(), "a repeat in {ids:?}");
}
