//! Scripted runs with lost writes. Some need so many faults in the right order that random seeds seldom reach them.

use super::{
    process::{MAX_SKEW, MAX_WINDOW, Process, SKEW, TICK, WINDOW},
    stage::{NOW_TICK, Stage, refusal, turn},
    store::Shows,
};
use crate::Timestamp;
use crate::lease::{
    Store,
    holder::Progress,
    record::{HISTORY_KEY, HistoryRecord},
};

#[test]
fn a_holder_goes_on_over_a_predecessors_record_and_never_lowers_its_ceiling() {
    for shows in [Shows::Nothing, Shows::NewName] {
        let stage = Stage::new(1, shows);
        let mut predecessor = Process::start(&stage.store, &stage.time, 7 << 40, MAX_WINDOW, 0);
        turn(&mut predecessor);
        predecessor.release();
        turn(&mut predecessor);
        stage.pass_ticks(1);
        let mut process = stage.holder(0);
        stage.store.inside().fail_over(1);
        stage.pass_ticks(4);
        assert!(matches!(turn(&mut process), Progress::Renewed));
        assert_eq!((stage.stored(0).ceiling, process.counts.lost_writes), (NOW_TICK + 18, 1));
    }
}

#[test]
fn a_holder_that_outlived_a_loss_is_not_shut_out_by_its_closure() {
    let stage = Stage::new(1, Shows::NewName);
    let mut process = stage.holder(0);
    stage.store.inside().fail_over(0);
    stage.pass_ticks(4);
    assert!(matches!([turn(&mut process), turn(&mut process)], [Progress::Renewed, Progress::Idle(_)]));
    stage.pass_ticks(13);
    assert!(matches!(turn(&mut process), Progress::Renewed));
    assert!(matches!(turn(&mut stage.process(1)), Progress::Closed(_)));
}

#[test]
fn a_closure_from_a_clock_far_ahead_costs_a_newcomer_no_more_than_any_other() {
    let stage = Stage::new(1, Shows::NewName);
    stage.store.inside().fail_over(0);
    let mut wild = stage.process(0);
    wild.set_clock_error(1000 * WINDOW as i64);
    assert!(matches!(turn(&mut wild), Progress::Closed(_)));
    let mut process = stage.process(1);
    let wait = refusal(turn(&mut process)).retry_after().unwrap().as_micros() as u64;
    assert_eq!(wait, MAX_WINDOW + SKEW);
    stage.time.pass(wait + TICK);
    assert!(matches!(turn(&mut process), Progress::Acquired { .. }) && process.mint(1).is_some());
}

#[test]
fn the_stored_position_follows_the_stores_when_that_has_doubled() {
    let stage = Stage::new(1, Shows::NewName);
    let mut process = stage.holder(0);
    for _ in 0..200 {
        stage.pass_ticks(2);
        turn(&mut process);
    }
    let bytes = stage.store.get(HISTORY_KEY, stage.time.instant()).unwrap().unwrap();
    let (recorded, writes) =
        (HistoryRecord::parse(&bytes).unwrap().history.unwrap(), stage.store.inside().writes);
    assert!(writes > 90 && recorded.position >= writes / 2 - 1, "{recorded:?} after {writes} writes");

    // A restore that keeps the name, and starts counting again.
    stage.store.inside().writes = 3;
    assert!(matches!(turn(&mut stage.process(1)), Progress::Closed(_)));
}

/// The documented limit: without a history, a newcomer can come before anyone has noticed the loss.
#[test]
fn a_store_rollback_that_shows_no_sign_repeats_ids_until_the_holder_notices() {
    let stage = Stage::new(1, Shows::Nothing);
    let mut first = stage.holder(1);
    stage.store.inside().fail_over(0);
    let mut second = stage.holder(2);
    assert_eq!(first.mint(1).unwrap(), second.mint(1).unwrap());

    stage.pass_ticks(4);
    assert!(refusal(turn(&mut first)).to_string().contains("IDs may have been repeated"));
    assert_eq!((first.mint(1), first.counts.lost_writes), (None, 1));
    assert!(matches!([turn(&mut first), turn(&mut second)], [Progress::Closed(_), Progress::Renewed]));
}

#[test]
fn a_closure_from_a_slow_clock_lasts_by_the_stores() {
    let stage = Stage::new(1, Shows::NewName).with_clock();
    stage.store.inside().fail_over(0);
    let mut slow = stage.process(0);
    slow.set_clock_error(-(MAX_SKEW as i64));
    turn(&mut slow);
    let wait = refusal(turn(&mut stage.process(1))).retry_after().unwrap();
    assert_eq!(wait.as_micros() as u64, MAX_WINDOW + SKEW);
}

#[test]
fn a_rival_of_the_last_release_does_not_wait_after_a_failover_so_the_holder_stops() {
    let stage = Stage::new(1, Shows::NewName);
    let mut process = Process::start(&stage.store, &stage.time, 7 << 40, WINDOW, 0);
    turn(&mut process);
    stage.pass_ticks(4);
    turn(&mut process);
    stage.store.inside().fail_over(0);
    stage.overwrite(0, NOW_TICK + 15, true, None);
    stage.pass_ticks(4);
    assert!(refusal(turn(&mut process)).to_string().contains("IDs may have been repeated"));
    assert_eq!(process.mint(1), None);
}

