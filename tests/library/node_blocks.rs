//! One generator with a block of nodes.
#![cfg(feature = "std")]

use std::ops::RangeInclusive;

use crate::support::{assert_says, manual, ms, next};
use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed},
};
use snowmint::{BuildErrorKind, Generator, Id, Layout, Timestamp};

/// Every ID that the nodes have in one tick, in order, worked out without a generator.
fn ids_of_tick(layout: Layout, nodes: RangeInclusive<u64>, millis: u64) -> Vec<Id> {
    let time = Timestamp::from_unix_ms(Layout::DEFAULT.epoch().unix_ms() + millis);
    let of_node = |node| (0..=layout.max_sequence()).map(move |seq| layout.compose(time, node, seq).unwrap());
    let mut ids: Vec<Id> = nodes.flat_map(of_node).collect();
    ids.sort();
    ids
}

/// Node fields of any width above and below the sequence, and any aligned block of them.
fn layouts_with_blocks() -> impl Strategy<Value = (Layout, RangeInclusive<u64>)> {
    let widths = (0..4_u32, 1..6_u32, 0..4_u32, 0..3_u32).prop_filter("no node", |w| w.0 + w.2 + w.3 > 0);
    (widths, any::<u32>(), any::<u64>()).prop_map(|((high, seq, middle, low), block_bits, node)| {
        let fields = [("time", 41), ("high", high), ("seq", seq), ("middle", middle), ("low", low)];
        let named = fields.iter().filter(|field| field.1 > 0).map(|(name, bits)| format!("{name}:{bits}"));
        let layout: Layout = named.collect::<Vec<_>>().join(",").parse().unwrap();
        let size = 1 << (block_bits % (high + middle + low + 1));
        let first = (node & layout.max_node()) / size * size;
        (layout, first..=first + size - 1)
    })
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(13), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_mix_of_calls_gives_exactly_the_blocks_ids_in_order(
        (layout, nodes) in layouts_with_blocks(),
        calls in vec((0..3, 1..40_usize), 1..8),
    ) {
        let ids = manual(100).1.layout(layout).max_lead(ms(1000)).build_nodes(nodes.clone()).unwrap();
        let expected = [100, 101].map(|millis| ids_of_tick(layout, nodes.clone(), millis)).concat();
        let (mut minted, mut calls) = (Vec::new(), calls.into_iter().cycle());
        while minted.len() < expected.len() {
            match calls.next().unwrap() {
                (0, count) => minted.extend((0..count).map(|_| ids.next_id().unwrap())),
                (1, count) => minted.extend(ids.reserve(count).unwrap()),
                (_, count) => {
                    let mut slots = vec![Id::default(); count];
                    ids.fill(&mut slots).unwrap();
                    minted.extend(slots);
                }
            }
        }
        prop_assert_eq!(&minted[..expected.len()], expected);
    }

    #[test]
    fn a_handle_and_a_spread_sequence_stay_within_the_block((layout, nodes) in layouts_with_blocks(), spread: bool) {
        let ids = manual(100).1.layout(layout).spread_sequence(spread).build_nodes(nodes.clone()).unwrap();
        let mut local = ids.local();
        let mut minted: Vec<Id> = std::iter::from_fn(|| local.try_next_id().ok()).collect();
        minted.extend(std::iter::from_fn(|| ids.try_next_id().ok()));
        let expected = ids_of_tick(layout, nodes, 100);
        prop_assert!(expected.ends_with(&minted));
        let most_skipped = if spread { expected.len() / 4 } else { 0 };
        prop_assert!(expected.len() - minted.len() <= most_skipped);
    }
}

#[test]
fn eight_nodes_have_eight_times_the_ids_in_the_presets() {
    for layout in [Layout::DEFAULT, Layout::TWITTER, Layout::SONYFLAKE] {
        let ids = manual(100).1.layout(layout).build_nodes(8..=15).unwrap();
        assert!(ids.reserve(usize::MAX).unwrap().eq(ids_of_tick(layout, 8..=15, 100)));
        assert_eq!(ids.stats().nodes(), 8..=15);
    }
}

#[test]
fn a_block_begins_after_any_nodes_id() {
    let last = Id::from_u64((100 << 22) | (9 << 12) | 17);
    assert_eq!(next(&manual(100).1.max_lead(ms(1)).after(last).build_nodes(8..=15).unwrap()), (101, 8, 0));
}

#[test]
fn a_range_that_is_no_block_is_refused_with_the_nearest_ones() {
    let refusal = |first, last| {
        let error = manual(100).1.build_nodes(first..=last).unwrap_err();
        assert_eq!(error.kind(), BuildErrorKind::Settings);
        error
    };
    assert_says(
        refusal(4, 11),
        &["nodes 4 to 11 are not an aligned block", "take nodes 0 to 7 or nodes 8 to 15"],
    );
    assert_says(refusal(8, 13), &["take nodes 8 to 11 or nodes 8 to 15"]);
    assert_says(refusal(15, 8), &["15 to 8", "the first is above the last"]);
    assert_says(refusal(1024, 1031), &["node 1024 does not fit"]);
    assert_says(refusal(0, u64::MAX), &["does not fit"]);
}

#[test]
fn generators_in_one_process_share_a_block_and_refuse_an_overlap() {
    let build = |nodes, ticker| Generator::builder().ticker(ticker).build_nodes(nodes);
    let twins = [build(16..=23, false).unwrap(), build(16..=23, true).unwrap()];
    assert!(twins.iter().cycle().take(100_000).map(|ids| ids.next_id().unwrap()).is_sorted_by(|a, b| a < b));

    // What a dropped generator issued could still be repeated.
    drop(twins);
    for nodes in [16..=16, 23..=23, 20..=23, 0..=31] {
        assert_says(build(nodes, false).unwrap_err(), &["has used nodes 16 to 23"]);
    }
    assert_eq!([15, 24].map(|node| next(&Generator::new(node).unwrap()).1), [15, 24]);
    assert_says(build(24..=31, false).unwrap_err(), &["nodes 24 to 31", "has used node 24"]);
}
