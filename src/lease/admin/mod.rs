//! What an operator does to a namespace: create, enlarge, fence and list it, and assign its nodes.

pub(super) mod assign;
mod batches;
pub(super) mod fence;
pub(super) mod grow;
mod history;
pub(crate) mod init;
pub(super) mod listing;
pub(super) mod namespace;
mod region;
