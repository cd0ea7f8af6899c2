//! The stored formats. The golden files are stored data: they never change, and must always open.

use std::time::Duration;

use crate::{
    Layout, Timestamp,
    lease::{
        History,
        label::clean_label,
        record::{
            Damage, HISTORY_KEYS, HistoryRecord, NamespaceRecord, OutliersRecord, Quarantine, Reason,
            RegionRecord, SlotRecord, StoredHistory, Tenure, Usage,
        },
    },
};

const NAMESPACE: &[u8] = include_bytes!("golden/namespace-v1");
const SLOT: &[u8] = include_bytes!("golden/slot-v1");

fn namespace() -> NamespaceRecord {
    NamespaceRecord {
        layout: Layout::DEFAULT,
        nodes: 35..=35,
        block: 1,
        max_window: Duration::from_secs(60),
        complete: true,
        nonce: 0x0123_4567_89ab_cdef,
    }
}

fn slot() -> SlotRecord {
    let fingerprint = namespace().fingerprint();
    SlotRecord {
        fingerprint,
        node: 35,
        ceiling: 31_622_400_000,
        usage: Usage::Held(None),
        nonce: 0xfedc_ba98,
        label: "web-1 pid 4242".into(),
        since: None,
    }
}

/// The record with one edit, and a checksum that is right again.
fn edited(record: &[u8], from: &str, to: &str) -> Vec<u8> {
    let text = str::from_utf8(record).unwrap().replace(from, to);
    let body = &text[..text.rfind("crc32").unwrap()];
    format!("{body}crc32 {:08x}\n", crc32fast::hash(body.as_bytes())).into_bytes()
}

#[test]
fn golden_records_are_read_and_written() {
    assert_eq!(NamespaceRecord::parse(NAMESPACE), Ok(namespace()));
    assert_eq!(SlotRecord::parse(SLOT), Ok(slot()));
    assert_eq!(namespace().encode(), NAMESPACE);
    assert_eq!(slot().encode(), SLOT);
}

#[test]
fn golden_records_of_blocks_are_read_and_written() {
    let blocks = NamespaceRecord { nodes: 32..=63, block: 8, ..namespace() };
    let golden: &[u8] = include_bytes!("golden/namespace-v2");
    assert_eq!((NamespaceRecord::parse(golden), &blocks.encode()[..]), (Ok(blocks.clone()), golden));
    assert_ne!(blocks.fingerprint(), namespace().fingerprint());
    for (from, to) in [("block 8", "block 0"), ("block 8", "block 6"), ("first-node 32", "first-node 33")] {
        assert_eq!(NamespaceRecord::parse(&edited(golden, from, to)), Err(Damage::Field("block")));
    }
}

#[test]
fn golden_slots_with_marks_are_read_and_written() {
    let tenure = Tenure { window: Duration::from_secs(30), inherited: 31_622_000_000 };
    let held = SlotRecord { usage: Usage::Held(Some(tenure)), ..slot() };
    let dated = SlotRecord { since: Some(Timestamp::from_unix_ms(1_735_689_200_000)), ..held.clone() };
    let freed = Usage::Freed { tenure, reserved: held.ceiling };
    let assigned = Usage::Assigned { inherited: held.ceiling };
    let cases: [(&[u8], _); 4] = [
        (include_bytes!("golden/slot-v1-tenure"), held),
        (include_bytes!("golden/slot-v1-since"), dated.clone()),
        (
            include_bytes!("golden/slot-v1-freed"),
            SlotRecord { usage: freed, ceiling: 31_622_445_000, ..dated.clone() },
        ),
        (
            include_bytes!("golden/slot-v1-assigned"),
            SlotRecord { usage: assigned, ceiling: u64::MAX, ..dated },
        ),
    ];
    for (golden, slot) in cases {
        assert_eq!((SlotRecord::parse(golden), &slot.encode()[..]), (Ok(slot), golden));
    }
}

#[test]
fn golden_regions_and_outliers_are_read_and_written() {
    let (golden, region) =
        (include_bytes!("golden/region-v1"), RegionRecord { name: "region=1".into(), nodes: 256..=511 });
    assert_eq!((RegionRecord::parse(golden), &region.encode()[..]), (Ok(region), &golden[..]));
    let (golden, outliers) =
        (include_bytes!("golden/outliers-v1"), OutliersRecord { nodes: [1022, 1023].into() });
    assert_eq!((OutliersRecord::parse(golden), &outliers.encode()[..]), (Ok(outliers), &golden[..]));
}

