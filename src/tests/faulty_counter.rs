//! The default clock and the shipped minter on simulated hardware.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use crate::{
    Clock, Layout,
    clock::{
        counter::{CounterClock, Machine},
        discipline::Discipline,
        reading::{Reading, TimeSource},
    },
    generator::{
        backoff::Backoff,
        error::Refusal,
        minter::Minter,
        step::{Grant, Rules, Want},
        word::Word,
    },
};

const MS: i64 = 1_000_000;
const HOUR: i64 = 3_600_000 * MS;
const NOMINAL_RATE: f64 = 3.0;

/// Times are in nanoseconds. Reading any clock takes a little time, as it does on hardware.
struct Hardware {
    monotonic: i64,
    wall: i64,
    count: i64,
    /// Counts in a nanosecond.
    rate: f64,
    /// How long the thread is preempted just before and just after its next read of the wall clock.
    preemption: (i64, i64),
    os_reads: u64,
}

impl Hardware {
    fn pass(&mut self, nanos: i64) {
        self.monotonic += nanos;
        self.wall += nanos;
        self.count += (nanos as f64 * self.rate) as i64;
    }
}

#[derive(Clone)]
struct Simulated(Arc<Mutex<Hardware>>);

impl Simulated {
    fn with<T>(&self, act: impl FnOnce(&mut Hardware) -> T) -> T {
        act(&mut self.0.lock().unwrap())
    }
}

impl Clock for Simulated {
    fn now(&self) -> SystemTime {
        self.with(|hardware| {
            let (before, after) = std::mem::take(&mut hardware.preemption);
            hardware.os_reads += 1;
            hardware.pass(before + 20);
            let wall = hardware.wall;
            hardware.pass(after);
            UNIX_EPOCH + Duration::from_nanos(wall as u64)
        })
    }

    fn monotonic(&self) -> Duration {
        self.with(|hardware| Duration::from_nanos(hardware.monotonic as u64))
    }
}

impl Machine for Simulated {
    fn count(&self) -> u64 {
        self.with(|hardware| {
            hardware.pass(10);
            hardware.count as u64
        })
    }

    fn counts_per_ms(&self) -> u64 {
        (NOMINAL_RATE * MS as f64) as u64
    }
}

impl TimeSource for CounterClock<Simulated> {
    fn is_fresh(&self, stamp: u64) -> bool {
        self.is_fresh(stamp)
    }

    fn stamp(&self, mark: u64, micros: u64) -> u64 {
        self.stamp(mark, micros)
    }

    fn read(&self) -> Reading {
        self.read()
    }

    fn read_exact(&self) -> Reading {
        self.read_exact()
    }

    fn is_inherited(&self) -> bool {
        false
    }
}

struct Rig {
    machine: Simulated,
    minter: Minter<CounterClock<Simulated>>,
    discipline: &'static Discipline,
    last: u64,
}

impl Rig {
    fn new(rate_error: f64, max_rollback: u64) -> Self {
        let rate = NOMINAL_RATE * (1.0 + rate_error);
        let hardware = Hardware {
            monotonic: HOUR,
            wall: 1_750_000_000_000 * MS,
            count: 1 << 45,
            rate,
            preemption: (0, 0),
            os_reads: 0,
        };
        let machine = Simulated(Arc::new(Mutex::new(hardware)));
        let geometry = Layout::DEFAULT.geometry;
        let discipline = Box::leak(Box::new(Discipline::new()));
        let word = Arc::new(Word::new(&geometry, Grant::forever(&geometry, 1)));
        let rules = Rules { geometry, max_lead: 0, max_rollback, spread: false };
        let minter = Minter::new(CounterClock::new(machine.clone(), discipline), rules, word, Backoff::BRIEF);
        let mut rig = Self { machine, minter, discipline, last: 0 };
        rig.mint_after(0).unwrap();
        rig
    }

    fn healthy() -> Self {
        Self::new(0.0, u64::MAX)
    }

    /// Lets time pass, mints, and returns the ID's lead over the wall clock in whole milliseconds.
    fn mint_after(&mut self, nanos: i64) -> Result<i64, Refusal> {
        self.machine.with(|hardware| hardware.pass(nanos));
        let id =
            self.minter.try_one().or_else(|miss| Ok(self.minter.claim(Want::ONE, Some(miss))?.0.first))?;
        assert!(id > std::mem::replace(&mut self.last, id));
        let geometry = Layout::DEFAULT.geometry;
        Ok(geometry.start_ms(geometry.tick_of(id)) as i64 - self.machine.with(|hardware| hardware.wall) / MS)
    }

    /// The range of leads while minting every 70 µs for that long.
    fn leads_during(&mut self, nanos: i64) -> (i64, i64) {
        let leads: Vec<i64> = (0..nanos / 70_000).map(|_| self.mint_after(70_000).unwrap()).collect();
        (*leads.iter().min().unwrap(), *leads.iter().max().unwrap())
    }

