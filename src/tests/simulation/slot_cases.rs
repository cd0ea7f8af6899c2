//! Scripted runs, for the rules that decide who gets which slot and when.

use super::{
    process::{GEOMETRY, MAX_SKEW, MAX_WINDOW, TICK, WINDOW},
    stage::{NOW_TICK, Stage, refusal, turn},
    store::{Fate, Shows},
};
use crate::lease::{LeaseErrorKind, StoreError, holder::Progress, record::Tenure};

#[test]
fn a_slot_is_taken_exactly_when_its_ceiling_and_the_stores_clock_allow() {
    // The window is 12 ticks, and the skew 8.
    let cases = [
        (NOW_TICK - 8, true, Ok(NOW_TICK + 12)),
        (NOW_TICK - 7, true, Err("1 held, 0 ahead")),
        (NOW_TICK + 5, false, Ok(NOW_TICK + 12)),
        (NOW_TICK + 12, false, Ok(NOW_TICK + 13)),
        (NOW_TICK + 13, false, Err("0 held, 1 ahead")),
    ];
    for (ceiling, held, expected) in cases {
        let stage = Stage::new(1, Shows::Nothing).with_clock();
        stage.overwrite(0, ceiling, held, None);
        match (turn(&mut stage.process(0)), expected) {
            (Progress::Acquired { floor, .. }, Ok(end)) => {
                assert_eq!((floor.0, stage.stored(0).ceiling), (ceiling, end))
            }
            (Progress::NoSlot { error, .. }, Err(counts)) => {
                assert!(error.to_string().contains(counts), "{error}");
                assert_eq!(error.to_string().contains("check this clock"), !held);
                assert_eq!(error.kind(), LeaseErrorKind::NoSlot);
            }
            other => panic!("ceiling {ceiling}: {other:?}"),
        }
    }
}

#[test]
fn without_a_store_clock_a_held_slot_is_watched_for_its_holders_window() {
    let stated = Tenure { window: std::time::Duration::from_micros(MAX_WINDOW), inherited: 0 };
    // The record of an older release must also seem over to us. That of a newer one may even be ahead.
    for (ceiling, tenure, ticks) in
        [(1, Some(stated), 18), (NOW_TICK + 25, Some(stated), 18), (1, None, 12), (NOW_TICK + 25, None, 29)]
    {
        let stage = Stage::new(1, Shows::Nothing);
        stage.overwrite(0, ceiling, true, tenure);
        let mut process = stage.process(0);
        for _ in 0..ticks {
            assert!(matches!(turn(&mut process), Progress::NoSlot { .. }));
            stage.pass_ticks(1);
        }
        assert!(matches!(turn(&mut process), Progress::Acquired { .. }));
    }
}

#[test]
fn the_released_slot_that_was_used_last_is_preferred_and_then_the_lowest_ceiling() {
    for seed in 0..20 {
        let stage = Stage::new(5, Shows::Nothing).with_clock();
        for (node, ceiling, held) in [
            (0, NOW_TICK + 2, false),
            (1, NOW_TICK - 9, true),
            (2, NOW_TICK, false),
            (3, NOW_TICK - 50, true),
            (4, NOW_TICK + 13, false),
        ] {
            stage.overwrite(node, ceiling, held, None);
        }
        assert_eq!([0, 1, 2, 3].map(|turn| stage.holder(4 * seed + turn).node()), [2, 3, 1, 0]);

        let stage = Stage::new(8, Shows::Nothing);
        stage.overwrite(5, 1, false, None);
        assert_eq!(stage.holder(seed).node(), 5);
    }
}

#[test]
fn a_renewal_comes_after_a_quarter_to_a_third_of_the_window() {
    for seed in 0..20 {
        let stage = Stage::new(1, Shows::Nothing);
        let mut process = stage.holder(seed);
        let Progress::Idle(time) = turn(&mut process) else { panic!("not idle") };
        assert!((WINDOW / 4..=WINDOW / 3).contains(&(time.as_micros() as u64)), "{time:?}");
        stage.time.pass(time.as_micros() as u64);
        assert!(matches!(turn(&mut process), Progress::Renewed));
        let end = stage.time.get() / TICK + 12;
        assert_eq!((stage.stored(0).ceiling, process.minter.grant().end.0), (end, end));
        assert!(matches!(turn(&mut process), Progress::Idle(_)));
    }
}

