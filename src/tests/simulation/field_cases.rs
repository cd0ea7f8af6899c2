//! Scripted runs of schedules that occur in ordinary use.

use super::{
    process::{MAX_SKEW, MAX_WINDOW, Process, SKEW, TICK, WINDOW},
    stage::{Stage, finish_chores, refusal, round},
    store::Shows,
};
use crate::lease::{LeaseErrorKind, keeper::holder::Outcome};

#[test]
fn after_a_failback_or_a_restore_no_live_slot_is_taken_and_the_holders_go_on() {
    for shows in [Shows::NewName, Shows::Nothing] {
        let stage = Stage::new(3, shows).with_clock();
        let mut holders = [0, 1, 2].map(|seed| stage.holder(seed));
        stage.store.inside().back_up();
        stage.store.inside().fail_over(u64::MAX);
        for _ in 0..40 {
            stage.pass_ticks(1);
            holders.iter_mut().for_each(finish_chores);
        }
        assert!(stage.store.inside().roll_back());
        let mut newcomer = stage.process(3);
        for _ in 0..80 {
            assert!(!matches!(round(&mut newcomer), Outcome::Acquired { .. }));
            holders.iter_mut().for_each(finish_chores);
            assert!(holders.iter_mut().all(|holder| holder.mint(1).is_some()));
            stage.pass_ticks(1);
        }
    }
}

#[test]
fn a_forgotten_claim_is_picked_again_once_in_as_many_times_as_there_are_free_slots() {
    let picks_the_same = |trial: &u64| {
        let stage = Stage::new(16, Shows::Nothing);
        for run in 0..8 {
            let mut process = stage.holder(100 * trial + run);
            process.mint(1).unwrap();
            process.release();
            round(&mut process);
            stage.pass_ticks(1);
        }
        let backup = stage.store.inside().writes;
        let forgotten = stage.holder(100 * trial + 8);
        stage.store.inside().fail_over(backup);
        stage.holder(100 * trial + 9).node() == forgotten.node()
    };
    // 20 are expected, with a standard deviation of 4.3.
    let same = (0..320).filter(picks_the_same).count();
    assert!((8..=34).contains(&same), "{same} of 320");
}

#[test]
fn two_copies_of_a_holder_that_resume_after_its_range_get_two_nodes_and_raise_no_alarm() {
    let stage = Stage::new(2, Shows::NewName);
    let mut original = stage.holder(0);
    original.mint(1).unwrap();
    let mut copy = original.copy(&stage.time, 1).unwrap();
    stage.time.pass(WINDOW);
    assert!(matches!(round(&mut original), Outcome::Renewed));
    assert!(refusal(round(&mut copy)).to_string().contains("a copy of this process has node"));
    assert_eq!(stage.ticks_to_a_slot(&mut copy), 0);
    assert!(original.mint(1).unwrap() != copy.mint(1).unwrap() && original.node() != copy.node());
    assert_eq!((stage.store.inside().quarantines, copy.counts.lost_writes), (0, 0));
}

#[test]
fn a_copy_that_has_left_does_not_take_a_restored_record_for_its_own() {
    let stage = Stage::new(1, Shows::Nothing);
    let mut original = stage.holder(0);
    let mut copy = original.copy(&stage.time, 1).unwrap();
    stage.store.inside().back_up();
    stage.time.pass(WINDOW / 2);
    assert!(matches!(round(&mut original), Outcome::Renewed));
    assert!(refusal(round(&mut copy)).to_string().contains("a copy of this process has node"));
    assert!(stage.store.inside().roll_back());
    assert!(matches!(round(&mut copy), Outcome::NoSlot { .. }));
}

#[test]
fn a_claim_on_a_fast_clock_that_is_corrected_and_then_forgotten_ends_within_the_quarantine() {
    let stage = Stage::new(1, Shows::NewName).with_clock();
    let mut cut_off = stage.process(0);
    cut_off.set_clock_error(MAX_SKEW as i64);
    assert!(matches!(round(&mut cut_off), Outcome::Acquired { .. }));
    cut_off.set_clock_error(0);
    round(&mut cut_off);
    stage.lose_everything();
    let mut newcomer = stage.process(1);
    stage.ticks_to_a_slot(&mut newcomer);
    assert!(cut_off.reach(0).end <= newcomer.reach(0).start);
}

