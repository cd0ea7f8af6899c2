//! Processes share four slots while they, their clocks, the network and the server fail.

mod fleet;
#[cfg(feature = "optional-stores")]
mod losses;
mod outages;
mod subject;
mod worker;

const SLOTS: usize = 4;
