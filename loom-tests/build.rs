//! Switches `src/sync.rs` to loom, for this crate alone.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(snowmint_loom)");
    println!("cargo::rustc-cfg=snowmint_loom");
}
