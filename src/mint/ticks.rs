//! Between ticks and time, without a division.

use crate::{
    clock::units::{Micros, Time},
    layout::geometry::Geometry,
};

/// A value of an ID's `time` field: whole ticks since the layout's epoch.
///
/// A range of ticks always excludes its end, as a lease's ceiling does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tick(pub(crate) u64);

impl Tick {
    #[inline]
    pub(crate) const fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// When a layout's ticks begin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ticks {
    pub(crate) rate: TickRate,
    length: Micros,
    /// The first tick that the `time` field cannot hold.
    pub(crate) end: Tick,
}

/// What it takes to find a time's tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TickRate {
    pub(crate) epoch: Time,
    /// 2^(64 + `shift`) over the tick's length, rounded up. With all of its 64 bits in use, multiplying by it
    /// gives the exact quotient of any number below 2^63.
    reciprocal: u64,
    shift: u32,
}

impl TickRate {
    /// For a time that is not before the epoch. The tick may be past the layout's last.
    #[inline(always)]
    pub(crate) fn tick_at(&self, time: Time) -> Tick {
        let product = u128::from(time.0 - self.epoch.0) * u128::from(self.reciprocal);
        Tick((product >> 64) as u64 >> self.shift)
    }
}

impl Ticks {
    pub(crate) const fn of(geometry: &Geometry) -> Self {
        // A multiple of 1,000 is no power of two, whose reciprocal would need 65 bits.
        let length = geometry.tick_ms * 1000;
        let shift = length.ilog2();
        let reciprocal = (1_u128 << (64 + shift)).div_ceil(length as u128) as u64;
        Self {
            rate: TickRate { epoch: Time(geometry.epoch_ms * 1000), reciprocal, shift },
            length: Micros(length),
            end: Tick(geometry.last_tick() + 1),
        }
    }

    /// Saturates far past the last tick.
    #[inline]
    pub(crate) fn start(&self, tick: Tick) -> Time {
        self.rate.epoch + Micros(tick.0.saturating_mul(self.length.0))
    }
}
