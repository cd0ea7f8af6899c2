//! Nodes that are taken out of the pool for good.

use std::time::{Duration, SystemTime};

use snowmint::{
    Builder, Generator, Layout, ManualClock, Timestamp,
    lease::{self, Growth, History, Lease, LeaseError, LeaseErrorKind, Namespace, SlotState, Store},
};

use crate::{
    rig::Rig,
    support::{assert_says, eventually, ms, next},
};

/// With no skew and a short window, so that the waits are short.
fn rig_with(namespace: Namespace) -> Rig {
    let rig = Rig::default();
    rig.set().skew = Some(Duration::ZERO);
    rig.set().history = Some(History::new("first"));
    rig.init(namespace.max_window(ms(400)))
}

fn rig(last_node: u64) -> Rig {
    rig_with(Namespace::new(Layout::DEFAULT).nodes(0..=last_node))
}

fn hold(builder: Builder, rig: &Rig) -> Result<Generator, LeaseError> {
    builder.lease(Lease::new(rig.clone()).window(ms(400)).label("web-1").wait_for_slot(Duration::ZERO))
}

fn assigned(store: &dyn Store) -> Vec<(u64, String)> {
    let listing = lease::list(store).unwrap();
    let slots = listing.slots().iter().filter(|slot| slot.state() == SlotState::Assigned);
    slots.map(|slot| (slot.node(), slot.note().into())).collect()
}

fn after(span: Duration) -> Option<Timestamp> {
    Timestamp::from_system_time(SystemTime::now() + span)
}

#[test]
fn no_holder_gets_an_assigned_node_even_after_init_grow_and_fence() {
    let rig = rig(1);
    let first =
        [(1, "postgres"), (2, "backfill")].map(|(node, label)| lease::assign(&rig, node, label).unwrap());
    assert_eq!(assigned(&rig), [(1, "postgres".into()), (2, "backfill".into())]);
    assert_eq!(lease::list(&rig).unwrap().nodes(), 0..=1);

    lease::init(&rig, &Namespace::new(Layout::DEFAULT)).unwrap();
    lease::grow(&rig, &Growth::new().nodes(0..=2)).unwrap();
    let resumes = lease::fence(&rig, Duration::ZERO).unwrap();
    assert_eq!(lease::assign(&rig, 1, " postgres\n").unwrap(), first[0]);
    assert_eq!(lease::list(&rig).unwrap().slots()[1..], first);

    eventually(|| (Timestamp::now() > resumes).then_some(()));
    let standing_still = Generator::builder().clock(ManualClock::new(SystemTime::now() + ms(2)));
    let holder = hold(standing_still.clone(), &rig).unwrap();
    assert_eq!(next(&holder).1, 0);
    assert_says(hold(standing_still, &rig).unwrap_err(), &["1 held", "2 assigned"]);
}

#[test]
fn a_fence_ends_even_if_every_node_is_assigned() {
    let rig = rig(0);
    lease::assign(&rig, 0, "postgres").unwrap();
    assert!(Some(lease::fence(&rig, Duration::ZERO).unwrap()) < after(ms(1000)));
}

#[test]
fn a_node_in_use_and_bad_input_are_refused_and_nothing_changes() {
    let rig = rig(0);
    let stopped_clock = ManualClock::new(SystemTime::now() + Duration::from_secs(60));
    let _holder = hold(Generator::builder().clock(stopped_clock), &rig).unwrap();
    lease::assign(&rig, 9, "postgres").unwrap();
    let refusal = |node, label| lease::assign(&rig, node, label).unwrap_err();
    assert_says(refusal(0, "backfill"), &["node 0", "held by \"web-1\""]);
    assert_eq!(refusal(0, "backfill").kind(), LeaseErrorKind::NoSlot);
    assert_says(refusal(9, "backfill"), &["node 9", "assigned to \"postgres\""]);
    assert_says(refusal(1024, "backfill"), &["1024", "0 to 1023"]);
    let long = "x".repeat(101);
    for label in ["", " ", "a\nb", "база", &long] {
        assert_says(refusal(5, label), &["the label", "1 to 100 printable"]);
    }
    assert_eq!(assigned(&rig), [(9, "postgres".into())]);
}

#[test]
fn a_label_that_looks_like_a_mark_stays_text() {
    let (rig, label) = (rig(0), "a [since-ms 5] [assigned from 7]");
    lease::assign(&rig, 0, label).unwrap();
    let again = lease::assign(&rig, 0, label).unwrap();
    assert_eq!((again.note(), again.ceiling()), (label, None));
}

