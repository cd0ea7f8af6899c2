//! The clock that a generator was built with.

use std::{sync::Arc, thread::Thread};

use super::{
    Clock, SystemClock,
    counter::{CounterClock, OS_DISCIPLINE},
    discipline::Discipline,
    reading::{Reading, STALE, TimeSource},
    ticker::{self, BEAT},
};
use crate::fork::Process;

/// What the builder was asked for.
#[derive(Clone, Default)]
pub(crate) enum Choice {
    #[default]
    Counter,
    System,
    User(Arc<dyn Clock>),
}

#[derive(Clone)]
pub(crate) struct Source {
    base: Base,
    ticker: Option<Thread>,
    process: Process,
}

#[derive(Clone)]
enum Base {
    Counter(&'static CounterClock),
    System,
    User(Arc<dyn Clock>, Arc<Discipline>),
}

impl Source {
    pub(crate) fn new(choice: Choice, with_ticker: bool) -> Self {
        let base = match choice {
            Choice::Counter => Base::Counter(CounterClock::shared()),
            Choice::System => Base::System,
            Choice::User(clock) => Base::User(clock, Arc::new(Discipline::new())),
        };
        let mut source = Self { base, ticker: None, process: Process::current() };
        // The ticker beats in real time, which says nothing about a user's clock.
        if with_ticker && source.is_real() {
            source.ticker = ticker::start();
        }
        source
    }

    pub(crate) fn is_real(&self) -> bool {
        !matches!(self.base, Base::User(..))
    }

    pub(crate) fn without_ticker(self) -> Self {
        Self { ticker: None, ..self }
    }

    pub(crate) fn has_ticker(&self) -> bool {
        self.ticker.is_some()
    }

    pub(crate) fn rollbacks(&self) -> u64 {
        match &self.base {
            Base::User(_, discipline) => discipline.rollbacks(),
            _ => OS_DISCIPLINE.rollbacks(),
        }
    }

    /// The underlying clock, without counting as a use of the ticker.
    pub(crate) fn now(&self) -> Reading {
        match &self.base {
            Base::Counter(counter) => counter.read_exact(),
            Base::System => OS_DISCIPLINE.read(&SystemClock),
            Base::User(clock, discipline) => discipline.read(&**clock),
        }
    }

    fn marked(&self, read: impl FnOnce() -> Reading) -> Reading {
        let beat = self.ticker.as_ref().map(|ticker| BEAT.mark(ticker));
        let reading = read();
        Reading { mark: beat.unwrap_or(reading.mark), ..reading }
    }
}

impl TimeSource for Source {
    #[inline]
    fn is_fresh(&self, stamp: u64) -> bool {
        match (&self.ticker, &self.base) {
            // A fork ends the beat, so this needs no check of its own.
            (Some(_), _) => BEAT.is_fresh(stamp),
            (None, Base::Counter(counter)) => counter.is_fresh(stamp) && self.process.is_current(),
            (None, _) => false,
        }
    }

    fn stamp(&self, mark: u64, micros: u64) -> u64 {
        match (&self.ticker, &self.base) {
            (Some(_), _) => mark,
            (None, Base::Counter(counter)) => counter.stamp(mark, micros),
            (None, _) => STALE,
        }
    }

    fn read(&self) -> Reading {
        self.marked(|| match &self.base {
            Base::Counter(counter) => counter.read(),
            _ => self.now(),
        })
    }

    fn read_exact(&self) -> Reading {
        self.marked(|| self.now())
    }

    fn is_inherited(&self) -> bool {
        !self.process.is_current()
    }
}
