//! Real processes on the file store.
#![cfg(unix)]

#[path = "../../../tests/support/faketime.rs"]
mod faketime;
mod support;

use std::{
    fs::{self, File},
    path::PathBuf,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use snowmint::Timestamp;
use support::{Ran, feed, json_lines, numbers, snowmint};

/// Two IDs a millisecond, so that any overlap between two holders collides.
const LAYOUT: &str = "time:41,node:2,seq:1";

struct Site(tempfile::TempDir);

/// Killed on drop, so that a failed test leaves nothing running.
struct Minter(Child, PathBuf);

impl Site {
    fn new(nodes: &str) -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        site.run(&format!("lease init --layout {LAYOUT} --nodes {nodes}")).ok();
        site
    }

    fn command(&self, line: &str) -> Command {
        let mut command = snowmint(line);
        command.env("SNOWMINT_LEASE", format!("file:{}", self.0.path().join("leases").display()));
        command
    }

    fn run(&self, line: &str) -> Ran {
        feed(&mut self.command(line), b"")
    }

    fn slot(&self, node: usize) -> serde_json::Value {
        json_lines(&self.run("lease list --json").ok()).swap_remove(node)
    }

    /// Returns once it has printed something.
    fn start(&self, options: &str) -> Minter {
        let (file, path) = tempfile::NamedTempFile::new_in(&self.0).unwrap().keep().unwrap();
        let child = self
            .command(&format!("mint -n 1000000000 {options}"))
            .stdout(file)
            .stderr(Stdio::inherit())
            .spawn()
            .unwrap();
        let minter = Minter(child, path);
        minter.await_more_than(0);
        minter
    }
}

impl Minter {
    fn signal(&self, name: &str) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", self.0.id())])
                .status()
                .unwrap()
                .success()
        );
    }

    fn ids(&self) -> Vec<u64> {
        let text = fs::read_to_string(&self.1).unwrap();
        numbers(text.rsplit_once('\n').unwrap_or_default().0)
    }

    fn await_more_than(&self, count: usize) {
        let limit = Instant::now() + Duration::from_secs(60);
        while self.ids().len() <= count {
            assert!(Instant::now() < limit, "it does not mint");
            sleep(Duration::from_millis(10));
        }
    }
}