#[test]
fn a_newcomer_whose_clock_steps_back_stays_out_of_a_forgotten_range() {
    let stage = Stage::new(1, Shows::NewName);
    let mut forgotten = Process::start(&stage.store, &stage.time, 7 << 40, MAX_WINDOW, 0);
    forgotten.set_clock_error(SKEW as i64);
    turn(&mut forgotten);
    stage.store.inside().fail_over(0);
    let mut newcomer = stage.process(0);
    turn(&mut newcomer);
    stage.time.pass(MAX_WINDOW);
    newcomer.set_clock_error(SKEW as i64);
    assert!(matches!(turn(&mut newcomer), Progress::Acquired { .. }));
    newcomer.set_clock_error(0);
    assert!(newcomer.reach(NOW_TICK + 18).start >= forgotten.reach(0).end);
}

/// A successor watches the only held slot for a window and takes it. Then the store forgets that.
fn take_over_and_forget(stage: &Stage) -> Process {
    let (mut successor, writes) = (stage.process(9), stage.store.inside().writes);
    turn(&mut successor);
    stage.time.pass(WINDOW);
    assert!(matches!(turn(&mut successor), Progress::Acquired { .. }));
    stage.store.inside().fail_over(writes);
    successor
}

#[test]
fn a_holder_whose_range_ran_out_honours_a_closure_though_its_record_is_intact() {
    let stage = Stage::new(2, Shows::Nothing);
    let (mut sleeper, mut witness) = (stage.holder(0), stage.holder(1));
    let writes = stage.store.inside().writes;
    for renewal in 1..=4 {
        stage.pass_ticks(4);
        if renewal == 4 {
            stage.store.inside().fail_over(writes);
        }
        assert!(matches!(turn(&mut witness), Progress::Renewed));
    }
    assert!(matches!(turn(&mut sleeper), Progress::Closed(_)));
}

#[test]
fn a_renewal_that_was_sent_in_time_but_lands_after_a_forgotten_takeover_does_not_count() {
    let stage = Stage::new(1, Shows::NewName);
    let mut paused = stage.holder(0);
    stage.pass_ticks(4);
    // Through the call for the store's clock, and up to the swap.
    assert!((0..3).all(|_| paused.step().is_none()));
    let successor = take_over_and_forget(&stage);
    assert!(matches!(turn(&mut paused), Progress::Closed(_)));
    assert!(paused.reach(0).end <= successor.reach(0).start);
}

#[test]
fn a_holder_that_was_silent_for_a_window_is_not_secure_though_its_clock_shows_time_left() {
    let stage = Stage::new(1, Shows::NewName);
    let mut silent = stage.process(0);
    silent.set_clock_error(SKEW as i64);
    turn(&mut silent);
    silent.set_clock_error(0);
    let successor = take_over_and_forget(&stage);
    assert!(matches!(turn(&mut silent), Progress::Closed(_)));
    assert!(silent.reach(0).end <= successor.reach(0).start);
}

#[test]
fn a_newcomer_waits_out_its_own_skew_though_the_closure_allowed_for_less() {
    let stage = Stage::new(1, Shows::NewName);
    stage.store.inside().fail_over(0);
    turn(&mut stage.process(0));
    // As `init` or a holder with a smaller skew would have stored it.
    let bytes = stage.store.get(HISTORY_KEY, stage.time.instant()).unwrap().unwrap();
    let mut record = HistoryRecord::parse(&bytes).unwrap();
    let closure = record.closure.as_mut().unwrap();
    closure.until = Timestamp::from_unix_ms(closure.from.unix_ms() + MAX_WINDOW / 1000);
    let stored =
        stage.store.compare_and_swap(HISTORY_KEY, Some(&bytes), &record.encode(), stage.time.instant());
    assert_eq!(stored, Ok(true));

    let wait = refusal(turn(&mut stage.process(1))).retry_after().unwrap();
    assert_eq!(wait.as_micros() as u64, MAX_WINDOW + SKEW);
}

#[test]
fn a_starter_does_not_take_an_old_closure_for_that_of_a_loss_that_it_saw() {
    let stage = Stage::new(1, Shows::NewName);
    stage.store.inside().fail_over(0);
    turn(&mut stage.process(0));
    stage.time.pass(10 * MAX_WINDOW);
    stage.overwrite(0, NOW_TICK + 1000, true, None);
    stage.store.inside().writes += 2;
    let mut starter = stage.process(1);
    assert!(matches!(turn(&mut starter), Progress::NoSlot { .. }));

    // A restore to a position that is not behind the stored one, so only the starter can tell.
    stage.store.inside().writes -= 1;
    assert!(matches!(turn(&mut starter), Progress::Closed(_)));
}
