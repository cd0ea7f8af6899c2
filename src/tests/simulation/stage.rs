//! What the scripted runs share.

use std::sync::Arc;

use super::{
    process::{Process, START, TICK, TrueTime, WINDOW},
    store::{Fate, Shows, WildStore},
};
use crate::lease::{
    LeaseError, Store,
    keeper::holder::Outcome,
    record::{SlotRecord, Usage, slot_key},
};

pub const NOW_TICK: u64 = START / TICK;

pub struct Stage {
    pub store: Arc<WildStore>,
    pub time: TrueTime,
}

impl Stage {
    pub fn new(nodes: u64, shows: Shows) -> Self {
        let time = TrueTime::new();
        Self {
            store: Arc::new(WildStore::new(nodes, shows, time.clone(), fastrand::Rng::with_seed(0))),
            time,
        }
    }

    pub fn with_clock(self) -> Self {
        self.store.inside().clock_error = Some(0);
        self
    }

    pub fn process(&self, seed: u64) -> Process {
        Process::start(&self.store, &self.time, (seed + 1) << 32, WINDOW, 0)
    }

    pub fn holder(&self, seed: u64) -> Process {
        let mut process = self.process(seed);
        assert!(matches!(round(&mut process), Outcome::Acquired { .. }));
        process
    }

    pub fn pass_ticks(&self, ticks: u64) {
        self.time.pass(ticks * TICK);
    }

    /// Goes on in a new history, with nothing but what `init` wrote.
    pub fn lose_everything(&self) {
        let founded = self.store.inside().founded;
        self.store.inside().fail_over(founded);
    }

    /// Gives the process a round in each tick until it has a slot. Returns how many ticks that took.
    pub fn ticks_to_a_slot(&self, process: &mut Process) -> u64 {
        let has_slot = |_: &u64| {
            let has_slot = matches!(round(process), Outcome::Acquired { .. });
            self.pass_ticks(u64::from(!has_slot));
            has_slot
        };
        (0..1000).find(has_slot).expect("it got no slot")
    }

    pub fn script(&self, fates: &[Fate]) {
        self.store.inside().script = fates.iter().copied().collect();
    }

    pub fn stored(&self, node: u64) -> SlotRecord {
        self.store.inside().slots()[node as usize].current().slot()
    }

    /// Writes the slot as some other process would.
    pub fn overwrite(&self, node: u64, ceiling: u64, usage: Usage) {
        let old = self.stored(node);
        let new =
            SlotRecord { ceiling, usage, nonce: ceiling, label: "other".into(), since: None, ..old.clone() };
        let matched = self.store.compare_and_swap(
            &slot_key(node),
            Some(&old.encode()),
            &new.encode(),
            self.time.instant(),
        );
        assert_eq!(matched, Ok(true));
    }
}

pub fn round(process: &mut Process) -> Outcome {
    (0..1000).find_map(|_| process.step()).expect("the holder is stuck")
}

/// Rounds until the process would sleep.
pub fn finish_chores(process: &mut Process) {
    while matches!(round(process), Outcome::Renewed | Outcome::Idle(std::time::Duration::ZERO)) {}
}

pub fn refusal(outcome: Outcome) -> LeaseError {
    match outcome {
        Outcome::NoSlot { error, .. }
        | Outcome::Quarantined(error, _)
        | Outcome::Setback(error)
        | Outcome::Lost(error) => error,
        other => panic!("not refused: {other:?}"),
    }
}
