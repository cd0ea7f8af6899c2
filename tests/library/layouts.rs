//! Layouts, and the IDs that other generators have published in them.
#![cfg(feature = "std")]

use std::{collections::BTreeSet, ops::Bound};

use crate::support::{assert_says, ms};
use snowmint::{Backfill, Id, Layout, Timestamp};

fn layout(text: &str) -> Layout {
    text.parse().unwrap()
}

fn time(unix_ms: u64) -> Timestamp {
    Timestamp::from_unix_ms(unix_ms)
}

const EPOCH: u64 = 1_704_067_200_000;

#[test]
fn presets_and_their_stored_text_never_change() {
    let classic = "time:41,datacenter:5,worker:5,seq:12,tick=1ms";
    let sony = "time:39,seq:8,machine:16,tick=10ms";
    let presets = [
        ("default", Layout::DEFAULT, classic, "2024-01-01T00:00:00.000Z"),
        ("twitter", Layout::TWITTER, classic, "2010-11-04T01:42:54.657Z"),
        (
            "discord",
            Layout::DISCORD,
            "time:42,worker:5,process:5,seq:12,tick=1ms",
            "2015-01-01T00:00:00.000Z",
        ),
        ("instagram", Layout::INSTAGRAM, "time:41,shard:13,seq:10,tick=1ms", "2011-08-24T21:07:01.721Z"),
        ("sonyflake", Layout::SONYFLAKE, sony, "2014-09-01T00:00:00.000Z"),
        ("sonyflake-v2", Layout::SONYFLAKE_V2, sony, "2025-01-01T00:00:00.000Z"),
        ("mastodon", Layout::MASTODON, "time:48,seq:16,tick=1ms", "1970-01-01T00:00:00.000Z"),
        ("tsid", Layout::TSID, "time:42,node:10,seq:12,tick=1ms", "2020-01-01T00:00:00.000Z"),
        ("js-safe", Layout::JS_SAFE, "time:41,node:5,seq:7,tick=1ms", "2024-01-01T00:00:00.000Z"),
        ("tiktok", Layout::TIKTOK, "time:32,seq:32,tick=1000ms", "1970-01-01T00:00:00.000Z"),
        ("linkedin", Layout::LINKEDIN, "time:42,seq:22,tick=1ms", "1970-01-01T00:00:00.000Z"),
    ];
    for (name, preset, fields, epoch) in presets {
        let text = format!("{fields},epoch={epoch}");
        assert_eq!(preset.to_string(), text);
        assert_eq!([layout(name), layout(&name.to_uppercase()), layout(&text)], [preset; 3]);
    }
    assert_eq!(Layout::default(), Layout::DEFAULT);
}

#[test]
fn published_ids_decode() {
    // From Wikipedia's "Snowflake ID", Discord's and Mastodon's API references, a public Q&A thread on
    // Instagram's IDs, a Sonyflake user's output, and tsid-creator's README.
    let published = [
        (Layout::TWITTER, 1541815603606036480, "2022-06-28T16:07:40.105Z", 378, 0),
        (Layout::DISCORD, 175928847299117063, "2016-04-30T11:18:25.796Z", 32, 7),
        (Layout::INSTAGRAM, 2384288897814875714, "2020-08-26T13:43:27.313Z", 2675, 578),
        (Layout::SONYFLAKE, 257532141091473317, "2019-07-13T15:11:57.880Z", 51109, 0),
        (Layout::MASTODON, 103270115826048975, "2019-12-08T03:48:33.849Z", 0, 40911),
        (
            Layout::TSID,
            Id::from_base32("0123456789ABC").unwrap().to_u64(),
            "2020-04-15T22:31:02.458Z",
            74,
            2412,
        ),
    ];
    for (layout, id, time, node, sequence) in published {
        let parts = layout.decode(Id::from(id)).unwrap();
        assert_eq!((&*parts.time().to_string(), parts.node(), parts.sequence()), (time, node, sequence));
        assert_eq!(layout.compose(parts.time(), node, sequence), Ok(Id::from(id)));
    }
    let discord = Layout::DISCORD.decode(Id::from_u64(175928847299117063)).unwrap();
    assert_eq!(discord.fields().collect::<Vec<_>>(), [("worker", 1), ("process", 0)]);
    assert_eq!((discord.field("Worker"), discord.field("seq")), (Some(1), None));
    assert_eq!(Layout::SONYFLAKE.decode(Id::from_u64(257532141091473317)).unwrap().tick(), 15350111788);
}

