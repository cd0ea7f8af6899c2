//! A healthy store must mean minting: after the chaos, and through one more fault that must cause no gap.

use super::{
    chaos::WILDEST_CLOCK,
    process::{MAX_SKEW, MAX_WINDOW, SKEW, TICK, WINDOW},
    store::{Key, Shows},
    world::{Condition, World},
};
use crate::{clock::units::CATCH_UP_FACTOR, lease::record::Usage};

/// The stated time. A quarantine comes first, and then an abandoned slot may have to be watched. Its end is
/// rounded up to a tick.
const RECOVERY: u64 = 2 * (MAX_WINDOW + SKEW) + WINDOW / 2 + TICK;

impl World {
    /// Ends the faults, and leaves a slot for everyone. Soon each process must mint and hold exactly one.
    pub fn recover(&mut self) {
        self.store.inside().heal();
        // Secure holders go on after a wipe without it, and a later newcomer would then begin a quarantine.
        let may_follow_loss = self.store.inside().may_restart_empty;
        self.store.create_if_missing(may_follow_loss);
        self.store.inside().clock_error.iter_mut().for_each(|error| *error = 0);
        if self.copies > 0 {
            // Two copies of a process may still be asleep in the range that they share.
            self.time.pass(MAX_WINDOW + SKEW);
        }
        let staying = self.rng.usize(1..=self.slot_count());
        self.processes.truncate(staying);
        for process in &mut self.processes {
            process.set_clock_error(0);
            (process.paused_until, process.busy_until) = (0, 0);
            // A process whose IDs are ahead of the clock now begins to fall back to it.
            process.now();
        }
        // IDs and ceilings from a clock that was ahead are a fault until true time has reached them.
        let ahead =
            if self.condition == Condition::ClocksAgree { SKEW } else { CATCH_UP_FACTOR * WILDEST_CLOCK };
        self.time.pass(if self.condition == Condition::ClocksAgree { 0 } else { ahead });
        let limit = self.now() + RECOVERY + ahead.min(SKEW);
        let mut steady_since = self.now();
        while self.now() < steady_since + MAX_WINDOW / 3 + TICK {
            let failures =
                |world: &Self| world.processes.iter().map(|each| each.counts.failed_renewals).sum::<u64>();
            let failures_before = failures(self);
            let all_mint =
                self.tick().iter().all(|has_minted| *has_minted) && failures(self) == failures_before;
            if !all_mint || self.held_slots() != self.processes.len() || !self.all_have_renewed() {
                steady_since = self.now();
                assert!(
                    steady_since <= limit,
                    "no recovery: minting {all_mint}, {} slots held",
                    self.held_slots()
                );
            }
        }
        self.condition = Condition::ClocksAgree;
    }

    /// Whether each process has a slot of its own, and is not just using up a range that it lost.
    fn all_have_renewed(&self) -> bool {
        let store = self.store.inside();
        self.processes.iter().all(|process| {
            let stored = store.slots()[process.node() as usize].current();
            let record = stored.bytes.as_ref().map(|_| stored.slot());
            // A process that is falling back from a lead counts time slowly, and may cut a tick off its grant.
            let end = process.reach(0).end;
            record.is_some_and(|record| {
                record.label == process.name.to_string() && (end..=end + 1).contains(&record.ceiling)
            })
        })
    }

    /// One tick, in which everyone works and tries to mint. Returns who could.
    fn tick(&mut self) -> Vec<bool> {
        self.time.pass(TICK);
        (0..self.processes.len()).for_each(|at| self.work(at));
        (0..self.processes.len()).map(|at| self.mint(at, 1)).collect()
    }

