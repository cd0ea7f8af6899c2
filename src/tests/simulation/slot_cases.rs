//! Scripted runs, for the rules that decide who gets which slot and when.

use std::time::Duration;

use super::{
    process::{GEOMETRY, MAX_SKEW, MAX_WINDOW, SKEW, TICK, WINDOW},
    stage::{NOW_TICK, Stage, finish_chores, refusal, round},
    store::{Fate, Shows},
};
use crate::lease::{
    LeaseErrorKind, StoreError,
    keeper::holder::Outcome,
    record::{Tenure, Usage},
};

const TENURE: Tenure = Tenure { window: Duration::from_micros(MAX_WINDOW), inherited: 0 };

#[test]
fn a_slot_is_taken_at_once_exactly_when_its_record_allows() {
    // The window is 12 ticks.
    let freed = Usage::Freed { tenure: TENURE, reserved: 5 };
    let cases = [
        (1, Usage::Held(None), Err("1 held, 0 ahead")),
        (NOW_TICK + 11, Usage::Free, Ok(())),
        (NOW_TICK + 12, Usage::Free, Err("0 held, 1 ahead")),
        (NOW_TICK, freed, Ok(())),
        (NOW_TICK + 1, freed, Err("1 held, 0 ahead")),
        (u64::MAX, Usage::Assigned { inherited: 0 }, Err("0 ahead of this clock, 0 damaged; 1 assigned")),
    ];
    for (ceiling, usage, expected) in cases {
        let stage = Stage::new(1, Shows::Nothing).with_clock();
        stage.overwrite(0, ceiling, usage);
        match (round(&mut stage.process(0)), expected) {
            (Outcome::Acquired { floor, .. }, Ok(())) => {
                assert_eq!((floor.0, stage.stored(0).ceiling), (ceiling, NOW_TICK + 12))
            }
            (Outcome::NoSlot { error, .. }, Err(counts)) => {
                assert!(error.to_string().contains(counts), "{error}");
                assert_eq!(error.to_string().contains("check this clock"), usage == Usage::Free);
                assert_eq!(error.retry_after().is_none(), ceiling == u64::MAX);
            }
            other => panic!("{usage:?} to {ceiling}: {other:?}"),
        }
    }
}

#[test]
fn a_held_slot_is_watched_for_its_holders_window_and_the_skew_whatever_its_ceiling() {
    let by_a_wild_clock = Usage::Freed { tenure: TENURE, reserved: 1 };
    for (ceiling, usage, window) in [
        (1, Usage::Held(Some(TENURE)), MAX_WINDOW),
        (NOW_TICK + 30, Usage::Held(Some(TENURE)), MAX_WINDOW),
        (1, Usage::Held(None), WINDOW),
        (2 * NOW_TICK, by_a_wild_clock, MAX_WINDOW),
    ] {
        let stage = Stage::new(1, Shows::Nothing).with_clock();
        stage.overwrite(0, ceiling, usage);
        assert_eq!(stage.ticks_to_a_slot(&mut stage.process(0)), (window + SKEW) / TICK);
    }
}

#[test]
fn a_watch_begins_again_after_a_silence_or_a_failed_call() {
    for is_silence in [true, false] {
        let stage = Stage::new(1, Shows::Nothing);
        stage.overwrite(0, NOW_TICK + 20, Usage::Held(None));
        let mut process = stage.process(0);
        round(&mut process);
        stage.pass_ticks(if is_silence { 4 } else { 2 });
        if !is_silence {
            stage.script(&[Fate::Timeout]);
            round(&mut process);
        }
        assert_eq!(stage.ticks_to_a_slot(&mut process), (WINDOW + SKEW) / TICK);
    }
}

#[test]
fn a_starter_frees_the_long_expired_slots_that_it_passed_and_no_others() {
    let stage = Stage::new(4, Shows::Nothing);
    stage.overwrite(0, NOW_TICK - 8, Usage::Held(Some(TENURE)));
    stage.overwrite(1, NOW_TICK - 7, Usage::Held(Some(TENURE)));
    stage.overwrite(2, u64::MAX, Usage::Assigned { inherited: 0 });
    let before = [1, 2].map(|node| stage.stored(node));
    // Which slots a start passes is a matter of chance.
    for seed in 0..10 {
        let mut process = stage.holder(seed);
        finish_chores(&mut process);
        process.release();
        round(&mut process);
    }
    let freed = stage.stored(0);
    assert_eq!((freed.ceiling, freed.reserved()), (NOW_TICK + (MAX_WINDOW + SKEW) / TICK + 1, NOW_TICK - 8));
    assert_eq!([1, 2].map(|node| stage.stored(node)), before);
}

