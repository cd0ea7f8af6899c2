//! A generator's settings, and starting one from them.

use std::{fmt, ops::RangeInclusive, time::Duration};

use super::{BuildError, Generator, build_error::Problem, node_block::block_bits, wait};
use crate::{
    Clock, Id, Layout, MintError, SystemClock,
    clock::{
        host::{self, BaseClock, Host},
        source::{DEFAULT_TRUST, Source},
        ticker,
        units::{Micros, Time},
    },
    mint::{
        minter::Minter,
        registry,
        state::{NodeState, SharedState},
        step::{Grant, Rules},
        ticks::Tick,
    },
    sys::time::IS_NATIVE,
};

/// The first build blocks for `max_lead`, so it needs a bound.
const LONGEST_LEAD: Duration = Duration::from_secs(60);
/// From the default to what a restart can be asked to wait for.
const TRUSTS: RangeInclusive<Duration> = DEFAULT_TRUST.duration()..=Duration::from_secs(1);

/// Settings for a [`Generator`], from [`Generator::builder`].
///
/// ```
/// use snowmint::{Generator, Layout};
/// use std::time::Duration;
///
/// let ids = Generator::builder()
///     .layout(Layout::TWITTER)
///     .max_lead(Duration::from_millis(20))
///     .build(378)?;
/// assert_eq!(ids.layout().decode(ids.next_id()?)?.node(), 378);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
#[must_use = "a builder does nothing until `build` or `lease`"]
pub struct Builder {
    pub(super) layout: Option<Layout>,
    pub(super) max_lead: Duration,
    has_unbounded_lead: bool,
    max_wait: Option<Duration>,
    max_rollback: Option<Duration>,
    spread: bool,
    ticker: bool,
    trust: Option<Duration>,
    after: Option<Id>,
    clock: Option<BaseClock>,
}

impl Builder {
    /// The layout. Default: [`Layout::DEFAULT`], or with a lease the namespace's.
    pub fn layout(mut self, layout: Layout) -> Self {
        self.layout = Some(layout);
        self
    }

