//! Integrations, each one file behind one feature.

#[cfg(feature = "serde")]
pub mod serde;
#[cfg(feature = "sqlx-0_9")]
mod sqlx_0_9;
