//! The lease record parser, as users reach it: through `list` and `lease`.
#![no_main]

use std::time::{Duration, Instant, SystemTime};

use snowmint::{
    Generator,
    lease::{self, Lease, MemoryStore, SlotState, Store, StoreError},
};

const NAMESPACES: [&[u8]; 2] = [
    include_bytes!("../../src/tests/golden/namespace-v1"),
    include_bytes!("../../src/tests/golden/namespace-v2"),
];
const SLOTS: [&[u8]; 2] = [
    include_bytes!("../../src/tests/golden/slot-v1"),
    include_bytes!("../../src/tests/golden/slot-v1-tenure"),
];
const CHECKSUM_LEN: usize = "crc32 00000000\n".len();

/// Without the store's clock, a start would watch each abandoned slot for its record's window of 30 s.
struct WithClock(MemoryStore);

impl Store for WithClock {
    fn get(&self, key: &str, deadline: Instant) -> Result<Option<Vec<u8>>, StoreError> {
        self.0.get(key, deadline)
    }

    fn compare_and_swap(
        &self,
        key: &str,
        expected: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        self.0.compare_and_swap(key, expected, new, deadline)
    }

    fn now(&self, _deadline: Instant) -> Result<Option<SystemTime>, StoreError> {
        Ok(Some(SystemTime::now()))
    }
}

fn with_checksum(body: &[u8]) -> Vec<u8> {
    [body, format!("crc32 {:08x}\n", crc32fast::hash(body)).as_bytes()].concat()
}

// Splices the input into a golden record and may mend the checksum, to get past it to the fields.
libfuzzer_sys::fuzz_target!(|input: (bool, bool, bool, u8, u8, &[u8])| {
    let (in_namespace, is_newer, mend, start, len, splice) = input;
    let mut records =
        [NAMESPACES[usize::from(in_namespace && is_newer)].to_vec(), SLOTS[usize::from(is_newer)].to_vec()];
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
    // A short window, so that a slot a little ahead of the clock costs no long wait.
    let lease =
        Lease::new(WithClock(store.clone())).window(Duration::from_millis(100)).wait_for_slot(Duration::ZERO);
    match Generator::builder().lease(lease) {
        Ok(ids) => {
            let time = ids.layout().decode(ids.next_id().unwrap()).unwrap().time();
            assert!(slot.state() != SlotState::Damaged && Some(time) >= slot.ceiling());
        }
        Err(_) => assert_eq!(store.get("slot-35", Instant::now()).unwrap().as_ref(), Some(&records[1])),
    }
});
