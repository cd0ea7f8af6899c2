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
        beat::Beat,
        machine::{Machine, Sample},
        source::{Counter, Source},
        units::{Micros, Time},
    },
    layout::geometry::Geometry,
    mint::{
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
pub const GEOMETRY: Geometry = Geometry {
    time_bits: 20,
    time_shift: 4,
    seq_bits: 2,
    seq_shift: 0,
    tag_bits: 0,
    tag_shift: 0,
    tick_ms: 1,
    epoch_ms: 0,
};
pub const NODE: u64 = 2;

/// Tick, node and sequence.
pub type Minted = (u64, u64, u64);

/// The clock stands this far into its tick, since the counter's time errs a microsecond early.
const INTO_TICK: u64 = 1;
/// The wait for the next tick.
pub const REST_OF_TICK: u64 = 1000 - INTO_TICK;
/// Counts twice a microsecond. It is believed for ever, so that a stale reading reaches the shortcut.
const COUNTER: Counter = Counter { micros_per_count: 1 << 63, trust: u32::MAX, is_register: true };

pub struct ModelMachine {
    micros: AtomicU64,
    /// Whether the next reader of the counter stalls. This flag is std's, so loom does not see it.
    stalls: AtomicBool,
    beat: Beat,
}

impl Machine for ModelMachine {
    fn count(&self, _: bool) -> u64 {
        let micros = self.wall().0;
        if self.stalls.swap(false, Relaxed) {
            loom::thread::yield_now();
        }
        2 * micros
    }

    fn os_wall(&self) -> Time {
        self.wall()
    }

    fn beat(&self) -> &Beat {
        &self.beat
    }

    /// A read-modify-write, because a real clock never returns an old value. Relaxed, because reading one
    /// orders nothing.
    fn wall(&self) -> Time {
        Time(self.micros.fetch_add(0, Relaxed))
    }

    fn sample(&self) -> Sample {
        Sample { before: Micros::ZERO, wall: self.wall(), after: Micros::ZERO }
    }

    fn is_inherited(&self) -> bool {
        false
    }
}

#[derive(Clone)]
pub struct Rig(pub Arc<Minter<ModelMachine>>);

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
        Self::on(Source::Counter(COUNTER), rules, grant)
    }

    pub fn on(source: Source, rules: Rules, grant: Grant) -> Self {
        let machine = ModelMachine {
            micros: AtomicU64::new(100_000 + INTO_TICK),
            stalls: AtomicBool::new(false),
            beat: Beat(AtomicU64::new(Beat::NO_THREAD)),
        };
        Self(Arc::new(Minter::new(machine, source, rules, NodeState::new(&rules.geometry, grant, false))))
    }

    pub fn set_tick(&self, tick: u64) {
        self.0.machine.micros.swap(tick * 1000 + INTO_TICK, Relaxed);
    }

    /// Left to itself, loom never puts another thread's swap between our reading and our load of the word.
    pub fn stall_after_next_reading(&self) {
        self.0.machine.stalls.store(true, Relaxed);
    }

    /// The calls that `Generator::try_next_id` makes.
    pub fn mint(&self) -> Result<Minted, Refusal> {
        let shortcut = self.0.shortcut();
        shortcut
            .next(&self.0.machine)
            .or_else(|miss| self.0.next_after(&shortcut, miss))
            .map(|id| self.parts(id))
    }

    pub fn reserve(&self, count: u64) -> Vec<Minted> {
        self.claim(count, Turn::NEWCOMER).unwrap()
    }

    /// The calls that `Generator::try_reserve` makes.
    pub fn claim(&self, count: u64, turn: Turn) -> Result<Vec<Minted>, Refusal> {
        let Claim { first, last } = match self.0.shortcut().next_run(&self.0.machine, count - 1) {
            Ok(first) => Claim { first, last: first + (count - 1) * self.0.rules.sequence.stride },
            Err(_) => self.0.claim(Want::up_to(count), turn)?,
        };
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