#[test]
fn a_release_gives_back_the_unused_ticks_even_if_the_store_drops_its_first_try() {
    let stage = Stage::new(1, Shows::Nothing);
    let mut process = stage.holder(0);
    stage.pass_ticks(2);
    process.mint(1).unwrap();
    process.release();
    stage.script(&[Fate::LandsButFalse, Fate::Healthy, Fate::Timeout]);
    assert!(matches!(turn(&mut process), Progress::Setback(_)));
    stage.store.inside().crash();
    assert!(matches!(turn(&mut process), Progress::Released));
    let record = stage.stored(0);
    assert_eq!((record.ceiling, record.held, process.counts.lost_writes), (NOW_TICK + 3, false, 0));
}

#[test]
fn a_write_with_an_unclear_answer_keeps_the_slot_and_raises_no_alarm() {
    use Fate::{Healthy, LandsButFalse, LostReply, Stale, Timeout};
    let scripts: [&[Fate]; 5] = [
        &[Timeout, Timeout],
        &[LostReply],
        &[LandsButFalse, Timeout],
        &[LandsButFalse, Stale(1), Healthy, Healthy, LostReply],
        &[LandsButFalse, Stale(2)],
    ];
    for script in scripts {
        let stage = Stage::new(1, Shows::Nothing);
        let mut process = stage.process(0);
        let mut settle = |first: &[Fate]| {
            stage.script(&[first, script].concat());
            (0..4).map(|_| turn(&mut process)).find(|progress| !matches!(progress, Progress::Setback(_)))
        };
        assert!(matches!(settle(&[Healthy]), Some(Progress::Acquired { .. })));
        stage.pass_ticks(4);
        assert!(matches!(settle(&[]), Some(Progress::Renewed)));
        assert_eq!(process.counts.lost_writes, 0);
    }
}

#[test]
fn a_slot_lost_in_a_race_counts_as_held() {
    let stage = Stage::new(1, Shows::Nothing);
    let mut process = stage.process(0);
    // Through three calls: the clock, the history record and the slot.
    assert!((0..6).all(|_| process.step().is_none()));
    stage.overwrite(0, NOW_TICK + 12, true, None);
    assert!(refusal(turn(&mut process)).to_string().contains("1 held"));
}

#[test]
fn calls_and_pauses_are_short_while_the_lease_runs() {
    let stage = Stage::new(1, Shows::Nothing);
    let mut process = stage.process(0);
    let mut timeout_after = |ticks| {
        stage.pass_ticks(ticks);
        turn(&mut process);
        stage.store.inside().last_timeout
    };
    assert_eq!([0, 4, 10, 11].map(&mut timeout_after), [5_000_000, 4 * TICK, WINDOW / 8, 5_000_000]);
    let outage = StoreError::retryable("down").into();
    assert!((0..100).all(|_| (5..=10).contains(&process.holder().pause_after(&outage).as_millis())));
}

#[test]
fn a_lease_reaches_the_last_tick() {
    let stage = Stage::new(1, Shows::Nothing);
    stage.pass_ticks(GEOMETRY.last_tick() - 12 - NOW_TICK);
    let mut process = stage.holder(0);
    stage.pass_ticks(12);
    assert!(matches!(turn(&mut process), Progress::Renewed));
    assert_eq!(GEOMETRY.tick_of(*process.mint(1).unwrap().start()), GEOMETRY.last_tick());
    assert!(matches!(turn(&mut process), Progress::Idle(_)));
}

#[test]
fn a_slot_that_takes_no_write_is_left_once_its_range_has_run_out() {
    let stage = Stage::new(2, Shows::Nothing);
    let mut process = stage.holder(0);
    let stuck = process.node();
    stage.script(&[Fate::Timeout; 5]);
    stage.pass_ticks(11);
    assert!((0..5).all(|_| matches!(turn(&mut process), Progress::Setback(_))));
    stage.script(&[Fate::Timeout]);
    stage.pass_ticks(1);
    assert!(matches!(turn(&mut process), Progress::Lost(_)));
    assert!(matches!(turn(&mut process), Progress::Acquired { .. }));
    assert_eq!(
        (process.node(), process.counts.node_changes, process.counts.failed_renewals),
        (1 - stuck, 1, 6)
    );
}

