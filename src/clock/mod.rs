//! What time it is. `source.rs` chooses between the counter, the ticker and a user's clock.

#[cfg(feature = "std")]
pub(crate) mod beat;
#[cfg(feature = "std")]
pub(crate) mod host;
#[cfg(feature = "std")]
pub(crate) mod machine;
#[cfg(feature = "std")]
mod manual;
#[cfg(feature = "std")]
pub(crate) mod monotonic_wall;
#[cfg(feature = "std")]
pub(crate) mod source;
#[cfg(feature = "std")]
pub(crate) mod ticker;
pub(crate) mod units;
#[cfg(feature = "std")]
mod user;

#[cfg(feature = "std")]
pub use self::{
    manual::ManualClock,
    user::{Clock, SystemClock},
};