#[test]
fn ids_agree_with_the_times_that_their_sites_gave() {
    // Each ID with its site's own time in Unix seconds, and how many seconds older the ID is. The pairs are
    // recorded in yt-dlp's extractors, and the last in Mastodon's API reference.
    let instagram_post = Id::from_shortcode("aye83DjauH").unwrap().to_u64();
    for (layout, id, site_time, older_by) in [
        (Layout::TIKTOK, 6748451240264420610, 1571246252, 7),
        (Layout::TIKTOK, 7139980461132074283, 1662406249, 3),
        (Layout::LINKEDIN, 7084656651378536448, 1689113772, 0),
        (Layout::LINKEDIN, 7295762520814874625, 1739445333, 0),
        (Layout::INSTAGRAM, instagram_post, 1371748545, 0),
        (Layout::TWITTER, 643211948184596480, 1442188653, 0),
        (Layout::MASTODON, 103270115826048975, 1575776913, 0),
    ] {
        assert_eq!(layout.decode(Id::from_u64(id)).unwrap().time().unix_ms() / 1000, site_time - older_by);
    }
}

#[test]
fn text_takes_overrides_spaces_and_any_form_of_epoch() {
    for text in [
        "twitter,epoch=2024-01-01",
        " Twitter , EPOCH = 1704067200000 ",
        "twitter,epoch=2024-01-01T01:00:00+01:00,tick=1ms",
        "TIME:41, Datacenter: 5, worker:5, seq:12",
    ] {
        assert_eq!(layout(text), Layout::DEFAULT, "{text}");
    }
    assert_eq!(layout("sonyflake,epoch=2025-01-01"), Layout::SONYFLAKE_V2);
    assert_eq!(Layout::SONYFLAKE.with_epoch(Layout::SONYFLAKE_V2.epoch()), Ok(Layout::SONYFLAKE_V2));
    assert_eq!(layout("default,tick=1s").tick(), ms(1000));
}

#[test]
fn a_const_layout_equals_its_text() {
    const SPLIT: Layout = Layout::constant(
        &[("time", 40), ("rack", 4), ("seq", 12), ("host", 3)],
        ms(5),
        Timestamp::from_unix_ms(7),
    );
    assert_eq!(SPLIT, layout("time:40,rack:4,seq:12,host:3,tick=5ms,epoch=7"));
    let node = SPLIT.node(&[("host", 0b101), ("rack", 0b1001)]).unwrap();
    assert_eq!(node, 0b100_1101);
    assert_eq!(
        SPLIT.compose(time(7 + 14), node, 3).unwrap().to_u64(),
        (2 << 19) | (0b1001 << 15) | (3 << 3) | 0b101
    );
}

#[test]
fn the_limits_themselves_are_allowed() {
    for text in [
        "time:63,seq:1",
        "time:1,seq:63",
        "time:47,seq:1,tick=131071ms,epoch=140737488355327",
        "time:1,a:1,b:1,c:1,d:1,e:1,f:1,g:1,h:1,seq:1",
        "time:20,seq:1,tick=1h,epoch=9999-12-31T23:59:59.999Z",
        "time:41,a-name_of_24_characters0:1,seq:1",
    ] {
        assert_eq!(layout(&layout(text).to_string()), layout(text));
    }
    let widths = layout("time:40,node:15,seq:8");
    assert_eq!((widths.bits(), widths.max_node(), widths.max_sequence()), (63, 32767, 255));
    assert_eq!(widths.last_time(), time(EPOCH + (1 << 40) - 1));
    let id = widths.compose(widths.last_time(), 32767, 255).unwrap();
    assert_eq!(i64::try_from(id), Ok(i64::MAX));
    let parts = widths.decode(id).unwrap();
    assert_eq!((parts.time(), parts.node(), parts.sequence()), (widths.last_time(), 32767, 255));
}

