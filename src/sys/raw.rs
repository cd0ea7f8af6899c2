//! All of the library's `unsafe` code: what only the processor or the C library can do.
#![allow(unsafe_code)]

/// The register that quanta reads, or 0 on a processor that has none. quanta's own function is not inlined
/// into other crates, so calling it would cost a further page of code.
#[inline(always)]
pub(crate) fn counter_register() -> u64 {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    // SAFETY: every x86-64 processor has the instruction, and it touches no memory.
    return unsafe { core::arch::x86_64::_rdtsc() };

    #[cfg(all(target_arch = "aarch64", not(target_os = "ios")))]
    {
        let count;
        // SAFETY: every such system but iOS lets programs read this register, and that touches no memory.
        unsafe { core::arch::asm!("mrs {}, cntvct_el0", out(reg) count, options(nomem, nostack)) };
        return count;
    }

    #[allow(unreachable_code)]
    0
}

/// The wall time in microseconds since 1970, or 0 on a clock that is set before that.
///
/// `SystemTime` makes the same call, but through code of its own on other pages. It is used on 32-bit systems,
/// where this call would fail from 2038 on.
#[cfg(all(unix, target_pointer_width = "64"))]
#[inline(always)]
pub(crate) fn wall_micros() -> u64 {
    let mut now = core::mem::MaybeUninit::<libc::timespec>::zeroed();
    // SAFETY: `now` is a place for the result, and a `timespec` of zeros is valid should the call fail.
    let now = unsafe {
        libc::clock_gettime(libc::CLOCK_REALTIME, now.as_mut_ptr());
        now.assume_init()
    };
    u64::try_from(now.tv_sec).map_or(0, |seconds| seconds * 1_000_000 + u64::from(now.tv_nsec as u32 / 1000))
}

#[cfg(not(all(unix, target_pointer_width = "64")))]
#[inline(always)]
pub(crate) fn wall_micros() -> u64 {
    super::time::wall().as_micros() as u64
}

/// Has the C library call these around every `fork`. `in_child` must wait for nothing, since the child has lost
/// all other threads.
#[cfg(unix)]
pub(super) fn around_forks(before: extern "C" fn(), in_parent: extern "C" fn(), in_child: extern "C" fn()) {
    // SAFETY: the handlers are safe functions that live as long as the library, and cannot unwind.
    let status = unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
    // The one failure is ENOMEM, on which the rest of std aborts too.
    assert_eq!(status, 0, "out of memory while registering fork handlers");
}
