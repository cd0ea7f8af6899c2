//! A store that forgets what it acknowledged, with no operator there.

use std::{
    fs,
    sync::mpsc,
    time::{Duration, Instant},
};

use snowmint::{
    Generator, Layout, MintErrorKind, Timestamp,
    lease::{self, FileStore, Growth, History, Lease, LeaseErrorKind, Namespace, StoreError},
};

use crate::{
    rig::{Rig, await_renewals, await_trouble},
    support::{assert_distinct, assert_says, at, eventually, manual, ms, next},
};

fn with_history(namespace: Namespace) -> Rig {
    let rig = Rig::default();
    rig.set().history = Some(History::new("timeline 1"));
    rig.init(namespace)
}

/// Returns a function that goes on from a copy made now, under a new name.
fn replicate(rig: &Rig) -> impl FnOnce() {
    let replica = rig.set().values.clone();
    move || {
        let mut settings = rig.set();
        (settings.values, settings.history) = (replica, Some(History::new("timeline 2")));
    }
}

#[test]
fn after_a_failover_holders_go_on_and_a_newcomer_is_told_why_and_until_when_it_waits() {
    let rig = with_history(Namespace::new(Layout::DEFAULT).nodes(0..=2));
    let fail_over = replicate(&rig);
    let (clock, builder) = manual(1000);
    let start = |node| builder.clone().lease(Lease::new(rig.clone()).node(node).wait_for_slot(ms(1000)));
    let holders = [0, 1].map(|node| start(node).unwrap());
    fail_over();

    let error = start(0).unwrap_err();
    assert_eq!((error.kind(), error.retry_after()), (LeaseErrorKind::NoSlot, Some(ms(65_000))));
    assert_says(error, &["may have lost writes", "until 2024-01-01T00:01:06.000Z"]);
    for renewal in 1..=5 {
        clock.advance(ms(13_000));
        for (node, ids) in (0..).zip(&holders) {
            await_renewals(ids, renewal);
            assert_eq!(next(ids), (1000 + 13_000 * renewal, node, 0));
        }
    }
    for stats in holders.iter().map(Generator::stats) {
        let counts =
            [stats.lost_writes(), stats.node_changes(), stats.failed_renewals(), stats.failed_calls()];
        assert_eq!((counts, stats.lease_error()), ([1, 0, 0, 0], None));
    }
    let newcomer = start(2).unwrap();
    clock.advance(ms(1));
    assert_eq!((next(&newcomer), newcomer.stats().lost_writes()), ((66_001, 2, 0), 0));
}

#[test]
fn by_default_a_start_waits_out_the_quarantine_and_begins_past_the_forgotten_range() {
    let rig = with_history(Namespace::new(Layout::DEFAULT).nodes(0..=0).max_window(ms(600)));
    let fail_over = replicate(&rig);
    // Its clock stands still, so it never hears of the failover.
    let clock = snowmint::ManualClock::new(std::time::SystemTime::now());
    let _cut_off = Generator::builder().clock(clock).lease(rig.clone()).unwrap();
    let forgotten = lease::list(&rig).unwrap().slots()[0].ceiling().unwrap();
    fail_over();
    let newcomer = Generator::builder().lease(Lease::new(rig.clone()).skew(ms(200))).unwrap();
    let time = Layout::DEFAULT.decode(newcomer.next_id().unwrap()).unwrap().time();
    assert!(time.unix_ms() >= forgotten.unix_ms() + 200, "{time} is too close to {forgotten}");
    assert_eq!((newcomer.stats().lost_writes(), lease::list(&rig).unwrap().closed_until()), (1, None));
}