    /// Ticks in which the first `healthy` processes must mint and stay on their nodes. Returns whether the last
    /// process has minted, and ends early if so and `until_it_mints`.
    fn ticks_without_a_gap(&mut self, time: u64, healthy: usize, until_it_mints: bool) -> bool {
        let nodes = |world: &Self| {
            world.processes[..healthy].iter().map(|process| process.node()).collect::<Vec<_>>()
        };
        let (before, mut has_minted) = (nodes(self), false);
        for _ in 0..time / TICK {
            let minted = self.tick();
            assert!(minted[..healthy].iter().all(|has_minted| *has_minted), "a healthy holder has a gap");
            has_minted |= minted.last() == Some(&true);
            if has_minted && until_it_mints {
                break;
            }
        }
        assert_eq!(nodes(self), before, "a healthy holder changed its node");
        has_minted
    }

    fn outlast_any_quarantine(&mut self) {
        self.ticks_without_a_gap(MAX_WINDOW + 2 * SKEW, self.processes.len(), false);
    }

    fn add_newcomer(&mut self, clock_error: u64) {
        let newcomer = self.new_process();
        newcomer.set_clock_error(clock_error as i64);
        self.processes.push(newcomer);
    }

    pub fn run_one_more_fault(&mut self) {
        // A crash of the store can drop a quarantine that was never acknowledged. It is then made again, which is
        // safe, but is a wait that the checks below do not expect.
        if self.store.inside().has_unrecorded_loss() {
            return;
        }
        let is_full = self.processes.len() == self.slot_count();
        let fault = self.rng.u8(..8);
        if self.is_traced {
            println!("fault {fault}, on a store that shows {:?}", self.store.inside().shows);
        }
        match fault {
            0 => self.slow_writes(),
            1 => self.clocks_jump_ahead_and_back(),
            2 if is_full => self.newcomer_with_a_fast_clock(),
            2 => self.start_with_lost_replies(),
            3 => self.fail_back(),
            4 => self.lose_the_writes_of_a_corrected_clock(),
            _ => self.lose_writes(),
        }
    }

    fn slow_writes(&mut self) {
        let healthy = self.processes.len();
        if self.rng.bool() {
            self.store.inside().latency = WINDOW * 2 / 15;
        } else {
            // So slow that the first renewals time out. Then the holders must allow for it.
            self.store.inside().latency = WINDOW * 3 / 8;
            self.ticks_without_a_gap(3 * MAX_WINDOW, 0, false);
        }
        self.ticks_without_a_gap(MAX_WINDOW + TICK, healthy, false);
    }

    /// Nobody mints in the wrong time, so it must leave no trace.
    fn clocks_jump_ahead_and_back(&mut self) {
        if self.processes.len() < self.slot_count() {
            self.outlast_any_quarantine();
            self.add_newcomer(0);
        }
        let everyone = self.processes.len();
        self.processes.iter().for_each(|process| process.set_clock_error(300 * WINDOW as i64));
        for _ in 0..3 {
            self.time.pass(TICK);
            (0..everyone).for_each(|at| self.work(at));
        }
        self.processes.iter().for_each(|process| process.set_clock_error(0));
        let has_slot = self.processes[everyone - 1].minter.grant().end.0 > 0;
        self.ticks_without_a_gap(if has_slot { 2 * TICK } else { RECOVERY }, 0, !has_slot);
        self.ticks_without_a_gap(TICK, everyone, false);
        if everyone == self.slot_count() {
            // Their ceilings may be far ahead now. They must still be seen to be alive.
            self.newcomer_with_a_fast_clock();
        }
    }

    fn newcomer_with_a_fast_clock(&mut self) {
        let healthy = self.processes.len();
        let has_clock = self.store.inside().clock_error.is_some();
        self.add_newcomer(if has_clock { 5 * WINDOW / 2 } else { 1000 * WINDOW });
        let has_minted = self.ticks_without_a_gap(MAX_WINDOW + 2 * TICK, healthy, true);
        assert!(!has_minted, "a healthy holder was evicted");
    }

