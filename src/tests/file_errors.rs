//! Faults of the file store that are hard to cause, such as a denial when running as root.

use std::{io::ErrorKind, path::Path, time::Instant};

use crate::lease::store::file::{Lock, explain};

#[test]
fn each_lasting_fault_has_a_remedy() {
    for (kind, remedy) in [
        (ErrorKind::StorageFull, "free some space"),
        (ErrorKind::ReadOnlyFilesystem, "mount that disk"),
        (ErrorKind::PermissionDenied, "let this user"),
        (ErrorKind::Unsupported, "file locks"),
    ] {
        let error = explain("write", Path::new("leases/slot-1"), &kind.into());
        assert!(!error.is_retryable() && error.to_string().contains(remedy), "{error}");
    }
}

#[test]
fn a_lock_ends_though_a_forked_child_has_its_descriptor() {
    let dir = tempfile::tempdir().unwrap();
    let take = || Lock::take(&dir.path().join("slot-1.lock"), Instant::now());
    let lock = take().unwrap();
    let _childs_copy = lock.0.try_clone().unwrap();
    assert!(take().is_err());
    drop(lock);
    assert!(take().is_ok());
}
