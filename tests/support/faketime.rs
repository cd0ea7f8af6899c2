//! Starts a process under Debian's libfaketime.

use std::{fs, path::Path, process::Command};

/// The process's wall clock is then off by what `offset_file` holds, such as `-2.5`, in seconds.
pub fn preload(command: &mut Command, offset_file: &Path) {
    let folders = fs::read_dir("/usr/lib").unwrap().map(|entry| entry.unwrap().path());
    let library = folders.map(|folder| folder.join("faketime/libfaketimeMT.so.1")).find(|path| path.exists());
    command
        .env("LD_PRELOAD", library.expect("install the faketime package"))
        .env("FAKETIME_TIMESTAMP_FILE", offset_file)
        .env("FAKETIME_NO_CACHE", "1")
        .env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
}

pub fn set_offset(offset_file: &Path, seconds: f64) {
    let draft = offset_file.with_extension("new");
    fs::write(&draft, format!("{seconds:+}\n")).unwrap();
    fs::rename(draft, offset_file).unwrap();
}