#[test]
fn it_returns_once_the_last_holders_ids_are_past_unless_they_are_far_ahead() {
    let released_ahead = |lead| {
        let rig = rig(0);
        let ids = hold(Generator::builder().clock(ManualClock::new(SystemTime::now() + lead)), &rig).unwrap();
        let minted = ids.layout().decode(ids.next_id().unwrap()).unwrap().time();
        ids.release().unwrap();
        (rig, minted)
    };
    let (rig, minted) = released_ahead(ms(500));
    let slot = lease::assign(&rig, 0, "postgres").unwrap();
    assert!(Timestamp::now() > minted && slot.ceiling() > Some(minted) && slot.since() > Some(minted));

    let (rig, _) = released_ahead(Duration::from_secs(3600));
    assert_says(lease::assign(&rig, 0, "postgres").unwrap_err(), &["node 0 is reserved until"]);
    assert_eq!(assigned(&rig), []);
}

#[test]
fn it_outwaits_a_holder_that_the_store_may_have_forgotten() {
    type Loss = fn(&Rig);
    let losses: [(&str, Loss); 4] = [
        ("a renewal", |rig| {
            let long_ago = ManualClock::new(SystemTime::now() - Duration::from_secs(60));
            let ids = hold(Generator::builder().clock(long_ago), rig).unwrap();
            let held = rig.set().values.clone();
            ids.release().unwrap();
            rig.set().values = held;
        }),
        ("the slot", |rig| drop(rig.set().values.remove("slot-0"))),
        ("a claim, in a failover", |rig| rig.set().history = Some(History::new("second"))),
        ("anything, unseen by this account", |rig| rig.set().history = None),
    ];
    std::thread::scope(|scope| {
        for (lost, lose) in losses {
            scope.spawn(move || {
                let rig = rig(0);
                lose(&rig);
                let reach = after(ms(400));
                let slot = lease::assign(&rig, 0, "postgres").unwrap();
                assert!(slot.ceiling() >= reach && Some(Timestamp::now()) >= slot.ceiling(), "{lost}");
            });
        }
    });
}

#[test]
fn a_failover_during_an_assignment_or_long_before_it_raises_the_ceiling() {
    let rig = rig(1);
    let seen = rig.clone();
    rig.after_calls(move |_, _| {
        let mut store = seen.set();
        if String::from_utf8_lossy(&store.values["slot-0"]).contains("postgres") {
            store.history = Some(History::new("second"));
        }
        Ok(())
    });
    let reach = after(ms(400));
    let during = lease::assign(&rig, 0, "postgres").unwrap();
    rig.heal();
    assert!(during.ceiling() >= reach && Some(Timestamp::now()) >= during.ceiling());
    assert_eq!(lease::list(&rig).unwrap().slots()[0], during);
    assert_eq!(lease::assign(&rig, 1, "backfill").unwrap().ceiling(), during.ceiling());
    assert_eq!(lease::assign(&rig, 2, "backfill").unwrap().ceiling(), None);
}

#[test]
fn a_block_is_assigned_whole() {
    let rig = rig_with(Namespace::new(Layout::DEFAULT).nodes(0..=15).block(8));
    assert_eq!(lease::assign(&rig, 11, "postgres").unwrap().node(), 8);
    assert_says(lease::assign(&rig, 12, "backfill").unwrap_err(), &["assigned to \"postgres\""]);
    assert_eq!(hold(Generator::builder(), &rig).unwrap().stats().nodes(), 0..=7);
}

#[test]
fn where_a_wipe_is_ordinary_an_assigned_node_stays_outside_the_range() {
    let rig = rig(3);
    rig.set().may_restart_empty = true;
    assert_says(lease::assign(&rig, 3, "postgres").unwrap_err(), &["may restart empty", "outside", "0 to 3"]);
    lease::assign(&rig, 8, "postgres").unwrap();
    assert_says(lease::grow(&rig, &Growth::new().nodes(0..=8)).unwrap_err(), &["leave out node 8"]);
    lease::grow(&rig, &Growth::new().nodes(0..=7)).unwrap();
}

#[test]
fn nodes_outside_the_range_have_a_limit() {
    let rig = rig(0);
    (1..=128).for_each(|node| drop(lease::assign(&rig, node, "shard").unwrap()));
    assert_says(lease::assign(&rig, 129, "shard").unwrap_err(), &["128", "limit"]);
    assert_eq!(assigned(&rig).len(), 128);
}
