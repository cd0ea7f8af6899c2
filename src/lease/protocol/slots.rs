//! What a slot's record means to us.

use std::time::Duration;

use super::phase::{Slot, Watch};
use crate::lease::record::{SlotRecord, Tenure, Usage};

/// What a searcher knows when it looks at a record. Times are ticks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View {
    /// The present by our clock or the store's, whichever is earlier.
    pub(crate) now: u64,
    /// The skew before `now`. A ceiling from then or earlier has passed on every clock.
    pub(crate) long_ago: u64,
    /// A slot that begins later than this is of no use yet.
    pub(crate) horizon: u64,
    /// Our window, which stands in for that of a holder that states none.
    pub(crate) window: Duration,
    pub(crate) skew: Duration,
}

/// `floor` is the tick from which a claimant may mint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// A write of ours, whose reply never came.
    Ours {
        floor: u64,
    },
    Free {
        floor: u64,
    },
    /// Watched for long enough, or released a little ahead of our clock.
    Usable {
        floor: u64,
    },
    /// It becomes usable if it stands still for `watch_left`.
    Held {
        watch_left: Duration,
        is_expired: bool,
    },
    Ahead,
    Assigned,
}

/// `watched` is how long the record has been seen to stand still.
pub(crate) fn standing(record: &SlotRecord, is_ours: bool, watched: Duration, view: &View) -> Standing {
    let floor = record.reserved();
    let window = record.tenure().map_or(view.window, |tenure| tenure.window);
    let watch_left = window.saturating_add(view.skew).saturating_sub(watched);
    match (record.usage, record.tenure()) {
        (Usage::Assigned { .. }, _) => Standing::Assigned,
        (_, Some(tenure)) if is_ours => Standing::Ours { floor: tenure.inherited },
        (Usage::Free | Usage::Freed { .. }, _) if record.ceiling <= view.now => {
            Standing::Free { floor: record.ceiling }
        }
        (Usage::Held(_) | Usage::Freed { .. }, _) if !watch_left.is_zero() => {
            Standing::Held { watch_left, is_expired: floor <= view.now }
        }
        _ if floor <= view.horizon => Standing::Usable { floor },
        _ => Standing::Ahead,
    }
}

impl Watch {
    /// The watch after a look at `uptime`, which shows `nonce`. The store may have gone away and come back with old
    /// contents at any time before `unbroken_since`, so what was seen before then proves nothing.
    pub(crate) fn after_look(
        earlier: Option<Self>,
        nonce: u64,
        uptime: Duration,
        unbroken_since: Duration,
    ) -> Self {
        match earlier {
            None => Self { nonce, since: uptime, has_changed: false },
            Some(watch) if watch.nonce != nonce => Self { nonce, since: uptime, has_changed: true },
            Some(watch) if watch.since < unbroken_since => Self { since: uptime, ..watch },
            Some(watch) => watch,
        }
    }
}

/// The record that frees a slot, if it is held and expired at least the skew ago. `tick_after` gives the first tick that begins
/// that long from now, or later.
pub(crate) fn freed(
    record: SlotRecord,
    view: &View,
    tick_after: impl Fn(Duration) -> u64,
) -> Option<SlotRecord> {
    let (Usage::Held(tenure), reserved) = (record.usage, record.ceiling) else { return None };
    let tenure = tenure.unwrap_or(Tenure { window: view.window, inherited: reserved });
    let ceiling = tick_after(tenure.window.saturating_add(view.skew));
    (reserved <= view.long_ago).then_some(SlotRecord {
        ceiling,
        usage: Usage::Freed { tenure, reserved },
        ..record
    })
}

/// Who wrote a record that we find in our slot in place of the one that we expected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Writer {
    /// We did, though the reply never came, or though it has been freed since.
    Us,
    /// One who came after us, and starts at our ceiling or above.
    Successor,
    /// A copy of this process.
    Twin,
    /// One who came before our last write, so the store has lost that write.
    Past,
    /// One who claimed the slot after the store had lost our claim.
    Rival,
}

/// `written_at` tells when a holder with that window set that ceiling, in Unix milliseconds.
pub(crate) fn writer(
    record: &SlotRecord,
    is_ours: bool,
    is_secure: bool,
    slot: &Slot,
    written_at: impl Fn(Option<Tenure>, u64) -> u64,
) -> Writer {
    let start = record.tenure().map_or(record.ceiling, |tenure| tenure.inherited);
    let is_our_tenure = record.since == Some(slot.since);
    match record.usage {
        _ if is_ours => Writer::Us,
        _ if slot.confirmed.is_none() || start >= slot.ceiling => Writer::Successor,
        // The release that we took over can date from the same millisecond as our claim.
        Usage::Free if is_secure && record.ceiling <= slot.inherited => Writer::Past,
        // Our own releases are known by their nonce, as are our writes with the present ceiling.
        Usage::Free if is_our_tenure => Writer::Twin,
        _ if is_our_tenure && record.reserved() >= slot.ceiling => Writer::Twin,
        Usage::Held(tenure)
            if !is_our_tenure
                && record.ceiling > slot.inherited
                && written_at(tenure, record.ceiling) >= slot.since.unix_ms() =>
        {
            Writer::Rival
        }
        _ => Writer::Past,
    }
}
