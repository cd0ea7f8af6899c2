//! The built-in stores, the conformance suite, and what an operator does to a namespace.

use std::{
    collections::BTreeMap,
    fs,
    path::PathBuf,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    time::{Duration, Instant, SystemTime},
};

use crate::support::{assert_says, eventually, manual, ms};
use snowmint::{
    Generator, Layout, Timestamp,
    lease::{
        self, FileStore, Lease, LeaseErrorKind, MemoryStore, Namespace, SlotState, Store, StoreError,
        conformance,
    },
};

struct Folder(tempfile::TempDir, FileStore);

impl Folder {
    fn with_nodes(count: u64) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let store = FileStore::new(&dir).unwrap();
        lease::init(&store, &Namespace::new(Layout::DEFAULT).nodes(0..=count - 1)).unwrap();
        Self(dir, store)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    }

    /// With a window in which no renewal falls due, however slow the disk is.
    fn lease(&self) -> Lease {
        Lease::new(self.1.clone()).window(ms(60_000)).wait_for_slot(Duration::ZERO)
    }

    fn states(&self) -> Vec<SlotState> {
        lease::list(&self.1).unwrap().slots().iter().map(|slot| slot.state()).collect()
    }
}

#[test]
fn both_stores_conform() {
    let (memory, dir) = (MemoryStore::new(), tempfile::tempdir().unwrap());
    assert_eq!(conformance::check(|| memory.clone()), Ok(()));
    assert_eq!(conformance::check(|| FileStore::new(dir.path().join("not/there/yet")).unwrap()), Ok(()));
    assert!(FileStore::new("").is_err());
    assert_eq!(FileStore::new(&dir).unwrap().default_window(), ms(3000));
    assert_says(
        FileStore::new(&dir).unwrap().get("../up", Instant::now()).unwrap_err(),
        &["\"../up\" is not a key"],
    );
}