#[test]
fn a_malformed_layout_is_refused_with_the_value_and_the_limit() {
    let cases: [(&str, &[&str]); 25] = [
        ("time:41,node:18,seq:7", &["66 bits", "64"]),
        ("", &["\"\" is not a layout"]),
        ("twiter", &["\"twiter\"", "default, twitter", "js-safe"]),
        ("node:10,time:41,seq:12", &["first field", "\"node\""]),
        ("time:41,sequence:12", &["\"seq\""]),
        ("time:41,a:5,A:5,seq:12", &["\"a\" is given twice"]),
        ("time:41,node:0,seq:12", &["\"node\" has 0 bits", "1 to 63"]),
        ("time:41,node:64,seq:12", &["64 bits", "1 to 63"]),
        ("time:41,node:x,seq:12", &["\"node:x\""]),
        ("time:41,seq:12,twitter", &["\"twitter\" is not NAME:BITS"]),
        ("time:41,1st:5,seq:12", &["\"1st\" is not a field name"]),
        ("time:41,a b:5,seq:12", &["\"a b\" is not a field name"]),
        ("time:41,a-name-of-25-characters00:5,seq:12", &["24 at most"]),
        ("time:1,a:1,b:1,c:1,d:1,e:1,f:1,g:1,h:1,i:1,seq:1", &["10 fields"]),
        ("twitter,node:3", &["\"node:3\" cannot follow a preset"]),
        ("default,tick=0ms", &["0ns", "1ms to 1h"]),
        ("default,tick=1500us", &["1.5ms", "whole number"]),
        ("default,tick=3600001ms", &["3600.001s"]),
        ("default,tick=10", &["\"10\"", "10ms"]),
        ("default,tick=1s,tick=2s", &["\"tick\" is given twice"]),
        ("default,epoch=2024", &["2024-01-01"]),
        ("default,epoch=1704067200", &["seconds"]),
        ("default,epoch=2024-02-30", &["epoch", "\"2024-02-30\""]),
        ("default,epoch=253402300800000", &["+010000-01-01", "9999"]),
        ("time:63,seq:1,tick=2ms", &["63 bits of 2ms"]),
    ];
    for (text, expected) in cases {
        assert_says(text.parse::<Layout>().unwrap_err(), expected);
    }
    assert_says(Layout::new(&[("time", 1); 11], ms(1), time(0)).unwrap_err(), &["10 fields"]);
    assert_says(Layout::new(&[], ms(1), time(0)).unwrap_err(), &["first field"]);
    assert_says(
        Layout::new(&[("time", 1), ("", 1)], ms(1), time(0)).unwrap_err(),
        &["\"\" is not a field name"],
    );
}

#[test]
fn a_value_that_does_not_fit_is_never_masked() {
    let default = Layout::DEFAULT;
    assert_eq!(default.node(&[("datacenter", 1), ("worker", 3)]), Ok(35));
    let node_error = |values| default.node(values).unwrap_err().to_string();
    assert_eq!(
        node_error(&[("datacenter", 0), ("worker", 32)]),
        "worker 32 does not fit in 5 bits (0 to 31)"
    );
    assert_eq!(node_error(&[("worker", 32)]), "worker 32 does not fit in 5 bits (0 to 31)");
    assert_says(node_error(&[("worker", 3)]), &["\"datacenter\" needs a value"]);
    assert_says(node_error(&[("seq", 3)]), &["no node field named \"seq\": it has \"datacenter,worker\""]);
    assert_says(Layout::MASTODON.node(&[("rack", 1)]).unwrap_err(), &["it has none"]);
    assert_says(node_error(&[("datacenter", 0), ("worker", 1), ("worker", 1)]), &["twice"]);

    let compose_error = |unix_ms, node, sequence| default.compose(time(unix_ms), node, sequence).unwrap_err();
    assert_says(compose_error(EPOCH, 1024, 0), &["node 1024", "0 to 1023"]);
    assert_says(compose_error(EPOCH, 0, 4096), &["sequence 4096", "0 to 4095"]);
    assert_says(compose_error(EPOCH - 1, 0, 0), &["2023-12-31T23:59:59.999Z", "2024-01-01"]);
    assert_says(compose_error(EPOCH + (1 << 41), 0, 0), &["2093-09-06T15:47:35.552Z", "35.551Z"]);
    assert_says(default.decode(Id::from_u64(1 << 63)).unwrap_err(), &["9223372036854775808", "63 bits"]);
    assert_says(layout("time:41,node:1,seq:21").node(&[("node", 2)]).unwrap_err(), &["in 1 bit (0 to 1)"]);
}

#[test]
fn bounds_cover_exactly_the_ticks_of_a_range() {
    let numbers = |bounds: std::ops::RangeInclusive<Id>| (bounds.start().to_u64(), bounds.end().to_u64());
    let default = |from, to| Layout::DEFAULT.bounds(time(from)..time(to)).map(numbers);
    assert_eq!(Layout::DEFAULT.bounds_at(time(EPOCH + 1000)).map(numbers), Ok((4194304000, 4198498303)));
    assert_eq!(default(EPOCH + 1000, EPOCH + 1001), Ok((4194304000, 4198498303)));
    assert_eq!(default(0, u64::MAX), Ok((0, i64::MAX as u64)));
    assert_says(default(EPOCH, EPOCH).unwrap_err(), &["empty"]);
    assert_says(default(0, EPOCH).unwrap_err(), &["before the layout's epoch"]);
    assert_says(default(u64::MAX - 1, u64::MAX).unwrap_err(), &["after the layout's last time"]);
    let second = time(EPOCH + 1000);
    assert_eq!(Layout::DEFAULT.bounds(second..).map(numbers), Ok((4194304000, i64::MAX as u64)));
    assert_eq!(Layout::DEFAULT.bounds(..=second).map(numbers), Ok((0, 4198498303)));
    assert_eq!(
        Layout::DEFAULT.bounds((Bound::Excluded(second), Bound::Unbounded)).map(numbers),
        Ok((4198498304, i64::MAX as u64))
    );
    let sony = Layout::SONYFLAKE.epoch().unix_ms();
    assert_eq!(
        Layout::SONYFLAKE.bounds(time(sony + 15)..time(sony + 21)).map(numbers),
        Ok((1 << 24, (3 << 24) - 1))
    );
}

