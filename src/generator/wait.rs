//! How long a call goes on waiting, and how it passes the time.

use std::time::Duration;

use crate::{
    MintError,
    clock::{host::Host, units::Micros},
    mint::{error::Refusal, minter::Minter, ticks::Tick},
    sys::time::{self, Instant},
};

/// A sleep ends about this late on Linux, so a shorter pause is spent spinning.
const SHORTEST_SLEEP: Duration = Duration::from_micros(50);
/// So that a clock that steps forward ends the wait.
const LONGEST_SLEEP: Duration = Duration::from_millis(20);
/// After waiting this long for one tick, a call looks at the clock once a millisecond at most. The clock
/// may be standing still, and short pauses would then burn a core.
const OVERDUE: Duration = Duration::from_millis(2);

/// How much longer one call may wait.
pub(crate) struct WaitBudget {
    max_wait: Duration,
    tick: Duration,
    since: Instant,
    /// When the latest attempt began. Time lost after it is not held against the call.
    attempted: Instant,
    pub(super) awaited_tick: Option<Tick>,
}

impl WaitBudget {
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
        let shortest = if self.waited() > OVERDUE { Duration::from_millis(1) } else { Duration::ZERO };
        (self.waited().saturating_add(pause) <= self.max_wait).then_some(pause.clamp(shortest, LONGEST_SLEEP))
    }

    pub(crate) fn begin_attempt(&mut self) {
        self.attempted = Instant::now();
    }

    fn waited(&self) -> Duration {
        self.attempted.duration_since(self.since)
    }
}

/// Blocks the thread. Returns false if time cannot pass meanwhile.
pub(super) fn block_for(pause: Duration) -> bool {
    if pause < SHORTEST_SLEEP && time::IS_NATIVE {
        time::spin(pause.as_nanos() as u64);
        return true;
    }
    time::sleep(pause)
}

/// Returns once `tick` has begun, so that a new generator's first call need not wait. For real clocks.
///
/// On a clock that is stuck or steps back meanwhile, it gives up, and calls then say how long is left.
pub(super) fn until_tick(minter: &Minter<Host>, tick: Tick) {
    let left = || minter.rules.ticks.start(tick).since(minter.exact_now().time);
    let (started, limit) = (Instant::now(), 2 * left().duration() + Duration::from_secs(1));
    loop {
        let left = left();
        if left == Micros::ZERO
            || started.elapsed() > limit
            || !time::sleep(left.duration().min(LONGEST_SLEEP))
        {
            return;
        }
    }
}
