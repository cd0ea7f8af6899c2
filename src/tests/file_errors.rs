//! What the file store says about faults that are hard to cause, such as a denial when running as root.

use std::{io::ErrorKind, path::Path};

use crate::lease::file::explain;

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
