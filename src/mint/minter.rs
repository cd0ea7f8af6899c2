//! Joins the word, the step and the clock into calls that never wait.
//!
//! A call for one ID goes down this file and stops at the first function that succeeds:
//!
//! 1. `next_in_open_tick`, when the tick is known to be the same as at the last call.
//! 2. `next_by_the_clock`, when time has to be read. Below 1,000 IDs a second, that is every call.
//! 3. `claim`, when something was in the way. Calls for many IDs begin here.

use std::sync::atomic::{
    self,
    Ordering::{Acquire, Relaxed, Release},
};

use super::{
    backoff::Backoff,
    error::Refusal,
    queue::Turn,
    sequence::{Claim, Want},
    state::{NodeState, SharedState},
    step::{Grant, Rules},
    ticks::Tick,
};
use crate::{
    clock::{
        monotonic_wall::Now,
        reading::{Mark, Reading, Stamp, TimeSource},
        units::Micros,
    },
    sys::sync::AtomicU64,
};

/// The fields are in order of use, so that a call touches few cache lines.
#[derive(Debug)]
#[repr(C)]
pub(crate) struct Minter<T> {
    /// While this is fresh, the clock has not passed the word's tick. Stored with Release after a swap
    /// and loaded with Acquire, so whoever finds it fresh also sees the tick that the swap opened.
    stamp: AtomicU64,
    pub(crate) state: SharedState,
    pub(crate) rules: Rules,
    pub(crate) source: T,
    backoff: Backoff,
    borrowed_ticks: atomic::AtomicU64,
}

/// Why a quick try gave no ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Miss {
    /// The tick may have passed or be used up. The mark spares a second reading of the counter.
    NeedsClock(Mark),
    /// Another thread swapped first.
    Lost,
}

/// IDs, and a stamp that stays fresh while the clock has not passed their tick.
pub(crate) type Claimed = Result<(Claim, Stamp), Refusal>;

impl<T: TimeSource> Minter<T> {
    pub(crate) fn new(source: T, rules: Rules, state: SharedState, backoff: Backoff) -> Self {
        let (stamp, borrowed_ticks) = (AtomicU64::new(Stamp::STALE.0), atomic::AtomicU64::new(0));
        if rules.max_rollback != Micros::MAX {
            state.time.count_idle_time();
            // So that a step back is refused even if it comes before the first ID.
            state.time.remember(&state.time.measure(|| source.sample()));
        }
        Self { stamp, state, rules, source, backoff, borrowed_ticks }
    }

    /// Check the stamp, add one, swap. This is inlined into the user's code.
    #[inline(always)]
    pub(crate) fn next_in_open_tick(&self) -> Result<u64, Miss> {
        self.source.check(Stamp(self.stamp.load(Acquire))).map_err(Miss::NeedsClock)?;
        let word = self.state.word.load();
        let next = self.rules.sequence.successor(word).ok_or(Miss::NeedsClock(Mark::NONE))?;
        if self.state.word.try_move(word, next) { Ok(next) } else { Err(Miss::Lost) }
    }

    /// Read the time, step, swap: one try, and only where nothing is unusual. That keeps the code short,
    /// which matters most to a call that finds the processor's caches cold.
    #[inline(always)]
    fn next_by_the_clock(&self, miss: Miss) -> Option<u64> {
        let Miss::NeedsClock(mark) = miss else { return None };
        if self.source.is_inherited() || !self.rules.are_plain() || !self.state.queue.is_empty() {
            return None;
        }
        let state: &NodeState = &self.state;
        let now = state.time.accept(self.source.read(mark))?;
        let (due, rest_of_tick) = self.rules.ticks.at_with_rest(now.time)?;
        let word = state.word.load();
        let next = self.rules.step_plainly(word, state.grant(&self.rules.geometry), due)?;
        state.word.try_move(word, next).then_some(())?;
        state.time.remember(&now);
        self.publish(self.source.stamp(now.mark, rest_of_tick));
        Some(next)
    }

    /// The next IDs, whatever is in the way.
    #[inline]
    pub(crate) fn claim(&self, want: Want, turn: Turn) -> Claimed {
        let stamp = Stamp(self.stamp.load(Acquire));
        let mark = match self.source.check(stamp).map(|()| self.claim_in_open_tick(want, self.backoff)) {
            Ok(Some(claim)) => return Ok((claim, stamp)),
            Ok(None) => Mark::NONE,
            Err(mark) => mark,
        };
        self.claim_at(self.now(mark)?, want, turn)
    }

    /// The second and third tries, after `next_in_open_tick` ended with `miss`.
    #[inline(always)]
    pub(crate) fn next_after(&self, miss: Miss) -> Result<u64, Refusal> {
        self.next_by_the_clock(miss).map_or_else(|| self.claim_one(miss), Ok)
    }

