//! Layouts with a tag.

use serde_json::json;

use crate::support::{feed, json_lines, numbers, run, snowmint};

const LAYOUT: &str = "--layout time:41,node:6,seq:8,shard:8,tag=shard";

fn with_input(line: &str, input: &str) -> String {
    feed(&mut snowmint(&format!("{line} {LAYOUT}")), input.as_bytes()).ok()
}

#[test]
fn mint_fills_the_tag_and_decode_and_audit_keep_it_out_of_the_node() {
    let minted = with_input("mint --node 5 --tag 255 -n 600", "") + &with_input("mint --node 5", "");
    assert!(numbers(&minted).is_sorted_by(|a, b| a < b));
    let decoded = json_lines(&with_input("decode --json", &minted));
    assert!(decoded.iter().map(|id| id["tag"].as_u64().unwrap()).eq([255; 600].into_iter().chain([0])));
    assert!(
        decoded.iter().all(|id| id["node"] == 5 && id["fields"] == json!({ "node": 5, "shard": id["tag"] }))
    );
    let nodes = &json_lines(&with_input("audit --json", &minted))[0]["nodes"];
    assert_eq!((&nodes[0]["node"], &nodes[0]["ids"]), (&json!(5), &json!(601)));
}

#[test]
fn a_lease_gives_its_layout_to_the_tag() {
    let folder = tempfile::tempdir().unwrap();
    let leased = |line: &str| {
        feed(snowmint(line).env("SNOWMINT_LEASE", format!("file:{}", folder.path().display())), b"")
    };
    leased(&format!("lease init {LAYOUT} --nodes 3-3")).ok();
    leased("mint --tag 256").fails(2, &["256", "0 to 255"]);
    assert_eq!(numbers(&leased("mint --tag 7").ok())[0] & 0x3f_00ff, 3 << 16 | 7);
}

#[test]
fn a_tag_that_does_not_fit_is_wrong_usage() {
    for command in ["mint", "backfill"] {
        run(&format!("{command} --node 5 {LAYOUT} --tag 256")).fails(2, &["256", "0 to 255"]);
        run(&format!("{command} --node 5 {LAYOUT} --tag -1")).fails(2, &["-1"]);
        run(&format!("{command} --node 5 --tag 0")).fails(2, &["tag="]);
    }
}

#[test]
fn backfill_fills_the_tag_within_the_bounds_of_its_time() {
    let id = with_input("backfill --node 63 --tag 200", "2025-01-01\n");
    let bounds = numbers(&with_input("bounds 2025-01-01", "").replace(' ', "\n"));
    assert_eq!((numbers(&id)[0] - bounds[0], bounds[1] - bounds[0]), (63 << 16 | 200, (1 << 22) - 1));
    let id = id.trim();
    assert_eq!(
        with_input("decode --csv", id),
        format!("id,time,node,sequence,tag\n{id},2025-01-01T00:00:00.000Z,63,0,200\n")
    );
    assert_eq!(
        with_input("decode", id),
        format!(
            "id                    time                      node  shard  sequence\n\
             {id}    2025-01-01T00:00:00.000Z    63    200         0\n"
        )
    );
}
