//! The default clock and the shipped minter on simulated hardware.

use std::sync::{Arc, Mutex};

use crate::{
    Layout,
    clock::{
        beat::Beat,
        machine::{Machine, Sample},
        source::{Counter, DEFAULT_TRUST, Source},
        units::{Micros, Time},
    },
    mint::{
        error::Refusal,
        minter::Minter,
        state::NodeState,
        step::{Grant, Rules},
    },
};

const MS: i64 = 1_000_000;
const HOUR: i64 = 3_600_000 * MS;
const LONGEST_TRUST: Micros = Micros(1_000_000);
/// An x86 processor, Apple's ARM, and about the slowest that is used.
const MEGAHERTZ: [i64; 3] = [3000, 24, 1];

/// Times are in nanoseconds. Reading any clock takes a little time, as it does on hardware.
struct Hardware {
    monotonic: i64,
    wall: i64,
    /// What the counter has counted, in nanoseconds.
    counted: i64,
    /// How fast it counts, where 1 is right and 0 is frozen.
    rate: f64,
    megahertz: i64,
    /// How long the thread is preempted just before and just after its next read of the wall clock.
    preemption: (i64, i64),
    os_reads: u64,
}

impl Hardware {
    fn pass(&mut self, nanos: i64) {
        self.monotonic += nanos;
        self.wall += nanos;
        self.counted += (nanos as f64 * self.rate).round() as i64;
    }
}

#[derive(Clone)]
struct Simulated(Arc<Mutex<Hardware>>);

impl Simulated {
    fn with<T>(&self, act: impl FnOnce(&mut Hardware) -> T) -> T {
        act(&mut self.0.lock().unwrap())
    }
}

impl Machine for Simulated {
    fn count(&self, _: bool) -> u64 {
        self.with(|hardware| {
            hardware.pass(10);
            (hardware.counted * hardware.megahertz / 1000) as u64
        })
    }

    fn os_wall(&self) -> Time {
        self.with(|hardware| {
            let (before, after) = std::mem::take(&mut hardware.preemption);
            hardware.os_reads += 1;
            hardware.pass(before + 20);
            let wall = hardware.wall;
            hardware.pass(after);
            Time(wall as u64 / 1000)
        })
    }

    fn beat(&self) -> &Beat {
        unreachable!("there is no ticker here")
    }

    fn wall(&self) -> Time {
        self.os_wall()
    }

    fn sample(&self) -> Sample {
        let monotonic = || self.with(|hardware| Micros(hardware.monotonic as u64 / 1000));
        Sample { before: monotonic(), wall: self.wall(), after: monotonic() }
    }

    fn is_inherited(&self) -> bool {
        false
    }
}

struct Rig {
    machine: Simulated,
    minter: Minter<Simulated>,
    last: u64,
    /// Calls that the shortcut served.
    quick_calls: u64,
}

impl Rig {
    fn new(megahertz: i64, rate_error: f64, max_rollback: Micros) -> Self {
        Self::trusting(DEFAULT_TRUST, megahertz, rate_error, max_rollback)
    }

    fn trusting(trust: Micros, megahertz: i64, rate_error: f64, max_rollback: Micros) -> Self {
        let hardware = Hardware {
            monotonic: HOUR,
            wall: 1_750_000_000_000 * MS,
            counted: 1 << 43,
            rate: 1.0 + rate_error,
            megahertz,
            preemption: (0, 0),
            os_reads: 0,
        };
        let machine = Simulated(Arc::new(Mutex::new(hardware)));
        let geometry = Layout::DEFAULT.geometry;
        let state = NodeState::new(&geometry, Grant::forever(&geometry, 1), false);
        let micros_per_count = u64::MAX / megahertz as u64;
        let source = Source::Counter(Counter { micros_per_count, trust: trust.0 as u32, is_register: true });
        let minter =
            Minter::new(machine.clone(), source, Rules { max_rollback, ..Rules::new(geometry, 0) }, state);
        let mut rig = Self { machine, minter, last: 0, quick_calls: 0 };
        rig.mint_after(0).unwrap();
        rig
    }

    fn healthy() -> Self {
        Self::new(MEGAHERTZ[0], 0.0, Micros::MAX)
    }

    fn rollbacks(&self) -> u64 {
        self.minter.state.time.rollbacks()
    }

