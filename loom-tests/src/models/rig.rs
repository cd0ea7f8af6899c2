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
    clock::{
        reading::{Mark, Reading, Sample, Stamp, TimeSource},
        units::{Micros, Time},
    },
    layout::geometry::Geometry,
    mint::{
        backoff::Backoff,
        error::Refusal,
        minter::Minter,
        queue::Turn,
        sequence::{Claim, Want},
        state::NodeState,
        step::{Grant, Rules},
        ticks::Tick,
    },
};

/// `time:20,node:2,seq:2`: four IDs a tick.
pub const GEOMETRY: Geometry =
    Geometry { time_bits: 20, time_shift: 4, seq_bits: 2, seq_shift: 0, tag_bits: 0, tag_shift: 0, tick_ms: 1, epoch_ms: 0 };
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
    fn check(&self, stamp: Stamp) -> Result<(), Mark> {
        if stamp != Stamp::STALE && self.micros() < stamp.0 { Ok(()) } else { Err(Mark::NONE) }
    }

    fn read(&self, _: Mark) -> Reading {
        let micros = self.micros();
        if self.1.swap(false, Relaxed) {
            loom::thread::yield_now();
        }
        Reading::exact(Time(micros), Mark(micros))
    }

    fn read_exact(&self) -> Reading {
        self.read(Mark::NONE)
    }

    fn sample(&self) -> Sample {
        Sample { before: Micros::ZERO, wall: Time(self.micros()), after: Micros::ZERO }
    }

    fn stamp(&self, mark: Mark, span: Micros) -> Stamp {
        Stamp(mark.0 + span.0)
    }

    fn is_inherited(&self) -> bool {
        false
    }
}

#[derive(Clone)]
pub struct Rig(pub Arc<Minter<ModelClock>>);

impl Rig {
    /// At tick 100, having minted `minted` IDs in it. Ticks below `end` are granted.
    pub fn new(minted: u64, end: u64) -> Self {
        let rig = Self::with(Rules::new(GEOMETRY, 0), grant(NODE, end));
        for sequence in 0..minted {
            assert_eq!(rig.mint(), Ok((100, NODE, sequence)));
        }
        rig
    }

    pub fn with(rules: Rules, grant: Grant) -> Self {
        let clock = ModelClock(AtomicU64::new(100_000), AtomicBool::new(false));
        let state = NodeState::new(&rules.geometry, grant, false);
        Self(Arc::new(Minter::new(clock, rules, state, Backoff::BRIEF)))
    }

    pub fn set_tick(&self, tick: u64) {
        self.0.source.0.swap(tick * 1000, Relaxed);
    }

    /// Left to itself, loom never puts another thread's swap between our reading and our load of the word.
    pub fn stall_after_next_reading(&self) {
        self.0.source.1.store(true, Relaxed);
    }

    /// The calls that `Generator::try_next_id` makes.
    pub fn mint(&self) -> Result<Minted, Refusal> {
        self.0.next_in_open_tick().or_else(|miss| self.0.next_after(miss)).map(|id| self.parts(id))
    }

    pub fn reserve(&self, count: u64) -> Vec<Minted> {
        self.claim(count, Turn::NEWCOMER).unwrap()
    }

    pub fn claim(&self, count: u64, turn: Turn) -> Result<Vec<Minted>, Refusal> {
        let (Claim { first, last }, _) = self.0.claim(Want::up_to(count), turn)?;
        // Between the two lie IDs of other nodes too, where a block's bits are not adjacent.
        let block_of = |id: Minted| id.1 >> self.0.rules.block_bits;
        Ok((first..=last)
            .map(|id| self.parts(id))
            .filter(|id| block_of(*id) == block_of(self.parts(first)))
            .collect())
    }

    pub fn seal(&self) -> Option<u64> {
        self.0.state.seal(&GEOMETRY).map(|end| end.0)
    }

    pub fn switch(&self, floor: u64, grant: Grant) {
        self.0.state.switch(&GEOMETRY, Tick(floor), grant);
    }

    fn parts(&self, id: u64) -> Minted {
        let geometry = &self.0.rules.geometry;
        (geometry.tick_of(id), geometry.node_of(id), geometry.seq_of(id))
    }

    pub fn spawn<T: 'static>(&self, work: impl FnOnce(Self) -> T + 'static) -> loom::thread::JoinHandle<T> {
        let rig = self.clone();
        loom::thread::spawn(move || work(rig))
    }
}

pub fn grant(node: u64, end: u64) -> Grant {
    Grant { node, end: Tick(end) }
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