impl Drop for Minter {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

fn node_of(id: u64) -> u64 {
    id >> 1 & 3
}

#[test]
fn a_successor_starts_at_once_after_an_exit_or_a_signal() {
    let site = Site::new("2-2");
    let mut ids = numbers(&site.run("mint -n 10 --node node=2").ok());
    for signal in ["INT", "TERM"] {
        // Without a release, a window this long would outlast the wait in `start`.
        let mut minter = site.start("--lease-window 60s");
        assert_eq!(site.slot(0)["state"], "held");
        minter.signal(signal);
        assert_eq!(minter.0.wait().unwrap().code(), Some(1));
        ids.extend(minter.ids());
    }
    ids.extend(numbers(&site.run("mint -n 10").ok()));
    assert!(ids.is_sorted_by(|a, b| a < b) && ids.iter().all(|id| node_of(*id) == 2));
}

#[test]
fn a_signal_releases_even_while_the_output_is_blocked() {
    let site = Site(tempfile::tempdir().unwrap());
    site.run("lease init --nodes 0-0").ok();
    let mut minter =
        Minter(site.command("mint -n 1000000000 --lease-window 60s").spawn().unwrap(), PathBuf::new());
    std::io::Read::read_exact(minter.0.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    sleep(Duration::from_millis(200));
    minter.signal("TERM");
    assert_eq!(minter.0.wait().unwrap().code(), Some(1));
    assert_ne!(site.slot(0)["state"], "held");
}

#[test]
fn a_holder_stopped_past_its_window_moves_to_another_node() {
    let site = Site::new("0-1");
    let sleeper = site.start("--lease-window 3s");
    let node = node_of(sleeper.ids()[0]);
    // Holding the lock, we know that it is not stopped in the middle of a write.
    let lock = File::open(site.0.path().join(format!("leases/slot-{node}.lock"))).unwrap();
    lock.lock().unwrap();
    sleeper.signal("STOP");
    sleep(Duration::from_millis(100));
    drop(lock);
    let usurper = site.start(&format!("--lease-window 3s --node {node}"));
    let before = sleeper.ids().len();
    sleeper.signal("CONT");
    sleeper.await_more_than(before + 1000);
    let mut ids = sleeper.ids();
    assert!(ids.is_sorted_by(|a, b| a < b) && node_of(*ids.last().unwrap()) == 1 - node);
    ids.extend(usurper.ids());
    ids.sort();
    assert!(ids.is_sorted_by(|a, b| a < b));
}

#[test]
fn a_crash_loop_repeats_nothing_and_its_ceiling_does_not_run_away() {
    let site = Site::new("0-0");
    let mut ids = Vec::new();
    for _ in 0..6 {
        ids.extend(site.start("--lease-window 900ms --max-lead 500ms").ids());
        assert!(site.slot(0)["ceiling_unix_ms"].as_u64().unwrap() <= Timestamp::now().unix_ms() + 902);
    }
    assert!(ids.is_sorted_by(|a, b| a < b));
}

#[test]
#[ignore = "needs the faketime package"]
fn a_restart_on_a_clock_set_back_waits_or_refuses() {
    let site = Site::new("0-0");
    let set_back = |seconds: f64| {
        let (mut command, offset_file) =
            (site.command("mint -n 500 --lease-window 2s"), site.0.path().join("offset"));
        faketime::set_offset(&offset_file, -seconds);
        faketime::preload(&mut command, &offset_file);
        feed(&mut command, b"")
    };
    let ids = set_back(0.0).ok() + &set_back(0.5).ok() + &set_back(1.5).ok();
    assert!(numbers(&ids).len() == 1500 && numbers(&ids).is_sorted_by(|a, b| a < b));
    let slot = site.slot(0);
    set_back(3600.0).fails(1, &["1 ahead of this clock"]);
    assert_eq!(site.slot(0)["ceiling"], slot["ceiling"]);
}

#[test]
fn faults_of_the_namespace_say_what_to_do() {
    Site(tempfile::tempdir().unwrap()).run("mint").fails(1, &["/leases", "snowmint lease init"]);
    let site = Site::new("0-1");
    site.run("mint --layout twitter").fails(2, &["differs", LAYOUT]);
    site.run("mint --node 3").fails(2, &["node 3", "0 to 1"]);
    site.run("lease init").fails(2, &["differs"]);
    assert_eq!(
        site.run("lease list --json").ok().lines().next(),
        Some(r#"{"node":0,"state":"free","ceiling":null,"ceiling_unix_ms":null,"note":""}"#)
    );
    assert!(site.run("lease fence --skew 1s").ok().starts_with("fenced: minting resumes at 20"));
    site.run("mint --lease-window 100ms").fails(1, &["2 ahead"]);
    fs::write(site.0.path().join("leases/slot-1"), "").unwrap();
    let listed = site.run("lease list");
    assert!(
        listed.code == 1 && listed.out.contains("1 ahead, 1 damaged") && listed.out.contains("is empty"),
        "{listed:?}"
    );
}

#[test]
#[ignore = "needs unshare, to mount a small disk of its own"]
fn a_full_or_read_only_disk_is_named() {
    let faults = [
        ("cat /dev/zero > $0/filler 2>&-", "free some space"),
        ("mount -o remount,ro $0", "mount that disk for writing"),
    ];
    for (fault, remedy) in faults {
        let dir = tempfile::tempdir().unwrap();
        let script = format!(
            "mount -t tmpfs -o size=64k none $0 && $1 lease init file:$0 --nodes 0-0 >&2 && {{ {fault}; $1 mint --lease file:$0; }}"
        );
        let mut command = Command::new("unshare");
        command.args(["-rm", "sh", "-c", &script]).arg(dir.path()).arg(env!("CARGO_BIN_EXE_snowmint"));
        let output = command.output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && output.stdout.is_empty() && errors.contains(remedy),
            "{errors}"
        );
    }
}