    /// Lets time pass, mints, and returns the ID's lead over the wall clock in whole milliseconds.
    fn mint_after(&mut self, nanos: i64) -> Result<i64, Refusal> {
        self.machine.with(|hardware| hardware.pass(nanos));
        let shortcut = self.minter.shortcut();
        let quick = shortcut.next(&self.machine).inspect(|_| self.quick_calls += 1);
        let id = quick.or_else(|miss| self.minter.next_after(&shortcut, miss))?;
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
    for (rate_error, max_rollback) in [(100e-6, Micros::ZERO), (-0.016, Micros::MAX), (0.016, Micros::MAX)] {
        let mut rig = Rig::new(MEGAHERTZ[0], rate_error, max_rollback);
        for _ in 0..7 * 24 * 4 {
            assert!(rig.mint_after(HOUR / 4).unwrap().abs() <= 1);
            rig.assert_on_time();
        }
        assert_eq!(rig.rollbacks(), 0);
    }
}

#[test]
fn a_healthy_counter_of_any_speed_is_exact_and_spares_the_os() {
    for megahertz in MEGAHERTZ {
        let mut rig = Rig::new(megahertz, 0.0, Micros::MAX);
        let leads: Vec<i64> = (0..100_000).map(|_| rig.mint_after(973).unwrap()).collect();
        assert!(leads.iter().all(|lead| *lead <= 0), "an ID came before its tick");
        let late = leads.iter().filter(|lead| **lead != 0).count();
        assert!(
            late < 300,
            "{late} late IDs at {megahertz} MHz, but only a tick's last microseconds may err"
        );
        let os_reads = rig.machine.with(|hardware| hardware.os_reads);
        assert!((30..150).contains(&os_reads), "{os_reads} reads in 100 ms at {megahertz} MHz");
        assert!(rig.quick_calls > 99_500, "{} quick calls at {megahertz} MHz", rig.quick_calls);
    }
}

#[test]
fn a_slow_counter_that_drifts_keeps_the_quick_path() {
    for (megahertz, rate_error) in [(24, 1e-3), (24, -1e-3), (1, 1e-3), (1, -1e-3)] {
        let mut rig = Rig::new(megahertz, rate_error, Micros::MAX);
        assert!((0..100_000).all(|_| rig.mint_after(1973).unwrap().abs() <= 1));
        assert!(rig.quick_calls > 97_000, "{} quick calls at {megahertz} MHz", rig.quick_calls);
    }
}

#[test]
fn at_every_pace_the_shortcut_serves_and_asks_the_os_once_a_trust() {
    let (short, long) = (DEFAULT_TRUST, LONGEST_TRUST);
    for (trust, gap, expected_reads) in [(short, MS / 2, 250), (short, 10 * MS, 1000), (long, 10 * MS, 10)] {
        let mut rig = Rig::trusting(trust, MEGAHERTZ[0], 50e-6, Micros::MAX);
        rig.machine.with(|hardware| hardware.os_reads = 0);
        rig.quick_calls = 0;
        assert!((0..1000).all(|_| rig.mint_after(gap + 1000).unwrap().abs() <= 1));
        assert_eq!((rig.machine.with(|hardware| hardware.os_reads), rig.quick_calls), (expected_reads, 1000));
    }
}

#[test]
fn a_long_trust_bounds_how_far_a_faulty_counter_runs_ahead() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut rig = Rig::trusting(LONGEST_TRUST, MEGAHERTZ[0], 0.0, Micros::MAX);
    let mut furthest = 0;
    for _ in 0..300 {
        rig.machine.with(|hardware| hardware.counted += rng.i64(-500 * MS..1500 * MS));
        for _ in 0..rng.u32(10..5000) {
            match rig.mint_after(70_000) {
                Ok(lead) => furthest = furthest.max(lead),
                Err(Refusal::Exhausted { wait, .. }) => assert!(wait <= Micros(3000), "{wait:?}"),
                Err(other) => panic!("{other:?}"),
            }
        }
    }
    assert!((900..=1000).contains(&furthest), "{furthest} ms");
}

#[test]
fn a_long_trust_follows_a_suspend_when_it_ends() {
    let mut rig = Rig::trusting(LONGEST_TRUST, MEGAHERTZ[0], 0.0, Micros::MAX);
    rig.machine.with(|hardware| hardware.wall += HOUR);
    assert_eq!(rig.mint_after(990 * MS + MS / 2), Ok(-3_600_000));
    rig.leads_during(11 * MS);
    rig.assert_on_time();
}

#[test]
fn a_step_back_within_a_long_trust_does_not_stop_minting() {
    for step in [500 * MS, HOUR] {
        let mut rig = Rig::trusting(LONGEST_TRUST, MEGAHERTZ[0], 0.0, Micros::MAX);
        rig.machine.with(|hardware| hardware.wall -= step);
        rig.leads_during(990 * MS);
        // 2 million IDs a second. Time goes on from at most 2 ms before the newest ID's tick.
        let refused = (0..100_000).filter(|_| rig.mint_after(500).is_err()).count();
        assert!(refused < 8000, "{refused} calls were refused after a step of {step} ns");
        assert_eq!(rig.rollbacks(), 1);
    }
}

#[test]
fn a_wrong_time_that_nobody_minted_in_is_forgotten() {
    for max_rollback in [Micros::MAX, Micros::ZERO] {
        let mut rig = Rig::new(MEGAHERTZ[0], 0.0, max_rollback);
        rig.machine.with(|hardware| hardware.wall += HOUR);
        rig.minter.exact_now();
        rig.machine.with(|hardware| hardware.pass(1200 * MS));
        rig.machine.with(|hardware| hardware.wall -= HOUR);
        rig.assert_on_time();
    }
}