#[test]
fn a_holder_whose_range_ran_out_waits_like_a_newcomer_and_its_calls_say_why() {
    let rig = with_history(Namespace::new(Layout::DEFAULT).nodes(0..=0));
    let (clock, builder) = manual(1000);
    let ids = builder.lease(Lease::new(rig.clone()).window(ms(3000))).unwrap();
    replicate(&rig)();
    clock.advance(ms(3000));
    let error =
        eventually(|| ids.try_next_id().err().filter(|error| error.to_string().contains("lost writes")));
    assert!(error.kind() == MintErrorKind::LeaseExpired && error.retry_after() > Some(ms(30_000)), "{error}");
    await_trouble(&ids, "until 2024-01-01T00:01:09.000Z");
    clock.set(at(69_001));
    assert_eq!(crate::support::parts(eventually(|| ids.try_next_id().ok())), (69_001, 0, 0));
}

#[test]
fn one_renewal_that_is_rolled_back_causes_no_gap_though_no_slot_is_spare() {
    let rig = Rig::with_nodes(0..=0);
    let (clock, builder) = manual(1000);
    let ids = builder.lease(rig.clone()).unwrap();
    let backup = rig.set().values.clone();
    for renewal in 1..=4 {
        clock.advance(ms(10_000));
        await_renewals(&ids, renewal);
        assert!(ids.try_next_id().is_ok() && ids.stats().lease_time_left() == Some(ms(30_000)));
        if renewal == 1 {
            rig.set().values = backup.clone();
        }
    }
    assert_eq!((ids.stats().lost_writes(), ids.stats().failed_renewals()), (1, 0));
}

#[test]
fn sixteen_holders_on_files_that_are_rolled_back_or_deleted_keep_their_nodes() {
    let dir = tempfile::tempdir().unwrap();
    let store = FileStore::new(&dir).unwrap();
    lease::init(&store, &Namespace::new(Layout::DEFAULT).nodes(0..=63)).unwrap();
    let slots = (0..64).map(|node| dir.path().join(format!("slot-{node}")));
    let backup: Vec<_> = slots.map(|path| (fs::read(&path).unwrap(), path)).collect();
    let (clock, builder) = manual(1000);
    let lease = || Lease::new(store.clone()).window(ms(60_000)).wait_for_slot(Duration::ZERO);
    let holders: Vec<Generator> = (0..16).map(|_| builder.clone().lease(lease()).unwrap()).collect();

    let mut minted = Vec::new();
    for losses in 1..=2 {
        for (bytes, path) in &backup {
            if losses == 1 { fs::write(path, bytes) } else { fs::remove_file(path) }.unwrap();
        }
        clock.advance(ms(20_000));
        holders.iter().for_each(|ids| await_renewals(ids, losses));
        minted.extend(holders.iter().map(|ids| ids.try_next_id().unwrap()));
        assert!(
            holders.iter().all(|ids| (ids.stats().lost_writes(), ids.stats().node_changes()) == (losses, 0))
        );
        assert_eq!(builder.clone().lease(lease()).unwrap_err().retry_after(), Some(ms(60_000)));
    }
    assert_distinct(minted);
}

#[test]
fn a_release_that_finds_a_loss_reports_it_and_begins_a_quarantine() {
    let rig = Rig::with_nodes(0..=0);
    let backup = rig.set().values.clone();
    let ids = Generator::builder().lease(rig.clone()).unwrap();
    let last = Layout::DEFAULT.decode(ids.next_id().unwrap()).unwrap().time();
    rig.set().values = backup;
    ids.release().unwrap();
    let listing = lease::list(&rig).unwrap();
    assert!(listing.closed_until() > Some(Timestamp::now()) && listing.slots()[0].ceiling() > Some(last));
    assert_eq!(ids.stats().lost_writes(), 1);
}

#[test]
fn a_store_that_may_restart_empty_quarantines_a_namespace_that_it_has_to_create() {
    let rig = Rig::default();
    rig.set().may_restart_empty = true;
    let namespace = Namespace::new(Layout::DEFAULT).nodes(0..=0);
    let lease = Lease::new(rig.clone()).create_if_missing(namespace.clone()).wait_for_slot(Duration::ZERO);
    assert_says(Generator::builder().lease(lease).unwrap_err(), &["has just been created"]);
    let before = rig.set().values.clone();
    assert_says(
        lease::grow(&rig, &Growth::new().max_window(ms(61_000))).unwrap_err(),
        &["may restart empty"],
    );
    assert_eq!(rig.init(namespace).set().values, before, "a second init begins no quarantine");
}

