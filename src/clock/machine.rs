//! What minting asks of the machine that it runs on.

use super::{
    beat::Beat,
    units::{Micros, Time},
};

/// The library has one of these, `Host`. The loom models and the tests of faulty counters have their own.
///
/// The first three are inlined into the user's code. `Host` answers them without a look at itself, so they cost a
/// call no cache line.
pub(crate) trait Machine {
    /// The counter, straight from the processor's register or else through quanta.
    fn count(&self, is_register: bool) -> u64;

    fn os_wall(&self) -> Time;

    fn beat(&self) -> &Beat;

    /// The generator's clock, which is the OS's unless the user gave one.
    fn wall(&self) -> Time;

    /// Both times of the generator's clock.
    fn sample(&self) -> Sample;

    /// Whether this process is a fork of the one that built the generator.
    fn is_inherited(&self) -> bool;
}

/// The wall time, read between two readings of monotonic time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub(crate) before: Micros,
    pub(crate) wall: Time,
    pub(crate) after: Micros,
}