    fn start_with_lost_replies(&mut self) {
        let healthy = self.processes.len();
        self.outlast_any_quarantine();
        let is_free = |key: &Key| key.current().bytes.is_some() && key.current().slot().usage == Usage::Free;
        if !self.store.inside().slots().iter().any(is_free) {
            return;
        }
        self.add_newcomer(0);
        self.store.inside().loses_replies = true;
        (0..8).for_each(|_| self.work(healthy));
        self.store.inside().loses_replies = false;
        assert!(
            self.ticks_without_a_gap(2 * TICK, healthy, true),
            "a starter is locked out by its own record"
        );
        assert_eq!(self.held_slots(), healthy + 1, "a starter occupies several slots");
    }

    /// The store comes back as it was long ago, with nothing to show it, and a process starts at once.
    fn fail_back(&mut self) {
        let healthy = self.processes.len();
        self.outlast_any_quarantine();
        self.store.inside().back_up();
        self.store.inside().fail_over(u64::MAX);
        self.ticks_without_a_gap(2 * MAX_WINDOW, healthy, false);
        assert!(self.store.inside().roll_back());
        self.add_newcomer(0);
        self.work(healthy);
        self.mint(healthy, 1);
        let has_minted = self.ticks_without_a_gap(RECOVERY, healthy, true);
        assert_eq!(
            has_minted,
            healthy < self.slot_count(),
            "the newcomer waits too long, or evicts a holder"
        );
    }

    /// The last process renews on a fast clock, which is then corrected. The store forgets that, and cuts it off.
    fn lose_the_writes_of_a_corrected_clock(&mut self) {
        let last = self.processes.len() - 1;
        self.outlast_any_quarantine();
        self.store.inside().back_up();
        self.processes[last].set_clock_error(MAX_SKEW as i64);
        self.work(last);
        self.processes[last].set_clock_error(0);
        self.work(last);
        self.processes[last].busy_until = u64::MAX;
        assert!(self.store.inside().roll_back());
        self.add_newcomer(0);
        assert!(self.ticks_without_a_gap(RECOVERY, last, true), "the newcomer waits too long");
    }

    /// One holder may be cut off, and go on in a range that the store has forgotten. A newcomer must stay out of it.
    fn lose_writes(&mut self) {
        let everyone = self.processes.len();
        let healthy = if everyone > 1 && self.rng.bool() { everyone - 1 } else { everyone };
        let shows = self.store.inside().shows;
        let writes = self.store.inside().writes;
        // Everyone renews, so that everyone has a write to lose.
        self.ticks_without_a_gap(MAX_WINDOW / 3 + TICK + SKEW, everyone, false);
        let counted_before: Vec<u64> =
            self.processes.iter().map(|process| process.counts.lost_writes).collect();
        let founded = self.store.inside().founded;
        let earlier = if shows == Shows::Nothing { writes } else { self.rng.u64(founded..=writes) };
        let kept = self.rng.choice([founded, earlier]).unwrap();
        self.store.inside().fail_over(kept);
        let quarantines_before = self.store.inside().quarantines;
        // To a holder whose time is ahead, another's quarantine may seem to be from before the loss.
        let ahead = self.processes.iter().filter(|process| process.now() > self.now()).count() as u64;
        self.processes[healthy..].iter_mut().for_each(|cut_off| cut_off.busy_until = u64::MAX);
        if shows == Shows::Nothing || self.rng.bool() {
            // Without a history, only a running holder can notice.
            self.ticks_without_a_gap(MAX_WINDOW / 3 + TICK, healthy, false);
        }
        self.add_newcomer(0);
        let has_minted = self.ticks_without_a_gap(RECOVERY, healthy, true);
        assert_eq!(
            has_minted,
            healthy < self.slot_count(),
            "the newcomer waits too long, or evicts a holder"
        );
        let quarantines = self.store.inside().quarantines - quarantines_before;
        assert!((1..=1 + ahead).contains(&quarantines), "one loss gave {quarantines} quarantines");
        for (process, before) in self.processes[..healthy].iter().zip(counted_before) {
            assert_eq!(process.counts.lost_writes, before + 1, "the loss must be counted once");
        }
    }
}
