//! The slow path, which handles all that the shortcut leaves: a loop over the pure step. It never waits.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{
    backoff::Backoff,
    error::Refusal,
    queue::Turn,
    sequence::{Claim, Want},
    shortcut::{Miss, Shortcut},
    state::SharedState,
    step::{Grant, Rules},
};
use crate::clock::{
    machine::Machine,
    monotonic_wall::Now,
    source::{DEFAULT_TRUST, Reading, Source},
    units::{Micros, Time},
};

#[derive(Debug)]
pub(crate) struct Minter<M> {
    pub(crate) state: SharedState,
    pub(crate) rules: Rules,
    pub(crate) source: Source,
    pub(crate) machine: M,
    pub(crate) borrowed_ticks: AtomicU64,
}

/// The time for new IDs, with the reading that it came from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub(crate) now: Now,
    pub(crate) reading: Reading,
}

impl<M: Machine> Minter<M> {
    pub(crate) fn new(machine: M, source: Source, rules: Rules, state: SharedState) -> Self {
        state.largest_lead.fetch_max(rules.max_lead.0, Relaxed);
        if rules.max_rollback != Micros::MAX {
            state.time.count_idle_time();
            // So that a step back is refused even if it comes before the first ID, or came before this generator.
            state.time.remember(&state.time.measure(|| machine.sample()));
            state.anchor.clear();
        }
        Self { state, rules, source, machine, borrowed_ticks: AtomicU64::new(0) }
    }

    pub(crate) fn shortcut(&self) -> Shortcut {
        Shortcut::new(self.state.clone(), self.source, &self.rules)
    }

    /// One ID, after the shortcut ended with `miss`.
    #[inline]
    pub(crate) fn next_after(&self, shortcut: &Shortcut, mut miss: Miss) -> Result<u64, Refusal> {
        let mut backoff = Backoff::default();
        while miss == Miss::Lost {
            self.back_off(&mut backoff);
            miss = match shortcut.next(&self.machine) {
                Ok(id) => return Ok(id),
                Err(miss) => miss,
            };
        }
        self.claim(Want::ONE, Turn::NEWCOMER).map(|claim| claim.first)
    }

    /// The next IDs, whatever is in the way.
    #[inline]
    pub(crate) fn claim(&self, want: Want, turn: Turn) -> Result<Claim, Refusal> {
        self.claim_at(self.moment()?, want, turn)
    }

    #[inline(always)]
    pub(crate) fn claim_at(&self, mut moment: Moment, want: Want, turn: Turn) -> Result<Claim, Refusal> {
        let want = self.state.queue.limit(want, turn, &self.rules.sequence);
        let (mut stepped_from, mut backoff) = (0, Backoff::default());
        let step = |word| {
            stepped_from = word;
            self.step(word, &moment.now, want).or_else(|_| {
                // Our reading may be older than the word, or from a stuck counter: ask again first.
                moment = self.exact_moment();
                self.step(word, &moment.now, want)
            })
        };
        let claim = self.state.word.advance(step, || self.back_off(&mut backoff))?;
        self.remember(&moment);
        self.count(stepped_from, claim, moment.now.time);
        Ok(claim)
    }

    #[inline(always)]
    pub(crate) fn step(&self, word: u64, now: &Now, want: Want) -> Result<Claim, Refusal> {
        self.rules.step(self.state.situation(&self.rules.geometry, word, now), want)
    }

    /// Notes that an ID was issued at `moment`. So a wrong time in which none was issued leaves no trace.
    #[inline]
    fn remember(&self, Moment { now, reading }: &Moment) {
        if reading.is_fresh {
            self.state.time.remember(now);
            if !self.may_refuse(now) {
                self.state.anchor.set(reading.wall, reading.offset);
            }
        }
    }

    /// Calls that believe an anchor do not look for a rollback, so there is no anchor while one may be refused.
    fn may_refuse(&self, now: &Now) -> bool {
        now.rollback > Micros::ZERO && self.state.time.counts_idle_time()
    }

    /// Updates the figures for `Stats`, after `claim` was swapped in over `word`.
    #[inline]
    fn count(&self, word: u64, claim: Claim, time: Time) {
        let (tick, half) = (self.rules.tick_of(claim.last), self.rules.sequence.half);
        let is_opened = tick != self.rules.tick_of(word);
        if is_opened && self.rules.max_lead > Micros::ZERO && self.rules.ticks.start(tick) > time {
            self.borrowed_ticks.fetch_add(1, Relaxed);
        }
        if claim.last & half != 0 && (is_opened || word & half == 0) {
            self.state.busy_ticks.fetch_add(1, Relaxed);
        }
    }

    #[cold]
    fn back_off(&self, backoff: &mut Backoff) {
        backoff.lost(|| self.state.word.load() >> self.rules.sequence.stride.trailing_zeros());
    }

    /// The time for new IDs, as cheaply as it can be had.
    #[inline(always)]
    pub(crate) fn moment(&self) -> Result<Moment, Refusal> {
        if self.machine.is_inherited() {
            return Err(Refusal::Forked);
        }
        let (machine, anchor) = (&self.machine, &self.state.anchor);
        let reading =
            self.source.read(machine, anchor).unwrap_or_else(|| self.source.read_exact(machine, anchor));
        let is_plain = !reading.is_fresh || self.state.time.accepts(reading.wall);
        Ok(Moment { now: if is_plain { Now::at(reading.wall) } else { self.exact_now() }, reading })
    }

    #[cold]
    fn exact_moment(&self) -> Moment {
        Moment { reading: self.source.read_exact(&self.machine, &self.state.anchor), now: self.exact_now() }
    }

    /// The time for new IDs, from the clock itself. It does not count as a use of the ticker.
    #[cold]
    pub(crate) fn exact_now(&self) -> Now {
        let state = &self.state;
        // IDs that rest on the anchor are not remembered, and with a long trust they reach well past the last one
        // that is. After a step back, time must go on from them, or calls would wait until it had caught up. The
        // word tells their time, but for the lead and a small error of the counter. Counted idle time covers them.
        if let Some(tick) = state.issued_tick(&self.rules.geometry).filter(|_| !state.time.counts_idle_time())
        {
            let ahead = state.largest_lead.load(Relaxed).saturating_add(DEFAULT_TRUST.0);
            state.time.inherit(Time(self.rules.ticks.start(tick).0.saturating_sub(ahead)));
        }
        let now = state.time.measure(|| self.machine.sample());
        if self.may_refuse(&now) {
            state.anchor.clear();
        }
        now
    }

    pub(crate) fn grant(&self) -> Grant {
        self.state.grant(&self.rules.geometry)
    }
}
