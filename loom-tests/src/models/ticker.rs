//! The ticker's thread against its callers.

use super::rig::{GEOMETRY, NODE, Rig, grant, outcomes};
use crate::{
    clock::{machine::Machine, source::Source, units::Time},
    mint::step::Rules,
};

/// The clock is at tick 105, and the last beat was at tick 100.
fn lagging() -> Rig {
    let rig = Rig::on(Source::Ticker, Rules::new(GEOMETRY, 0), grant(NODE, 1000));
    rig.0.machine.beat().pulse(Time(100_000));
    rig.set_tick(105);
    rig
}

#[test]
fn a_beat_races_two_mints() {
    let seen = outcomes(|| {
        let rig = lagging();
        let other = rig.spawn(|rig| rig.mint().unwrap());
        rig.0.machine.beat().pulse(Time(105_000));
        (rig.mint().unwrap(), other.join().unwrap())
    });
    let (old, first, second) = ((100, NODE, 0), (105, NODE, 0), (105, NODE, 1));
    assert_eq!(seen, [(first, old), (first, second), (second, first)]);
}

#[test]
fn a_beat_loses_no_answer() {
    let seen = outcomes(|| {
        let rig = lagging();
        let beat = rig.0.machine.beat();
        beat.ask();
        let caller = rig.spawn(|rig| rig.mint().unwrap());
        beat.pulse(Time(101_000));
        (caller.join().unwrap(), beat.time())
    });
    assert_eq!(seen, [((105, NODE, 0), Some(Time(101_000)))]);
}

#[test]
fn a_resting_ticker_gives_no_time_even_once_it_is_answered() {
    let seen = outcomes(|| {
        let rig = lagging();
        let beat = rig.0.machine.beat();
        beat.pulse(Time(105_000));
        beat.ask();
        let caller = rig.spawn(|rig| rig.mint().unwrap());
        beat.rest();
        let answered = caller.join().unwrap();
        rig.set_tick(110);
        (answered, beat.is_asking(), rig.mint().unwrap())
    });
    assert_eq!(seen, [((105, NODE, 0), false, (110, NODE, 0))]);
}