#[test]
fn half_open_bounds_meet_even_inside_a_tick() {
    let sony = Layout::SONYFLAKE.epoch().unix_ms();
    let numbers = |bounds: std::ops::Range<Id>| (bounds.start.to_u64(), bounds.end.to_u64());
    let bounds = |from, to| Layout::SONYFLAKE.half_open_bounds(time(from)..time(to)).map(numbers);
    assert_eq!(bounds(0, sony + 15), Ok((0, 1 << 24)));
    assert_eq!(bounds(sony + 15, sony + 19), Ok((1 << 24, 1 << 24)));
    assert_eq!(bounds(sony + 19, sony + 30), Ok((1 << 24, 3 << 24)));
    assert_eq!(bounds(sony + 30, u64::MAX), Ok((3 << 24, 1 << 63)));
    assert_says(bounds(sony, sony).unwrap_err(), &["empty"]);
    assert_says(bounds(0, sony).unwrap_err(), &["before the layout's epoch"]);
    assert_says(Layout::DISCORD.half_open_bounds(time(EPOCH)..time(u64::MAX)).unwrap_err(), &["last time"]);
}

#[test]
fn backfill_spills_ten_thousand_rows_of_one_time_into_the_next_ticks() {
    let mut backfill = Backfill::new(Layout::DEFAULT, 1023).unwrap();
    for row in 0..10_000 {
        let expected = Layout::DEFAULT.compose(time(EPOCH + 500 + row / 4096), 1023, row % 4096);
        assert_eq!(backfill.id_at(time(EPOCH + 500)), expected);
    }
    assert_eq!(backfill.id_at(time(EPOCH + 499)), Layout::DEFAULT.compose(time(EPOCH + 499), 1023, 0));
}

#[test]
fn backfill_gives_the_first_free_id_from_each_time_in_any_order() {
    // The second is filled to its end, where no row fits any more.
    for text in ["time:41,node:3,seq:2", "time:6,seq:1,node:3,tick=10ms", "time:41,a:1,seq:3,b:2,tick=3ms"] {
        let layout = layout(text);
        let tick_ms = layout.tick().as_millis() as u64;
        for seed in 0..50 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut backfill, mut taken) = (Backfill::new(layout, 5).unwrap(), BTreeSet::new());
            for _ in 0..200 {
                let created = EPOCH + random.u64(..60 * tick_ms);
                let ticks = (created..).step_by(tick_ms as usize);
                let candidates = ticks.flat_map(|at| (0..=layout.max_sequence()).map(move |seq| (at, seq)));
                let expected = candidates
                    .map_while(|(at, sequence)| layout.compose(time(at), 5, sequence).ok())
                    .find(|id| taken.insert(*id));
                assert_eq!(backfill.id_at(time(created)).ok(), expected, "{text}, seed {seed}");
            }
        }
    }
}

#[test]
fn backfill_refuses_what_the_layout_cannot_hold() {
    assert_says(Backfill::new(Layout::DEFAULT, 1024).unwrap_err(), &["1024", "0 to 1023"]);
    let too_old = Backfill::new(Layout::DEFAULT, 1).unwrap().id_at("2019-03-14".parse().unwrap());
    assert_says(too_old.unwrap_err(), &["2019-03-14", "2024-01-01", "epoch=2019-01-01"]);

    let full_width = layout("time:63,seq:1");
    let mut backfill = Backfill::new(full_width, 0).unwrap();
    assert_eq!(backfill.id_at(full_width.epoch()), Ok(Id::from_u64(1)));
    assert_eq!(backfill.id_at(full_width.last_time()), Ok(Id::from_u64(u64::MAX - 1)));
    assert_says(backfill.id_at(full_width.last_time()).unwrap_err(), &["last time"]);
}

#[test]
fn a_cause_is_printed_once() {
    let error = "default,epoch=2024-02-30".parse::<Layout>().unwrap_err();
    assert!(std::error::Error::source(&error).is_none());
    assert_says(error, &["not a real date"]);
}
