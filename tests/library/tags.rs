//! A layout's tag, wherever it stands among the fields.
#![cfg(feature = "std")]

use std::{iter, ops::RangeInclusive};

use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed},
};
use snowmint::{
    Backfill, Generator, Id, Layout, LayoutErrorKind, MintErrorKind, Timestamp, bare,
    lease::{Lease, MemoryStore, Namespace},
};

use crate::support::{assert_distinct, assert_says, manual, ms};

const SHARDED: &str = "time:41,node:6,seq:8,shard:8,tag=shard";

fn layout(text: &str) -> Layout {
    text.parse().unwrap()
}

fn time(tick: u64) -> Timestamp {
    Timestamp::from_unix_ms(Layout::DEFAULT.epoch().unix_ms() + tick)
}

/// The node, sequence and tag, read field by field, without the library's arithmetic.
fn by_hand(layout: &Layout, id: Id) -> (u64, u64, u64) {
    layout.fields()[1..].iter().fold((0, 0, 0), |(node, seq, tag), field| {
        let value = (id.to_u64() >> field.shift()) % (1 << field.bits());
        match field.name() {
            "seq" => (node, value, tag),
            "shard" => (node, seq, value),
            _ => ((node << field.bits()) + value, seq, tag),
        }
    })
}

fn all_of_tick(layout: &Layout, tick: u64) -> impl Iterator<Item = Id> + use<> {
    let shift = layout.fields()[0].shift();
    (tick << shift..(tick + 1) << shift).map(Id::from)
}

/// The IDs with tag 0 that the nodes have in one tick, in order.
fn untagged_of_tick(layout: &Layout, nodes: &RangeInclusive<u64>, tick: u64) -> Vec<Id> {
    let is_ours = |id: &Id| matches!(by_hand(layout, *id), (node, _, 0) if nodes.contains(&node));
    all_of_tick(layout, tick).filter(is_ours).collect()
}

/// The sequence, the tag and up to three node fields in any order, and any aligned block of nodes.
fn layouts_with_blocks() -> impl Strategy<Value = (Layout, RangeInclusive<u64>)> {
    let names = Just(vec!["seq", "shard", "a", "b", "c"]).prop_shuffle();
    (names, vec(0..3_u32, 5), any::<u32>(), any::<u64>()).prop_map(|(names, widths, block_bits, node)| {
        let widths = iter::zip(names, widths).map(|(name, bits)| (name, bits + u32::from(name.len() > 1)));
        let fields: String =
            widths.filter(|field| field.1 > 0).map(|(name, bits)| format!("{name}:{bits},")).collect();
        let layout = layout(&format!("time:41,{fields}tag=shard"));
        let size = 1 << (block_bits % (layout.max_node().count_ones() + 1));
        let first = (node & layout.max_node()) / size * size;
        (layout, first..=first + size - 1)
    })
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(25), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_id_comes_apart_and_back_together((layout, _) in layouts_with_blocks()) {
        let bounds = layout.bounds_at(time(100)).unwrap();
        for id in all_of_tick(&layout, 100) {
            let (parts, (node, seq, tag)) = (layout.decode(id).unwrap(), by_hand(&layout, id));
            prop_assert_eq!((parts.node(), parts.sequence(), parts.tag()), (node, seq, Some(tag)));
            let untagged = layout.compose(time(100), node, seq).unwrap();
            prop_assert_eq!((layout.tagged(untagged, tag), layout.tagged(id, 0)), (Ok(id), Ok(untagged)));
            prop_assert!(bounds.contains(&id));
        }
    }

    #[test]
    fn any_mix_of_calls_counts_around_the_tag(
        (layout, nodes) in layouts_with_blocks(),
        calls in vec((0..4, 1..20_usize), 1..8),
    ) {
        let ids = manual(100).1.layout(layout).max_lead(ms(1000)).build_nodes(nodes.clone()).unwrap();
        let expected = [100, 101].map(|tick| untagged_of_tick(&layout, &nodes, tick)).concat();
        let (mut minted, mut calls) = (Vec::new(), calls.into_iter().cycle());
        while minted.len() < expected.len() {
            match calls.next().unwrap() {
                (0, count) => minted.extend((0..count).map(|_| ids.next_id().unwrap())),
                (1, count) => minted.extend(ids.reserve(count).unwrap()),
                (2, count) => {
                    let mut slots = vec![Id::default(); count];
                    ids.fill(&mut slots).unwrap();
                    minted.extend(slots);
                }
                (_, count) => {
                    let tag = count as u64 % (1 << layout.tag().unwrap().bits());
                    let id = ids.next_id_tagged(tag).unwrap();
                    prop_assert_eq!(by_hand(&layout, id).2, tag);
                    minted.push(layout.tagged(id, 0).unwrap());
                }
            }
        }
        prop_assert_eq!(&minted[..expected.len()], expected);
    }

    #[test]
    fn a_handle_and_a_spread_sequence_leave_the_tag_alone((layout, nodes) in layouts_with_blocks(), spread: bool) {
        let ids = manual(100).1.layout(layout).spread_sequence(spread).build_nodes(nodes.clone()).unwrap();
        let mut local = ids.local();
        let mut minted: Vec<Id> = iter::from_fn(|| local.try_next_id().ok()).collect();
        minted.extend(iter::from_fn(|| ids.try_next_id().ok()));
        let expected = untagged_of_tick(&layout, &nodes, 100);
        prop_assert!(expected.ends_with(&minted));
        let most_skipped = if spread { expected.len() / 4 } else { 0 };
        prop_assert!(expected.len() - minted.len() <= most_skipped);
    }

    #[test]
    fn after_bare_and_backfill_leave_the_tag_alone((layout, nodes) in layouts_with_blocks(), pick: usize) {
        let node = *nodes.start();
        let expected = untagged_of_tick(&layout, &(node..=node), 101);
        let earlier: Vec<Id> = all_of_tick(&layout, 100).collect();
        let stored = earlier[pick % earlier.len()];

        let ids = manual(100).1.layout(layout).max_lead(ms(1)).after(stored).build(node).unwrap();
        prop_assert_eq!(&iter::from_fn(|| ids.try_next_id().ok()).collect::<Vec<_>>(), &expected);
        let bare = bare::Generator::new(layout, node).unwrap().max_lead(ms(1)).after(stored);
        prop_assert_eq!(&iter::from_fn(|| bare.next_id_at(time(100)).ok()).collect::<Vec<_>>(), &expected);
        let mut backfill = Backfill::new(layout, node).unwrap();
        prop_assert!(expected.iter().all(|id| backfill.id_at(time(101)) == Ok(*id)));
    }
}

