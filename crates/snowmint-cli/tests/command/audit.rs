//! `snowmint audit`

use serde_json::{Value, json};
use snowmint::{Id, Layout, Timestamp};

use crate::support::{Ran, feed, json_lines, preset_names, run, snowmint};

const NEW_YEAR_MS: u64 = 1_735_689_600_000;

fn id(layout: &Layout, after_ms: u64, node: u64, sequence: u64) -> Id {
    layout.compose(Timestamp::from_unix_ms(NEW_YEAR_MS + after_ms), node, sequence).unwrap()
}

fn audit(options: &str, ids: &[Id]) -> Ran {
    let list: String = ids.iter().map(|id| format!("{id}\n")).collect();
    feed(&mut snowmint(&format!("audit {options}")), list.as_bytes())
}

fn report(ran: &Ran) -> Value {
    let [one] = json_lines(&ran.out).try_into().unwrap();
    one
}

#[test]
fn duplicates_are_placed_by_node_and_time_in_any_order() {
    let at = |after_ms, node, sequence| id(&Layout::JS_SAFE, after_ms, node, sequence);
    let mut ids: Vec<Id> = (0..64).map(|sequence| at(1000, 1, sequence)).collect();
    ids.extend([at(0, 1, 0), at(5000, 2, 0), at(7_200_000, 2, 0)].repeat(2));
    ids.extend([at(5000, 2, 0), at(9000, 2, 3), at(9000, 2, 3), at(0, 3, 0)]);
    let ran = audit("--layout js-safe --json", &ids);
    let found = report(&ran);
    assert_eq!((ran.code, &*ran.err), (1, ""));
    assert_eq!([&found["ids"], &found["distinct"], &found["duplicates"]], [74, 69, 5]);
    let busiest = json!({ "time": "2025-01-01T00:00:01.000Z", "ids": 64, "share_of_cap": 0.5 });
    assert_eq!(found["nodes"][0]["busiest_tick"], busiest);
    let (first, later, last) =
        ("2025-01-01T00:00:05.000Z", "2025-01-01T00:00:09.000Z", "2025-01-01T02:00:00.000Z");
    assert_eq!(
        found["nodes"][1],
        json!({
            "node": 2, "ids": 7, "duplicates": 4, "first": first, "last": last,
            "busiest_tick": { "time": first, "ids": 1, "share_of_cap": 1.0 / 128.0 },
            "duplicate_spans": [
                { "first": first, "last": later, "duplicates": 3, "example": at(5000, 2, 0).to_string() },
                { "first": last, "last": last, "duplicates": 1, "example": at(7_200_000, 2, 0).to_string() },
            ],
        })
    );
    assert_eq!(found["nodes"][2]["duplicate_spans"], json!([]));
    assert!(found["over_time"].as_array().unwrap().iter().map(|bar| &bar["ids"]).eq([72, 0, 0, 0, 2].iter()));
    ids.reverse();
    assert_eq!(audit("--layout js-safe --json", &ids), ran);
}

#[test]
fn it_agrees_with_plain_counting_in_every_layout() {
    for name in preset_names() {
        let layout: Layout = name.parse().unwrap();
        let mix = |n: u64, salt: u64| {
            (n + salt).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23).wrapping_mul(n | 1) >> 40
        };
        let nodes = (layout.max_node() + 1).min(3);
        let ids: Vec<Id> = (0..2000)
            .map(|n| id(&layout, (100 + mix(n, 1) % 50).pow(4), mix(n, 2) % nodes, mix(n, 3) % 20))
            .collect();
        let found = report(&audit(&format!("--layout {name} --json"), &ids));
        for node in 0..nodes {
            let mut own: Vec<Id> =
                ids.iter().copied().filter(|id| layout.decode(*id).unwrap().node() == node).collect();
            let count = own.len();
            own.sort();
            own.dedup();
            let ticks =
                own.chunk_by(|a, b| layout.decode(*a).unwrap().tick() == layout.decode(*b).unwrap().tick());
            let expected = [count, count - own.len(), ticks.map(<[Id]>::len).max().unwrap()];
            let found = &found["nodes"][node as usize];
            assert_eq!(
                [&found["ids"], &found["duplicates"], &found["busiest_tick"]["ids"]],
                expected,
                "{name}"
            );
            assert!((1..=20).contains(&found["duplicate_spans"].as_array().unwrap().len()));
        }
        let bars = found["over_time"].as_array().unwrap();
        assert!(bars.len() <= 12 && bars.iter().map(|bar| bar["ids"].as_u64().unwrap()).sum::<u64>() == 2000);
    }
}

#[test]
fn only_duplicates_and_bad_values_fail_it() {
    let ran = run("audit --layout twitter --json 20 1874244142494650368 9000000000000000000");
    let found = report(&ran);
    assert_eq!((ran.code, [&found["future"], &found["without_time"]]), (0, [&json!(1), &json!(1)]));
    assert_eq!(found["first"], "2025-01-01T00:00:00.000Z");
    assert_eq!(found["over_time"], json!([{ "start": found["first"], "ids": 1 }]));
    assert_eq!(found["runs_out"], Layout::TWITTER.last_time().to_string());
    assert_eq!(report(&run("audit --layout twitter --json 20 20"))["duplicates"], 1);

    let ran = run("audit --layout js-safe --json 1 oops 1874244142494650368");
    assert_eq!((ran.code, &report(&ran)["bad_values"], ran.err.lines().count()), (1, &json!(2), 2));
    assert_eq!(report(&audit("--json", &[]))["ids"], 0);
    assert!(audit("", &[]).ok().contains("duplicates     0"));
    assert!(run("audit --layout discord 1").ok().contains("outgrows a bigint on 2084-09-06"));
}

#[test]
fn it_reads_what_decode_reads() {
    let link = "https://x.com/a/status/1874244142494650368";
    for (options, input) in [
        ("--column url", format!("n;URL\n1;{link}\n2;\n3;{link}?s=20\n")),
        ("--column a.url", format!(r#"{{"a": [{{"url": "{link}"}}, {{"url": "{link}"}}]}}"#)),
        ("--layout twitter --format hex --strip-prefix 0x", "0x1a02a5ed00001000\n1A02A5ED00001000\n".into()),
    ] {
        let ran = feed(&mut snowmint(&format!("audit --json {options}")), input.as_bytes());
        let found = report(&ran);
        assert!(
            ran.err.is_empty() && found["duplicates"] == 1 && found["layout"] == Layout::TWITTER.to_string(),
            "{ran:?}"
        );
    }
    run("audit Cargo.toml").fails(2, &["is a file", "--file"]);
    let mixed = run(&format!("audit {link} <@1323802873036800000>"));
    assert!(mixed.code == 1 && mixed.err.contains("is discord, but the first ID's is twitter"), "{mixed:?}");
}