#[test]
fn after_a_fence_a_failover_is_not_waited_for_a_second_time() {
    let rig = with_history(Namespace::new(Layout::DEFAULT).nodes(0..=0));
    replicate(&rig)();
    let resumes = lease::fence(&rig, ms(5000)).unwrap();
    let clock = snowmint::ManualClock::new(std::time::UNIX_EPOCH + ms(resumes.unix_ms() + 1));
    let lease = Lease::new(rig).wait_for_slot(Duration::ZERO);
    assert!(Generator::builder().clock(clock).lease(lease).unwrap().try_next_id().is_ok());
}

#[test]
fn a_damaged_history_record_is_named_and_left_alone() {
    let rig = with_history(Namespace::new(Layout::DEFAULT).nodes(0..=0));
    rig.set().values.insert("history".into(), b"junk".into());
    let error = Generator::builder().lease(rig.clone()).unwrap_err();
    assert_eq!(error.kind(), LeaseErrorKind::Damaged);
    assert_says(error, &["\"history\"", "delete it and fence"]);
    assert_eq!(rig.set().values["history"], b"junk");
}

#[test]
fn slots_that_are_added_after_a_fence_begin_past_it() {
    let rig = Rig::with_nodes(0..=0);
    let (backup, growth) = (rig.set().values.clone(), Growth::new().nodes(0..=1));
    lease::grow(&rig, &growth).unwrap();
    let _forgotten = Generator::builder().lease(Lease::new(rig.clone()).node(1).window(ms(60_000))).unwrap();
    let reserved = lease::list(&rig).unwrap().slots()[1].ceiling();
    rig.set().values = backup;
    lease::fence(&rig, ms(1)).unwrap();
    lease::grow(&rig, &growth).unwrap();
    assert!(lease::list(&rig).unwrap().closed_until() > reserved);
    let lease = Lease::new(rig).node(1).wait_for_slot(Duration::ZERO);
    assert_says(Generator::builder().lease(lease).unwrap_err(), &["was fenced"]);
}

#[test]
fn a_client_that_is_not_told_the_history_waits_as_long_as_a_quarantine_and_says_why() {
    let rig = with_history(Namespace::new(Layout::DEFAULT).nodes(0..=0).max_window(ms(1000)));
    rig.set().history = None;
    let ((teller, told), start) = (mpsc::channel(), Instant::now());
    let lease =
        Lease::new(rig).skew(ms(500)).on_wait(move |why, until| drop(teller.send((why.clone(), until))));
    let earliest = Timestamp::now().unix_ms() + 1400;
    Generator::builder().lease(lease).unwrap();
    let (why, until) = told.try_recv().unwrap();
    assert_says(why, &["history but not this one", "privileges"]);
    assert!(start.elapsed() >= ms(1500) && until.unix_ms() >= earliest, "{until}");
}

#[test]
fn clients_that_read_different_parts_of_the_history_start_at_once_and_each_sees_a_loss() {
    let ordinary = |table: &str| History::default().part("table", table);
    let privileged = |table: &str| History::new("timeline 1").part("table", table);
    for [first, second] in [[ordinary, privileged], [privileged, ordinary]] {
        let rig = Rig::default();
        rig.set().history = Some(first("1"));
        let rig = rig.init(Namespace::new(Layout::DEFAULT));
        let start = |history| {
            rig.set().history = Some(history);
            Generator::builder().lease(Lease::new(rig.clone()).wait_for_slot(Duration::ZERO)).map(drop)
        };
        assert_eq!([second, first, second].map(|client| start(client("1"))), [Ok(()), Ok(()), Ok(())]);
        assert_says(start(second("2")).unwrap_err(), &["may have lost writes"]);
        let until = lease::list(&rig).unwrap().closed_until();
        assert!(start(first("2")).is_err());
        assert_eq!(lease::list(&rig).unwrap().closed_until(), until, "one loss gives one quarantine");
        assert!(String::from_utf8_lossy(&rig.set().values["history"]).contains("name timeline 1"));
    }
}

