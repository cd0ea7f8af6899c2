//! Unique, time-sortable 64-bit Snowflake IDs, minted on many machines with no coordination per ID.
//!
//! An ID holds the time at which it was minted, the number of the process that minted it, and a count. The
//! [glossary](#glossary) has the terms, and [`guarantees`] says what is promised when clocks jump and processes
//! restart or fork.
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
//! A call waits only if it must, as when a millisecond's IDs are used up, and fails rather than risk a repeat.
//! [`try_next_id`](Generator::try_next_id) never waits, and [`next_id_async`](Generator::next_id_async) waits
//! without blocking its thread.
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
//! **Find rows by time.** IDs sort by time, so a range of times is a range of keys.
//!
//! ```
//! use snowmint::{Id, Layout, Timestamp};
//!
//! let (from, to): (Timestamp, Timestamp) = ("2025-01-01".parse()?, "2025-02-01".parse()?);
//! let january = Layout::DEFAULT.bounds(from..to)?; // WHERE id BETWEEN start AND end
//! assert!(january.contains(&Id::from_u64(132633958809743360)));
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
//! **Leave the choice to the operator.** [`Config`] reads the layout, and a fixed node or a store's URL, from
//! `SNOWMINT_*` variables or a file. The crate `snowmint-url` opens the store.
//!
//! ```no_run
//! # mod snowmint_url {
//! #     use snowmint::lease::{FileStore, StoreError};
//! #     pub fn open(dir: &str) -> Result<FileStore, StoreError> { FileStore::new(dir) }
//! # }
//! let ids = snowmint::Config::from_env()?.build_with(snowmint_url::open)?;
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
//! **Divide the bits your own way.** A [`Layout`] is a preset or a list of fields. One field may be a *tag*, which
//! is chosen for each ID, such as the shard of its row.
//!
//! ```
//! use snowmint::{Generator, Layout};
//!
//! let layout: Layout = "time:41,node:6,seq:8,shard:8,tag=shard".parse()?;
//! let ids = Generator::builder().layout(layout).build(35)?;
//! assert_eq!(layout.decode(ids.next_id_tagged(200)?)?.tag(), Some(200));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! **Show it to the outside.** A plain ID tells its time, and its neighbours can be guessed. With the feature
//! `public`, the database keeps a [`TypedId`], which cannot be mixed up with another kind's, and callers see it
//! encrypted. The module `public` has the rest.
//!
//! ```no_run
//! # #[cfg(feature = "public")] {
//! struct Order;
//! snowmint::public_id!(OrderId for Order, "ord");
//! snowmint::public::Keys::from_env()?.install()?;
//!
//! let key = snowmint::Generator::new(35)?.next_id()?.typed::<Order>();
//! let shown = OrderId::from(key).to_string(); // such as ord_3HmWc08XpxQ6DzI8NRKjet
//! assert_eq!(shown.parse::<OrderId>()?.plain(), key);
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Beyond the tour
//!
//! | to | use |
//! |---|---|
//! | limit waiting, or ride out a burst | [`Builder`] |
//! | mint fastest on many threads | [`Local`] |
//! | write an ID as hex, base58 or other text | [`Id`]'s methods |
//! | refuse a request's number that no `BIGINT` holds | [`Bigint`] |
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
    #[cfg(feature = "public")]
    #[doc = include_str!("../docs/ids.md")]
    struct Ids;
    #[doc = include_str!("../docs/leases.md")]
    struct Leases;
}
