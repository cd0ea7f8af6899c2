//! The generator's public calls.

pub(crate) mod backoff;
mod block;
mod build_error;
pub(crate) mod builder;
pub(crate) mod error;
mod local;
pub(crate) mod minter;
mod registry;
pub(crate) mod shared;
mod stats;
pub(crate) mod step;
pub(crate) mod wait;
pub(crate) mod word;

use std::{
    fmt,
    panic::{RefUnwindSafe, UnwindSafe},
    sync::{Arc, atomic::AtomicU64},
    time::Duration,
};

pub use self::{
    block::Block,
    build_error::{BuildError, BuildErrorKind},
    builder::Builder,
    error::{FillError, MintError, MintErrorKind},
    local::Local,
    stats::Stats,
};
use self::{
    minter::Minter,
    shared::{Shared, Tenancy},
    step::{Claim, SEALED, Want},
    word::Miss,
};
use crate::{Id, Layout, clock::source::Source};

/// Mints unique IDs from any number of threads. A clone shares the state.
///
/// IDs from [`next_id`](Self::next_id), [`try_next_id`](Self::try_next_id), [`reserve`](Self::reserve)
/// and [`fill`](Self::fill) increase strictly across all threads.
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
    pub(crate) shared: Arc<Shared>,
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

    fn from_parts(
        minter: Minter<Source>,
        layout: Layout,
        max_wait: Duration,
        tenancy: Option<Box<dyn Tenancy>>,
    ) -> Self {
        let (waits, logged_word) = (AtomicU64::new(0), AtomicU64::new(SEALED));
        Self { shared: Arc::new(Shared { minter, tenancy, layout, max_wait, waits, logged_word }) }
    }

    /// The next ID. Waits, within `max_wait`, when the tick is used up or the lease has run out.
    ///
    /// # Errors
    ///
    /// If the wait would be longer than `max_wait`, or for another [`MintErrorKind`].
    #[inline]
    pub fn next_id(&self) -> Result<Id, MintError> {
        match self.shared.minter.try_one() {
            Ok(id) => Ok(id.into()),
            Err(miss) => self.next_id_slowly(miss),
        }
    }

    #[cold]
    fn next_id_slowly(&self, miss: Miss) -> Result<Id, MintError> {
        self.claim_waiting(Want::ONE, Some(miss)).map(|claim| claim.first.into())
    }

    /// The next ID. Lock-free, and never waits.
    ///
    /// ```
    /// let ids = snowmint::Generator::new(1)?;
    /// match ids.try_next_id() {
    ///     Ok(id) => println!("{id}"),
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
    /// For any [`MintErrorKind`], including where `next_id` would wait.
    #[inline]
    pub fn try_next_id(&self) -> Result<Id, MintError> {
        match self.shared.minter.try_one() {
            Ok(id) => Ok(id.into()),
            Err(miss) => self.try_next_id_slowly(miss),
        }
    }

    #[cold]
    fn try_next_id_slowly(&self, miss: Miss) -> Result<Id, MintError> {
        match self.shared.minter.claim(Want::ONE, Some(miss)) {
            Ok((claim, _)) => Ok(claim.first.into()),
            Err(refusal) => Err(self.shared.refuse(refusal)),
        }
    }

    /// [`next_id`](Self::next_id) for async code: it waits through your runtime's `sleep`.
    ///
    /// Safe to cancel, since an ID is taken in the same poll that returns it.
    ///
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let ids = snowmint::Generator::new(1)?;
    /// let id = ids.next_id_async(tokio::time::sleep).await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// The same as `next_id`.
    pub async fn next_id_async<F: Future>(
        &self,
        mut sleep: impl FnMut(Duration) -> F,
    ) -> Result<Id, MintError> {
        let mut waiting = None;
        loop {
            let refusal = match self.try_next_id() {
                Ok(id) => return Ok(id),
                Err(error) => error.0,
            };
            let (patience, pause) = self.shared.next_pause(&mut waiting, refusal)?;
            sleep(pause).await;
            patience.begin_attempt();
        }
    }

    /// Up to `count` IDs from one compare-and-swap. Waits as `next_id` does.
    ///
    /// A block lies within one tick, so it may be shorter than asked. It is empty only for a count of 0.
    ///
    /// ```
    /// let ids = snowmint::Generator::new(1)?;
    /// let block = ids.reserve(500)?;
    /// assert!((1..=500).contains(&block.len()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The same as `next_id`.
    #[inline]
    pub fn reserve(&self, count: usize) -> Result<Block, MintError> {
        if count == 0 {
            return Ok(Block::EMPTY);
        }
        let claim = self.claim_waiting(Want::up_to(count as u64), None)?;
        Ok(Block::new(claim, self.shared.minter.sequence))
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
        let mut filled = 0;
        while filled < ids.len() {
            let block = self.reserve(ids.len() - filled).map_err(|cause| FillError { filled, cause })?;
            let end = filled + block.len();
            block.write_to(&mut ids[filled..end]);
            filled = end;
        }
        Ok(())
    }

    /// A handle for one thread, which avoids contention by drawing blocks.
    pub fn local(&self) -> Local {
        Local::new(self.clone())
    }

    /// The layout, to decode this generator's IDs with.
    pub fn layout(&self) -> &Layout {
        &self.shared.layout
    }

    /// Counters and health. The common call does nothing to keep them.
    pub fn stats(&self) -> Stats {
        Stats::of(&self.shared)
    }

    #[inline]
    fn claim_waiting(&self, want: Want, miss: Option<Miss>) -> Result<Claim, MintError> {
        let attempt = |miss| self.shared.minter.claim(want, miss).map(|(claim, _)| claim);
        attempt(miss).or_else(|refusal| self.shared.wait(refusal, || attempt(None)))
    }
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
