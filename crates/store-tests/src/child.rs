//! Running the current test again in a process of its own.

use std::{env, process::Command, thread};

const MARK: &str = "SNOWMINT_TEST_CHILD";

pub fn is_child() -> bool {
    env::var_os(MARK).is_some()
}

/// Call it from the test's own thread, which bears the test's name.
pub fn this_test() -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.arg(thread::current().name().unwrap()).args(["--exact", "--include-ignored", "--nocapture"]);
    command.env(MARK, "1");
    command
}

/// Runs `check` with more environment variables, which a threaded process cannot safely set for itself.
pub fn with_environment(variables: &[(&str, &str)], check: impl FnOnce()) {
    if is_child() {
        return check();
    }
    let output = this_test().envs(variables.iter().copied()).output().unwrap();
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(stdout.contains("ok. 1 passed"), "{stdout}{stderr}");
}