#[test]
fn a_holder_takes_back_a_slot_that_a_wild_clock_freed() {
    let stage = Stage::new(2, Shows::Nothing);
    let mut holder = stage.holder(0);
    let is_freed = (1..20).any(|seed| {
        let mut wild = stage.process(seed);
        wild.set_clock_error(1000 * WINDOW as i64);
        round(&mut wild);
        finish_chores(&mut wild);
        wild.release();
        round(&mut wild);
        matches!(stage.stored(holder.node()).usage, Usage::Freed { .. })
    });
    stage.pass_ticks(4);
    assert!(is_freed && matches!(round(&mut holder), Outcome::Renewed));
    assert_eq!((stage.stored(holder.node()).ceiling, holder.counts.lost_writes), (NOW_TICK + 16, 0));
}

#[test]
fn a_holder_leaves_a_slot_that_was_assigned() {
    let stage = Stage::new(2, Shows::Nothing);
    let mut holder = stage.holder(0);
    let assigned = holder.node();
    stage.overwrite(assigned, u64::MAX, Usage::Assigned { inherited: NOW_TICK + 12 });
    stage.pass_ticks(4);
    stage.ticks_to_a_slot(&mut holder);
    assert_eq!((holder.node(), stage.stored(assigned).ceiling), (1 - assigned, u64::MAX));
}

#[test]
fn a_slot_says_since_when_its_holder_has_had_it_through_renewals_and_the_release() {
    let stage = Stage::new(1, Shows::Nothing);
    let mut holder = stage.holder(0);
    stage.pass_ticks(4);
    assert!(matches!(round(&mut holder), Outcome::Renewed));
    holder.release();
    round(&mut holder);
    assert_eq!(stage.stored(0).since.map(|since| since.unix_ms()), Some(NOW_TICK * 10));
}

#[test]
fn a_renewal_comes_after_a_quarter_to_a_third_of_the_window() {
    for seed in 0..20 {
        let stage = Stage::new(1, Shows::Nothing);
        let mut process = stage.holder(seed);
        let Outcome::Idle(time) = round(&mut process) else { panic!("not idle") };
        assert!((WINDOW / 4..=WINDOW / 3).contains(&(time.as_micros() as u64)), "{time:?}");
        stage.time.pass(time.as_micros() as u64);
        assert!(matches!(round(&mut process), Outcome::Renewed));
        let end = stage.time.get() / TICK + 12;
        assert_eq!((stage.stored(0).ceiling, process.minter.grant().end.0), (end, end));
        assert!(matches!(round(&mut process), Outcome::Idle(_)));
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
    assert!(matches!(round(&mut process), Outcome::Setback(_)));
    stage.store.inside().crash();
    assert!(matches!(round(&mut process), Outcome::Released));
    let record = stage.stored(0);
    assert_eq!((record.ceiling, record.usage, process.counts.lost_writes), (NOW_TICK + 3, Usage::Free, 0));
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
            // The stalest read is from before `init`, and makes a starter try the slot again in its next pass.
            let is_settled =
                |outcome: &Outcome| !matches!(outcome, Outcome::Setback(_) | Outcome::NoSlot { .. });
            (0..4).map(|_| round(&mut process)).find(is_settled)
        };
        assert!(matches!(settle(&[Healthy]), Some(Outcome::Acquired { .. })));
        stage.pass_ticks(4);
        assert!(matches!(settle(&[]), Some(Outcome::Renewed)));
        assert_eq!(process.counts.lost_writes, 0);
    }
}

#[test]
fn a_slot_lost_in_a_race_counts_as_held() {
    let stage = Stage::new(1, Shows::Nothing);
    let mut process = stage.process(0);
    // Through two calls: the clock and the slot.
    assert!((0..4).all(|_| process.step().is_none()));
    stage.overwrite(0, NOW_TICK + 12, Usage::Held(None));
    assert!(refusal(round(&mut process)).to_string().contains("1 held"));
}

