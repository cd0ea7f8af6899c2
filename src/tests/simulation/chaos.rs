//! Every fault at once, in random order.

use super::{
    process::{MAX_SKEW, MAX_WINDOW, SKEW, TICK, WINDOW},
    store::Shows,
    world::{Condition, World},
};

pub const WILDEST_CLOCK: u64 = 8 * WINDOW;
const EVENTS: usize = 300;

impl World {
    pub fn run_chaos(&mut self) {
        let has_clock = self.store.inside().clock_error.is_some();
        for _ in 0..EVENTS {
            self.random_event();
            if self.condition == Condition::StoreKeepsWrites {
                self.check_ceilings(self.now() + if has_clock { MAX_SKEW } else { WILDEST_CLOCK });
            }
        }
        if self.store.inside().losses == 0 && self.copies == 0 {
            assert!(self.processes.iter().all(|process| process.counts.lost_writes == 0), "a false alarm");
            assert_eq!(self.store.inside().quarantines, 0, "a false alarm");
        }
    }

    fn random_event(&mut self) {
        let at = self.rng.usize(..self.processes.len());
        let is_running = self.processes[at].paused_until <= self.now();
        let event = self.rng.u8(..214);
        if self.is_traced {
            println!(
                "tick {}: event {event} for process {at}, on {}",
                self.now() / TICK,
                self.store.inside()
            );
        }
        match event {
            // A round takes 5 steps to renew, and about 15 to take a slot.
            0..90 => drop((0..self.rng.u8(1..12)).all(|_| self.step(at))),
            90..120 if is_running => {
                let count = self.rng.u64(1..=4);
                self.mint(at, count);
            }
            120..160 => self.time.pass(self.rng.u64(..4 * TICK)),
            160..168 => self.store.inside().deliver(),
            168..171 => self.store.inside().crash(),
            171..175 => self.store.inside().flakiness = self.rng.choice([0, 0, 0, 10, 30, 60, 100]).unwrap(),
            175..177 => self.store.inside().latency = self.rng.choice([0, 0, 0, TICK, WINDOW / 3]).unwrap(),
            177..189 => self.set_a_clock(at),
            189..192 if is_running => {
                self.processes[at].paused_until = self.now() + self.rng.u64(..3 * MAX_WINDOW)
            }
            192..194 => self.processes[at] = self.new_process(),
            194..197 if is_running => self.processes[at].release(),
            197..200 => self.fail_over(),
            200.. if self.condition == Condition::StoreKeepsWrites => {}
            200..205 => self.store.inside().back_up(),
            205..211 => self.silent_losses += u64::from(self.store.inside().roll_back()),
            211 if self.store.inside().may_restart_empty => self.store.inside().wipe(),
            212.. => self.copy_process(at),
            _ => {}
        }
    }

    fn set_a_clock(&mut self, at: usize) {
        if self.condition == Condition::ClocksAgree {
            let error = self.rng.choice([0, SKEW]).unwrap();
            match self.store.inside().clock_error.as_mut().filter(|_| self.rng.u8(..4) == 0) {
                Some(store_error) => *store_error = error,
                None => self.processes[at].set_clock_error(error as i64),
            }
        } else {
            let most = self.rng.choice([0, TICK, WINDOW, WINDOW, 2 * WINDOW, WILDEST_CLOCK]).unwrap() as i64;
            self.processes[at].set_clock_error(self.rng.i64(-most..=most));
        }
    }

    fn fail_over(&mut self) {
        let mut store = self.store.inside();
        match self.condition {
            _ if store.shows == Shows::Nothing => {}
            Condition::ClocksAgree => {
                // The first write is that of `init`. A store without it is a wiped one.
                let lost = self.rng.choice([1, 3, 10, 1000]).unwrap();
                let kept = store.writes.saturating_sub(self.rng.u64(..=lost)).max(1);
                store.fail_over(kept);
            }
            // The history may change though nothing was lost. That must not weaken the first promise.
            Condition::StoreKeepsWrites if self.rng.u8(..4) == 0 => store.fail_over(u64::MAX),
            Condition::StoreKeepsWrites => {}
        }
    }

    /// The copy replaces another process. Both copies resume after the range that they share has ended.
    fn copy_process(&mut self, at: usize) {
        let Some(copy) = self.processes[at].copy(&self.time, self.rng.u64(..)) else { return };
        let other = (at + 1) % self.processes.len();
        (self.processes[other], self.copies) = (copy, self.copies + 1);
        for at in [at, other] {
            self.processes[at].paused_until = self.now() + MAX_WINDOW + SKEW;
        }
    }
}
