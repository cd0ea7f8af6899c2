//! Calls that wait for a tick, against threads that would drain it.

use std::iter::from_fn;

use super::rig::{NODE, Rig, outcomes};
use crate::mint::queue::Place;

const FOREVER: u64 = 1000;

/// A call for one ID that has waited for so many ticks.
fn waiting(rig: &Rig, ticks: usize) -> Place<'_> {
    let mut place = Place::new(&rig.0.state.queue, &rig.0.state.holds, 1, &rig.0.rules.sequence);
    (0..ticks).for_each(|_| place.move_up());
    place
}

fn drain(rig: Rig) -> usize {
    from_fn(|| rig.mint().ok()).count()
}

#[test]
fn a_waiting_call_gets_an_id_whenever_in_the_tick_it_wakes() {
    let seen = outcomes(|| {
        let rig = Rig::new(4, FOREVER);
        let place = waiting(&rig, 1);
        rig.set_tick(101);
        // Two IDs are left to race for. With more, there are too many executions to explore.
        assert!(rig.mint().is_ok() && rig.mint().is_ok());
        let greedy = rig.spawn(|rig| [rig.mint(), rig.mint()].iter().flatten().count());
        let minted = rig.claim(1, place.turn).unwrap()[0];
        drop(place);
        assert_eq!(greedy.join().unwrap() + drain(rig), 1, "no ID is lost");
        minted
    });
    assert_eq!(seen, [2, 3].map(|sequence| (101, NODE, sequence)));
}

#[test]
fn a_call_that_has_waited_longer_comes_first() {
    let seen = outcomes(|| {
        let rig = Rig::new(4, FOREVER);
        let (junior, senior) = (waiting(&rig, 1), waiting(&rig, 2));
        rig.set_tick(101);
        assert_eq!(rig.reserve(4).len(), 2);
        let turn = junior.turn;
        let other = rig.spawn(move |rig| from_fn(|| rig.claim(1, turn).ok()).count());
        (rig.claim(1, senior.turn).unwrap()[0].2, other.join().unwrap())
    });
    assert_eq!(seen, [(2, 0), (3, 1)]);
}

#[test]
fn a_cancelled_call_gives_back_what_was_kept_for_it() {
    let seen = outcomes(|| {
        let rig = Rig::new(4, FOREVER);
        let place = waiting(&rig, 2);
        rig.set_tick(101);
        let greedy = rig.spawn(|rig| rig.reserve(4).len());
        drop(place);
        assert_eq!(
            rig.0.state.holds.load(std::sync::atomic::Ordering::Relaxed),
            0,
            "the shortcut is open again"
        );
        (greedy.join().unwrap(), drain(rig))
    });
    assert_eq!(seen, [(3, 1), (4, 0)]);
}
