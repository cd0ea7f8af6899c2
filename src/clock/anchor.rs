//! A counter value and the time it stood for, shared so that no thread waits for another.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sync::{AtomicU64, fence};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Anchor {
    pub(crate) count: u64,
    pub(crate) micros: u64,
}

/// A sequence lock that gives up instead of spinning: `version` is odd during a write. A reader that
/// gets nothing asks the OS itself, and a writer that meets another drops its anchor.
#[derive(Debug, Default)]
pub(crate) struct AnchorCell {
    version: AtomicU64,
    count: AtomicU64,
    /// 0 for no anchor.
    micros: AtomicU64,
}

impl AnchorCell {
    pub(crate) fn get(&self) -> Option<Anchor> {
        // Acquire pairs with the last store of `set`: we see that write's fields, or newer ones.
        let version = self.version.load(Acquire);
        let anchor = Anchor { count: self.count.load(Relaxed), micros: self.micros.load(Relaxed) };
        // Pairs with the fence in `set`: if a field was newer, so is the version.
        fence(Acquire);
        let whole = version.is_multiple_of(2) && self.version.load(Relaxed) == version;
        (whole && anchor.micros != 0).then_some(anchor)
    }

    pub(crate) fn set(&self, anchor: Option<Anchor>) {
        let idle = self.version.load(Relaxed) & !1;
        // Acquire pairs with the previous writer's last store, so our fields land after its fields.
        if self.version.compare_exchange(idle, idle + 1, Acquire, Relaxed).is_ok() {
            let anchor = anchor.unwrap_or(Anchor { count: 0, micros: 0 });
            fence(Release);
            self.count.store(anchor.count, Relaxed);
            self.micros.store(anchor.micros, Relaxed);
            self.version.store(idle + 2, Release);
        }
    }
}