#[test]
fn a_lapsed_holder_that_is_told_the_history_no_more_waits_too() {
    let rig = with_history(Namespace::new(Layout::DEFAULT).nodes(0..=0));
    let (clock, builder) = manual(1000);
    let ids = builder.lease(rig.clone()).unwrap();
    rig.set().history = None;
    clock.advance(ms(30_000));
    await_trouble(&ids, "history but not this one");
}

#[test]
fn a_database_that_wakes_with_a_new_start_time_and_its_old_timeline_delays_nobody() {
    let awake = |since: &str| Some(History::default().part("timeline", "1").fallback("timeline", since));
    let rig = Rig::default();
    rig.set().history = awake("08:00");
    let rig = rig.init(Namespace::new(Layout::DEFAULT));
    for since in ["09:00", "10:00"] {
        rig.set().history = awake(since);
        let ids = Generator::builder().lease(Lease::new(rig.clone()).wait_for_slot(Duration::ZERO)).unwrap();
        assert_eq!(ids.stats().lost_writes(), 0);
    }
}

#[test]
fn a_holder_that_ran_out_while_the_store_was_emptied_creates_the_namespace_again_and_resumes() {
    let rig = Rig::default();
    let namespace = Namespace::new(Layout::DEFAULT).nodes(0..=0).max_window(ms(300));
    let lease = Lease::new(rig.clone()).skew(ms(0)).create_if_missing(namespace);
    let ids = Generator::builder().lease(lease).unwrap();
    let before = ids.next_id().unwrap();
    rig.after_calls(|_, _| Err(StoreError::retryable("down")));
    eventually(|| ids.try_next_id().err().filter(|error| error.kind() == MintErrorKind::LeaseExpired));
    rig.set().values.clear();
    rig.heal();
    eventually(|| rig.set().values.contains_key("namespace").then_some(()));
    assert!(eventually(|| ids.try_next_id().ok()) > before);
}

#[test]
fn a_start_on_an_idle_store_takes_six_calls() {
    let rig = with_history(Namespace::new(Layout::DEFAULT));
    rig.set().calls = 0;
    let _ids = manual(1000).1.lease(rig.clone()).unwrap();
    assert_eq!(rig.set().calls, 6);
}

#[test]
fn a_fence_replaces_a_quarantine_from_a_clock_far_ahead() {
    let rig = with_history(Namespace::new(Layout::DEFAULT).nodes(0..=0));
    replicate(&rig)();
    let wild = snowmint::ManualClock::new(std::time::SystemTime::now() + ms(86_400_000));
    let lease = Lease::new(rig.clone()).wait_for_slot(Duration::ZERO);
    assert!(Generator::builder().clock(wild).lease(lease).is_err());
    let resumes = lease::fence(&rig, ms(0)).unwrap();
    assert!(resumes.unix_ms() <= Timestamp::now().unix_ms() + 60_001);
    assert!(lease::list(&rig).unwrap().closed_until() <= Some(resumes));
}

#[test]
fn a_larger_window_does_not_reopen_a_quarantine_that_has_ended() {
    let rig = Rig::default();
    rig.set().may_restart_empty = true;
    let rig = rig.init(Namespace::new(Layout::DEFAULT).nodes(0..=0));
    // That has stored a quarantine, and would forbid the growth.
    rig.set().may_restart_empty = false;
    lease::grow(&rig, &Growth::new().max_window(ms(3_600_000))).unwrap();
    let ten_minutes_later = snowmint::ManualClock::new(std::time::SystemTime::now() + ms(600_000));
    let lease = Lease::new(rig).wait_for_slot(ms(0));
    assert!(Generator::builder().clock(ten_minutes_later).lease(lease).unwrap().next_id().is_ok());
}
