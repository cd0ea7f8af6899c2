//! The shortcut gives what the pure step gives, or nothing.

use std::mem::offset_of;

use crate::{
    Layout,
    clock::{monotonic_wall::MonotonicWall, source::Source, units::Micros},
    layout::geometry::max_of,
    mint::{
        sequence::{EMPTY, SEALED, Want},
        shortcut::Shortcut,
        state::NodeState,
        step::{Grant, Rules, Situation},
        ticks::{Tick, Ticks},
    },
};

#[test]
fn the_shortcut_only_refuses_more_than_the_step() {
    let mut random = fastrand::Rng::with_seed(11);
    for text in [
        "time:3,node:2,seq:3",
        "time:3,seq:3,node:3,tick=10ms",
        "time:3,high:56,seq:3,low:2",
        "time:3,node:58,seq:3",
        "time:3,node:2,seq:3,shard:2,tag=shard",
    ] {
        let geometry = text.parse::<Layout>().unwrap().geometry;
        let (mut opened, mut counted_on, mut runs) = (0, 0, 0);
        for _ in 0..20_000 {
            let block_bits = random.u8(0..3);
            let rules = Rules {
                first_tick: Tick(random.u64(0..3)),
                max_lead: Micros(random.u64(0..2) * 3000),
                spread: random.u8(0..5) == 0,
                ..Rules::new(geometry, block_bits)
            };
            let mut node = || (max_of(geometry.node_bits()) - random.u64(0..4)) >> block_bits << block_bits;
            // The word may still be on the node that a lease has left.
            let (granted, last_used) = (node(), node());
            let grant = Grant { node: granted, end: Tick(random.u64(0..9)) };
            let issued =
                geometry.pack(random.u64(0..8), last_used + random.u64(0..1 << block_bits), random.u64(0..8));
            let raised = geometry.last_id_of(random.u64(0..8)).min(SEALED - 1);
            let word = random.choice([EMPTY, SEALED, raised, issued, issued, issued]).unwrap();
            let mut time = rules.ticks.start(Tick(0)) + Micros(random.u64(0..geometry.tick_ms * 11_000));
            time.0 -= geometry.tick_ms * 1000;

            let state = NodeState::new(&geometry, grant, false);
            assert_eq!(state.grant(&geometry), grant);
            let shortcut = Shortcut::new(state, Source::Clock, &rules);
            let Some(id) = shortcut.after(word, time) else { continue };
            let situation = Situation { word, is_skipped: false, grant, time, rollback: Micros::ZERO };
            let stepped = rules.step(situation, Want::ONE).map(|claim| claim.last);
            assert_eq!(stepped, Ok(id), "{text}: {situation:?}");
            *(if rules.tick_of(id) > rules.tick_of(word) { &mut opened } else { &mut counted_on }) += 1;

            let more = random.choice([1, 2, 3, 7, 1 << 62, u64::MAX - 1]).unwrap();
            let Some(last) = shortcut.end_of_run(id, more) else { continue };
            let stepped = rules.step(situation, Want::up_to(more + 1)).map(|claim| (claim.first, claim.last));
            assert_eq!(stepped, Ok((id, last)), "{text}: {more} more after {situation:?}");
            runs += 1;
        }
        assert!(opened > 500 && counted_on > 500 && runs > 100, "{text}: {opened}, {counted_on} and {runs}");
    }
}

#[test]
fn a_tick_is_found_exactly_at_any_time() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..100_000 {
        let (mut geometry, digits) = (Layout::DEFAULT.geometry, random.u32(1..9));
        geometry.tick_ms = random.u64(1..10_u64.pow(digits));
        let ticks = Ticks::of(&geometry);
        let tick = Tick(random.u64(1..(1 << 61) / (geometry.tick_ms * 1000)));
        let mut time = ticks.start(tick);
        assert_eq!(ticks.rate.tick_at(time), tick);
        time.0 -= 1;
        assert_eq!(ticks.rate.tick_at(time).next(), tick);
    }
}

#[test]
fn the_shortcut_has_its_state_in_one_cache_line() {
    let fields = [offset_of!(NodeState, word), offset_of!(NodeState, holds), offset_of!(NodeState, anchor)];
    assert!(fields.iter().all(|offset| *offset < offset_of!(NodeState, time)));
    assert!(offset_of!(NodeState, time) + offset_of!(MonotonicWall, is_os_clock) <= 64);
}