#[test]
fn a_wild_clock_neither_acquires_nor_renews() {
    let stage = Stage::new(1, Shows::Nothing).with_clock();
    let mut process = stage.process(0);
    for expected_ceiling in [0, NOW_TICK + 48] {
        process.set_clock_error((MAX_SKEW + WINDOW * expected_ceiling.min(1) + 1) as i64);
        assert_eq!(refusal(turn(&mut process)).kind(), LeaseErrorKind::Clock);
        assert_eq!(stage.stored(0).ceiling, expected_ceiling);
        process.set_clock_error(MAX_SKEW as i64);
        turn(&mut process);
    }
}

#[test]
fn a_holder_that_changes_slot_first_uses_up_its_range() {
    let stage = Stage::new(1, Shows::Nothing);
    let mut process = stage.holder(0);
    stage.overwrite(0, NOW_TICK + 12, false, None);
    stage.pass_ticks(4);
    assert!(refusal(turn(&mut process)).to_string().starts_with("node 0 was taken over by \"other\""));
    for _ in 4..30 {
        turn(&mut process);
        assert!(process.mint(1).is_some(), "owned time was thrown away");
        stage.pass_ticks(1);
    }
}

#[test]
fn a_starter_knows_its_own_record_in_a_slot_that_it_gave_up_on() {
    use Fate::{Healthy, Timeout};
    let stage = Stage::new(1, Shows::Nothing);
    let mut process = stage.process(0);
    stage.script(&[Healthy, Timeout, Timeout, Timeout]);
    assert!((0..4).all(|_| refusal(turn(&mut process)).kind() == LeaseErrorKind::Store));
    stage.store.inside().heal();
    assert!(stage.stored(0).held, "a delayed write has landed");
    assert!(matches!(turn(&mut process), Progress::Acquired { .. }) && process.mint(1).is_some());
}

#[test]
fn time_keeps_moving_through_a_step_back_that_follows_a_change_of_slot() {
    let stage = Stage::new(1, Shows::Nothing);
    let mut process = stage.holder(0);
    process.mint(1).unwrap();
    let time_a_tick_apart_when_behind = |process: &mut super::process::Process| {
        process.set_clock_error(-100 * WINDOW as i64);
        let earlier = process.now();
        stage.pass_ticks(1);
        let later = process.now();
        process.set_clock_error(0);
        later - earlier
    };
    assert!(time_a_tick_apart_when_behind(&mut process) > 0);
    stage.pass_ticks(100);
    stage.overwrite(0, NOW_TICK + 100, false, None);
    assert!((0..3).any(|_| matches!(turn(&mut process), Progress::Acquired { .. })));
    assert!(time_a_tick_apart_when_behind(&mut process) > 0);
}

#[test]
fn a_search_ends_when_its_time_is_up() {
    let stage = Stage::new(1, Shows::Nothing);
    let mut process = stage.process(0);
    process.holder().give_up_after(std::time::Duration::from_micros(TICK));
    stage.pass_ticks(2);
    assert!(refusal(turn(&mut process)).to_string().contains("too slow"));
}

#[test]
fn starters_who_lose_a_race_do_not_all_turn_to_the_same_slot() {
    let second_choice = |seed| {
        let stage = Stage::new(8, Shows::Nothing);
        (0..8).for_each(|node| stage.overwrite(node, 100 - node, false, None));
        let mut process = stage.process(seed);
        // Through the reads, and up to the swap of its favourite.
        while stage.store.inside().slot_reads < 8 {
            assert!(process.step().is_none());
        }
        stage.overwrite(0, NOW_TICK + 12, true, None);
        assert!(matches!(turn(&mut process), Progress::Acquired { .. }));
        process.node()
    };
    assert!((0..10).map(second_choice).any(|node| node > 1));
}

#[test]
fn a_slot_that_was_taken_on_a_wild_clock_is_used_at_true_time() {
    let stage = Stage::new(1, Shows::Nothing);
    let mut process = stage.process(0);
    process.set_clock_error(1000 * WINDOW as i64);
    assert!(matches!(turn(&mut process), Progress::Acquired { .. }));
    process.set_clock_error(0);
    assert_eq!(GEOMETRY.tick_of(*process.mint(1).unwrap().start()), NOW_TICK);
}
