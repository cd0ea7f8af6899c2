//! Scripted runs with lost writes. Some need so many faults in the right order that random seeds seldom reach them.

use super::{
    process::{MAX_SKEW, MAX_WINDOW, Process, SKEW, TICK, WINDOW},
    stage::{NOW_TICK, Stage, refusal, round},
    store::Shows,
};
use crate::Timestamp;
use crate::lease::{
    Store,
    keeper::holder::Outcome,
    record::{HISTORY_KEY, HistoryRecord, Usage},
};

#[test]
fn a_holder_goes_on_over_a_predecessors_record_and_never_lowers_its_ceiling() {
    for shows in [Shows::Nothing, Shows::NewName] {
        let stage = Stage::new(1, shows);
        let mut predecessor = Process::start(&stage.store, &stage.time, 7 << 40, MAX_WINDOW, 0);
        round(&mut predecessor);
        let while_held = stage.store.inside().writes;
        predecessor.release();
        round(&mut predecessor);
        stage.pass_ticks(1);
        let mut process = stage.holder(0);
        stage.store.inside().fail_over(while_held);
        stage.pass_ticks(4);
        assert!(matches!(round(&mut process), Outcome::Renewed));
        assert_eq!((stage.stored(0).ceiling, process.counts.lost_writes), (NOW_TICK + 18, 1));
    }
}

#[test]
fn a_predecessor_that_came_and_went_in_the_same_moment_is_not_taken_for_a_copy() {
    let stage = Stage::new(1, Shows::NewName);
    let mut predecessor = stage.holder(1);
    predecessor.release();
    round(&mut predecessor);
    let once_released = stage.store.inside().writes;
    let mut process = stage.holder(0);
    stage.store.inside().fail_over(once_released);
    stage.pass_ticks(4);
    assert!(matches!(round(&mut process), Outcome::Renewed));
}

#[test]
fn a_quarantine_from_a_clock_far_ahead_costs_a_newcomer_no_more_than_any_other() {
    let stage = Stage::new(1, Shows::NewName);
    stage.lose_everything();
    let mut wild = stage.process(0);
    wild.set_clock_error(1000 * WINDOW as i64);
    assert!(matches!(round(&mut wild), Outcome::Quarantined(..)));
    let mut process = stage.process(1);
    let wait = refusal(round(&mut process)).retry_after().unwrap().as_micros() as u64;
    assert_eq!(wait, MAX_WINDOW + SKEW);
    stage.time.pass(wait + TICK);
    assert!(matches!(round(&mut process), Outcome::Acquired { .. }) && process.mint(1).is_some());
}

#[test]
fn the_stored_position_follows_the_stores_when_that_has_doubled() {
    let stage = Stage::new(1, Shows::NewName);
    let mut process = stage.holder(0);
    for _ in 0..200 {
        stage.pass_ticks(2);
        round(&mut process);
    }
    let recorded = stage.store.inside().recorded().history;
    let writes = stage.store.inside().writes;
    assert!(writes > 90 && recorded.position >= writes / 2 - 1, "{recorded:?} after {writes} writes");

    // A restore that keeps the name, and starts counting again.
    stage.store.inside().writes = 3;
    assert!(matches!(round(&mut stage.process(1)), Outcome::Quarantined(..)));
}

/// The risk that remains: a claim is forgotten, nothing shows it, and the newcomer picks that very slot.
#[test]
fn a_store_rollback_that_shows_no_sign_repeats_ids_until_the_holder_notices() {
    let stage = Stage::new(1, Shows::Nothing);
    let mut first = stage.holder(1);
    stage.lose_everything();
    stage.pass_ticks(1);
    let mut second = stage.holder(2);
    assert_eq!(first.mint(1).unwrap(), second.mint(1).unwrap());

    stage.pass_ticks(4);
    assert!(refusal(round(&mut first)).to_string().contains("IDs may have been repeated"));
    assert_eq!((first.mint(1), first.counts.lost_writes), (None, 1));
    assert!(matches!([round(&mut first), round(&mut second)], [Outcome::Quarantined(..), Outcome::Renewed]));
}

#[test]
fn a_stale_read_does_not_hide_the_quarantine_that_follows_a_wipe() {
    let stage = Stage::new(1, Shows::Nothing);
    stage.store.inside().may_restart_empty = true;
    stage.store.inside().wipe();
    stage.store.create_if_missing(true);
    stage.store.inside().hides_history = true;
    assert!(refusal(round(&mut stage.process(0))).to_string().contains("do not agree"));
}

#[test]
fn a_quarantine_from_a_slow_clock_lasts_by_the_stores() {
    let stage = Stage::new(1, Shows::NewName).with_clock();
    stage.lose_everything();
    let mut slow = stage.process(0);
    slow.set_clock_error(-(MAX_SKEW as i64));
    round(&mut slow);
    let stored = stage.store.inside().recorded().quarantine.unwrap();
    assert_eq!(stored.length().as_micros() as u64, MAX_WINDOW + SKEW);
    let wait = refusal(round(&mut stage.process(1))).retry_after().unwrap();
    assert_eq!(wait.as_micros() as u64, MAX_WINDOW + SKEW);
}

#[test]
fn a_rival_that_claims_during_a_failover_is_waiting_so_the_holder_goes_on() {
    let stage = Stage::new(1, Shows::NewName);
    let mut process = Process::start(&stage.store, &stage.time, 7 << 40, WINDOW, 0);
    round(&mut process);
    stage.pass_ticks(4);
    round(&mut process);
    stage.lose_everything();
    stage.overwrite(0, NOW_TICK + 15, Usage::Held(None));
    stage.pass_ticks(4);
    assert!(matches!(round(&mut process), Outcome::Renewed) && process.mint(1).is_some());
}

