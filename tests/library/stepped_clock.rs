//! The real default clock, in a real process, under a wall clock that is stepped.
#![cfg(all(target_os = "linux", feature = "std"))]

#[path = "../support/faketime.rs"]
mod faketime;

use std::{env, path::Path, process::Command, thread, time::Instant};

use crate::support::{assert_says, lead_of, ms, parts};
use snowmint::{Generator, Id, MintErrorKind};

#[test]
#[ignore = "needs the faketime package"]
fn steps_either_way() {
    // The test starts itself again under libfaketime, and then steps its own clock.
    if let Some(offset_file) = env::var_os("FAKETIME_TIMESTAMP_FILE") {
        return run_stepped(Path::new(&offset_file));
    }
    let dir = tempfile::tempdir().unwrap();
    let offset_file = dir.path().join("offset");
    faketime::set_offset(&offset_file, 0.0);
    let mut child = Command::new(env::current_exe().unwrap());
    faketime::preload(child.args(["--ignored", "--nocapture", "stepped_clock::"]), &offset_file);
    let output = child.output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    println!(
        "{}",
        printed.lines().find(|line| line.contains("of full rate")).expect("the child ran to its end")
    );
}

fn run_stepped(offset_file: &Path) {
    let step_to = |seconds| {
        faketime::set_offset(offset_file, seconds);
        thread::sleep(ms(10));
    };
    let ids = Generator::new(1).unwrap();
    let strict = Generator::builder().refuse_rollback(ms(100)).build(2).unwrap();
    let mut last = Id::default();
    let mut mint = || {
        let id = ids.next_id().unwrap();
        assert!(id > std::mem::replace(&mut last, id));
        id
    };
    assert!((0..2000).all(|_| lead_of(&mut mint).abs() <= 2));

    // An hour ahead, and then past the layout's end. Only `watched` is called, and it issues nothing.
    let watched = [(3, false), (4, true)]
        .map(|(node, ticker)| Generator::builder().ticker(ticker).build(node).unwrap());
    for seconds in [3600.0, 80.0 * 365.0 * 86_400.0] {
        step_to(seconds);
        assert!(watched.iter().all(|ids| ids.stats().is_ready() == (seconds == 3600.0)));
        assert!(seconds == 3600.0 || watched[0].next_id().is_err());
        step_to(0.0);
        assert!(lead_of(|| watched[0].next_id().unwrap()).abs() <= 2, "back on true time at once");
        assert!(lead_of(&mut mint).abs() <= 2);
        assert!(watched.iter().all(|ids| ids.stats().lead() == ms(0)));
    }

    // Two steps count as two, though each is noticed by another node.
    for (count, (offset, noticer)) in (1..).zip([(100.0, &watched[0]), (200.0, &ids)]) {
        step_to(offset + 50.0);
        noticer.next_id().unwrap();
        step_to(offset);
        assert_eq!(noticer.stats().rollbacks(), count);
    }
    // This step stays ahead of the newest ID, which a plain generator of the strict one's node issued.
    Generator::new(2).unwrap().next_id().unwrap();
    thread::sleep(ms(700));
    step_to(199.5);
    assert_eq!(strict.next_id().unwrap_err().kind(), MintErrorKind::Rollback);

    step_to(8.0 * 3600.0);
    assert!((0..2000).all(|_| lead_of(&mut mint).abs() <= 2), "a step forward is followed");

    step_to(8.0 * 3600.0 - 0.05);
    thread::sleep(ms(1000));
    assert!((0..2000).all(|_| lead_of(&mut mint).abs() <= 2), "a gap closes within 20 times its size");

    strict.next_id().unwrap();
    let rollbacks = ids.stats().rollbacks();
    step_to(0.0);
    let error = strict.next_id().unwrap_err();
    assert_eq!(error.kind(), MintErrorKind::Rollback);
    assert_says(error, &["2879", "100ms"]);
    let stats = ids.stats();
    assert_eq!((stats.rollbacks(), stats.lead().as_secs()), (rollbacks + 1, 28_799));

    // Capacity is ticks per millisecond, which a busy machine does not change.
    let first = parts(mint()).0;
    let start = Instant::now();
    while start.elapsed() < ms(1000) {
        mint();
    }
    let elapsed = start.elapsed();
    let share = (parts(mint()).0 - first) as f64 / elapsed.as_millis() as f64;
    assert!(share >= 0.8, "{share}");

    step_to(8.0 * 3600.0);
    assert!(lead_of(|| strict.next_id().unwrap()).abs() <= 2, "refusal ends by itself");
    println!("after a step back of 8 h, ticks came at {:.1}% of full rate", 100.0 * share);
}
