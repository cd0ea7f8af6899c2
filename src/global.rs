//! One generator for the whole process, for code that cannot be handed one.
//!
//! ```
//! use snowmint::{Generator, TypedId, global};
//!
//! struct Order {
//!     id: TypedId<Order>,
//! }
//!
//! impl Order {
//!     fn new() -> Result<Self, global::GlobalError> {
//!         Ok(Self { id: global::next_id()?.typed() })
//!     }
//! }
//!
//! assert!(Order::new().is_err()); // there is no default node
//!
//! let _guard = global::install(Generator::new(35)?)?; // in `main`, and kept to its end
//! assert!(Order::new()?.id < Order::new()?.id);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! In tests, call [`testing::install`](crate::testing::install) instead.

use std::{
    error::Error,
    fmt,
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use crate::{Generator, Id, MintError, lease::LeaseError};

/// Each call of `install` adds an entry to this list, and the guard marks it as ended. So only the last entry
/// can be in use. Another thread may still hold a reference to an ended entry, so none is ever freed. In
/// return, finding the generator takes no lock and writes nothing.
static FIRST: Link = OnceLock::new();

type Link = OnceLock<Box<Installation>>;

#[derive(Debug)]
struct Installation {
    ids: Generator,
    /// Relaxed is enough: this guards no data, and a released generator refuses to mint by itself.
    ended: AtomicBool,
    next: Link,
}

/// The link of the present installation, or the empty one where the next will go.
#[inline]
fn live_link() -> (&'static Link, Option<&'static Installation>) {
    let mut link = &FIRST;
    loop {
        match link.get() {
            Some(installation) if installation.ended.load(Relaxed) => link = &installation.next,
            live => return (link, live.map(|installation| &**installation)),
        }
    }
}

/// Makes this the process's generator, until the guard is dropped. Another may be installed after that.
///
/// Each generator that was installed stays in memory for the life of the process.
///
/// # Errors
///
/// If one is installed already. That one stays, and `ids` is dropped.
pub fn install(ids: Generator) -> Result<Guard, GlobalError> {
    let mut new = Some(Box::new(Installation { ids, ended: AtomicBool::new(false), next: OnceLock::new() }));
    let installation = live_link().0.get_or_init(|| new.take().expect("this runs once at most"));
    match new {
        None => Ok(Guard(installation)),
        Some(_) => Err(GlobalError(Cause::AlreadyInstalled)),
    }
}

/// [`Generator::next_id`] on the installed generator.
///
/// # Errors
///
/// If none is installed, or where that call fails.
#[inline]
pub fn next_id() -> Result<Id, GlobalError> {
    generator()?.next_id().map_err(|error| GlobalError(Cause::Mint(error)))
}

/// The installed generator, for its other calls.
///
/// ```
/// use snowmint::{Generator, global};
///
/// let _guard = global::install(Generator::new(35)?)?;
/// assert_eq!(global::generator()?.stats().node(), 35);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If none is installed.
#[inline]
pub fn generator() -> Result<&'static Generator, GlobalError> {
    match live_link() {
        (_, Some(installation)) => Ok(&installation.ids),
        (link, None) if std::ptr::eq(link, &FIRST) => Err(GlobalError(Cause::NeverInstalled)),
        (_, None) => Err(GlobalError(Cause::GuardDropped)),
    }
}

/// Keeps a generator installed. Dropping it uninstalls the generator and releases its lease, even if clones
/// of the generator live on.
///
/// A drop waits for the store as [`Generator::release`] does, and cannot report a failure. Async code should
/// end with [`release_async`](Self::release_async).
///
/// ```
/// use snowmint::{Generator, global};
///
/// let guard = global::install(Generator::new(35)?)?;
/// assert!(global::next_id().is_ok());
/// guard.release()?;
/// assert!(global::next_id().is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use = "the generator is uninstalled when this is dropped: write `let _guard = ...`, not `let _ = ...`"]
pub struct Guard(&'static Installation);

impl Guard {
    /// Uninstalls the generator and releases its lease, as a drop does, but reports a failure.
    ///
    /// # Errors
    ///
    /// Those of [`Generator::release`].
    pub fn release(self) -> Result<(), LeaseError> {
        self.uninstall().release()
    }

    /// [`release`](Self::release), without blocking the thread.
    ///
    /// # Errors
    ///
    /// Those of [`Generator::release_async`].
    pub async fn release_async(self) -> Result<(), LeaseError> {
        self.uninstall().release_async().await
    }

    /// Marks the installation as ended, which leaves the drop nothing to do.
    fn uninstall(self) -> &'static Generator {
        self.0.ended.store(true, Relaxed);
        &self.0.ids
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if !self.0.ended.swap(true, Relaxed) {
            // The IDs are good whether or not this works, and the lease runs out by itself.
            let _ = self.0.ids.release();
        }
    }
}

/// There is no installed generator, there is one too many, or it could not mint.
///
/// ```
/// use snowmint::global::{self, GlobalErrorKind};
///
/// let error = global::next_id().unwrap_err();
/// assert_eq!(error.kind(), GlobalErrorKind::NotInstalled);
/// assert!(error.mint_error().is_none());
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GlobalError(Cause);

/// What a [`GlobalError`] is about.
///
/// ```
/// use snowmint::global::{self, GlobalErrorKind};
///
/// let _guard = global::install(snowmint::Generator::new(1)?)?;
/// let error = global::install(snowmint::Generator::new(2)?).unwrap_err();
/// assert_eq!(error.kind(), GlobalErrorKind::AlreadyInstalled);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GlobalErrorKind {
    /// [`install`] has not been called, or its guard was dropped.
    NotInstalled,
    /// [`install`] was called while an earlier guard lives.
    AlreadyInstalled,
    /// The generator refused: see [`GlobalError::mint_error`].
    Mint,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Cause {
    NeverInstalled,
    GuardDropped,
    AlreadyInstalled,
    Mint(MintError),
}

impl GlobalError {
    /// What went wrong, for a program to act on.
    pub fn kind(&self) -> GlobalErrorKind {
        match self.0 {
            Cause::NeverInstalled | Cause::GuardDropped => GlobalErrorKind::NotInstalled,
            Cause::AlreadyInstalled => GlobalErrorKind::AlreadyInstalled,
            Cause::Mint(_) => GlobalErrorKind::Mint,
        }
    }

    /// The generator's own error, if it was reached.
    pub fn mint_error(&self) -> Option<&MintError> {
        match &self.0 {
            Cause::Mint(error) => Some(error),
            _ => None,
        }
    }
}

impl fmt::Display for GlobalError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Cause::NeverInstalled => {
                write!(f, "no generator is installed: `snowmint::global::install` has not been called")
            }
            Cause::GuardDropped => write!(
                f,
                "no generator is installed: the guard from `snowmint::global::install` was dropped or released"
            ),
            Cause::AlreadyInstalled => {
                write!(f, "a generator is installed already, and its guard still lives")
            }
            Cause::Mint(error) => error.fmt(f),
        }
    }
}

impl Error for GlobalError {}
