//! The clock that a generator was built with.

use std::{any::Any, sync::Arc, thread::Thread, time::UNIX_EPOCH};

use super::{
    Clock, SystemClock,
    counter::{CounterClock, Quanta},
    reading::{Mark, Reading, Sample, Stamp, TimeSource},
    ticker::{self, BEAT},
    units::{Micros, Time},
};
use crate::sys::{
    fork::{self, Process},
    time,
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

/// Takes the time from the ticker if it has one, else from the counter, else from the base clock.
#[repr(C)]
pub(crate) struct Source {
    ticker: Option<Thread>,
    process: Process,
    counter: Option<CounterClock>,
    pub(crate) base: BaseClock,
}

impl Source {
    /// Without a `chosen` clock, it is the CPU's counter over the OS clock.
    pub(crate) fn new(chosen: Option<BaseClock>, with_ticker: bool) -> Self {
        fork::call_in_child(|| BEAT.halt());
        let counter = (chosen.is_none() && time::IS_NATIVE).then(|| CounterClock::new(Quanta::new()));
        let base = chosen.unwrap_or_else(|| BaseClock::new(SystemClock));
        // The ticker beats in real time, which says nothing about a user's clock.
        let ticker = if with_ticker && base.is_real && time::IS_NATIVE { ticker::start() } else { None };
        Self { ticker, process: Process::current(), counter, base }
    }

    #[inline]
    pub(crate) fn has_ticker(&self) -> bool {
        self.ticker.is_some()
    }

    /// For a user's clock, and for the moment that a parked ticker takes to wake.
    #[cold]
    #[inline(never)]
    fn read_base(&self) -> Time {
        self.base.wall()
    }
}

impl TimeSource for Source {
    #[inline(always)]
    fn check(&self, stamp: Stamp) -> Result<(), Mark> {
        match (&self.ticker, &self.counter) {
            // A fork changes the beat, so this needs no check of its own.
            (Some(_), _) => {
                let mark = BEAT.mark();
                if mark.0 == stamp.0 { Ok(()) } else { Err(mark) }
            }
            (None, Some(counter)) if self.process.is_current() => counter.check(stamp),
            (None, _) => Err(Mark::NONE),
        }
    }

    #[inline(always)]
    fn read(&self, mark: Mark) -> Reading {
        let reading = match (&self.ticker, &self.counter) {
            (Some(ticker), _) => BEAT.read(if mark == Mark::NONE { BEAT.mark() } else { mark }, ticker),
            (None, Some(counter)) => Some(counter.read(mark)),
            (None, None) => None,
        };
        reading.unwrap_or_else(|| Reading::exact(self.read_base(), Mark::NONE))
    }

    fn read_exact(&self) -> Reading {
        match (&self.ticker, &self.counter) {
            (Some(ticker), _) => {
                let mark = BEAT.read(BEAT.mark(), ticker).map_or(Mark::NONE, |beat| beat.mark);
                Reading::exact(self.read_base(), mark)
            }
            (None, Some(counter)) => counter.read_exact(),
            (None, None) => Reading::exact(self.read_base(), Mark::NONE),
        }
    }

    fn sample(&self) -> Sample {
        self.base.sample()
    }

    #[inline(always)]
    fn stamp(&self, mark: Mark, span: Micros) -> Stamp {
        match (&self.ticker, &self.counter) {
            (Some(_), _) => Stamp(mark.0),
            (None, Some(counter)) => counter.stamp(mark, span),
            (None, None) => Stamp::STALE,
        }
    }

    #[inline]
    fn is_inherited(&self) -> bool {
        !self.process.is_current()
    }
}
