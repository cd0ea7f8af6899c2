//! Everything that is measured, each with 41 time bits and 21 sequence bits.

use std::{
    hint::{black_box, spin_loop},
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread::yield_now,
    time::Duration,
};

use crossbeam_utils::CachePadded;
use ferroid::{
    generator::{AtomicSnowflakeGenerator, BasicSnowflakeGenerator},
    time::CachedClock,
};
use snowmint::{
    Builder, Generator, Id, Layout,
    lease::{Lease, MemoryStore, Namespace},
};

use super::{
    harness::Run,
    mutexes::{Counted, EPOCH, Textbook},
};

pub const WIDE: &str = "time:41,node:1,seq:21";
const FILL_LEN: usize = 1024;

pub const NEXT_ID: &str = "snowmint next_id";
pub const LEASED: &str = "snowmint next_id, leased";
pub const TRUSTING: &str = "snowmint next_id, trust 1 s";
pub const TRUSTING_LEASED: &str = "snowmint next_id, trust 1 s, leased";
pub const TICKER: &str = "snowmint next_id, ticker";
pub const LOCAL: &str = "snowmint Local";
pub const TICKER_LOCAL: &str = "snowmint Local, ticker";
pub const FILL: &str = "snowmint fill of 1,024";
pub const STD_MUTEX: &str = "textbook, std mutex";
pub const PARKING_LOT: &str = "textbook, parking_lot mutex";
pub const COUNTER_MUTEX: &str = "std mutex, with the counter";
pub const SNOWFLAKE_ME: &str = "snowflake_me";
pub const FERROID_SPIN: &str = "ferroid atomic, spinning";
pub const FERROID_YIELD: &str = "ferroid atomic, yielding";
pub const FERROID_BASIC: &str = "ferroid single-thread";
pub const QUANTA: &str = "floor: bare quanta read";
pub const CAS: &str = "floor: bare CAS loop";
pub const QUANTA_AND_CAS: &str = "floor: quanta read, then CAS";

#[allow(missing_docs)]
mod ferroid_id {
    ferroid::define_snowflake_id!(WideId, u64, reserved: 1, timestamp: 41, machine_id: 1, sequence: 21);
}
use ferroid_id::WideId;

pub struct Contestant {
    pub name: &'static str,
    pub run: Box<dyn Run>,
    pub ids_per_call: u64,
    pub most_threads: usize,
}

impl Contestant {
    fn new(name: &'static str, run: impl Run + 'static) -> Self {
        Self { name, run: Box::new(run), ids_per_call: 1, most_threads: usize::MAX }
    }

    /// Every thread calls `mint` on one `state`, which has its cache lines to itself.
    fn shared<S: Sync + 'static>(
        name: &'static str,
        state: S,
        mint: impl Fn(&S) -> u64 + Copy + Sync + 'static,
    ) -> Self {
        let state: &'static S = Box::leak(Box::new(CachePadded::new(state)));
        Self::new(name, move || move || mint(state))
    }

    fn assert_distinct(&self) {
        let mut ids = self.run.results(self.most_threads.min(4), 200_000 / self.ids_per_call as usize);
        ids.sort_unstable();
        assert!(ids.windows(2).all(|pair| pair[0] != pair[1]), "{} repeated an ID", self.name);
    }
}

pub fn wide() -> Builder {
    Generator::builder().layout(WIDE.parse().unwrap())
}

/// Panics if a contestant repeats an ID.
pub fn all() -> Vec<Contestant> {
    let mut all = ours();
    all.extend(mutexes());
    all.extend(peers());
    all.iter().for_each(Contestant::assert_distinct);
    all.extend(floors());
    all
}