    fn assert_on_time(&mut self) {
        let (least, most) = self.leads_during(20 * MS);
        assert!(least >= -1 && most <= 1, "leads from {least} to {most} ms");
    }
}

#[test]
fn a_drifting_counter_stays_within_1_ms_for_a_week() {
    for rate_error in [100e-6, -0.016] {
        let mut rig = Rig::new(rate_error, 0);
        for _ in 0..7 * 24 * 4 {
            assert!(rig.mint_after(HOUR / 4).unwrap().abs() <= 1);
            rig.assert_on_time();
        }
        assert_eq!(rig.discipline.rollbacks(), 0);
    }
}

#[test]
fn a_healthy_counter_is_exact_and_spares_the_os() {
    let mut rig = Rig::healthy();
    let leads: Vec<i64> = (0..10_000).map(|_| rig.mint_after(9_973).unwrap()).collect();
    assert!(
        leads.iter().filter(|lead| **lead != 0).count() < 30,
        "only the last microseconds of a tick may err"
    );
    let os_reads = rig.machine.with(|hardware| hardware.os_reads);
    assert!((30..=51).contains(&os_reads), "{os_reads} reads in 100 ms");
}

#[test]
fn the_stamp_stays_fresh_for_the_rest_of_the_tick() {
    let mut rig = Rig::healthy();
    rig.mint_after(5 * MS + 100_000).unwrap();
    rig.machine.with(|hardware| hardware.pass(850_000));
    assert!(rig.minter.try_one().is_ok());
    rig.machine.with(|hardware| hardware.pass(100_000));
    assert!(rig.minter.try_one().is_err());
}

#[test]
fn wall_time_returns_after_a_suspend_a_reset_or_a_step_forward() {
    let faults: [fn(&mut Hardware); 4] = [
        |hardware| hardware.wall += 8 * HOUR,
        |hardware| (hardware.wall, hardware.count) = (hardware.wall + 8 * HOUR, hardware.count + 24 * HOUR),
        |hardware| hardware.count = 0,
        |hardware| (hardware.wall, hardware.count) = (hardware.wall + 8 * HOUR, 0),
    ];
    for fault in faults {
        let mut rig = Rig::healthy();
        rig.machine.with(fault);
        rig.leads_during(4 * MS);
        rig.assert_on_time();
    }
}

#[test]
fn skew_between_cores_never_puts_an_id_more_than_2_ms_off() {
    for skew in [1600 * MS, 5 * MS, 3 * MS / 2, MS / 2] {
        let mut rig = Rig::healthy();
        let mut rng = fastrand::Rng::with_seed(7);
        for hop in 0..500 {
            rig.machine.with(|hardware| hardware.count += if hop % 2 == 0 { 3 * skew } else { -3 * skew });
            let (least, most) = rig.leads_during(rng.i64(70_000..3 * MS));
            assert!(least >= -2 && most <= 2, "skew {skew}: leads from {least} to {most} ms");
        }
    }
}

#[test]
fn a_frozen_counter_gives_wall_time_from_the_first_used_up_tick_on() {
    let mut rig = Rig::healthy();
    rig.machine.with(|hardware| hardware.rate = 0.0);
    for _ in 1..4096 {
        rig.mint_after(70_000).unwrap();
    }
    assert_eq!(rig.leads_during(100 * MS), (0, 0));
}

#[test]
fn a_preempted_reading_is_no_anchor_and_no_rollback() {
    for preemption in [(500 * MS, 0), (0, 500 * MS), (0, 3 * MS / 2)] {
        let mut rig = Rig::new(0.0, 0);
        rig.machine.with(|hardware| hardware.preemption = preemption);
        assert!(rig.mint_after(10 * MS).unwrap() <= 0);
        assert_eq!(rig.mint_after(10_000), Ok(0));
        rig.assert_on_time();
        assert_eq!(rig.discipline.rollbacks(), 0);
    }
}

#[test]
fn a_step_back_is_ridden_out_at_nine_tenths_and_closes_in_ten_times_its_size() {
    let mut rig = Rig::healthy();
    for incident in 1..=2 {
        rig.machine.with(|hardware| hardware.wall -= 100 * MS);
        let (least, most) = rig.leads_during(500 * MS);
        assert!((49..=51).contains(&least) && (99..=101).contains(&most), "leads from {least} to {most} ms");
        rig.leads_during(510 * MS);
        rig.assert_on_time();
        assert_eq!(rig.discipline.rollbacks(), incident);
    }
}

#[test]
fn a_refused_rollback_states_the_gap_on_every_call() {
    let mut rig = Rig::new(0.0, 100_000);
    rig.machine.with(|hardware| hardware.wall -= 8 * HOUR);
    for pause in [5 * MS, 0, 1000, MS] {
        let Err(Refusal::Rollback { gap, limit: 100_000 }) = rig.mint_after(pause) else {
            panic!("not refused")
        };
        assert!(gap.abs_diff(8 * 3_600_000_000) < 1000, "a gap of {gap} µs");
    }
}
