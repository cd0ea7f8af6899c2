//! Times single calls by the processor's counter. `Instant` would not do: reading it keeps the code of the OS's
//! clock in the caches, which is much of what a call costs at a server's pace.

use std::time::Duration;

pub struct Stopwatch(quanta::Clock);

impl Stopwatch {
    pub fn new() -> Self {
        Self(quanta::Clock::new())
    }

    /// The count, once all earlier instructions have finished and before any later one starts.
    #[inline(always)]
    pub fn read(&self) -> u64 {
        finish_instructions();
        let count = self.0.raw();
        finish_instructions();
        count
    }

    pub fn since(&self, start: u64) -> Duration {
        self.0.delta(start, self.read())
    }

    pub fn nanos(&self, counts: u64) -> u64 {
        self.0.delta_as_nanos(0, counts)
    }
}

#[allow(unsafe_code)]
#[inline(always)]
fn finish_instructions() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it changes nothing.
    unsafe {
        std::arch::x86_64::_mm_lfence();
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the same holds of this one on 64-bit ARM.
    unsafe {
        std::arch::asm!("isb");
    }
}
