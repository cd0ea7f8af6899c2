//! Real processes on the file store.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command},
    thread::sleep,
    time::{Duration, Instant},
};

use snowmint::Timestamp;

use crate::{
    faketime,
    support::{Ran, feed, json_lines, numbers, run, snowmint},
};

/// Two IDs a millisecond, so that any overlap between two holders collides.
pub const LAYOUT: &str = "time:41,node:2,seq:1";

pub struct Site(pub tempfile::TempDir);

/// Killed on drop, so that a failed test leaves nothing running.
pub struct Minter(Child, PathBuf);

impl Site {
    pub fn new(nodes: &str) -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        site.run(&format!("lease init --layout {LAYOUT} --nodes {nodes}")).ok();
        site
    }

    fn command(&self, line: &str) -> Command {
        let mut command = snowmint(line);
        command.env("SNOWMINT_LEASE", format!("file:{}", self.0.path().join("leases").display()));
        // A slow disk must not end a run.
        command.env("SNOWMINT_MAX_WAIT", "30s");
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        feed(&mut self.command(line), b"")
    }

    fn run_with_clock(&self, seconds_ahead: f64, line: &str) -> Ran {
        let (mut command, offset_file) = (self.command(line), self.0.path().join("offset"));
        faketime::set_offset(&offset_file, seconds_ahead);
        faketime::preload(&mut command, &offset_file);
        feed(&mut command, b"")
    }

    pub fn slot(&self, node: usize) -> serde_json::Value {
        json_lines(&self.run("lease list --json").out).swap_remove(node)
    }

    /// Returns once it has printed something.
    pub fn start(&self, options: &str) -> Minter {
        let mut command = self.command(&format!("mint -n 1000000000 {options}"));
        let (file, path) = tempfile::NamedTempFile::new_in(&self.0).unwrap().keep().unwrap();
        let errors = File::create(path.with_extension("err")).unwrap();
        let child = command.stdout(file).stderr(errors).spawn().unwrap();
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

    fn errors(&self) -> String {
        fs::read_to_string(self.1.with_extension("err")).unwrap()
    }

    fn await_more_than(&self, count: usize) {
        let limit = Instant::now() + Duration::from_secs(60);
        while self.ids().len() <= count {
            assert!(Instant::now() < limit, "it does not mint: {}", self.errors());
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
    let set_back = |seconds: f64| site.run_with_clock(-seconds, "mint -n 500 --lease-window 2s");
    let ids = set_back(0.0).ok() + &set_back(0.5).ok() + &set_back(1.5).ok();
    assert!(numbers(&ids).len() == 1500 && numbers(&ids).is_sorted_by(|a, b| a < b));
    let slot = site.slot(0);
    set_back(3600.0).fails(1, &["1 ahead of this clock"]);
    assert_eq!(site.slot(0)["ceiling"], slot["ceiling"]);
}

#[test]
#[ignore = "needs the faketime package"]
fn a_crash_and_a_restart_on_a_clock_half_a_second_back_waits_and_mints() {
    let site = Site::new("0-0");
    let mut crashed = site.start("");
    crashed.signal("KILL");
    crashed.0.wait().unwrap();
    let after = site.run_with_clock(-0.5, "mint -n 10");
    assert!(after.code == 0 && after.err.contains("warning: waiting for a node until"), "{after:?}");
    assert!(crashed.ids().last().unwrap() < &numbers(&after.out)[0]);
}

#[test]
fn a_run_that_may_not_wait_is_told_when_a_crashed_holders_node_is_free() {
    let site = Site::new("0-0");
    drop(site.start("--lease-window 60s"));
    let refused = site.run("mint --lease-wait 0");
    assert!(!refused.err.contains("stop a holder"), "{refused:?}");
    refused.fails(1, &["is free once", "--lease-wait"]);
}

#[test]
#[ignore = "needs the faketime package"]
fn a_fence_over_a_ceiling_a_year_ahead_prints_that_time_and_keeps_the_label() {
    let site = Site::new("0-0");
    site.run_with_clock(365.0 * 86_400.0, "mint").ok();
    let spoilt = site.slot(0);
    assert!(spoilt["note"].as_str().unwrap().contains(" pid "), "{spoilt}");
    let fenced = site.run("lease fence").ok();
    assert!(fenced.contains(spoilt["ceiling"].as_str().unwrap()), "{fenced}");
    assert_eq!(site.slot(0), spoilt);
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
        Some(
            r#"{"node":0,"state":"free","ceiling":null,"ceiling_unix_ms":null,"note":"","since":null,"since_unix_ms":null}"#
        )
    );
    assert!(site.run("lease fence --skew 1s").ok().starts_with("fenced: minting resumes at 20"));
    site.run("mint --lease-wait 0").fails(1, &["fenced"]);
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
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.args(["-rm", "sh", "-c", &script]).arg(dir.path()).arg(env!("CARGO_BIN_EXE_snowmint"));
        let output = command.output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && output.stdout.is_empty() && errors.contains(remedy),
            "{errors}"
        );
    }
}

