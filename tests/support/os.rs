//! The system calls that tests need and std lacks.
#![allow(unsafe_code, dead_code, reason = "each test file uses a part")]

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `check` in a forked child, and says whether it finished without a panic within a minute.
pub fn passes_in_child(check: impl FnOnce()) -> bool {
    // SAFETY: the child uses only the allocator, which glibc and macOS keep usable, and the code under test.
    let pid = unsafe { libc::fork() };
    assert!(pid >= 0);
    if pid == 0 {
        // SAFETY: no pointers. The alarm ends a child that hangs.
        unsafe { libc::alarm(60) };
        let failed = catch_unwind(AssertUnwindSafe(check)).is_err();
        // SAFETY: no pointers. Skips the test harness, whose threads the child lacks.
        unsafe { libc::_exit(failed.into()) };
    }
    let mut status = -1;
    // SAFETY: `status` outlives the call.
    unsafe { libc::waitpid(pid, &mut status, 0) };
    status == 0
}

/// Stops one thread of this process for good.
#[cfg(target_os = "linux")]
pub fn stop_thread(thread_id: i32) {
    extern "C" fn sleep_forever(_: i32) {
        loop {
            // SAFETY: no pointers, and allowed in a signal handler.
            unsafe { libc::pause() };
        }
    }
    // SAFETY: the handler has the right type, and the signal goes to a thread of our own.
    let status = unsafe {
        libc::signal(libc::SIGUSR1, sleep_forever as *const () as libc::sighandler_t);
        libc::syscall(libc::SYS_tgkill, libc::getpid(), thread_id, libc::SIGUSR1)
    };
    assert_eq!(status, 0);
}
