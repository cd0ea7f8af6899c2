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

/// From now on, a system call by this thread kills the process. It may still exit, and read a clock, which on
/// some machines cannot be done without the kernel.
#[cfg(target_os = "linux")]
pub fn forbid_system_calls() {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W};
    let rule = |code: u32, k: u32, skip_if_equal: u8| libc::sock_filter {
        code: code as u16,
        jt: skip_if_equal,
        jf: 0,
        k,
    };
    let mut rules = [
        // The call's number is the first thing that a filter is given.
        rule(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        rule(BPF_JMP | BPF_JEQ | BPF_K, libc::SYS_exit_group as u32, 2),
        rule(BPF_JMP | BPF_JEQ | BPF_K, libc::SYS_clock_gettime as u32, 1),
        rule(BPF_RET | BPF_K, libc::SECCOMP_RET_KILL_PROCESS, 0),
        rule(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let filter = libc::sock_fprog { len: rules.len() as u16, filter: rules.as_mut_ptr() };
    // SAFETY: `filter` and `rules` outlive the calls, and the kernel copies them.
    let statuses = unsafe {
        [
            // So that being killed leaves no core file.
            libc::prctl(libc::PR_SET_DUMPABLE, 0_u64),
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_u64, 0_u64, 0_u64, 0_u64),
            libc::prctl(libc::PR_SET_SECCOMP, u64::from(libc::SECCOMP_MODE_FILTER), &raw const filter),
        ]
    };
    assert_eq!(statuses, [0; 3]);
}