fn ours() -> Vec<Contestant> {
    let plain = wide().build(0).unwrap();
    let ticker = wide().ticker(true).build(1).unwrap();
    let next_id =
        |name, ids: &Generator| Contestant::shared(name, ids.clone(), |ids| ids.next_id().unwrap().to_u64());
    let local = |name, ids: &Generator| {
        let ids = ids.clone();
        Contestant::new(name, move || {
            let mut local = ids.local();
            move || local.next_id().unwrap().to_u64()
        })
    };
    // Other epochs, since the two fixed generators have every node of this one.
    let with_epoch = |other: Layout| plain.layout().with_epoch(other.epoch()).unwrap();
    let lease =
        || Lease::new(MemoryStore::new()).create_if_missing(Namespace::new(with_epoch(Layout::TWITTER)));
    let trusting = || Generator::builder().trust_counter(Duration::from_secs(1));
    let filler = plain.clone();
    let fill = Contestant::new(FILL, move || {
        let (ids, mut buffer) = (filler.clone(), [Id::default(); FILL_LEN]);
        move || {
            ids.fill(&mut buffer).unwrap();
            black_box(&buffer)[FILL_LEN - 1].to_u64()
        }
    });
    vec![
        next_id(NEXT_ID, &plain),
        next_id(LEASED, &Generator::builder().lease(lease()).unwrap()),
        next_id(TRUSTING, &trusting().layout(with_epoch(Layout::DISCORD)).build(0).unwrap()),
        next_id(TRUSTING_LEASED, &trusting().lease(lease()).unwrap()),
        next_id(TICKER, &ticker),
        local(LOCAL, &plain),
        local(TICKER_LOCAL, &ticker),
        Contestant { ids_per_call: FILL_LEN as u64, ..fill },
    ]
}

fn mutexes() -> [Contestant; 3] {
    let clock: &'static quanta::Clock = Box::leak(Box::default());
    let counts_per_ms = (1 << 32) * 1_000_000 / clock.delta_as_nanos(0, 1 << 32);
    [
        Contestant::shared(STD_MUTEX, Mutex::new(<Textbook>::default()), |lock| {
            lock.lock().unwrap().next_id()
        }),
        Contestant::shared(PARKING_LOT, parking_lot::Mutex::new(<Textbook>::default()), |lock| {
            lock.lock().next_id()
        }),
        Contestant::shared(COUNTER_MUTEX, Mutex::new(Counted::default()), move |lock| {
            let count = clock.raw();
            lock.lock().unwrap().next_id(count, counts_per_ms)
        }),
    ]
}

fn peers() -> [Contestant; 4] {
    let snowflake_me = snowflake_me::Snowflake::builder()
        .bit_len_time(41)
        .bit_len_data_center_id(0)
        .bit_len_machine_id(1)
        .bit_len_sequence(21)
        .data_center_id(&|| Ok(0))
        .machine_id(&|| Ok(0))
        .finalize()
        .unwrap();
    let clock = || CachedClock::<1>::with_epoch(EPOCH);
    let atomic = || AtomicSnowflakeGenerator::<WideId, _>::new(0, clock());
    let basic = Contestant::new(FERROID_BASIC, move || {
        let ids = BasicSnowflakeGenerator::<WideId, _>::new(0, clock());
        move || ids.next_id(|_| spin_loop()).to_raw()
    });
    [
        Contestant::shared(SNOWFLAKE_ME, snowflake_me, |ids| ids.next_id().unwrap().as_u64()),
        Contestant::shared(FERROID_SPIN, atomic(), |ids| ids.next_id(|_| spin_loop()).to_raw()),
        Contestant::shared(FERROID_YIELD, atomic(), |ids| ids.next_id(|_| yield_now()).to_raw()),
        Contestant { most_threads: 1, ..basic },
    ]
}

fn floors() -> [Contestant; 3] {
    let increment = |word: &AtomicU64| word.fetch_update(Relaxed, Relaxed, |n| Some(n + 1)).unwrap();
    // Some processors overlap the two, and others do not.
    let both = Contestant::shared(
        QUANTA_AND_CAS,
        (quanta::Clock::new(), AtomicU64::new(0)),
        move |(clock, word)| clock.raw() ^ increment(word),
    );
    [
        Contestant::shared(QUANTA, quanta::Clock::new(), quanta::Clock::raw),
        Contestant::shared(CAS, AtomicU64::new(0), increment),
        Contestant { most_threads: 1, ..both },
    ]
}