#[test]
fn a_process_that_waits_while_the_store_is_emptied_takes_no_slot_at_any_step_of_the_next_init() {
    for steps in 0.. {
        let stage = Stage::new(1, Shows::Nothing);
        let (_holder, mut waiting) = (stage.holder(0), stage.process(1));
        round(&mut waiting);
        stage.store.inside().wipe();
        let wiped_at = stage.store.inside().writes;
        stage.store.create_if_missing(true);
        let is_whole = wiped_at + steps == stage.store.inside().writes;
        stage.store.inside().fail_over(wiped_at + steps);
        let kind = refusal(round(&mut waiting)).kind();
        assert_eq!(kind, if is_whole { LeaseErrorKind::NoSlot } else { LeaseErrorKind::NoNamespace });
        if is_whole {
            break;
        }
    }
}

#[test]
fn a_failover_to_any_part_of_the_first_init_gives_a_quarantine_when_it_is_finished() {
    let writes = Stage::new(2, Shows::NewName).store.inside().writes;
    for kept in 1..=writes {
        let stage = Stage::new(2, Shows::NewName);
        stage.store.inside().fail_over(kept);
        stage.store.create_if_missing(false);
        assert!(matches!(round(&mut stage.process(0)), Outcome::Quarantined(..)), "with {kept} writes kept");
    }
}

#[test]
fn a_quarantine_counts_from_when_a_new_history_began_but_not_after_a_lower_position() {
    let length = (MAX_WINDOW + SKEW) / TICK;
    for (shows, unnoticed, wait) in
        [(Shows::NewName, 10, length - 10), (Shows::NewName, 1000, 0), (Shows::LowerPosition, 1000, length)]
    {
        let stage = Stage::new(1, shows);
        stage.store.inside().tells_age = true;
        stage.lose_everything();
        stage.pass_ticks(unnoticed);
        assert_eq!(stage.ticks_to_a_slot(&mut stage.process(0)), wait);
    }
}

#[test]
fn instances_that_never_release_never_wait_though_one_is_killed_every_third_of_a_window() {
    // Here the skew is two thirds of the window, so each killed instance's slot is out for 11 kills.
    for first_seed in (0..20).map(|fleet| 1000 * fleet) {
        let stage = Stage::new(16, Shows::Nothing).with_clock();
        stage.store.inside().answers_whole_batches = first_seed % 2000 == 0;
        let mut fleet: Vec<Process> = (0..4).map(|seed| stage.holder(first_seed + seed)).collect();
        for kill in 4..100 {
            for _ in 0..WINDOW / 3 / TICK {
                fleet.iter_mut().for_each(finish_chores);
                stage.pass_ticks(1);
            }
            fleet[kill % 4] = stage.holder(first_seed + kill as u64);
        }
    }
}

#[test]
fn starts_that_are_each_cut_short_get_a_crashed_holders_slot_between_them() {
    let stage = Stage::new(1, Shows::Nothing);
    drop(stage.holder(0));
    stage.pass_ticks(1000);
    let has_slot_within_a_window = |seed| {
        let mut process = stage.process(seed);
        (0..WINDOW / TICK).any(|_| {
            stage.pass_ticks(1);
            matches!(round(&mut process), Outcome::Acquired { .. })
        })
    };
    assert_eq!([1, 2].map(has_slot_within_a_window), [false, true]);
}

#[test]
fn an_idle_holder_whose_clock_steps_back_and_forward_again_renews_at_once() {
    let stage = Stage::new(1, Shows::Nothing);
    let mut holder = stage.holder(0);
    for error in [-2 * WINDOW as i64, 0] {
        holder.set_clock_error(error);
        round(&mut holder);
    }
    assert!(holder.mint(1).is_some());
}

#[test]
fn a_holder_that_ran_out_in_a_failover_watches_its_old_record_during_the_quarantine() {
    let stage = Stage::new(1, Shows::NewName);
    let mut holder = stage.holder(0);
    let replica = stage.store.inside().writes;
    stage.pass_ticks(4);
    round(&mut holder);
    stage.store.inside().fail_over(replica);
    stage.time.pass(WINDOW);
    assert_eq!(stage.ticks_to_a_slot(&mut holder), (MAX_WINDOW + SKEW) / TICK);
}

#[test]
fn a_slot_that_has_stood_still_for_half_of_its_watch_is_worth_waiting_for() {
    let stage = Stage::new(1, Shows::Nothing);
    round(&mut Process::start(&stage.store, &stage.time, 7, MAX_WINDOW, 0));
    let mut starter = stage.process(0);
    let is_worth_it = |_: &u64| {
        let outcome = round(&mut starter);
        stage.pass_ticks(1);
        matches!(outcome, Outcome::NoSlot { watch_left: Some(_), .. })
    };
    assert_eq!((0..100).find(is_worth_it), Some((MAX_WINDOW + SKEW) / 2 / TICK + 1));
}
