//! What the library needs from the platform. Nothing here imports the rest of the library.

#[cfg(feature = "std")]
pub(crate) mod events;
#[cfg(feature = "std")]
pub(crate) mod fork;
#[cfg(feature = "std")]
pub(crate) mod raw;
pub(crate) mod sync;
#[cfg(feature = "std")]
pub(crate) mod time;
