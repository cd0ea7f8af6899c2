//! The generator's public calls. Each makes one attempt, and then fails or waits.

mod block;
mod build_error;
mod builder;
mod fill_error;
mod lease_async;
mod leasing;
mod local;
mod node_block;
mod shared;
mod stats;
mod tagged;
pub(crate) mod wait;

use std::{
    fmt,
    panic::{RefUnwindSafe, UnwindSafe},
    sync::Arc,
    time::Duration,
};

use self::shared::Shared;
pub use self::{
    block::Block,
    build_error::{BuildError, BuildErrorKind},
    builder::Builder,
    fill_error::FillError,
    local::Local,
    stats::Stats,
};
use crate::{
    Id, Layout, MintError,
    clock::host::Host,
    lease::keeper::Keeper,
    mint::{
        error::Refusal,
        minter::Minter,
        queue::Turn,
        sequence::Want,
        shortcut::{Miss, Shortcut},
    },
};

/// Mints unique IDs from any number of threads. A clone shares the state.
///
/// Its IDs increase strictly across all threads. The calls differ in what they do when the tick is used up:
///
/// | you need | sleeps | fails | waits in async code |
/// |---|---|---|---|
/// | one ID | [`next_id`](Self::next_id) | [`try_next_id`](Self::try_next_id) | [`next_id_async`](Self::next_id_async) |
/// | a slice of them | [`fill`](Self::fill) | [`try_fill`](Self::try_fill) | [`fill_async`](Self::fill_async) |
/// | up to a number of them | [`reserve`](Self::reserve) | [`try_reserve`](Self::try_reserve) | |
///
/// ```
/// let ids = snowmint::Generator::new(35)?;
/// let first = ids.next_id()?;
/// let second = std::thread::scope(|scope| scope.spawn(|| ids.next_id()).join().unwrap())?;
/// assert!(first < second);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Generator {
    /// Not behind the pointer, which would cost the common call a further wait for memory.
    shortcut: Shortcut,
    shared: Arc<Shared>,
}

impl Generator {
    /// A generator with the default settings and a node number from 0 to 1023, which no other running
    /// process may use.
    ///
    /// # Errors
    ///
    /// Those of [`Builder::build`].
    pub fn new(node: u64) -> Result<Self, BuildError> {
        Self::builder().build(node)
    }

    /// Settings for another layout, a lease and more.
    pub fn builder() -> Builder {
        Builder::default()
    }

    fn assemble(minter: Minter<Host>, layout: Layout, max_wait: Duration, keeper: Option<Keeper>) -> Self {
        Self { shortcut: minter.shortcut(), shared: Arc::new(Shared::new(minter, layout, max_wait, keeper)) }
    }

    /// The next ID. Waits, within `max_wait`, when the tick is used up or the lease has run out.
    ///
    /// # Errors
    ///
    /// If the wait would be longer than `max_wait`, or for another [`MintErrorKind`](crate::MintErrorKind).
    #[inline(always)]
    pub fn next_id(&self) -> Result<Id, MintError> {
        match self.shortcut.next(&self.shared.minter.machine) {
            Ok(id) => Ok(id.into()),
            Err(miss) => self.next_id_after(miss),
        }
    }

    #[cold]
    #[inline(never)]
    fn next_id_after(&self, miss: Miss) -> Result<Id, MintError> {
        self.mint_after(miss).or_else(|refusal| self.shared.wait(refusal, 1, |turn| self.mint_in_turn(turn)))
    }

    /// The next ID. Lock-free: it never waits, and makes no system call.
    ///
    /// ```
    /// let ids = snowmint::Generator::new(1)?;
    /// match ids.try_next_id() {
    ///     Ok(id) => assert_eq!(ids.layout().decode(id)?.node(), 1),
    ///     Err(error) => match error.retry_after() {
    ///         Some(wait) => println!("busy for {wait:?}"),
    ///         None => return Err(error.into()),
    ///     },
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// For any [`MintErrorKind`](crate::MintErrorKind), including where `next_id` would wait.
    #[inline(always)]
    pub fn try_next_id(&self) -> Result<Id, MintError> {
        self.mint().map_err(|refusal| self.shared.fail(refusal))
    }

    /// [`next_id`](Self::next_id) for async code: it waits through your runtime's `sleep`.
    ///
    /// Safe to cancel, since an ID is taken in the same poll that returns it.
    ///
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let ids = snowmint::Generator::new(1)?;
    /// let id = ids.next_id_async(tokio::time::sleep).await?;
    /// assert_eq!(ids.layout().decode(id)?.node(), 1);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// The same as `next_id`.
    pub async fn next_id_async<F: Future>(&self, sleep: impl FnMut(Duration) -> F) -> Result<Id, MintError> {
        match self.mint() {
            Ok(id) => Ok(id),
            Err(refusal) => self.shared.wait_async(refusal, 1, sleep, |turn| self.mint_in_turn(turn)).await,
        }
    }

    /// Up to `count` IDs from one compare-and-swap. Waits as `next_id` does.
    ///
    /// A batch lies within one tick, so it may be shorter than asked. It is empty only for a count of 0.
    ///
    /// ```
    /// let ids = snowmint::Generator::new(1)?;
    /// let batch = ids.reserve(500)?;
    /// assert!((1..=500).contains(&batch.len()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The same as `next_id`.
    #[inline]
    pub fn reserve(&self, count: usize) -> Result<Block, MintError> {
        let attempt = |turn| self.batch(count, turn);
        self.batch(count, Turn::NEWCOMER).or_else(|refusal| self.shared.wait(refusal, count as u64, attempt))
    }

