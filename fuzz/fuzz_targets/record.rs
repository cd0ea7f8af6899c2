//! The lease record parser, as users reach it: through `list` and `lease`.
#![no_main]

use std::time::{Duration, Instant};

use snowmint::{
    Generator, Timestamp,
    lease::{self, Lease, MemoryStore, SlotState, Store},
};

const NAMESPACES: [&[u8]; 2] = [
    include_bytes!("../../src/tests/golden/namespace-v1"),
    include_bytes!("../../src/tests/golden/namespace-v2"),
];
const SLOTS: [&[u8]; 4] = [
    include_bytes!("../../src/tests/golden/slot-v1"),
    include_bytes!("../../src/tests/golden/slot-v1-since"),
    include_bytes!("../../src/tests/golden/slot-v1-freed"),
    include_bytes!("../../src/tests/golden/slot-v1-assigned"),
];
const CHECKSUM_LEN: usize = "crc32 00000000\n".len();

fn with_checksum(body: &[u8]) -> Vec<u8> {
    [body, format!("crc32 {:08x}\n", crc32fast::hash(body)).as_bytes()].concat()
}

// Splices the input into a golden record and may mend the checksum, to get past it to the fields.
libfuzzer_sys::fuzz_target!(|input: (bool, u8, bool, u8, u8, &[u8])| {
    let (in_namespace, choice, mend, start, len, splice) = input;
    let namespace = if in_namespace { usize::from(choice) % NAMESPACES.len() } else { 0 };
    let mut records = [NAMESPACES[namespace].to_vec(), SLOTS[usize::from(choice) % SLOTS.len()].to_vec()];
    let record = &mut records[usize::from(!in_namespace)];
    let start = record.len().min(start.into());
    record.splice(start..record.len().min(start + usize::from(len)), splice.iter().copied());
    let mended = with_checksum(&record[..record.len().saturating_sub(CHECKSUM_LEN)]);
    if mend {
        record.clone_from(&mended);
    }
    let is_intact = *record == mended;

    let store = MemoryStore::new();
    for (key, record) in ["namespace", "slot-35"].iter().zip(&records) {
        store.compare_and_swap(key, None, record, Instant::now()).unwrap();
    }
    let Ok(listing) = lease::list(&store) else {
        return assert!(in_namespace);
    };
    if in_namespace {
        return assert!(is_intact);
    }
    let slot = &listing.slots()[0];
    assert!(!slot.note().contains(char::is_control));
    assert!(is_intact || slot.state() == SlotState::Damaged);
    // A start would watch such a slot for half a minute.
    let is_held = String::from_utf8_lossy(&records[1]).contains("held true");
    if slot.state() != SlotState::Damaged && (is_held || slot.ceiling() > Some(Timestamp::now())) {
        return;
    }
    // A short window, so that the lease ends quickly.
    let lease = Lease::new(store.clone()).window(Duration::from_millis(100)).wait_for_slot(Duration::ZERO);
    match Generator::builder().lease(lease) {
        Ok(ids) => {
            let time = ids.layout().decode(ids.next_id().unwrap()).unwrap().time();
            assert!(slot.state() != SlotState::Damaged && Some(time) >= slot.ceiling());
        }
        Err(_) => assert_eq!(store.get("slot-35", Instant::now()).unwrap().as_ref(), Some(&records[1])),
    }
});
