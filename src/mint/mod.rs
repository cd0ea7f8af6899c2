//! Turns a time into IDs. `shortcut.rs` is the common call and `minter.rs` the slow path: start with those.
//!
//! The word and the step need no `std`, so `bare::Generator` uses them too.

#[cfg(feature = "std")]
pub(crate) mod backoff;
pub(crate) mod error;
#[cfg(feature = "std")]
pub(crate) mod handle;
#[cfg(feature = "std")]
pub(crate) mod minter;
#[cfg(feature = "std")]
pub(crate) mod queue;
#[cfg(feature = "std")]
pub(crate) mod registry;
pub(crate) mod sequence;
#[cfg(feature = "std")]
pub(crate) mod shortcut;
#[cfg(feature = "std")]
pub(crate) mod state;
pub(crate) mod step;
pub(crate) mod ticks;
pub(crate) mod word;

pub use self::error::{MintError, MintErrorKind};
