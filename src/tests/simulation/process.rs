//! A simulated process: the shipped holder and minter, on clocks that the simulation sets.

use std::{
    ops::{Range, RangeInclusive},
    pin::Pin,
    sync::{
        Arc, LazyLock, Mutex,
        atomic::{AtomicI64, AtomicU64, Ordering::Relaxed},
    },
    task::{Context, Poll, Waker},
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use super::store::WildStore;
use crate::{
    Clock, Layout,
    clock::{
        host::{BaseClock, Host},
        source::Source,
        units::Micros,
    },
    layout::geometry::Geometry,
    lease::{
        LeaseError, Namespace,
        keeper::holder::{Counts, Holder, Machine, Outcome, Terms},
        record::NamespaceRecord,
    },
    mint::{
        handle::LeaseHandle, minter::Minter, queue::Turn, sequence::Want, state::NodeState, step::Rules,
        ticks::Tick,
    },
};

/// Few IDs to a window, so that any overlap soon collides.
static LAYOUT: LazyLock<Layout> =
    LazyLock::new(|| "time:30,node:5,seq:2,tick=10ms,epoch=1970-01-01".parse().unwrap());
pub const GEOMETRY: Geometry = Geometry {
    time_bits: 30,
    time_shift: 7,
    seq_bits: 2,
    seq_shift: 0,
    tag_bits: 0,
    tag_shift: 0,
    tick_ms: 10,
    epoch_ms: 0,
};
// Times are in microseconds.
pub const TICK: u64 = 10_000;
pub const WINDOW: u64 = 12 * TICK;
pub const MAX_WINDOW: u64 = 18 * TICK;
pub const SKEW: u64 = 8 * TICK;
pub const MAX_SKEW: u64 = 3 * WINDOW;
pub const LONGEST_SILENCE: u64 = 3 * TICK;
pub const START: u64 = 1000 * WINDOW;

pub fn namespace(nodes: u64) -> NamespaceRecord {
    let max_window = Duration::from_micros(MAX_WINDOW);
    NamespaceRecord { layout: *LAYOUT, nodes: 0..=nodes - 1, block: 1, max_window, complete: true, nonce: 0 }
}

pub fn settings(nodes: u64) -> Namespace {
    Namespace::new(*LAYOUT).nodes(0..=nodes - 1).max_window(Duration::from_micros(MAX_WINDOW))
}

/// Copies of a process share it, so they draw different numbers, as they would from the OS.
struct Os(TrueTime, Mutex<fastrand::Rng>);

impl Machine for Os {
    fn now(&self) -> Instant {
        self.0.instant()
    }

    fn random(&self) -> Result<u64, LeaseError> {
        Ok(self.1.lock().unwrap().u64(..))
    }
}

#[derive(Clone)]
pub struct TrueTime(Arc<AtomicU64>, Instant);

impl TrueTime {
    pub fn new() -> Self {
        Self(Arc::new(START.into()), Instant::now())
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub fn pass(&self, time: u64) {
        self.0.store(self.get() + time, Relaxed);
    }

    pub fn instant(&self) -> Instant {
        self.1 + Duration::from_micros(self.get())
    }
}

/// Its wall time is off by an amount that the simulation sets at will.
struct WildClock(TrueTime, Arc<AtomicI64>);

impl Clock for WildClock {
    fn now(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_micros(self.0.get().saturating_add_signed(self.1.load(Relaxed)))
    }

    fn monotonic(&self) -> Duration {
        Duration::from_micros(self.0.get())
    }
}

type RoundUnderWay = Pin<Box<dyn Future<Output = (Box<Holder>, Outcome)>>>;

pub struct Process {
    /// Its label, and the seed of its random numbers.
    pub name: u64,
    pub minter: Minter<Host>,
    /// The holder is here between rounds, and in `round` during one.
    holder: Option<Box<Holder>>,
    round: Option<RoundUnderWay>,
    handle: LeaseHandle,
    clock_error: Arc<AtomicI64>,
    sealed_at: Option<Tick>,
    last_id: u64,
    pub counts: Counts,
    /// Nothing in the process runs before this time.
    pub paused_until: u64,
    /// The holder waits for the store until this time.
    pub busy_until: u64,
}

impl Process {
    pub fn start(store: &Arc<WildStore>, time: &TrueTime, name: u64, window: u64, max_lead: u64) -> Self {
        let terms = Terms {
            namespace: namespace(store.inside().slots().len() as u64),
            pinned: None,
            window: Duration::from_micros(window),
            skew: Duration::from_micros(SKEW),
            max_skew: Duration::from_micros(MAX_SKEW),
            longest_silence: Duration::from_micros(LONGEST_SILENCE),
            label: name.to_string(),
        };
        let os = Arc::new(Os(time.clone(), Mutex::new(fastrand::Rng::with_seed(name))));
        let rules = Rules { max_lead: Micros(max_lead), ..Rules::new(GEOMETRY, 0) };
        Self::assemble(time, name, rules, |handle| Holder::new(store.clone(), os, handle, terms).unwrap())
    }

    /// A copy of its memory, if it is between rounds.
    pub fn copy(&self, time: &TrueTime, name: u64) -> Option<Self> {
        let holder = self.holder.as_ref().filter(|_| !self.is_sealed())?;
        let copy =
            Self::assemble(time, name, self.handle.rules, |handle| holder.copy(handle, name.to_string()));
        copy.handle.switch(Tick(self.reach(0).start), self.handle.grant());
        Some(Self { counts: self.counts, ..copy })
    }

    fn assemble(
        time: &TrueTime,
        name: u64,
        rules: Rules,
        holder: impl FnOnce(LeaseHandle) -> Holder,
    ) -> Self {
        let clock_error = Arc::new(AtomicI64::new(0));
        let base = BaseClock::new(WildClock(time.clone(), clock_error.clone()));
        let state = NodeState::without_grant(false);
        let handle = LeaseHandle::new(state.clone(), rules, base.clone());
        Self {
            name,
            minter: Minter::new(Host::new(base), Source::Clock, rules, state),
            holder: Some(Box::new(holder(handle.clone()))),
            round: None,
            handle,
            clock_error,
            sealed_at: None,
            last_id: 0,
            counts: Counts::default(),
            paused_until: 0,
            busy_until: 0,
        }
    }

    pub fn set_clock_error(&self, error: i64) {
        self.clock_error.store(error, Relaxed);
    }

    /// The time that its next ID would have.
    pub fn now(&self) -> u64 {
        self.handle.now().0
    }

    /// Runs the holder up to a call to the store, or through one. Returns the result if that ends its round.
    pub fn step(&mut self) -> Option<Outcome> {
        let round = self.round.get_or_insert_with(|| {
            let mut holder = self.holder.take().unwrap();
            self.sealed_at.into_iter().for_each(|end| holder.seal(end));
            Box::pin(async move {
                let outcome = holder.round().await;
                (holder, outcome)
            })
        });
        let Poll::Ready((holder, outcome)) = round.as_mut().poll(&mut Context::from_waker(Waker::noop()))
        else {
            return None;
        };
        (self.counts, self.round) = (holder.counts, None);
        self.holder = Some(holder);
        Some(outcome)
    }

    pub fn holder(&mut self) -> &mut Holder {
        self.holder.as_mut().expect("a round is in progress")
    }

    pub fn mint(&mut self, count: u64) -> Option<RangeInclusive<u64>> {
        let claim = self.minter.claim(Want::up_to(count), Turn::NEWCOMER).ok()?;
        assert!(claim.first > std::mem::replace(&mut self.last_id, claim.last), "IDs went back");
        Some(claim.first..=claim.last)
    }

    pub fn release(&mut self) {
        self.sealed_at = self.sealed_at.or(self.handle.seal());
    }

    pub fn is_sealed(&self) -> bool {
        self.minter.state.is_sealed()
    }

    pub fn node(&self) -> u64 {
        self.minter.grant().node
    }

    /// The ticks from `earliest` on that it has the right to open. None once it is sealed.
    pub fn reach(&self, earliest: u64) -> Range<u64> {
        earliest.max(GEOMETRY.tick_of(self.minter.state.word.load()) + 1)..self.minter.grant().end.0
    }
}
