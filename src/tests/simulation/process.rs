//! A simulated process: the shipped holder and minter, on clocks that the simulation sets.

use std::{
    ops::{Range, RangeInclusive},
    pin::Pin,
    sync::{
        Arc, LazyLock,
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
        holder::{Counts, Holder, Progress, Terms},
        record::NamespaceRecord,
    },
    mint::{
        handle::LeaseHandle,
        minter::Minter,
        queue::Turn,
        sequence::Want,
        state::NodeState,
        step::{Grant, Rules},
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
/// More than a third of any window, so that it is the margin that counts in a takeover.
pub const SKEW: u64 = 8 * TICK;
pub const MAX_SKEW: u64 = 3 * WINDOW;
pub const START: u64 = 1000 * WINDOW;

pub fn namespace(nodes: u64) -> NamespaceRecord {
    let max_window = Duration::from_micros(MAX_WINDOW);
    NamespaceRecord { layout: *LAYOUT, nodes: 0..=nodes - 1, block: 1, max_window, complete: true, nonce: 0 }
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

type TurnInProgress = Pin<Box<dyn Future<Output = (Box<Holder>, Progress)>>>;

pub struct Process {
    /// Tells processes apart, and seeds the holder.
    pub name: u64,
    pub minter: Minter<Host>,
    /// The holder is here between turns, and in `turn` during one.
    holder: Option<Box<Holder>>,
    turn: Option<TurnInProgress>,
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
        let clock_error = Arc::new(AtomicI64::new(0));
        let base = BaseClock::new(WildClock(time.clone(), clock_error.clone()));
        let state = NodeState::new(&GEOMETRY, Grant::expired(0), false);
        let rules = Rules { max_lead: Micros(max_lead), ..Rules::new(GEOMETRY, 0) };
        let handle = LeaseHandle::new(state.clone(), rules, base.clone());
        let terms = Terms {
            namespace: namespace(store.inside().slots().len() as u64),
            pinned: None,
            window: Duration::from_micros(window),
            skew: Duration::from_micros(SKEW),
            max_skew: Duration::from_micros(MAX_SKEW),
            // One label for all, as in containers that share a host name and a process ID.
            label: "app".into(),
        };
        let time = time.clone();
        let holder =
            Holder::new(store.clone(), Box::new(move || time.instant()), handle.clone(), terms, name);
        Self {
            name,
            minter: Minter::new(Host::new(base), Source::Clock, rules, state),
            holder: Some(Box::new(holder)),
            turn: None,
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

    /// Runs the holder up to a call to the store, or through one. Returns the result if that ends its turn.
    pub fn step(&mut self) -> Option<Progress> {
        let turn = self.turn.get_or_insert_with(|| {
            let mut holder = self.holder.take().unwrap();
            self.sealed_at.into_iter().for_each(|end| holder.release(end));
            Box::pin(async move {
                let progress = holder.turn().await;
                (holder, progress)
            })
        });
        let Poll::Ready((holder, progress)) = turn.as_mut().poll(&mut Context::from_waker(Waker::noop()))
        else {
            return None;
        };
        (self.counts, self.turn) = (holder.counts, None);
        self.holder = Some(holder);
        Some(progress)
    }

    pub fn holder(&mut self) -> &mut Holder {
        self.holder.as_mut().expect("a turn is in progress")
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
