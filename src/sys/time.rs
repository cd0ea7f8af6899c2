//! The platform's clocks, and ways to let time pass.

use std::time::Duration;
#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub(crate) use std::time::{Instant, SystemTime};

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub(crate) use web_time::{Instant, SystemTime};

/// False in a browser and other JavaScript hosts, which offer no threads, no sleep and no CPU counter.
pub(crate) const IS_NATIVE: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

/// A JavaScript clock that gives one answer this many times in a row is taken to stand still.
const READINGS_OF_A_STOPPED_CLOCK: u32 = 200_000;

/// The wall time since 1970, or zero on a clock that is set before that.
#[inline(always)]
pub(crate) fn wall() -> Duration {
    SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}

/// Blocks the thread. Returns false if time cannot pass while this thread waits, as on edge runtimes,
/// whose clocks stand still during a request.
pub(crate) fn sleep(duration: Duration) -> bool {
    if IS_NATIVE {
        std::thread::sleep(duration);
        return true;
    }
    let start = Instant::now();
    loop {
        let seen = start.elapsed();
        if seen >= duration {
            return true;
        }
        if (0..READINGS_OF_A_STOPPED_CLOCK).all(|_| start.elapsed() == seen) {
            return false;
        }
    }
}

/// Keeps the core busy for a moment. Under loom it does nothing: a pause changes timing, not what can happen.
///
/// It polls the clock because the CPU's pause instruction takes anything from 1 to 40 ns, and in a
/// virtual machine a long run of them slowed the other thread by up to half.
pub(crate) fn spin(nanos: u64) {
    if cfg!(not(snowmint_loom)) {
        let start = Instant::now();
        // The count ends the loop on a clock that is coarse or stuck.
        for _ in 0..nanos / 8 {
            if start.elapsed().as_nanos() >= nanos.into() {
                break;
            }
        }
    }
}

/// Has the compiler move the calling branch aside, so that the usual case runs straight through. A processor that
/// has forgotten the code guesses that no jump is taken, and each wrong guess also waits for code from memory.
#[cold]
#[inline(always)]
pub(crate) fn out_of_the_way() {}