#[test]
fn the_text_names_the_tag_last_and_only_if_there_is_one() {
    let sharded = layout(SHARDED);
    let stored = "time:41,node:6,seq:8,shard:8,tick=1ms,epoch=2024-01-01T00:00:00.000Z";
    assert_eq!(sharded.to_string(), format!("{stored},tag=shard"));
    assert_eq!(layout(&format!("{stored}, TAG = Shard")), sharded);
    assert_eq!(layout(stored).with_tag("node").unwrap().with_tag("shard"), Ok(sharded));
    assert_eq!(sharded.with_epoch(time(1)).unwrap().tag(), sharded.tag());
    assert_eq!((sharded.max_node(), sharded.node(&[("node", 63)])), (63, Ok(63)));
    assert_says(sharded.node(&[("node", 1), ("shard", 1)]).unwrap_err(), &["no node field named \"shard\""]);

    // A field that is merely called `tag` is a node field, as it always was.
    for untagged in [layout(stored), layout("time:41,node:6,seq:8,tag:8")] {
        assert_eq!((untagged.tag(), untagged.max_node()), (None, (1 << 14) - 1));
        assert_eq!(untagged.decode(Id::from_u64(7)).unwrap().tag(), None);
    }
    for name in ["time", "seq", "shard", ""] {
        let error = format!("default,tag={name}").parse::<Layout>().unwrap_err();
        assert_eq!(error.kind(), LayoutErrorKind::InvalidLayout);
        assert_says(error, &[&format!("{name:?} cannot be the tag")]);
    }
    assert_says(
        "default,tag=worker,tag=datacenter".parse::<Layout>().unwrap_err(),
        &["\"tag\" is given twice"],
    );
}

#[test]
fn a_value_that_does_not_fit_is_refused_and_uses_nothing_up() {
    for (layout, value, words) in [(layout(SHARDED), 256, "0 to 255"), (Layout::DEFAULT, 0, "tag=NAME")] {
        let ids = manual(100).1.layout(layout).build(1).unwrap();
        let error = ids.next_id_tagged(value).unwrap_err();
        assert_eq!((error.kind(), error.retry_after()), (MintErrorKind::Tag, None));
        assert_says(error, &[&format!("tag {value} "), words]);
        let first = ids.next_id().unwrap();
        assert_eq!(layout.decode(first).unwrap().sequence(), 0);
        assert_says(layout.tagged(first, value).unwrap_err(), &[&format!("tag {value} "), words]);
    }
    assert_says(layout(SHARDED).tagged(Id::from_u64(1 << 63), 1).unwrap_err(), &["63 bits"]);
}