    /// When a tick's sequence is used up, borrow ticks up to this far ahead instead of waiting.
    ///
    /// That absorbs bursts, and IDs then carry times up to this far in the future. Default: zero.
    /// At most 60 s. With a lease it must be below the window, and no more than half the window is used.
    ///
    /// ```
    /// use snowmint::{Generator, ManualClock};
    /// use std::time::{Duration, SystemTime};
    ///
    /// let stopped = ManualClock::new(SystemTime::now());
    /// let ids = Generator::builder().clock(stopped).max_lead(Duration::from_millis(2)).build(1)?;
    /// assert_eq!(std::iter::from_fn(|| ids.try_next_id().ok()).count(), 3 * 4096);
    /// assert_eq!(ids.stats().borrowed_ticks(), 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn max_lead(mut self, max_lead: Duration) -> Self {
        self.max_lead = max_lead;
        self
    }

    /// How long a call waits for a tick or a lease renewal. Default: 1 s or two ticks, whichever is longer.
    ///
    /// The [guarantees](crate::guarantees#how-long-a-call-waits) say how that time is counted.
    ///
    /// ```
    /// use snowmint::{Generator, ManualClock, MintErrorKind};
    /// use std::time::{Duration, SystemTime};
    ///
    /// let stopped = ManualClock::new(SystemTime::now());
    /// let ids = Generator::builder().clock(stopped).max_wait(Duration::from_millis(5)).build(1)?;
    /// ids.reserve(4096)?; // the whole tick, and the next never comes
    /// assert_eq!(ids.next_id().unwrap_err().kind(), MintErrorKind::Exhausted);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn max_wait(mut self, max_wait: Duration) -> Self {
        self.max_wait = Some(max_wait);
        self
    }

    /// Refuse to mint while the wall clock is more than `limit` behind after a step back.
    ///
    /// Minting resumes by itself as the gap closes. By default a step back is ridden out, which is just as
    /// safe: use this if you treat it as an incident. A call that asks the OS for the time, as one does every
    /// 2 ms, then takes the slow path, on every generator of this node, until the process ends.
    /// The [guarantees](crate::guarantees#the-clock) say which steps are seen.
    ///
    /// ```
    /// use snowmint::{Generator, ManualClock, MintErrorKind};
    /// use std::time::{Duration, SystemTime};
    ///
    /// let now = SystemTime::now();
    /// let clock = ManualClock::new(now);
    /// let ids = Generator::builder().clock(clock.clone()).refuse_rollback(Duration::from_secs(1)).build(1)?;
    /// ids.next_id()?;
    /// clock.set(now - Duration::from_secs(60));
    /// assert_eq!(ids.next_id().unwrap_err().kind(), MintErrorKind::Rollback);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn refuse_rollback(mut self, limit: Duration) -> Self {
        self.max_rollback = Some(limit);
        self
    }

    /// Start quiet ticks at a pseudo-random sequence number, so that `id % n` spreads IDs evenly over shards.
    /// That needs a layout whose lowest field is the sequence. Default: false.
    ///
    /// The start lies in the lowest quarter of the sequence. After a tick that was more than half used it
    /// is 0, so capacity under load is unchanged.
    ///
    /// ```
    /// use snowmint::{Generator, ManualClock};
    /// use std::{collections::HashSet, time::{Duration, SystemTime}};
    ///
    /// let clock = ManualClock::new(SystemTime::now());
    /// let ids = Generator::builder().clock(clock.clone()).spread_sequence(true).build(1)?;
    /// let mut shards = HashSet::new();
    /// for _ in 0..200 {
    ///     clock.advance(Duration::from_secs(1));
    ///     shards.insert(ids.next_id()?.to_u64() % 4);
    /// }
    /// assert_eq!(shards.len(), 4); // without it, every one of these IDs is in shard 0
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn spread_sequence(mut self, spread: bool) -> Self {
        self.spread = spread;
        self
    }

    /// Believe the processor's counter for this long before asking the OS for the time again. From 2 ms, the
    /// default, up to 1 s.
    ///
    /// For pipelines that want neither a call to the OS's clock nor a thread. After a suspend or a step of the
    /// wall clock, IDs carry the old time for up to this long, and a fixed node's first build blocks as long. The
    /// [guarantees](crate::guarantees#the-clock) say more.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let ids = snowmint::Generator::builder().trust_counter(Duration::from_millis(100)).build(1)?;
    /// assert!(ids.next_id()? < ids.next_id()?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn trust_counter(mut self, span: Duration) -> Self {
        self.trust = Some(span);
        self
    }

    /// Take the time from a background thread, not from the processor's counter. Default: false.
    ///
    /// Calls that follow each other closely get faster. Times lag by as long as the OS delays that thread. There is
    /// one thread for the process, and it rests while nothing is minted. This has no effect on a clock of your own.
    ///
    /// ```
    /// let ids = snowmint::Generator::builder().ticker(true).build(1)?;
    /// assert!(ids.next_id()? < ids.next_id()?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn ticker(mut self, ticker: bool) -> Self {
        self.ticker = ticker;
        self
    }

    /// Make every ID greater than this one, which may be any node's.
    ///
    /// Give it the largest stored ID to restart safely on a clock that went back, or to take over from
    /// another generator. Calls wait until the clock has passed it. Other generators are not affected.
    ///
    /// ```
    /// use snowmint::{Generator, Layout, Timestamp};
    ///
    /// let largest_stored = Layout::DEFAULT.compose(Timestamp::now(), 1023, 4095)?;
    /// let ids = Generator::builder().after(largest_stored).build(1)?;
    /// assert!(ids.next_id()? > largest_stored);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn after(mut self, id: Id) -> Self {
        self.after = self.after.max(Some(id));
        self
    }

    /// Use this clock. Default: the processor's counter, anchored to the OS clock.
    ///
    /// On any clock but [`SystemClock`](crate::SystemClock), the generator shares its state with its clones
    /// alone, and nothing guards against a second generator with the same node. [`Clock`] has an example.
    pub fn clock(mut self, clock: impl Clock) -> Self {
        self.clock = Some(BaseClock::new(clock));
        self
    }

    /// A generator with a fixed node number, which no other running process may use.
    ///
    /// The first build for a node and layout blocks for `max_lead`, `trust_counter` and up to a tick, so that
    /// an immediate restart repeats nothing. Later ones share its state and return at once.
    ///
    /// # Errors
    ///
    /// If the node does not fit; the clock is outside the layout's range; the `after` ID is further ahead
    /// than `max_wait` and `max_lead` cover; `max_lead` or `trust_counter` is out of range or above the first
    /// build's; this process holds a lease on the node or has used it in a block; or it was forked from one that uses it.
    pub fn build(self, node: u64) -> Result<Generator, BuildError> {
        self.build_nodes(node..=node)
    }

    /// A generator with a block of fixed node numbers, and so with the capacity of them all.
    ///
    /// The block must be *aligned*: its size is a power of two, and its first node a multiple of that size.
    /// IDs keep the layout and increase strictly, and each decodes to one node of the block.
    ///
    /// ```
    /// let ids = snowmint::Generator::builder().build_nodes(8..=15)?;
    /// let block = ids.reserve(30_000)?; // one node has 4,096 IDs a millisecond
    /// assert_eq!(block.len(), 30_000);
    /// assert!(block.map(|id| ids.layout().decode(id).unwrap().node()).all(|node| (8..=15).contains(&node)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`build`](Self::build); if the block is not aligned; or if this process has used some of
    /// its nodes, but not as this same block.
    pub fn build_nodes(self, nodes: RangeInclusive<u64>) -> Result<Generator, BuildError> {
        let (layout, node) = (self.layout.unwrap_or_default(), *nodes.start());
        let block_bits = block_bits(&layout, &nodes)?;
        let clock = self.base_clock();
        let rules = self.rules(&layout, block_bits, clock.wall())?;
        let (state, floor) = if clock.is_real {
            registry::enter_fixed(&rules, self.trust(), node, &clock)
                .map_err(|conflict| BuildError(Problem::Conflict { nodes, conflict }))?
        } else {
            (NodeState::new(&layout.geometry, Grant::forever(&layout.geometry, node), false), None)
        };
        let generator =
            Generator::assemble(self.minter(rules, state), layout, self.wait_limit(&layout), None);
        if let Some(floor) = floor {
            wait::until_tick(&generator.shared.minter, floor);
        }
        Ok(generator)
    }

    /// Lets the generator borrow ticks to the end of the layout, for a clock that stands still.
    pub(crate) fn unbounded_lead(mut self) -> Self {
        self.has_unbounded_lead = true;
        self
    }

    pub(super) fn base_clock(&self) -> BaseClock {
        self.clock.clone().unwrap_or_else(|| BaseClock::new(SystemClock))
    }

    fn trust(&self) -> Micros {
        self.trust.map_or(DEFAULT_TRUST, Micros::of)
    }

    pub(super) fn minter(&self, rules: Rules, state: SharedState) -> Minter<Host> {
        let clock = self.base_clock();
        // The ticker beats in real time, which says nothing about a user's clock.
        let source = if IS_NATIVE && self.ticker && clock.is_real && ticker::start() {
            Source::Ticker
        } else if IS_NATIVE && self.clock.is_none() {
            host::counter(self.trust()).map_or(Source::Clock, Source::Counter)
        } else {
            Source::Clock
        };
        Minter::new(Host::new(clock), source, rules, state)
    }

    pub(super) fn wait_limit(&self, layout: &Layout) -> Duration {
        self.max_wait.unwrap_or(Duration::from_secs(1).max(2 * layout.tick()))
    }

    /// Checks the settings against the layout and the clock.
    pub(super) fn rules(&self, layout: &Layout, block_bits: u8, now: Time) -> Result<Rules, BuildError> {
        if self.max_lead > LONGEST_LEAD {
            return Err(BuildError(Problem::LongLead { asked: self.max_lead, limit: LONGEST_LEAD }));
        }
        if let Some(asked) = self.trust.filter(|span| !TRUSTS.contains(span)) {
            return Err(BuildError(Problem::Trust { asked, limits: TRUSTS }));
        }
        let mut rules = Rules {
            max_lead: if self.has_unbounded_lead { Micros::MAX } else { Micros::of(self.max_lead) },
            max_rollback: self.max_rollback.map_or(Micros::MAX, Micros::of),
            spread: self.spread,
            ..Rules::new(layout.geometry, block_bits)
        };
        let due = rules.due(now).map_err(|refusal| BuildError(Problem::Clock(MintError(refusal))))?;
        if let Some(id) = self.after {
            let (tick, time) = layout.decode(id).map(|parts| (Tick(parts.tick()), parts.time()))?;
            rules.first_tick = tick.next();
            let gap = rules.ticks.start(rules.first_tick).since(now).duration();
            let limit = self.wait_limit(layout).saturating_add(self.max_lead);
            if tick > due && gap > limit {
                return Err(BuildError(Problem::AfterIsAhead { id, time, gap, limit }));
            }
        }
        Ok(rules)
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("layout", &self.layout)
            .field("max_lead", &self.max_lead)
            .field("max_wait", &self.max_wait)
            .field("refuse_rollback", &self.max_rollback)
            .field("spread_sequence", &self.spread)
            .field("ticker", &self.ticker)
            .field("trust_counter", &self.trust)
            .field("after", &self.after)
            .finish_non_exhaustive()
    }
}