#[test]
fn golden_histories_are_read_and_written() {
    let goldens: [&[u8]; 2] = [include_bytes!("golden/history-v1"), include_bytes!("golden/evidence-v1")];
    let read = |evidence: Option<&[u8]>| {
        StoredHistory::read(Some(goldens[0].into()), evidence.map(Vec::from)).unwrap().record()
    };
    let record = |history, reason| {
        let from = Timestamp::from_unix_ms(1_735_689_600_000);
        HistoryRecord {
            history,
            quarantine: Some(Quarantine::starting(from, Duration::from_secs(65), reason)),
        }
    };
    let named = History::new("etcd 1c45a069f3a1d796").at(4211);
    assert_eq!(read(None), record(named.clone(), Reason::HistoryChanged));
    let whole = record(named.part("table", "16384").fallback("timeline", "1735689600"), Reason::Fenced);
    assert_eq!(read(Some(goldens[1])), whole);
    assert_eq!(HISTORY_KEYS.map(|key| whole.encode(key, 7)), goldens);

    let odd =
        HistoryRecord { history: History::default().part("a=;\n", "=;é").part("", ""), quarantine: None };
    let [history, evidence] = HISTORY_KEYS.map(|key| Some(odd.encode(key, 7)));
    assert_eq!(StoredHistory::read(history, evidence).unwrap().record(), odd);
}

#[test]
fn every_flipped_bit_and_every_truncation_is_refused() {
    for at in 0..SLOT.len() {
        assert!(SlotRecord::parse(&SLOT[..at]).is_err());
        for bit in 0..8 {
            let mut flipped = SLOT.to_vec();
            flipped[at] ^= 1 << bit;
            assert!(SlotRecord::parse(&flipped).is_err(), "byte {at}, bit {bit}");
        }
    }
}

#[test]
fn each_kind_of_damage_is_named() {
    let fingerprint = slot().fingerprint;
    let damage = |bytes: &[u8]| SlotRecord::read(Some(bytes), fingerprint, 35).unwrap_err().to_string();
    assert_eq!(damage(b""), "is empty");
    assert_eq!(damage(NAMESPACE), "is not a snowmint record of this kind");
    assert!(damage(b"snowmint-slot 2\n\xff").starts_with("has format version 2, which this release cannot"));
    assert_eq!(damage(&SLOT[..40]), "fails its checksum");
    assert_eq!(damage(&edited(SLOT, "web", "\x1b[2J")), "fails its checksum");
    assert_eq!(damage(&edited(SLOT, "ceiling 3", "ceiling -3")), "has no valid \"ceiling\" line");
    assert_eq!(damage(&edited(SLOT, "4242\n", "4242\nmore 1\n")), "has no valid \"crc32\" line");
    assert_eq!(damage(&edited(SLOT, "node 35", "node 36")), "belongs to another node or layout");
    assert_eq!(SlotRecord::read(Some(SLOT), fingerprint + 1, 35), Err(Damage::Foreign));
    assert_eq!(SlotRecord::read(None, fingerprint, 35), Err(Damage::Missing));
}

#[test]
fn a_namespace_with_an_impossible_range_is_damaged() {
    let wide = |nodes| {
        NamespaceRecord { layout: "time:41,node:17,seq:5".parse().unwrap(), nodes, ..namespace() }.encode()
    };
    for record in [
        edited(NAMESPACE, "last-node 35", "last-node 34"),
        edited(NAMESPACE, "last-node 35", "last-node 1024"),
        wide(1..=65_537),
    ] {
        assert_eq!(NamespaceRecord::parse(&record), Err(Damage::Field("last-node")));
    }
    assert!(NamespaceRecord::parse(&wide(2..=65_537)).is_ok());
    assert!(NamespaceRecord::parse(&edited(NAMESPACE, "last-node 35", "last-node 1023")).is_ok());
}

#[test]
fn any_label_survives_as_one_line() {
    for label in ["", " ", "a\nceiling 0\ncrc32 0", "crc32 ", "é\0\r", &"x".repeat(9999)] {
        let record = SlotRecord { label: clean_label(label), ..slot() };
        assert!(record.label.len() == label.chars().count().min(100));
        assert_eq!(SlotRecord::parse(&record.encode()), Ok(record.clone()));
        // A holder always adds marks of its own, so a label that looks like one stays text.
        let held = Usage::Held(Some(Tenure { window: Duration::from_secs(3), inherited: 5 }));
        for usage in [held, Usage::Free] {
            for mark in [" [window-ms 1 from 2]", " [since-ms 1]", " [freed from 2]", " [assigned from 2]"] {
                let (label, since) = (record.label.clone() + mark, Some(Timestamp::from_unix_ms(9)));
                let record = SlotRecord { label, usage, since, ..record.clone() };
                assert_eq!(SlotRecord::parse(&record.encode()), Ok(record));
            }
        }
    }
    assert_eq!(clean_label("a b\n~"), "a b?~");
}