#[test]
fn a_tag_above_the_sequence_comes_first_within_a_tick() {
    let minted_in = |text| {
        let (clock, builder) = manual(100);
        let ids = builder.layout(layout(text)).build(1).unwrap();
        let mut minted = [9, 2, 9].map(|tag| ids.next_id_tagged(tag).unwrap()).to_vec();
        clock.advance(ms(1));
        minted.push(ids.next_id_tagged(0).unwrap());
        minted
    };
    assert!(minted_in(SHARDED).is_sorted());
    let above = minted_in("time:41,shard:8,node:6,seq:8,tag=shard");
    assert!([above[1], above[0], above[2], above[3]].is_sorted());
}

#[tokio::test]
async fn the_ids_of_async_calls_take_a_tag() {
    let layout = layout(SHARDED);
    let ids = Generator::builder().layout(layout).build(61).unwrap();
    // More than a tick has, so the calls wait.
    let mut minted = vec![Id::default(); 600];
    ids.fill_async(&mut minted, tokio::time::sleep).await.unwrap();
    minted.push(ids.next_id_async(tokio::time::sleep).await.unwrap());
    let tagged: Vec<Id> = minted.iter().map(|id| layout.tagged(*id, 255).unwrap()).collect();
    assert!(tagged.is_sorted_by(|a, b| a < b));
    assert!(tagged.iter().all(|id| matches!(by_hand(&layout, *id), (61, _, 255))));
}

#[test]
fn no_tag_makes_the_id_of_all_ones() {
    let full_width = layout("time:1,node:61,seq:1,shard:1,tag=shard");
    let ids = manual(1).1.layout(full_width).build(full_width.max_node()).unwrap();
    assert_eq!(ids.next_id_tagged(1), Ok(Id::from_u64(u64::MAX - 2)));
    assert_eq!(ids.next_id_tagged(1).unwrap_err().kind(), MintErrorKind::OutOfRange);
    assert_says(full_width.tagged(Id::from_u64(u64::MAX - 1), 1).unwrap_err(), &["last time"]);
}

#[test]
fn one_process_cannot_use_the_same_bits_under_two_tags() {
    let build = |tag: &str, nodes| {
        let layout = layout(&format!("time:41,shard:3,host:3,seq:9,epoch=2023-02-01{tag}"));
        Generator::builder().layout(layout).build_nodes(nodes)
    };
    // Without a tag, a node is a shard and a host: two digits in octal.
    build("", 0o51..=0o51).unwrap();
    assert_says(build(",tag=shard", 0..=1).unwrap_err(), &["nodes 0 to 1", "node 41", "tag="]);
    build(",tag=shard", 2..=3).unwrap();
    build(",tag=shard", 2..=3).unwrap();
    build("", 0o74..=0o77).unwrap();
    for (tag, node) in [("", 0o02), ("", 0o73), (",tag=host", 0), (",tag=shard", 7)] {
        assert_says(build(tag, node..=node).unwrap_err(), &["differs only in tag="]);
    }
}

#[test]
fn leases_take_nodes_and_leave_the_tag_to_each_call() {
    let fields = "time:41,node:2,seq:8,shard:8,epoch=2023-02-02";
    let (tagged, untagged) = (layout(&format!("{fields},tag=shard")), layout(fields));
    let fixed = |node| Generator::builder().layout(untagged).build(node);
    // These have the bits of the tagged nodes 0 and 1, which the leases must pass over.
    let _taken = [0x0_07, 0x1_ff].map(|node| fixed(node).unwrap());

    let store = MemoryStore::new();
    let lease = || Lease::new(store.clone()).create_if_missing(Namespace::new(tagged));
    let holders = [(); 2].map(|()| Generator::builder().lease(lease()).unwrap());
    assert_eq!(holders.iter().map(|ids| ids.stats().node()).sum::<u64>(), 2 + 3);
    assert_distinct((0..2000).map(|at| holders[at % 2].next_id_tagged(at as u64 % 3).unwrap()).collect());
    assert_eq!(holders[0].layout(), &tagged);
    assert_says(Generator::builder().layout(untagged).lease(lease()).unwrap_err(), &["tag=shard"]);

    assert_says(fixed(0x2_00).unwrap_err(), &["differs only in tag="]);
    drop(holders);
    assert_says(fixed(0x3_10).unwrap_err(), &["differs only in tag="]);
}
