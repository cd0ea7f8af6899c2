//! The real machine: its counter, its ticker, and the clock that a generator was built with.

use std::{
    any::Any,
    sync::{Arc, OnceLock},
    time::UNIX_EPOCH,
};

use super::{
    Clock, SystemClock,
    beat::Beat,
    machine::{Machine, Sample},
    source::Counter,
    ticker::BEAT,
    units::{Micros, Time},
};
use crate::sys::{
    fork::{self, Process},
    raw,
};

/// The clock underneath: the OS's, or a user's.
#[derive(Clone)]
pub(crate) struct BaseClock {
    clock: Arc<dyn Clock>,
    /// Real clocks agree with each other and always advance. A user's clock need do neither.
    pub(crate) is_real: bool,
}

impl BaseClock {
    pub(crate) fn new(clock: impl Clock) -> Self {
        Self { is_real: (&clock as &dyn Any).is::<SystemClock>(), clock: Arc::new(clock) }
    }

    pub(crate) fn wall(&self) -> Time {
        Time::after_1970(self.clock.now().duration_since(UNIX_EPOCH).unwrap_or_default())
    }

    pub(crate) fn sample(&self) -> Sample {
        let monotonic = || Micros::of(self.clock.monotonic());
        Sample { before: monotonic(), wall: self.wall(), after: monotonic() }
    }
}

pub(crate) struct Host {
    pub(crate) base: BaseClock,
    process: Process,
}

impl Host {
    pub(crate) fn new(base: BaseClock) -> Self {
        Self { base, process: Process::current() }
    }
}

impl Machine for Host {
    #[inline(always)]
    fn count(&self, is_register: bool) -> u64 {
        if is_register { raw::counter_register() } else { count_through_quanta() }
    }

    #[inline(always)]
    fn os_wall(&self) -> Time {
        Time(raw::wall_micros())
    }

    #[inline(always)]
    fn beat(&self) -> &Beat {
        &BEAT
    }

    fn wall(&self) -> Time {
        self.base.wall()
    }

    fn sample(&self) -> Sample {
        self.base.sample()
    }

    #[inline]
    fn is_inherited(&self) -> bool {
        !self.process.is_current()
    }
}

/// The processor's counter, unless it counts at 1 MHz or less. The first call in a process calibrates it.
pub(crate) fn counter(trust: Micros) -> Option<Counter> {
    // Enough counts for a precise rate, and few enough that their nanoseconds fit.
    let nanos = u128::from(quanta().delta_as_nanos(0, 1 << 40));
    let micros_per_count = ((nanos << (64 - 40)) / 1000).try_into().ok()?;
    // quanta does not say which counter it chose. If the register fits between two of its counts, it is that one.
    let is_register = [quanta().raw(), raw::counter_register(), quanta().raw()].is_sorted();
    Some(Counter { micros_per_count, trust: trust.0 as u32, is_register })
}

#[cold]
fn count_through_quanta() -> u64 {
    quanta().raw()
}

fn quanta() -> &'static quanta::Clock {
    // quanta calibrates under a lock the first time, and a fork must not copy that lock.
    static CALIBRATED: OnceLock<quanta::Clock> = OnceLock::new();
    fork::once(&CALIBRATED, quanta::Clock::new)
}