/// A memory store with one flaw.
struct Flawed(MemoryStore, &'static str);

impl Store for Flawed {
    fn get(&self, key: &str, deadline: Instant) -> Result<Option<Vec<u8>>, StoreError> {
        match self.1 {
            "soon after its deadline" if deadline <= Instant::now() => Err(StoreError::fatal("late")),
            "distinct nodes" if key == "slot-2" => Ok(None),
            _ => self.0.get(key, deadline),
        }
    }

    fn compare_and_swap(
        &self,
        key: &str,
        old: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        let current = self.0.get(key, deadline)?;
        let is_fooled = match self.1 {
            "created once" => old.is_none(),
            "byte for byte" => {
                current.as_ref().zip(old).is_some_and(|(current, old)| current.starts_with(old))
            }
            "racing creations" => key.contains("race"),
            _ => false,
        };
        if self.1 == "lose no update" && key == "test-count" && new.len() == 40 {
            return Ok(true);
        }
        self.0.compare_and_swap(key, if is_fooled { current.as_deref() } else { old }, new, deadline)
    }

    fn now(&self, _: Instant) -> Result<Option<SystemTime>, StoreError> {
        Ok(Some(if self.1 == "tells the time" { SystemTime::UNIX_EPOCH } else { SystemTime::now() }))
    }

    fn swap_with_history(
        &self,
        key: &str,
        old: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<(bool, Option<lease::History>), StoreError> {
        let history = (self.1 == "holds steady").then(|| lease::History::new(format!("{new:?}")));
        Ok((self.compare_and_swap(key, old, new, deadline)?, history))
    }

    fn get_many(&self, keys: &[&str], deadline: Instant) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let mut values = keys.iter().map(|key| self.get(key, deadline)).collect::<Result<Vec<_>, _>>()?;
        if self.1 == "many keys" {
            values.reverse();
        }
        Ok(values)
    }

    fn default_window(&self) -> Duration {
        ms(300)
    }
}

#[test]
fn the_suite_catches_a_breach_of_each_rule() {
    for rule in [
        "created once",
        "byte for byte",
        "racing creations",
        "lose no update",
        "soon after its deadline",
        "tells the time",
        "holds steady",
        "many keys",
        "distinct nodes",
    ] {
        let store = MemoryStore::new();
        assert_says(conformance::check(|| Flawed(store.clone(), rule)).unwrap_err(), &[rule]);
    }
}

/// A sound store that times out on every third swap of a race, after making every other one of those.
struct Busy(MemoryStore, AtomicU32);

impl Store for Busy {
    fn get(&self, key: &str, deadline: Instant) -> Result<Option<Vec<u8>>, StoreError> {
        self.0.get(key, deadline)
    }

    fn compare_and_swap(
        &self,
        key: &str,
        old: Option<&[u8]>,
        new: &[u8],
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        let swap = || self.0.compare_and_swap(key, old, new, deadline);
        match (key.contains("race") || key.contains("count")).then(|| self.1.fetch_add(1, Relaxed) % 6) {
            Some(0) => swap().and(Err(StoreError::retryable("no reply"))),
            Some(3) => Err(StoreError::retryable("too busy")),
            _ => swap(),
        }
    }
}

#[test]
fn a_store_that_times_out_in_a_race_conforms() {
    let store = MemoryStore::new();
    assert_eq!(conformance::check(|| Busy(store.clone(), AtomicU32::new(0))), Ok(()));
}

#[test]
fn a_swap_that_has_lost_says_so_though_others_keep_the_lock() {
    let folder = Folder::with_nodes(1);
    let busy = fs::File::open(folder.file("slot-0.lock")).unwrap();
    busy.lock().unwrap();
    assert_eq!(folder.1.compare_and_swap("slot-0", Some(b"older"), b"new", Instant::now()), Ok(false));
}

#[test]
fn init_is_repeatable_and_never_changes_a_namespace() {
    let folder = Folder::with_nodes(2);
    Generator::builder().lease(folder.lease()).unwrap().release().unwrap();
    fs::remove_file(folder.file("slot-1")).unwrap();
    let before = folder.contents();
    let default = || Namespace::new(Layout::DEFAULT);
    for same in [default(), default().nodes(0..=1).max_window(ms(60_000))] {
        assert_eq!(lease::init(&folder.1, &same), Ok(()));
    }
    let others = [
        (Namespace::new(Layout::TSID), "differs"),
        (default().nodes(0..=2), "nodes 0 to 1"),
        (default().max_window(ms(5000)), "60s"),
        (default().nodes(0..=1024), "node 1024 does not fit"),
        (default().nodes(std::ops::RangeInclusive::new(2, 1)), "nodes 2 to 1"),
        (Namespace::new("time:40,node:20,seq:3".parse().unwrap()).nodes(1..=65_537), "65536"),
        (default().max_window(Duration::MAX), "7 days"),
    ];
    for (other, cause) in others {
        let error = lease::init(&folder.1, &other).unwrap_err();
        assert_eq!(error.kind(), LeaseErrorKind::Settings);
        assert_says(error, &[cause]);
    }
    assert_eq!(folder.contents(), before);

    let high = Namespace::new(Layout::SONYFLAKE).nodes(65_534..=65_535);
    assert_eq!(lease::init(&MemoryStore::new(), &high), Ok(()));
    let week = default().nodes(0..=0).max_window(ms(7 * 86_400_000));
    assert_eq!(lease::init(&MemoryStore::new(), &week), Ok(()));
    let wide = MemoryStore::new();
    lease::init(&wide, &Namespace::new(Layout::SONYFLAKE)).unwrap();
    let listing = lease::list(&wide).unwrap();
    assert_eq!(*listing.layout(), Layout::SONYFLAKE);
    assert_eq!(
        (listing.slots().len(), listing.slots()[7].node(), listing.max_window()),
        (1024, 7, ms(60_000))
    );
}

#[test]
fn an_interrupted_init_blocks_leases_until_it_is_finished() {
    let (store, namespace) = (tempfile::tempdir().unwrap(), Namespace::new(Layout::DEFAULT).nodes(0..=1));
    let (obstacle, store) = (store.path().join("slot-1.tmp"), FileStore::new(&store).unwrap());
    fs::create_dir(&obstacle).unwrap();
    assert_eq!(lease::init(&store, &namespace).unwrap_err().kind(), LeaseErrorKind::Store);
    assert_says(Generator::builder().lease(store.clone()).unwrap_err(), &["partly", "initialise it again"]);
    fs::remove_dir(obstacle).unwrap();
    lease::init(&store, &namespace).unwrap();
    assert_eq!(
        Generator::builder().lease(store).unwrap().stats().lease_time_left().map(|left| left <= ms(3000)),
        Some(true)
    );
}

#[test]
fn damaged_records_are_skipped_reported_and_never_overwritten() {
    let folder = Folder::with_nodes(5);
    fs::write(folder.file("slot-0"), "").unwrap();
    fs::write(folder.file("slot-1"), "snowmint-slot 2\n").unwrap();
    fs::copy(folder.file("slot-4"), folder.file("slot-2")).unwrap();
    fs::remove_file(folder.file("slot-3")).unwrap();
    let before = folder.contents();
    for (node, cause) in [
        (0, "is empty; delete it, and then assign"),
        (1, "version 2"),
        (2, "another node"),
        (3, "is missing; assign the node again if it was assigned, or else fence"),
    ] {
        let error = Generator::builder().lease(Lease::new(folder.1.clone()).node(node)).unwrap_err();
        assert_eq!((error.kind(), error.retry_after()), (LeaseErrorKind::Damaged, None));
        assert_eq!(
            error.to_string().contains("delete"),
            node % 2 == 0,
            "a newer record is not to be deleted"
        );
        assert_says(error, &["1 damaged", cause]);
    }
    assert_eq!(folder.contents(), before);

    let reported = eventually(|| {
        let ids = Generator::builder().lease(folder.lease()).unwrap();
        let stats = ids.stats();
        ids.release().unwrap();
        stats.lease_error().is_some().then_some(stats)
    });
    assert_eq!(reported.node(), 4);
    assert_eq!(lease::fence(&folder.1, ms(0)).unwrap_err().kind(), LeaseErrorKind::Damaged);
    use SlotState::{Ahead, Damaged};
    assert_eq!(folder.states(), [Damaged, Damaged, Damaged, Ahead, Ahead]);

    fs::write(folder.file("namespace"), "snowmint-namespace 1\n").unwrap();
    let before = folder.contents();
    assert_says(
        Generator::builder().lease(folder.lease()).unwrap_err(),
        &["namespace record fails its checksum"],
    );
    assert_eq!(
        lease::init(&folder.1, &Namespace::new(Layout::DEFAULT)).unwrap_err().kind(),
        LeaseErrorKind::Damaged
    );
    assert_eq!(folder.contents(), before);
}

#[test]
fn a_holder_leaves_a_damaged_record_alone_and_uses_up_its_range() {
    let folder = Folder::with_nodes(1);
    let (clock, builder) = manual(1000);
    let ids = builder.lease(folder.lease().window(ms(100))).unwrap();
    assert_eq!(folder.states(), [SlotState::Expired]);
    fs::write(folder.file("slot-0"), "junk").unwrap();
    clock.advance(ms(50));
    eventually(|| ids.stats().lease_error().filter(|why| why.contains("is not a snowmint record")).map(drop));
    assert!(ids.try_next_id().is_ok());
    drop(ids);
    assert_eq!(fs::read(folder.file("slot-0")).unwrap(), b"junk");
}

#[test]
fn a_fence_keeps_everyone_above_what_a_restore_forgot() {
    let folder = Folder::with_nodes(1);
    let backup = fs::read(folder.file("slot-0")).unwrap();
    let forgotten = Generator::builder().lease(folder.lease()).unwrap();
    let reserved = lease::list(&folder.1).unwrap().slots()[0].ceiling().unwrap();
    fs::write(folder.file("slot-0"), backup).unwrap();
    let earliest = Timestamp::now().unix_ms() + 65_000;
    let until = lease::fence(&folder.1, ms(5000)).unwrap();
    assert!(
        until > reserved && (earliest + 1..=Timestamp::now().unix_ms() + 65_001).contains(&until.unix_ms())
    );
    assert_says(Generator::builder().lease(folder.lease()).unwrap_err(), &["was fenced", "until"]);

    drop(forgotten);
    lease::fence(&folder.1, ms(0)).unwrap();
    assert_eq!(lease::list(&folder.1).unwrap().slots()[0].ceiling(), Some(until), "nothing lowers a fence");
    assert_says(lease::fence(&folder.1, ms(86_400_001)).unwrap_err(), &["more than a day"]);
}

#[test]
fn a_stuck_lock_blocks_only_its_own_slot() {
    let folder = Folder::with_nodes(2);
    // A slot that is a little ahead is the second choice.
    let earlier = manual(1001).1.lease(folder.lease().node(1)).unwrap();
    earlier.next_id().unwrap();
    earlier.release().unwrap();
    let stuck = fs::File::open(folder.file("slot-0.lock")).unwrap();
    stuck.lock().unwrap();
    assert_eq!(manual(1000).1.lease(folder.lease()).unwrap().stats().node(), 1);
    let error = manual(1000).1.lease(folder.lease().node(0)).unwrap_err();
    assert_eq!(error.kind(), LeaseErrorKind::Store);
    assert_says(error, &["slot-0", "holds its lock"]);
}

#[test]
fn a_path_that_is_no_folder_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!(FileStore::new(&file).unwrap().get("namespace", Instant::now()).is_err() || cfg!(windows));
    let error = lease::init(&FileStore::new(&file).unwrap(), &Namespace::new(Layout::DEFAULT)).unwrap_err();
    assert_eq!(error.retry_after(), None);
    assert_says(error, &[file.path().to_str().unwrap(), "give a directory"]);
}

