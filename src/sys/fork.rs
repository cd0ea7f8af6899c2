//! Notices `fork`, and keeps it from copying the library's process-wide state half-written.

use std::sync::{
    OnceLock,
    atomic::{
        AtomicU64, AtomicUsize,
        Ordering::{Relaxed, SeqCst},
    },
};

/// Forks between the original process and this one. Written only while a child has one thread.
static GENERATION: AtomicU64 = AtomicU64::new(0);
// Each side raises its own count and then reads the other's, which needs SeqCst.
static FORKS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);
static SECTIONS_OPEN: AtomicUsize = AtomicUsize::new(0);
static IN_CHILD: OnceLock<fn()> = OnceLock::new();

/// The process that made a value. A forked child inherits the value, but is another process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Process(u64);

impl Process {
    pub(crate) fn current() -> Self {
        os::watch_forks();
        Self(GENERATION.load(Relaxed))
    }

    #[inline]
    pub(crate) fn is_current(self) -> bool {
        self.0 == GENERATION.load(Relaxed)
    }
}

/// Runs `section` while no thread forks, so a lock taken inside is never inherited locked.
/// Sections must not nest: a fork that waits for the outer one would block the inner one.
pub(crate) fn uninterrupted<T>(section: impl FnOnce() -> T) -> T {
    struct Open;
    impl Drop for Open {
        fn drop(&mut self) {
            SECTIONS_OPEN.fetch_sub(1, SeqCst);
        }
    }

    os::watch_forks();
    loop {
        SECTIONS_OPEN.fetch_add(1, SeqCst);
        let open = Open;
        if FORKS_UNDER_WAY.load(SeqCst) == 0 {
            return section();
        }
        drop(open);
        std::thread::yield_now();
    }
}

/// `OnceLock::get_or_init` that a fork cannot leave stuck.
pub(crate) fn once<T>(cell: &OnceLock<T>, init: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| uninterrupted(|| cell.get_or_init(init)))
}

/// Has every forked child call `handler`, which must not allocate, and may take no lock but those that are
/// only ever held in `uninterrupted`. There is room for one.
pub(crate) fn call_in_child(handler: fn()) {
    once(&IN_CHILD, || handler);
}

#[cfg(unix)]
mod os {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    use super::{FORKS_UNDER_WAY, GENERATION, IN_CHILD, SECTIONS_OPEN};
    use crate::sys::raw;

    /// Not a `Once`, which a fork could leave stuck. Racing threads may each register the handlers,
    /// and running them twice is harmless.
    pub(super) fn watch_forks() {
        static WATCHING: AtomicBool = AtomicBool::new(false);
        if !WATCHING.load(SeqCst) {
            raw::around_forks(before, in_parent, in_child);
            WATCHING.store(true, SeqCst);
        }
    }

    extern "C" fn before() {
        FORKS_UNDER_WAY.fetch_add(1, SeqCst);
        while SECTIONS_OPEN.load(SeqCst) != 0 {
            std::thread::yield_now();
        }
    }

    extern "C" fn in_parent() {
        FORKS_UNDER_WAY.fetch_sub(1, SeqCst);
    }

    extern "C" fn in_child() {
        FORKS_UNDER_WAY.store(0, SeqCst);
        SECTIONS_OPEN.store(0, SeqCst);
        GENERATION.fetch_add(1, SeqCst);
        if let Some(handler) = IN_CHILD.get() {
            handler();
        }
    }
}

#[cfg(not(unix))]
mod os {
    /// There is no `fork` here.
    pub(super) fn watch_forks() {}
}