    /// [`reserve`](Self::reserve), lock-free and without waiting.
    ///
    /// ```
    /// use snowmint::{Generator, ManualClock};
    ///
    /// let ids = Generator::builder().clock(ManualClock::new(std::time::SystemTime::now())).build(1)?;
    /// assert_eq!(ids.try_reserve(5000)?.len(), 4096);
    /// assert!(ids.try_reserve(1).unwrap_err().retry_after().is_some());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The same as [`try_next_id`](Self::try_next_id).
    #[inline]
    pub fn try_reserve(&self, count: usize) -> Result<Block, MintError> {
        self.batch(count, Turn::NEWCOMER).map_err(|refusal| self.shared.fail(refusal))
    }

    /// Fills a slice of any length with increasing IDs, waiting for as many ticks as that takes.
    ///
    /// ```
    /// let ids = snowmint::Generator::new(1)?;
    /// let mut keys = vec![snowmint::Id::default(); 10_000];
    /// ids.fill(&mut keys)?;
    /// assert!(keys.is_sorted());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Where `next_id` would fail. The error says how much was filled.
    pub fn fill(&self, ids: &mut [Id]) -> Result<(), FillError> {
        fill_from(ids, |count| self.reserve(count))
    }

    /// [`fill`](Self::fill), lock-free and without waiting: it writes the IDs that can be had now.
    ///
    /// ```
    /// use snowmint::{Generator, Id, ManualClock};
    ///
    /// let ids = Generator::builder().clock(ManualClock::new(std::time::SystemTime::now())).build(1)?;
    /// let mut keys = vec![Id::default(); 5000];
    /// let stopped = ids.try_fill(&mut keys).unwrap_err();
    /// assert_eq!(stopped.filled(), 4096); // one tick's worth; try again for `keys[4096..]`
    /// assert!(stopped.mint_error().retry_after().is_some());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Where [`try_next_id`](Self::try_next_id) would fail. The error says how much was filled.
    pub fn try_fill(&self, ids: &mut [Id]) -> Result<(), FillError> {
        fill_from(ids, |count| self.try_reserve(count))
    }

    /// [`fill`](Self::fill) for async code: it waits through your runtime's `sleep`.
    ///
    /// If it is cancelled, the IDs written so far are valid, and the rest of the slice is untouched.
    ///
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let ids = snowmint::Generator::new(1)?;
    /// let mut keys = vec![snowmint::Id::default(); 10_000];
    /// ids.fill_async(&mut keys, tokio::time::sleep).await?;
    /// assert!(keys.is_sorted_by(|a, b| a < b));
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// The same as `fill`.
    pub async fn fill_async<F: Future>(
        &self,
        ids: &mut [Id],
        mut sleep: impl FnMut(Duration) -> F,
    ) -> Result<(), FillError> {
        let mut filled = 0;
        while let count @ 1.. = ids.len() - filled {
            let attempt = |turn| self.batch(count, turn);
            let batch = match attempt(Turn::NEWCOMER) {
                Ok(batch) => Ok(batch),
                Err(refusal) => self.shared.wait_async(refusal, count as u64, &mut sleep, attempt).await,
            };
            filled += batch.map_err(|cause| FillError { filled, cause })?.write_to(&mut ids[filled..]);
        }
        Ok(())
    }

    /// A handle for one thread, which takes IDs in bulk and so seldom meets other threads. See [`Local`].
    pub fn local(&self) -> Local {
        Local::new(self.clone())
    }

    /// The layout, to decode this generator's IDs with.
    pub fn layout(&self) -> &Layout {
        &self.shared.layout
    }

    /// Counters and health. Keeping them costs nothing on a call that gets its ID at once.
    pub fn stats(&self) -> Stats {
        Stats::of(&self.shared)
    }

    /// One ID, without waiting.
    #[inline(always)]
    fn mint(&self) -> Result<Id, Refusal> {
        match self.shortcut.next(&self.shared.minter.machine) {
            Ok(id) => Ok(id.into()),
            Err(miss) => self.mint_after(miss),
        }
    }

    #[cold]
    #[inline(never)]
    fn mint_after(&self, miss: Miss) -> Result<Id, Refusal> {
        self.shared.minter.next_after(&self.shortcut, miss).map(Id::from)
    }

    fn mint_in_turn(&self, turn: Turn) -> Result<Id, Refusal> {
        self.shared.minter.claim(Want::ONE, turn).map(|claim| claim.first.into())
    }

    #[inline(always)]
    fn batch(&self, count: usize, turn: Turn) -> Result<Block, Refusal> {
        let minter = &self.shared.minter;
        if count == 0 {
            return Ok(Block::empty(minter.rules.sequence));
        }
        match self.shortcut.next_run(&minter.machine, count as u64 - 1) {
            Ok(first) => Ok(Block::of_run(first, count as u64, minter.rules.sequence)),
            Err(_) => self.claim_batch(count, turn),
        }
    }

    #[inline(never)]
    fn claim_batch(&self, count: usize, turn: Turn) -> Result<Block, Refusal> {
        let minter = &self.shared.minter;
        minter.claim(Want::up_to(count as u64), turn).map(|claim| Block::new(claim, minter.rules.sequence))
    }
}

fn fill_from(
    ids: &mut [Id],
    mut reserve: impl FnMut(usize) -> Result<Block, MintError>,
) -> Result<(), FillError> {
    let mut filled = 0;
    while filled < ids.len() {
        let batch = reserve(ids.len() - filled).map_err(|cause| FillError { filled, cause })?;
        filled += batch.write_to(&mut ids[filled..]);
    }
    Ok(())
}

// A panic in a user's clock or store cannot leave the word half-written.
impl RefUnwindSafe for Generator {}
impl UnwindSafe for Generator {}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Generator")
            .field("node", &self.shared.minter.grant().node)
            .field("layout", self.layout())
            .finish_non_exhaustive()
    }
}
