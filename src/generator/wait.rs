//! How long a call goes on waiting, and how it passes the time.

use std::{
    thread,
    time::{Duration, Instant},
};

use super::error::{MintError, Refusal};

/// A sleep can overshoot by 15 ms on Windows, so waits shorter than this yield instead.
const SHORTEST_SLEEP: Duration = Duration::from_millis(1);
/// So that a clock that steps forward ends the wait.
const LONGEST_SLEEP: Duration = Duration::from_millis(20);

/// One call's budget for waiting.
pub(crate) struct Patience {
    max_wait: Duration,
    tick: Duration,
    since: Instant,
    /// When the latest attempt began. Time lost after it is not held against the call.
    attempted: Instant,
    awaited_tick: Option<u64>,
}

impl Patience {
    pub(crate) fn new(max_wait: Duration, tick: Duration) -> Self {
        let now = Instant::now();
        Self { max_wait, tick, since: now, attempted: now, awaited_tick: None }
    }

    /// How long to pause before the next attempt, or `None` to give up.
    pub(crate) fn pause_for(&mut self, refusal: Refusal) -> Option<Duration> {
        let pause = MintError(refusal).retry_after()?;
        match refusal {
            Refusal::Exhausted { tick, .. } => {
                // The tick came and other threads drained it. That is load, not a fault, so start anew.
                // A longer pause means that a generator with more lead took a tick that we could not use.
                if self.awaited_tick.replace(tick) != Some(tick) && pause <= self.tick {
                    self.since = self.attempted;
                }
            }
            Refusal::LeaseExpired { .. } => {
                // A process that was stopped while it awaited a tick must still give the keeper its time.
                if self.awaited_tick.take().is_some() {
                    self.since = self.attempted;
                }
            }
            _ => return None,
        }
        (self.waited().saturating_add(pause) <= self.max_wait).then_some(pause.min(LONGEST_SLEEP))
    }

    pub(crate) fn begin_attempt(&mut self) {
        self.attempted = Instant::now();
    }

    pub(crate) fn block_for(&self, pause: Duration) {
        if pause > SHORTEST_SLEEP {
            thread::sleep(pause - SHORTEST_SLEEP);
        } else if self.is_overdue() {
            thread::sleep(SHORTEST_SLEEP);
        } else {
            thread::yield_now();
        }
    }

    /// Whether the clock seems to stand still, in which case yielding would burn a core.
    fn is_overdue(&self) -> bool {
        self.waited() > 2 * SHORTEST_SLEEP
    }

    fn waited(&self) -> Duration {
        self.attempted.duration_since(self.since)
    }
}