#[test]
fn a_newcomer_whose_clock_steps_back_stays_out_of_a_forgotten_range() {
    let stage = Stage::new(1, Shows::NewName);
    let mut forgotten = Process::start(&stage.store, &stage.time, 7 << 40, MAX_WINDOW, 0);
    forgotten.set_clock_error(SKEW as i64);
    round(&mut forgotten);
    stage.lose_everything();
    let mut newcomer = stage.process(0);
    round(&mut newcomer);
    stage.time.pass(MAX_WINDOW);
    newcomer.set_clock_error(SKEW as i64);
    assert!(matches!(round(&mut newcomer), Outcome::Acquired { .. }));
    newcomer.set_clock_error(0);
    assert!(newcomer.reach(NOW_TICK + 18).start >= forgotten.reach(0).end);
}

/// A successor watches the only held slot and takes it. Then the store forgets that.
fn take_over_and_forget(stage: &Stage) -> Process {
    let (mut successor, writes) = (stage.process(9), stage.store.inside().writes);
    stage.ticks_to_a_slot(&mut successor);
    stage.store.inside().fail_over(writes);
    successor
}

#[test]
fn a_holder_whose_range_ran_out_honours_a_quarantine_though_its_record_is_intact() {
    let stage = Stage::new(2, Shows::Nothing);
    let (mut sleeper, mut witness) = (stage.holder(0), stage.holder(1));
    let writes = stage.store.inside().writes;
    for renewal in 1..=4 {
        stage.pass_ticks(4);
        if renewal == 4 {
            stage.store.inside().fail_over(writes);
        }
        assert!(matches!(round(&mut witness), Outcome::Renewed));
    }
    assert!(matches!(round(&mut sleeper), Outcome::Quarantined(..)));
}

#[test]
fn a_renewal_that_was_sent_in_time_but_lands_after_a_forgotten_takeover_does_not_count() {
    let stage = Stage::new(1, Shows::NewName);
    let mut paused = stage.holder(0);
    stage.pass_ticks(4);
    // Through the call for the store's clock, and up to the swap.
    assert!((0..3).all(|_| paused.step().is_none()));
    let successor = take_over_and_forget(&stage);
    assert!(matches!(round(&mut paused), Outcome::Quarantined(..)));
    assert!(paused.reach(0).end <= successor.reach(0).start);
}

#[test]
fn a_holder_that_was_silent_for_a_window_is_not_secure_though_its_clock_shows_time_left() {
    let stage = Stage::new(1, Shows::NewName);
    let mut silent = stage.holder(0);
    let successor = take_over_and_forget(&stage);
    silent.set_clock_error(-2 * WINDOW as i64);
    assert!(matches!(round(&mut silent), Outcome::Quarantined(..)));
    assert!(silent.reach(0).end <= successor.reach(0).start);
}

#[test]
fn a_newcomer_waits_out_its_own_skew_though_the_quarantine_allowed_for_less() {
    let stage = Stage::new(1, Shows::NewName);
    stage.lose_everything();
    round(&mut stage.process(0));
    // As `init` or a holder with a smaller skew would have stored it.
    let bytes = stage.store.get(HISTORY_KEY, stage.time.instant()).unwrap().unwrap();
    let mut record = HistoryRecord::read(HISTORY_KEY, Some(&bytes)).unwrap();
    let quarantine = record.quarantine.as_mut().unwrap();
    let from = quarantine.from.unix_ms() + 100;
    (quarantine.from, quarantine.until) =
        (Timestamp::from_unix_ms(from), Timestamp::from_unix_ms(from + MAX_WINDOW / 1000));
    stage.pass_ticks(10);
    let stored = stage.store.compare_and_swap(
        HISTORY_KEY,
        Some(&bytes),
        &record.encode(HISTORY_KEY, 0),
        stage.time.instant(),
    );
    assert_eq!(stored, Ok(true));

    let wait = refusal(round(&mut stage.process(1))).retry_after().unwrap();
    assert_eq!(wait.as_micros() as u64, MAX_WINDOW + SKEW);
}

#[test]
fn a_starter_does_not_take_an_old_quarantine_for_that_of_a_loss_that_it_saw() {
    let stage = Stage::new(1, Shows::NewName);
    stage.lose_everything();
    round(&mut stage.process(0));
    stage.time.pass(10 * MAX_WINDOW);
    stage.overwrite(0, NOW_TICK + 1000, Usage::Held(None));
    stage.store.inside().writes += 2;
    let mut starter = stage.process(1);
    assert!(matches!(round(&mut starter), Outcome::NoSlot { .. }));

    // A restore to a position that is not behind the stored one, so only the starter can tell.
    stage.store.inside().writes -= 1;
    assert!(matches!(round(&mut starter), Outcome::Quarantined(..)));
}

#[test]
fn a_client_that_cannot_see_the_history_waits_as_long_as_a_quarantine() {
    let stage = Stage::new(1, Shows::NewName);
    stage.store.inside().shows = Shows::Nothing;
    assert_eq!(stage.ticks_to_a_slot(&mut stage.process(0)), (MAX_WINDOW + SKEW) / TICK);
}

#[test]
fn a_holder_that_ran_out_does_not_write_over_one_who_claimed_after_the_quarantine() {
    let stage = Stage::new(1, Shows::NewName);
    let mut sleeper = stage.holder(0);
    stage.lose_everything();
    stage.ticks_to_a_slot(&mut stage.process(1));
    let successor = stage.stored(0);
    assert!(matches!(round(&mut sleeper), Outcome::Lost(_)));
    assert_eq!(stage.stored(0), successor);
}
