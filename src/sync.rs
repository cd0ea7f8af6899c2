//! The one seam where loom replaces std. `loom-tests` compiles the shipped files through it.

#[cfg(not(snowmint_loom))]
pub(crate) use std::{
    sync::atomic::{AtomicU64, fence},
    thread,
};

#[cfg(snowmint_loom)]
pub(crate) use loom::{
    sync::atomic::{AtomicU64, fence},
    thread,
};

/// Spins for a moment. Under loom it does nothing: a pause changes timing, not what can happen.
///
/// It polls the clock because the CPU's pause instruction takes anything from 1 to 40 ns, and in a
/// virtual machine a long run of them slowed the other thread by up to half.
pub(crate) fn pause(nanos: u64) {
    if cfg!(not(snowmint_loom)) {
        let start = std::time::Instant::now();
        // The count bounds the loop on a clock that is coarse or stuck.
        for _ in 0..nanos / 8 {
            if start.elapsed().as_nanos() >= nanos.into() {
                break;
            }
        }
    }
}
