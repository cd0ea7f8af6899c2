//! A per-thread handle that mints from batches.

use std::{
    fmt,
    panic::{RefUnwindSafe, UnwindSafe},
    time::Duration,
};

use super::{Block, Generator};
use crate::{
    Id, MintError,
    clock::{
        beat::Beat,
        host::Host,
        machine::Machine,
        source::{DEFAULT_TRUST, Source},
        ticker::BEAT,
        units::Micros,
    },
    mint::{
        error::Refusal,
        minter::{Minter, Moment},
        queue::Turn,
        sequence::Want,
        ticks::Tick,
    },
};

/// Equals no mark of the beat.
const NO_MARK: u64 = u64::MAX;
/// One batch is at most this share of a tick, and a busy handle leaves the same share to others.
const SHARE_OF_TICK: u64 = 64;
/// Larger batches are no faster.
const LARGEST_BATCH: u64 = 8192;

/// A handle for one thread, from [`Generator::local`]. It reserves a batch of IDs at a time, and
/// hands them out without writing to memory that other threads use.
///
/// Its IDs increase, and are unique among all IDs of the generator. Within a tick they are not ordered
/// against other handles' IDs. A batch is dropped when its tick has passed. Each tick begins with a
/// batch of one ID and doubles from there, so a quiet handle takes no more than it uses.
///
/// ```
/// let ids = snowmint::Generator::new(7)?;
/// let mut local = ids.local();
/// let worker = std::thread::spawn(move || local.next_id());
/// assert_ne!(worker.join().unwrap()?, ids.next_id()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Local {
    stock: Stock,
    generator: Generator,
}

/// The IDs in hand, and what tells whether they may still be handed out. That takes no look at the word's cache
/// line, which other threads write to.
struct Stock {
    batch: Block,
    /// The beat's mark when the batch was last checked. A release or a fork changes it, with or without a ticker.
    mark: u64,
    /// With the ticker, the batch is good until that mark changes, and this is a copy of it. Else `NO_MARK`.
    ticker_mark: u64,
    /// With the counter, it is good for `good_for` after the counter's microseconds stood at `checked_at`.
    checked_at: u64,
    good_for: Micros,
    /// The tick of `batch`, and how many IDs this handle has drawn in it.
    tick: Tick,
    drawn: u64,
}

impl Local {
    pub(super) fn new(generator: Generator) -> Self {
        let stock = Stock {
            batch: Block::empty(generator.shared.minter.rules.sequence),
            mark: NO_MARK,
            ticker_mark: NO_MARK,
            checked_at: 0,
            good_for: Micros::ZERO,
            tick: Tick(0),
            drawn: 0,
        };
        Self { stock, generator }
    }

    /// The next ID, waiting as [`Generator::next_id`] does.
    ///
    /// # Errors
    ///
    /// The same as [`Generator::next_id`].
    #[inline]
    pub fn next_id(&mut self) -> Result<Id, MintError> {
        match self.take_fresh() {
            Some(id) => Ok(id),
            None => self.refill_waiting(),
        }
    }

    /// The next ID, without waiting.
    ///
    /// # Errors
    ///
    /// The same as [`Generator::try_next_id`].
    #[inline]
    pub fn try_next_id(&mut self) -> Result<Id, MintError> {
        match self.take_fresh() {
            Some(id) => Ok(id),
            None => self.refill().map_err(|refusal| self.generator.shared.fail(refusal)),
        }
    }

    /// The next ID, waiting through your runtime's `sleep` as [`Generator::next_id_async`] does.
    ///
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let mut local = snowmint::Generator::new(1)?.local();
    /// let first = local.next_id_async(tokio::time::sleep).await?;
    /// assert!(first < local.next_id_async(tokio::time::sleep).await?);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// The same as [`Generator::next_id`].
    pub async fn next_id_async<F: Future>(
        &mut self,
        sleep: impl FnMut(Duration) -> F,
    ) -> Result<Id, MintError> {
        let refusal = match self.take_fresh().map_or_else(|| self.refill(), Ok) {
            Ok(id) => return Ok(id),
            Err(refusal) => refusal,
        };
        let shared = &self.generator.shared;
        shared.wait_async(refusal, 1, sleep, |turn| self.stock.refill(&shared.minter, turn)).await
    }

    #[inline]
    fn take_fresh(&mut self) -> Option<Id> {
        let (stock, mark) = (&mut self.stock, BEAT.mark());
        let is_good = mark == stock.ticker_mark || (mark == stock.mark && stock.is_in_time(&self.generator));
        if is_good { stock.batch.next_in_run() } else { None }
    }

    #[cold]
    fn refill_waiting(&mut self) -> Result<Id, MintError> {
        self.refill().or_else(|refusal| {
            let shared = &self.generator.shared;
            shared.wait(refusal, 1, |turn| self.stock.refill(&shared.minter, turn))
        })
    }

    #[cold]
    fn refill(&mut self) -> Result<Id, Refusal> {
        self.stock.refill(&self.generator.shared.minter, Turn::NEWCOMER)
    }
}

impl Stock {
    #[inline(always)]
    fn is_in_time(&self, generator: &Generator) -> bool {
        let Source::Counter(counter) = &generator.shortcut.source else { return false };
        let count = generator.shared.minter.machine.count(counter.is_register);
        counter.micros(count).wrapping_sub(self.checked_at) < self.good_for.0
    }

    fn refill(&mut self, minter: &Minter<Host>, turn: Turn) -> Result<Id, Refusal> {
        // Read before the word is, so that a release which this call misses changes the mark afterwards.
        let mark = BEAT.mark();
        let moment @ Moment { now, reading } = minter.moment()?;
        let left_of = |tick: Tick| minter.rules.ticks.start(tick.next()).since(now.time);
        if left_of(self.tick) == Micros::ZERO
            || now.rollback > minter.rules.max_rollback
            || minter.state.is_sealed()
        {
            (self.batch, self.drawn) = (Block::empty(minter.rules.sequence), 0);
        }
        let id = loop {
            match self.batch.next() {
                Some(id) => break id,
                None => self.draw(minter, moment, turn)?,
            }
        };
        let is_ticking = matches!(minter.source, Source::Ticker) && Beat::time_in(mark).is_some();
        (self.mark, self.ticker_mark) = (mark, if is_ticking { mark } else { NO_MARK });
        self.checked_at = reading.wall.0.wrapping_sub(reading.offset);
        self.good_for = left_of(self.tick).min(DEFAULT_TRUST);
        Ok(id)
    }

    fn draw(&mut self, minter: &Minter<Host>, moment: Moment, turn: Turn) -> Result<(), Refusal> {
        let share = (minter.rules.sequence.last + 1) / SHARE_OF_TICK;
        let count = self.drawn.min(share).clamp(1, LARGEST_BATCH);
        // A handle that has waited takes the ID that was kept for it, however busy it was before.
        let is_busy = self.drawn > share && turn == Turn::NEWCOMER;
        let claim = minter.claim_at(moment, Want { count, spare: if is_busy { share } else { 0 } }, turn)?;
        let tick = minter.rules.tick_of(claim.first);
        self.batch = Block::new(claim, minter.rules.sequence);
        self.drawn = self.batch.len() as u64 + if tick == self.tick { self.drawn } else { 0 };
        self.tick = tick;
        Ok(())
    }
}

impl RefUnwindSafe for Local {}
impl UnwindSafe for Local {}

impl fmt::Debug for Local {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Local").field("generator", &self.generator).finish_non_exhaustive()
    }
}
