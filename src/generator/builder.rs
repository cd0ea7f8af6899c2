//! A generator's settings, and starting one from them.

use std::{any::Any, fmt, sync::Arc, thread, time::Duration};

use super::{
    BuildError, Generator, MintError,
    backoff::Backoff,
    build_error::Problem,
    minter::Minter,
    registry,
    shared::Tenancy,
    step::{Grant, Rules},
    word::Word,
};
use crate::{
    Clock, Id, Layout, SystemClock,
    clock::{
        reading::micros_of,
        source::{Choice, Source},
    },
};

/// The first build blocks for `max_lead`, so it needs a bound.
const LONGEST_LEAD: Duration = Duration::from_secs(60);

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
    pub(crate) layout: Option<Layout>,
    pub(crate) max_lead: Duration,
    max_wait: Option<Duration>,
    max_rollback: Option<Duration>,
    spread: bool,
    ticker: bool,
    after: Option<Id>,
    clock: Choice,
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
    pub fn max_lead(mut self, max_lead: Duration) -> Self {
        self.max_lead = max_lead;
        self
    }

    /// How long a call waits for a tick or a lease renewal. Default: 1 s or two ticks, whichever is longer.
    ///
    /// The time starts anew when the awaited tick came and other threads drained it, so load alone causes
    /// no error. A wait that is known to be longer fails at once.
    pub fn max_wait(mut self, max_wait: Duration) -> Self {
        self.max_wait = Some(max_wait);
        self
    }

    /// Refuse to mint while the wall clock is more than `limit` behind after a step back.
    ///
    /// Minting resumes by itself as the gap closes. By default a step back is ridden out, which is just as
    /// safe: use this if you treat it as an incident. The gap is measured against the generator's own time,
    /// so a step of less than a tenth of the time since the last call is not seen.
    pub fn refuse_rollback(mut self, limit: Duration) -> Self {
        self.max_rollback = Some(limit);
        self
    }

    /// Start quiet ticks at a pseudo-random sequence number, so that `id % n` is even. Default: false.
    ///
    /// The start lies in the lowest quarter of the sequence. After a tick that was more than half used it
    /// is 0, so capacity under load is unchanged.
    pub fn spread_sequence(mut self, spread: bool) -> Self {
        self.spread = spread;
        self
    }

    /// Learn that a tick has passed from a background thread, not from the CPU's counter. Default: false.
    ///
    /// Calls get about twice as fast. Times lag by as long as the OS delays that thread, and threads
    /// that collide back off for longer. There is one thread for the process, and it sleeps while nothing is
    /// minted. This has no effect on a clock of your own.
    pub fn ticker(mut self, ticker: bool) -> Self {
        self.ticker = ticker;
        self
    }

    /// Make every ID greater than this one, which may be any node's.
    ///
    /// Give it the largest stored ID to restart safely on a clock that went back, or to take over from
    /// another generator.
    pub fn after(mut self, id: Id) -> Self {
        self.after = self.after.max(Some(id));
        self
    }

    /// Use this clock. Default: the CPU's counter, anchored to the OS clock.
    ///
    /// On any clock but [`SystemClock`], the generator shares its state with its clones alone, and nothing
    /// guards against a second generator with the same node.
    pub fn clock(mut self, clock: impl Clock) -> Self {
        let is_system = (&clock as &dyn Any).is::<SystemClock>();
        self.clock = if is_system { Choice::System } else { Choice::User(Arc::new(clock)) };
        self
    }

    /// A generator with a fixed node number, which no other running process may use.
    ///
    /// The first build for a node and layout blocks for `max_lead`, 2 ms and up to a tick, so that an
    /// immediate restart repeats nothing. Later ones share its state and return at once.
    ///
    /// # Errors
    ///
    /// If the node does not fit; the clock is outside the layout's range; the `after` ID is further ahead
    /// than `max_wait` and `max_lead` cover; `max_lead` is above 60 s or above the first build's; or this
    /// process was forked from one that uses the node.
    pub fn build(self, node: u64) -> Result<Generator, BuildError> {
        let layout = self.layout.unwrap_or_default();
        layout.check_node(node)?;
        let plan = self.plan(layout)?;
        let (word, floor) = if plan.source.is_real() {
            registry::word_for(&plan.rules, node, plan.source.now().micros).map_err(BuildError)?
        } else {
            (Arc::new(Word::new(&layout.geometry, Grant::forever(&layout.geometry, node))), None)
        };
        let minter = plan.minter(word);
        if let Some(floor) = floor {
            sleep_through(&minter, floor);
        }
        Ok(plan.generator(minter, None))
    }

    /// Checks the settings against the layout and the clock, and changes nothing.
    pub(crate) fn plan(self, layout: Layout) -> Result<Plan, BuildError> {
        if self.max_lead > LONGEST_LEAD {
            return Err(BuildError(Problem::LongLead { asked: self.max_lead, limit: LONGEST_LEAD }));
        }
        let rules = Rules {
            geometry: layout.geometry,
            max_lead: micros_of(self.max_lead),
            max_rollback: self.max_rollback.map_or(u64::MAX, micros_of),
            spread: self.spread,
        };
        let max_wait = self.max_wait.unwrap_or(Duration::from_secs(1).max(2 * layout.tick()));
        let source = Source::new(self.clock, self.ticker);
        let now = source.now().micros;
        let now_tick =
            rules.tick_at(now).map_err(|refusal| BuildError(Problem::Clock(MintError(refusal))))?;
        let mut after_tick = None;
        if let Some(id) = self.after {
            let (tick, time) = layout.decode(id).map(|parts| (parts.tick(), parts.time()))?;
            let gap = Duration::from_micros(rules.start_micros(tick + 1).saturating_sub(now));
            let limit = max_wait.saturating_add(self.max_lead);
            if tick > now_tick && gap > limit {
                return Err(BuildError(Problem::AfterIsAhead { id, time, gap, limit }));
            }
            after_tick = Some(tick);
        }
        Ok(Plan { layout, rules, source, max_wait, after_tick })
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
            .field("after", &self.after)
            .finish_non_exhaustive()
    }
}

/// Checked settings, which lack only a word and a node.
pub(crate) struct Plan {
    layout: Layout,
    rules: Rules,
    source: Source,
    max_wait: Duration,
    after_tick: Option<u64>,
}

impl Plan {
    pub(crate) fn minter(&self, word: Arc<Word>) -> Minter<Source> {
        let backoff = if self.source.has_ticker() { Backoff::LONG } else { Backoff::BRIEF };
        let minter = Minter::new(self.source.clone(), self.rules, word, backoff);
        if let Some(tick) = self.after_tick {
            minter.skip_through(tick);
        }
        minter
    }

    pub(crate) fn generator(self, minter: Minter<Source>, tenancy: Option<Box<dyn Tenancy>>) -> Generator {
        Generator::from_parts(minter, self.layout, self.max_wait, tenancy)
    }
}

/// Returns once `tick` is over. For real clocks, which always advance.
pub(crate) fn sleep_through(minter: &Minter<Source>, tick: u64) {
    let end = minter.rules.start_micros(tick + 1);
    while let left @ 1.. = end.saturating_sub(minter.source.now().micros) {
        thread::sleep(Duration::from_micros(left));
    }
}
