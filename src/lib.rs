//! Unique, time-sortable 64-bit IDs.
#![cfg_attr(not(feature = "std"), no_std)]

#[cfg(feature = "std")]
mod clock;
#[cfg(feature = "std")]
mod events;
mod external;
#[cfg(feature = "std")]
mod fork;
#[cfg(feature = "std")]
mod generator;
mod id;
mod layout;
#[cfg(feature = "std")]
pub mod lease;
mod snippet;
#[cfg(feature = "std")]
mod sync;
mod text;
mod timestamp;

#[cfg(feature = "std")]
pub use clock::{Clock, ManualClock, SystemClock};
#[cfg(feature = "serde")]
pub use external::serde;
#[cfg(feature = "std")]
pub use generator::{
    Block, BuildError, BuildErrorKind, Builder, FillError, Generator, Local, MintError, MintErrorKind, Stats,
};
pub use id::{Id, SignError};
pub use layout::{Field, Layout, LayoutError, Parts};
pub use text::{Encoded, ParseIdError};
pub use timestamp::{ParseTimestampError, Timestamp};

#[cfg(all(test, feature = "std"))]
mod tests {
    //! Tests that need private parts. They live apart so that `loom-tests` can compile the files above.
    mod faulty_counter;
    mod records;
    mod simulation;
    mod waiting;
}
