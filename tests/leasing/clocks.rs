//! Clocks that are ahead, for a moment or for a whole run.

use std::time::{Duration, SystemTime};

use snowmint::{
    Builder, Generator, Layout, ManualClock,
    lease::{self, FileStore, Lease, LeaseErrorKind, Namespace, SlotState},
};

use crate::{
    rig::{Rig, await_renewals, await_trouble},
    support::{assert_says, at, eventually, manual, ms, next},
};

const HOUR: u64 = 3_600_000;
const YEAR: Duration = ms(365 * 24 * HOUR);

fn a_year_ahead(and: u64) -> Builder {
    Generator::builder().clock(ManualClock::new(SystemTime::now() + YEAR + ms(and)))
}

#[test]
fn a_newcomer_with_a_fast_clock_evicts_nobody_by_the_stores_clock() {
    let rig = Rig::with_nodes(0..=1);
    let (clock, builder) = manual(1000);
    rig.set().clock = Some(clock);
    let _holders = [(); 2].map(|()| builder.clone().lease(rig.clone()).unwrap());
    for fast_by in [10_000, 45_000, 120_000] {
        let error = manual(1000 + fast_by)
            .1
            .lease(Lease::new(rig.clone()).wait_for_slot(Duration::ZERO))
            .unwrap_err();
        assert_says(error, &["no node from 0 to 1 is free: 2 held"]);
    }
}

#[test]
fn on_files_a_clock_a_year_ahead_takes_no_live_slot_and_each_run_spoils_one_at_most() {
    let dir = tempfile::tempdir().unwrap();
    let store = FileStore::new(&dir).unwrap();
    lease::init(&store, &Namespace::new(Layout::DEFAULT).nodes(0..=99)).unwrap();
    let lease = || Lease::new(store.clone()).window(ms(9000)).wait_for_slot(Duration::ZERO);
    let live = Generator::builder().lease(lease().node(7)).unwrap();
    assert_eq!(a_year_ahead(0).lease(lease().node(7)).unwrap_err().kind(), LeaseErrorKind::NoSlot);
    for run in 0..8 {
        let ids = a_year_ahead(run * HOUR).lease(lease().label("fast")).unwrap();
        ids.next_id().unwrap();
        ids.release().unwrap();
    }
    let count =
        |state| lease::list(&store).unwrap().slots().iter().filter(|slot| slot.state() == state).count();
    // A run may have freed the live slot, which its holder takes back at its next renewal.
    eventually(|| (count(SlotState::Held) == 1).then_some(()));
    assert!((1..=8).contains(&count(SlotState::Ahead)));
    assert_eq!((next(&live).1, live.stats().node_changes()), (7, 0));
}

#[test]
fn a_fence_over_ceilings_a_year_ahead_tells_the_true_time_and_keeps_their_label() {
    let rig = Rig::with_nodes(0..=0);
    let ids = a_year_ahead(0).lease(Lease::new(rig.clone()).label("fast")).unwrap();
    ids.next_id().unwrap();
    ids.release().unwrap();
    let before = lease::list(&rig).unwrap().slots()[0].clone();
    assert_eq!(lease::fence(&rig, ms(1000)).ok(), before.ceiling());
    assert_eq!((&lease::list(&rig).unwrap().slots()[0], before.note()), (&before, "fast"));
}

#[test]
fn an_hour_ahead_in_which_nothing_was_minted_leaves_no_trace() {
    for store_has_clock in [false, true] {
        let rig = Rig::with_nodes(0..=0);
        rig.set().clock = store_has_clock.then(|| ManualClock::new(at(1000)));
        let (clock, builder) = manual(1000);
        let lease = || Lease::new(rig.clone()).window(ms(300));
        let ids = builder.clone().lease(lease()).unwrap();
        assert_eq!(next(&ids), (1000, 0, 0));
        clock.set(at(HOUR));
        if store_has_clock {
            await_trouble(&ids, "ahead of the lease store's")
        } else {
            await_renewals(&ids, 1)
        }
        clock.set(at(2200));
        assert_eq!(crate::support::parts(eventually(|| ids.try_next_id().ok())), (2200, 0, 0));
        ids.release().unwrap();
        clock.advance(ms(1));
        assert_eq!(next(&builder.lease(lease()).unwrap()), (2201, 0, 0));
    }
}

#[cfg(target_os = "linux")]
#[path = "../support/faketime.rs"]
mod faketime;

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the faketime package"]
fn the_real_clock_an_hour_ahead_for_a_moment_stops_no_lease() {
    use std::{env, path::Path, process::Command};

    // The test starts itself again under libfaketime, and then steps its own clock.
    let Some(offset_file) = env::var_os("FAKETIME_TIMESTAMP_FILE") else {
        let offset_file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        faketime::set_offset(&offset_file, 0.0);
        let mut child = Command::new(env::current_exe().unwrap());
        faketime::preload(child.args(["--ignored", "the_real_clock_an_hour_ahead"]), &offset_file);
        let output = child.output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        return assert!(printed.contains("1 passed"), "{printed}");
    };
    let rig = Rig::with_nodes(0..=1);
    let start = || Generator::builder().lease(Lease::new(rig.clone()).window(ms(3000))).unwrap();
    let ids = start();
    ids.next_id().unwrap();
    faketime::set_offset(Path::new(&offset_file), 3600.0);
    eventually(|| {
        lease::list(&rig).unwrap().slots().iter().any(|slot| slot.state() == SlotState::Held).then_some(())
    });
    let started_in_the_wrong_time = start();
    faketime::set_offset(Path::new(&offset_file), 0.0);
    std::thread::sleep(ms(10));
    let is_on_time = |ids: &Generator| crate::support::lead_of(|| ids.next_id().unwrap()).abs() <= 2;
    assert!(is_on_time(&ids) && is_on_time(&started_in_the_wrong_time));
    ids.release().unwrap();
    assert!(is_on_time(&start()));
}
