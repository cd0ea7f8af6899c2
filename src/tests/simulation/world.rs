//! A store and its processes, with the checks that hold at every moment.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use super::{
    process::{GEOMETRY, MAX_WINDOW, Process, TICK, TrueTime, WINDOW},
    store::{Shows, WildStore},
};
use crate::lease::{LeaseErrorKind, keeper::holder::Outcome, record::Usage};

/// Each promise is tested under its own condition, with the other's broken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    /// Clocks may do anything.
    StoreKeepsWrites,
    /// Clocks are ahead of true time by the skew at most, and the store may forget renewals, or anything that it shows.
    ClocksAgree,
}

pub struct World {
    pub rng: fastrand::Rng,
    pub time: TrueTime,
    pub store: Arc<WildStore>,
    pub processes: Vec<Process>,
    pub condition: Condition,
    /// Who has minted in each tick of each node.
    owners: BTreeMap<(u64, u64), u64>,
    pub minted: u64,
    pub silent_losses: u64,
    pub copies: u64,
    /// Whether to print each round and each try to mint.
    pub is_traced: bool,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let shows = rng.choice([Shows::Nothing, Shows::NewName, Shows::LowerPosition]).unwrap();
        let can_lose_writes = rng.u8(..4) > 0;
        let condition = if can_lose_writes { Condition::ClocksAgree } else { Condition::StoreKeepsWrites };
        let time = TrueTime::new();
        let store = Arc::new(WildStore::new(rng.u64(1..=3), shows, time.clone(), rng.fork()));
        store.inside().clock_error = rng.bool().then_some(0);
        store.inside().tells_age = rng.bool();
        store.inside().may_restart_empty = rng.u8(..3) == 0;
        let mut world = Self {
            rng,
            time,
            store,
            processes: Vec::new(),
            condition,
            owners: BTreeMap::new(),
            minted: 0,
            silent_losses: 0,
            copies: 0,
            is_traced: false,
        };
        world.processes = (0..world.rng.usize(2..=4)).map(|_| world.new_process()).collect();
        world
    }

    pub fn new_process(&mut self) -> Process {
        let (window, max_lead) =
            (self.rng.choice([WINDOW, MAX_WINDOW]).unwrap(), self.rng.u64(..3) * 2 * TICK);
        let may_follow_loss = self.store.inside().may_restart_empty;
        self.store.create_if_missing(may_follow_loss);
        Process::start(&self.store, &self.time, self.rng.u64(..), window, max_lead)
    }

    pub fn now(&self) -> u64 {
        self.time.get()
    }

    pub fn slot_count(&self) -> usize {
        self.store.inside().slots().len()
    }

    /// Slots whose record says that they are held now.
    pub fn held_slots(&self) -> usize {
        let store = self.store.inside();
        let records = store.slots().iter().map(|key| key.current()).filter(|version| version.bytes.is_some());
        let records = records.map(|version| version.slot());
        records
            .filter(|record| matches!(record.usage, Usage::Held(_)) && record.ceiling * TICK > self.now())
            .count()
    }

    /// One step of a holder. Returns whether it has more to do at once.
    pub fn step(&mut self, at: usize) -> bool {
        let now = self.now();
        let process = &mut self.processes[at];
        if process.busy_until.max(process.paused_until) > now {
            return false;
        }
        let outcome = process.step();
        if let Some(outcome) = outcome.as_ref().filter(|_| self.is_traced) {
            println!("tick {}: process {at}, {:?}: {outcome:?}", now / TICK, process.minter.grant());
        }
        process.busy_until = now + std::mem::take(&mut self.store.inside().delay);
        if matches!(outcome, Some(Outcome::Acquired { .. } | Outcome::Renewed)) {
            self.check_range(&self.processes[at]);
            self.store.inside().touched |= 1 << self.processes[at].node();
        }
        if matches!(&outcome, Some(Outcome::NoSlot { error, .. }) if error.kind() == LeaseErrorKind::NoNamespace)
        {
            self.store.create_if_missing(true);
        }
        if matches!(outcome, Some(Outcome::Released)) {
            self.processes[at] = self.new_process();
        }
        matches!(
            outcome,
            None | Some(
                Outcome::Acquired { .. }
                    | Outcome::Renewed
                    | Outcome::Lost(_)
                    | Outcome::Idle(Duration::ZERO)
            )
        )
    }

    /// Lets a holder work until it would sleep.
    pub fn work(&mut self, at: usize) {
        assert!((0..500).any(|_| !self.step(at)), "a holder calls the store without a pause");
    }

    pub fn mint(&mut self, at: usize, count: u64) -> bool {
        let process = &mut self.processes[at];
        let minted = process.mint(count);
        if self.is_traced {
            let ticks = minted.as_ref().map(|ids| GEOMETRY.tick_of(*ids.start()));
            println!(
                "tick {}: process {at}, at its time {}, mints in {ticks:?}",
                self.time.get() / TICK,
                process.now()
            );
        }
        let Some(ids) = minted else { return false };
        let (node, tick) = (GEOMETRY.node_of(*ids.start()), GEOMETRY.tick_of(*ids.start()));
        let owner = *self.owners.entry((node, tick)).or_insert(process.name);
        assert!(owner == process.name, "two processes minted in tick {tick} of node {node}");
        self.minted += ids.count() as u64;
        true
    }

    /// A range that was just granted must be the process's alone, whether or not anyone happens to mint in it.
    fn check_range(&self, process: &Process) {
        let earliest = if self.condition == Condition::ClocksAgree { self.now() / TICK } else { 0 };
        let (node, reach) = (process.node(), process.reach(earliest));
        if reach.is_empty() {
            return;
        }
        let mut used = self.owners.range((node, reach.start)..(node, reach.end));
        assert!(used.all(|(_, owner)| *owner == process.name), "{reach:?} of node {node} was minted in");
        for other in self.processes.iter().filter(|other| other.name != process.name && other.node() == node)
        {
            let theirs = other.reach(earliest);
            let overlap = reach.start.max(theirs.start)..reach.end.min(theirs.end);
            assert!(overlap.is_empty(), "two processes may mint in {overlap:?} of node {node}");
        }
    }

    /// Rules 1 to 3, for the slots that have changed. `latest_clock` is the most that an accepted clock reads.
    pub fn check_ceilings(&self, latest_clock: u64) {
        let mut store = self.store.inside();
        let touched = std::mem::take(&mut store.touched);
        for (node, key) in (0..).zip(store.slots()).filter(|(node, _)| touched >> node & 1 == 1) {
            let ceiling = key.safe_ceiling();
            let minted = self.owners.range((node, ceiling)..(node + 1, 0)).next();
            assert_eq!(minted, None, "a tick was minted at or above the ceiling, {ceiling}");
            assert!(ceiling * TICK <= latest_clock + MAX_WINDOW + TICK, "the ceiling ran away");
            for process in
                self.processes.iter().filter(|process| process.node() == node && !process.is_sealed())
            {
                let end = process.minter.grant().end.0;
                assert!(end <= ceiling, "a range ends at {end}, past the ceiling, {ceiling}");
            }
        }
    }
}
