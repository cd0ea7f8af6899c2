//! Runs the built command.
#![allow(dead_code, reason = "each test file uses a part")]

use std::{
    io::Write,
    process::{Command, Stdio},
    thread,
};

pub fn snowmint(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_snowmint"));
    command.args(line.split_whitespace());
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("SNOWMINT_")) {
        command.env_remove(name);
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[derive(Debug, PartialEq)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    /// The output of a run that had nothing to complain about.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!((self.code, &*self.err), (0, ""));
        self.out
    }

    /// `ok`, for a run that may say what it took for a heading.
    #[track_caller]
    pub fn ok_with_hints(self) -> String {
        assert!(self.code == 0 && self.err.lines().all(|line| line.starts_with("hint: ")), "{self:?}");
        self.out
    }

    #[track_caller]
    pub fn fails(self, code: i32, causes: &[&str]) {
        assert!(
            self.code == code && self.out.is_empty() && causes.iter().all(|cause| self.err.contains(cause)),
            "{self:?}"
        );
    }
}

pub fn feed(command: &mut Command, input: &[u8]) -> Ran {
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

pub fn run(line: &str) -> Ran {
    feed(&mut snowmint(line), b"")
}

pub fn numbers(out: &str) -> Vec<u64> {
    out.lines().map(|line| line.parse().unwrap()).collect()
}

pub fn json_lines(out: &str) -> Vec<serde_json::Value> {
    out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The most memory that a running process has used so far.
#[cfg(target_os = "linux")]
pub fn peak_kib(pid: u32) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim().trim_end_matches(" kB").parse().unwrap()
}

/// The library lists its presets when it is asked for one that it does not have.
pub fn preset_names() -> Vec<String> {
    let message = "none".parse::<snowmint::Layout>().unwrap_err().to_string();
    message.split_once("one of ").unwrap().1.split(", ").map(String::from).collect()
}
