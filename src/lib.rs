//! Unique, time-sortable 64-bit Snowflake IDs, minted on many machines with no coordination per ID.
//!
//! An ID holds the time at which it was minted, the number of the process that minted it, and a count. IDs are
//! therefore guessable and disclose their time: they are no secrets. The [glossary](#glossary) has the terms,
//! and [`guarantees`] says what is promised when clocks jump and processes restart or fork.
//!
//! # A tour
//!
//! **Mint an ID.** Build one [`Generator`] at start-up, and call it from any thread.
//!
//! ```
//! use snowmint::Generator;
//!
//! let ids = Generator::new(35)?; // a node number that no other running process uses
//! let (first, second) = (ids.next_id()?, ids.next_id()?);
//! assert!(first < second);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! **Store it, send it and read it back.** An [`Id`] fits a signed 64-bit column. Send it to JavaScript as
//! text, since a JavaScript number would round it.
//!
//! ```
//! use snowmint::{Id, Layout};
//!
//! let id: Id = "132633958809743360".parse()?;
//! assert_eq!(i64::try_from(id)?, 132633958809743360);
//! assert_eq!(Id::from_base32(id.base32().as_str())?, id);
//!
//! let parts = Layout::DEFAULT.decode(id)?;
//! assert_eq!((parts.time().to_string().as_str(), parts.node()), ("2025-01-01T00:00:00.000Z", 35));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! **Run many processes.** Each needs its own node. If you cannot number them yourself, let each [`lease`] one
//! from a store that they share: a directory here, or a database through a store's own crate. A lease also
//! keeps IDs unique when a process restarts on a clock that went back.
//!
//! ```
//! use snowmint::lease::{FileStore, Lease, Namespace};
//! use snowmint::{Generator, Layout};
//!
//! # let shared_directory = tempfile::tempdir()?;
//! let store = FileStore::new(&shared_directory)?;
//! // In production, call `lease::init` once instead, so that a wiped store is not taken for a new one.
//! let lease = || Lease::new(store.clone()).create_if_missing(Namespace::new(Layout::DEFAULT));
//! let (one, other) = (Generator::builder().lease(lease())?, Generator::builder().lease(lease())?);
//! assert_ne!(one.stats().node(), other.stats().node());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! **Mint millions.** One node has 4,096 IDs a millisecond. Take a block of nodes for more, and
//! [`fill`](Generator::fill) a slice at a time.
//!
//! ```
//! use snowmint::{Generator, Id};
//!
//! let ids = Generator::builder().build_nodes(8..=15)?;
//! let mut keys = vec![Id::default(); 100_000];
//! ids.fill(&mut keys)?;
//! assert!(keys.is_sorted_by(|a, b| a < b));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Where to look
//!
//! | to | use |
//! |---|---|
//! | mint | [`Generator`]. [`Local`] and [`Generator::fill`] are faster still. |
//! | choose settings | [`Builder`] in code; [`Config`] from a file or the environment |
//! | keep a user's ID apart from an order's | [`TypedId`] |
//! | write an ID as text | [`Id`]'s methods, such as [`Id::base32`] |
//! | read an ID's time, or find the IDs of a time range | [`Layout::decode`], [`Layout::bounds`] |
//! | give old rows IDs at their own times | [`Backfill`] |
//! | mint from anywhere in a program | [`global`] |
//! | get the same IDs on every run of a test | [`testing`] |
//! | report health | [`Generator::stats`] |
//! | mint without an operating system | [`bare`] |
//!
#![doc = include_str!("../docs/features.md")]
//!
#![doc = include_str!("../docs/glossary.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]
#![cfg_attr(not(feature = "std"), no_std)]

#[cfg(target_has_atomic = "64")]
pub mod bare;
#[cfg(target_has_atomic = "64")]
mod clock;
#[cfg(feature = "std")]
mod config;
mod external;
#[cfg(feature = "std")]
mod generator;
#[cfg(feature = "std")]
pub mod global;
mod id;
mod layout;
#[cfg(feature = "std")]
pub mod lease;
#[cfg(target_has_atomic = "64")]
mod mint;
#[cfg(feature = "public")]
pub mod public;
mod snippet;
#[cfg(target_has_atomic = "64")]
mod sys;
#[cfg(feature = "std")]
pub mod testing;
mod text;
mod timestamp;

#[cfg(feature = "std")]
pub use clock::{Clock, ManualClock, SystemClock};
#[cfg(feature = "std")]
pub use config::{Config, ConfigError, ConfigErrorKind};
#[cfg(feature = "metrics")]
pub use external::metrics;
#[cfg(feature = "serde")]
pub use external::serde;
#[cfg(any(feature = "chrono", feature = "jiff", feature = "time"))]
pub use external::time_range::TimeRangeError;
#[cfg(feature = "std")]
pub use generator::{Block, BuildError, BuildErrorKind, Builder, FillError, Generator, Local, Stats};
pub use id::{Bigint, Id, SignError, TypedId};
#[cfg(feature = "std")]
pub use layout::Backfill;
pub use layout::{Field, Layout, LayoutError, LayoutErrorKind, Parts};
#[cfg(target_has_atomic = "64")]
pub use mint::{MintError, MintErrorKind};
pub use text::{Encoded, ParseIdError};
pub use timestamp::{ParseTimestampError, Timestamp};

// In guarantees.md these two links lead to files of the manual. Markdown keeps a link's first definition, so here
// they lead to the API's pages.
/// [glossary]: crate#glossary
/// [lease]: crate::lease
///
#[doc = include_str!("../docs/guarantees.md")]
#[cfg(doc)]
pub mod guarantees {}

#[cfg(all(test, feature = "std"))]
mod tests {
    //! Tests that need private parts. They live apart so that `loom-tests` can compile the files above.
    mod faulty_counter;
    mod file_errors;
    mod real_source;
    mod records;
    mod simulation;
    mod steps;
    mod waiting;
}

/// Compiles and runs the manual's examples.
#[cfg(all(doctest, feature = "std"))]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    // applications.md and integrations.md need other crates, so crates/integration-tests runs them.
    #[doc = include_str!("../docs/ids.md")]
    struct Ids;
    #[doc = include_str!("../docs/leases.md")]
    struct Leases;
}