    /// `claim` for one ID, after the quick tries ended with `miss`.
    #[cold]
    #[inline(never)]
    fn claim_one(&self, miss: Miss) -> Result<u64, Refusal> {
        if miss == Miss::Lost {
            let mut backoff = self.backoff;
            self.back_off(&mut backoff);
            // The stamp was fresh a moment ago. Checking it again would make the retry a slow one.
            if let Some(claim) = self.claim_in_open_tick(Want::ONE, backoff) {
                return Ok(claim.first);
            }
        }
        self.claim(Want::ONE, Turn::NEWCOMER).map(|(claim, _)| claim.first)
    }

    #[inline]
    fn claim_in_open_tick(&self, want: Want, mut backoff: Backoff) -> Option<Claim> {
        let step = |word| self.rules.sequence.after(word, want).ok_or(());
        self.state.word.advance(step, || self.back_off(&mut backoff)).ok()
    }

    #[inline(never)]
    pub(crate) fn claim_at(&self, mut now: Now, want: Want, turn: Turn) -> Claimed {
        let limited = self.state.queue.limit(want, turn, &self.rules.sequence);
        let want = limited.unwrap_or(want);
        let (mut stepped_from, mut backoff) = (0, self.backoff);
        let step = |word| {
            stepped_from = word;
            self.step(word, &now, want).or_else(|_| {
                // Our reading may be older than the word, or from a stuck counter: ask again first.
                now = self.time_of(self.source.read_exact());
                self.step(word, &now, want)
            })
        };
        let claim = self.state.word.advance(step, || self.back_off(&mut backoff))?;
        let stamp = self.record(stepped_from, claim, &now);
        // A call that finds a fresh stamp does not look at the queue, so there is none while others wait.
        self.publish(if limited.is_some() { Stamp::STALE } else { stamp });
        Ok((claim, stamp))
    }

    #[inline(always)]
    pub(crate) fn step(&self, word: u64, now: &Now, want: Want) -> Result<Claim, Refusal> {
        self.rules.step(self.state.situation(&self.rules.geometry, word, now), want)
    }

    /// Notes that `claim` was swapped in over `word`, and returns its stamp.
    #[inline(always)]
    fn record(&self, word: u64, claim: Claim, now: &Now) -> Stamp {
        self.state.time.remember(now);
        let tick = self.rules.tick_of(claim.last);
        if self.rules.max_lead > Micros::ZERO
            && tick != self.rules.tick_of(word)
            && self.rules.ticks.start(tick) > now.time
        {
            self.borrowed_ticks.fetch_add(1, Relaxed);
        }
        self.stamp_for(tick, now)
    }

    #[inline(always)]
    fn publish(&self, stamp: Stamp) {
        // Some clocks never give a fresh stamp. Do not take the cache line from other cores for them.
        if self.stamp.load(Relaxed) != stamp.0 {
            self.stamp.store(stamp.0, Release);
        }
    }

    #[cold]
    fn back_off(&self, backoff: &mut Backoff) {
        backoff.lost(|| self.state.word.load() >> self.rules.sequence.stride.trailing_zeros());
    }

    /// The time for new IDs. `mark` is from `TimeSource::check`, or `NONE`.
    #[inline(never)]
    pub(crate) fn now(&self, mark: Mark) -> Result<Now, Refusal> {
        if self.source.is_inherited() {
            Err(Refusal::Forked)
        } else {
            Ok(self.time_of(self.source.read(mark)))
        }
    }

    fn time_of(&self, reading: Reading) -> Now {
        self.state.time.accept(reading).unwrap_or_else(|| {
            let mut now = self.exact_now();
            now.mark = reading.mark;
            now
        })
    }

    /// The time for new IDs, from the underlying clock. It does not count as a use of the ticker.
    pub(crate) fn exact_now(&self) -> Now {
        self.state.time.measure(|| self.source.sample())
    }

    /// Whether IDs that were claimed in `tick` may still be handed out.
    pub(crate) fn may_keep(&self, tick: Tick, now: &Now) -> bool {
        now.time < self.rules.ticks.start(tick.next())
            && now.rollback <= self.rules.max_rollback
            && !self.state.is_sealed()
    }

    #[inline(always)]
    pub(crate) fn stamp_for(&self, tick: Tick, now: &Now) -> Stamp {
        self.source.stamp(now.mark, self.rules.ticks.start(tick.next()).since(now.time))
    }

    pub(crate) fn grant(&self) -> Grant {
        self.state.grant(&self.rules.geometry)
    }

    pub(crate) fn borrowed_ticks(&self) -> u64 {
        self.borrowed_ticks.load(Relaxed)
    }
}
