//! The one seam where loom replaces std. `loom-tests` compiles the shipped files through it.

#[cfg(not(snowmint_loom))]
pub(crate) use core::sync::atomic::AtomicU64;

#[cfg(snowmint_loom)]
pub(crate) use loom::sync::atomic::AtomicU64;
