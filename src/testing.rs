//! IDs for an application's tests: the same on every run. Those from `next_id` and `fill` also stay the same in
//! every release, so they can stand in snapshots.
//!
//! ```
//! let ids = snowmint::testing::generator();
//! assert_eq!(ids.next_id()?.to_string(), "132633958809600000");
//! assert_eq!(ids.next_id()?.to_string(), "132633958809600001");
//! # Ok::<(), snowmint::MintError>(())
//! ```
//!
//! Every such generator gives the same IDs, so never use one in production.

use std::mem;

use crate::{Generator, Layout, ManualClock, Timestamp, global};

/// 2025-01-01T00:00:00Z. Users keep these IDs in snapshots, so it never changes.
const START: Timestamp = Timestamp::from_unix_ms(1_735_689_600_000);

/// A generator of valid, increasing IDs in the default layout, which never waits.
///
/// Its node is 0, and its first ID is the first of 2025-01-01 UTC. Time moves on by a tick when a tick
/// is used up, and in no other way. That lasts to the end of the layout: in the default one, for more than
/// 2<sup>52</sup> IDs.
pub fn generator() -> Generator {
    generator_for(Layout::DEFAULT)
}

/// [`generator`] in another layout. If that does not cover 2025-01-01, the IDs start at its epoch.
///
/// ```
/// use snowmint::{Layout, testing};
///
/// let id = testing::generator_for(Layout::JS_SAFE).next_id()?;
/// assert_eq!(Layout::JS_SAFE.decode(id)?.time().to_string(), "2025-01-01T00:00:00.000Z");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn generator_for(layout: Layout) -> Generator {
    let start = if (layout.epoch()..=layout.last_time()).contains(&START) { START } else { layout.epoch() };
    // The clock stands still, and the generator may run ahead of it without limit. A clock that moved each
    // time it was read would make the IDs depend on how often the library reads it.
    let clock = ManualClock::new(start.to_system_time().expect("an epoch is before the year 10000"));
    Generator::builder()
        .layout(layout)
        .clock(clock)
        .unbounded_lead()
        .build(0)
        .expect("node 0 fits every layout, and the clock is within this one")
}

/// Installs [`generator`] as the [`global`] one for the rest of the process, unless there is one already.
///
/// **For tests alone:** every process that calls this mints the same IDs.
///
/// Call it at the start of each test that needs it. Tests in one process share the generator, so which IDs
/// one of them gets depends on the others.
///
/// ```
/// snowmint::testing::install();
/// assert_eq!(snowmint::global::next_id()?.to_string(), "132633958809600000");
/// # Ok::<(), snowmint::global::GlobalError>(())
/// ```
pub fn install() {
    // Other tests may be running, so this one's end must not uninstall it.
    if let Ok(guard) = global::install(generator()) {
        mem::forget(guard);
    }
}