#[test]
fn a_lost_write_is_reported_and_new_holders_are_told_how_long_to_wait() {
    let site = Site::new("0-1");
    let record = site.0.path().join("leases/slot-0");
    let backup = fs::read(&record).unwrap();
    let mut holder = site.start("--node 0 --lease-window 9s --lease-skew 1s");
    let lock = File::open(record.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    fs::write(&record, backup).unwrap();
    drop(lock);

    let limit = Instant::now() + Duration::from_secs(60);
    while site.run("lease list").err.is_empty() || holder.errors().is_empty() {
        assert!(Instant::now() < limit, "the loss is not reported");
        sleep(Duration::from_millis(100));
    }
    assert!(site.run("lease list --json").err.contains("new holders wait until 20"));
    site.run("mint --lease-wait 0").fails(1, &["lost", "taken until 20"]);
    let mut waiting = site.command("mint").spawn().unwrap();
    let warning = BufReader::new(waiting.stderr.take().unwrap()).lines().next();
    drop(Minter(waiting, PathBuf::new()));
    assert!(warning.unwrap().unwrap().contains("waiting for a node until 20"));
    holder.await_more_than(holder.ids().len());
    holder.signal("TERM");
    holder.0.wait().unwrap();
    assert_eq!(
        holder.errors().matches("warning: the store may have lost writes").count(),
        1,
        "{}",
        holder.errors()
    );
    assert!(holder.ids().iter().all(|id| node_of(*id) == 0));
}

#[test]
fn a_namespace_grows_while_its_holder_runs() {
    let site = Site::new("1-1");
    let holder = site.start("--lease-window 30s");
    site.run("mint --lease-wait 0").fails(1, &["`snowmint lease list`", "snowmint lease grow"]);
    site.run("lease grow").fails(2, &["--nodes"]);
    site.run("lease grow --nodes 2-3").fails(2, &["2 to 3"]);

    let summary = site.run("lease grow --nodes 0-3 --max-window 2m").ok();
    assert!(summary.contains("0 to 3: 3 free, 1 held") && summary.contains("120s"), "{summary}");
    assert_eq!(node_of(numbers(&site.run("mint --node 3").ok())[0]), 3);
    holder.await_more_than(holder.ids().len());
    assert_eq!(holder.errors(), "");
}

#[test]
fn a_block_mints_as_each_of_its_nodes() {
    let nodes_of = |ran: Ran| {
        let ids = numbers(&ran.ok());
        assert!(ids.is_sorted_by(|a, b| a < b));
        ids.into_iter().map(node_of).collect::<BTreeSet<_>>()
    };
    let fixed = |nodes: &str| run(&format!("mint --layout {LAYOUT} --node {nodes} -n 100"));
    assert_eq!(nodes_of(fixed("2-3")), [2, 3].into());
    fixed("1-2").fails(2, &["aligned"]);
    fixed("2-x").fails(2, &["\"2-x\"", "8-15"]);

    let site = Site::new("0-3 --block 2");
    assert_eq!(nodes_of(site.run("mint -n 100 --node 2-3")), [2, 3].into());
    site.run("mint --node 0-3").fails(2, &["blocks of 2", "0-1"]);
    assert!(site.run("lease list").ok().contains("0 to 3"));
    assert_eq!((&site.slot(1)["node"], &site.slot(1)["last_node"]), (&2.into(), &3.into()));
    Site::new("0-3").run("mint --node 2-3").fails(2, &["single nodes"]);
}