#[test]
fn calls_and_pauses_are_short_while_the_lease_runs() {
    let stage = Stage::new(1, Shows::Nothing);
    let mut process = stage.process(0);
    let mut timeout_after = |ticks| {
        stage.pass_ticks(ticks);
        round(&mut process);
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
    assert!(matches!(round(&mut process), Outcome::Renewed));
    assert_eq!(GEOMETRY.tick_of(*process.mint(1).unwrap().start()), GEOMETRY.last_tick());
    assert!(matches!(round(&mut process), Outcome::Idle(_)));
}

#[test]
fn a_slot_that_takes_no_write_is_left_once_its_range_has_run_out() {
    let stage = Stage::new(2, Shows::Nothing);
    let mut process = stage.holder(0);
    let stuck = process.node();
    stage.script(&[Fate::Timeout; 5]);
    stage.pass_ticks(11);
    assert!((0..5).all(|_| matches!(round(&mut process), Outcome::Setback(_))));
    stage.script(&[Fate::Timeout]);
    stage.pass_ticks(1);
    assert!(matches!(round(&mut process), Outcome::Lost(_)));
    stage.overwrite(stuck, NOW_TICK + 12, Usage::Held(None));
    assert!(matches!(round(&mut process), Outcome::Acquired { .. }));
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
        assert_eq!(refusal(round(&mut process)).kind(), LeaseErrorKind::Clock);
        assert_eq!(stage.stored(0).ceiling, expected_ceiling);
        process.set_clock_error(MAX_SKEW as i64);
        round(&mut process);
    }
}

#[test]
fn a_holder_that_changes_slot_first_uses_up_its_range() {
    let stage = Stage::new(1, Shows::Nothing);
    let mut process = stage.holder(0);
    stage.overwrite(0, NOW_TICK + 12, Usage::Free);
    stage.pass_ticks(4);
    assert!(refusal(round(&mut process)).to_string().starts_with("node 0 was taken over by \"other\""));
    for _ in 4..30 {
        round(&mut process);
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
    assert!((0..3).all(|_| refusal(round(&mut process)).kind() == LeaseErrorKind::Store));
    stage.store.inside().heal();
    assert!(matches!(stage.stored(0).usage, Usage::Held(_)), "a delayed write has landed");
    assert!(matches!(round(&mut process), Outcome::Acquired { .. }) && process.mint(1).is_some());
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
    stage.overwrite(0, NOW_TICK + 100, Usage::Free);
    assert!((0..3).any(|_| matches!(round(&mut process), Outcome::Acquired { .. })));
    assert!(time_a_tick_apart_when_behind(&mut process) > 0);
}

#[test]
fn a_search_ends_when_its_time_is_up() {
    let stage = Stage::new(1, Shows::Nothing);
    let mut process = stage.process(0);
    process.holder().give_up_after(std::time::Duration::from_micros(TICK));
    stage.pass_ticks(2);
    assert!(refusal(round(&mut process)).to_string().contains("too slow"));
}

#[test]
fn a_slot_that_was_taken_on_a_wild_clock_is_used_at_true_time() {
    let stage = Stage::new(1, Shows::Nothing);
    let mut process = stage.process(0);
    process.set_clock_error(1000 * WINDOW as i64);
    assert!(matches!(round(&mut process), Outcome::Acquired { .. }));
    process.set_clock_error(0);
    assert_eq!(GEOMETRY.tick_of(*process.mint(1).unwrap().start()), NOW_TICK);
}

#[test]
fn a_claim_from_a_stale_read_that_meets_our_own_record_releases_no_used_tick() {
    use Fate::{Healthy, Stale, Timeout};
    let stage = Stage::new(1, Shows::Nothing);
    let mut process = stage.holder(0);
    process.mint(1).unwrap();
    stage.pass_ticks(12);
    stage.script(&[Timeout; 3]);
    assert!((0..3).any(|_| matches!(round(&mut process), Outcome::Lost(_))));
    // The search sees the slot as `init` left it. The swap does not match, and the next one fails.
    stage.script(&[Stale(1), Healthy, Healthy, Timeout]);
    assert!(matches!(round(&mut process), Outcome::Setback(_)));
    process.release();
    assert!(matches!(round(&mut process), Outcome::Released));
    assert_eq!(stage.stored(0).ceiling, NOW_TICK + 1);
}