#[test]
fn wall_time_returns_after_a_suspend_a_reset_or_a_step_forward() {
    let faults: [fn(&mut Hardware); 4] = [
        |hardware| hardware.wall += 8 * HOUR,
        |hardware| {
            (hardware.wall, hardware.counted) = (hardware.wall + 8 * HOUR, hardware.counted + 8 * HOUR)
        },
        |hardware| hardware.counted = 0,
        |hardware| (hardware.wall, hardware.counted) = (hardware.wall + 8 * HOUR, 0),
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
            rig.machine.with(|hardware| hardware.counted += if hop % 2 == 0 { skew } else { -skew });
            let (least, most) = rig.leads_during(rng.i64(70_000..3 * MS));
            assert!(least >= -2 && most <= 2, "skew {skew}: leads from {least} to {most} ms");
        }
    }
}

#[test]
fn a_frozen_counter_gives_wall_time_from_the_first_used_up_tick_on() {
    for megahertz in MEGAHERTZ {
        let mut rig = Rig::new(megahertz, 0.0, Micros::MAX);
        assert!((0..100).all(|_| rig.mint_after(1009).is_ok()));
        rig.machine.with(|hardware| hardware.rate = 0.0);
        for _ in 1..4096 {
            rig.mint_after(70_000).unwrap();
        }
        assert_eq!(rig.leads_during(100 * MS), (0, 0));
    }
}

#[test]
fn a_preempted_reading_is_no_anchor_and_no_rollback() {
    for preemption in [(500 * MS, 0), (0, 500 * MS), (0, 3 * MS / 2), (3 * MS / 2, 0)] {
        for (max_rollback, pause) in [(Micros::ZERO, 10 * MS), (Micros::MAX, 10 * MS), (Micros::MAX, 2 * MS)]
        {
            let mut rig = Rig::new(MEGAHERTZ[0], 0.0, max_rollback);
            rig.machine.with(|hardware| hardware.preemption = preemption);
            assert!(rig.mint_after(pause).unwrap() <= 0);
            assert_eq!(rig.leads_during(MS / 4), (0, 0));
            rig.assert_on_time();
            assert_eq!(rig.rollbacks(), 0);
        }
    }
}

#[test]
fn a_step_back_is_ridden_out_at_nine_tenths_and_closes_in_ten_times_its_size() {
    let mut rig = Rig::healthy();
    for incident in 1..=2 {
        rig.machine.with(|hardware| hardware.wall -= 100 * MS);
        let (least, most) = rig.leads_during(500 * MS);
        // Time goes on from the last anchor, which can be 4 ms old when the step is noticed.
        assert!((46..=51).contains(&least) && (99..=101).contains(&most), "leads from {least} to {most} ms");
        rig.leads_during(510 * MS);
        rig.assert_on_time();
        assert_eq!(rig.rollbacks(), incident);
    }
}

#[test]
fn a_refused_rollback_states_the_gap_on_every_call() {
    let mut rig = Rig::new(MEGAHERTZ[0], 0.0, Micros(100_000));
    rig.machine.with(|hardware| hardware.wall -= 8 * HOUR);
    for pause in [5 * MS, 0, 1000, MS] {
        let Err(Refusal::Rollback { gap: Micros(gap), limit: Micros(100_000) }) = rig.mint_after(pause)
        else {
            panic!("not refused")
        };
        assert!(gap.abs_diff(8 * 3_600_000_000) < 1000, "a gap of {gap} µs");
    }
}

#[test]
fn a_long_trust_hides_no_rollback_that_is_to_be_refused() {
    let mut rig = Rig::trusting(LONGEST_TRUST, MEGAHERTZ[0], 0.0, Micros(100_000));
    rig.mint_after(500 * MS).unwrap();
    rig.machine.with(|hardware| hardware.wall -= HOUR / 2);
    assert!(matches!(rig.mint_after(HOUR), Err(Refusal::Rollback { .. })));

    // Once a step is known, the anchor from before it is not believed for the rest of its second.
    let mut rig = Rig::trusting(LONGEST_TRUST, MEGAHERTZ[0], 0.0, Micros(100_000));
    rig.machine.with(|hardware| hardware.wall -= HOUR);
    rig.minter.exact_now();
    assert!(matches!(rig.mint_after(MS), Err(Refusal::Rollback { .. })));
}

#[test]
fn an_offset_from_before_a_step_is_not_believed_when_the_counter_reaches_the_anchor() {
    let mut rig = Rig::healthy();
    rig.machine.with(|hardware| (hardware.wall, hardware.preemption) = (hardware.wall + HOUR, (0, MS)));
    rig.mint_after(10 * MS).unwrap();
    assert_eq!(rig.mint_after(HOUR), Ok(0));
}