#[test]
fn an_unreadable_slot_stops_neither_a_lease_nor_a_fence() {
    for name in ["slot-0", "slot-0.tmp"] {
        let folder = Folder::with_nodes(2);
        let _ = fs::remove_file(folder.file(name));
        fs::create_dir(folder.file(name)).unwrap();
        for _ in 0..20 {
            let ids = Generator::builder().lease(folder.lease()).unwrap();
            assert_eq!((ids.stats().node(), ids.release()), (1, Ok(())));
        }
        let pinned = Generator::builder().lease(Lease::new(folder.1.clone()).node(0)).unwrap_err();
        assert_eq!((pinned.kind(), pinned.retry_after()), (LeaseErrorKind::Store, None));
        let _holder = Generator::builder().lease(folder.lease()).unwrap();
        assert_says(Generator::builder().lease(folder.lease()).unwrap_err(), &["slot-0"]);
        assert_says(lease::fence(&folder.1, ms(0)).unwrap_err(), &["slot-0"]);
        assert_eq!(folder.states()[1], SlotState::Ahead);
    }
}

#[test]
fn two_inits_write_different_nonces() {
    let [one, other] = [(); 2].map(|()| fs::read(Folder::with_nodes(1).file("slot-0")).unwrap());
    assert_ne!(one, other);
}

#[test]
fn a_fence_rounds_up_and_gives_up_on_a_store_that_takes_no_write() {
    let store = MemoryStore::new();
    lease::init(&store, &Namespace::new("default,tick=1s".parse().unwrap()).nodes(0..=0)).unwrap();
    let earliest = Timestamp::now().unix_ms() + 60_000 + 86_400_000;
    assert!(lease::fence(&store, ms(86_400_000)).unwrap().unix_ms() > earliest);

    let folder = Folder::with_nodes(10);
    (0..9).for_each(|node| fs::create_dir(folder.file(&format!("slot-{node}.tmp"))).unwrap());
    assert_says(lease::fence(&folder.1, ms(0)).unwrap_err(), &["slot-8"]);
    assert_eq!(folder.states()[9], SlotState::Free);
}
