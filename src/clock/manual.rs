//! A clock for tests.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, SystemTime},
};

use super::Clock;

/// A clock that moves when told to, for tests. Clones show the same time.
///
/// ```
/// use snowmint::{Generator, Layout, ManualClock};
/// use std::time::{Duration, UNIX_EPOCH};
///
/// let clock = ManualClock::new(UNIX_EPOCH + Duration::from_secs(1735689600));
/// let ids = Generator::builder().clock(clock.clone()).build(0)?;
/// clock.advance(Duration::from_millis(5));
/// let time = Layout::DEFAULT.decode(ids.next_id()?)?.time();
/// assert_eq!(time.to_string(), "2025-01-01T00:00:00.005Z");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct ManualClock(Arc<Mutex<Hands>>);

#[derive(Debug)]
struct Hands {
    wall: SystemTime,
    monotonic: Duration,
}

impl ManualClock {
    /// A clock that stands at `now`.
    pub fn new(now: SystemTime) -> Self {
        Self(Arc::new(Mutex::new(Hands { wall: now, monotonic: Duration::ZERO })))
    }

    /// Lets time pass. Does nothing if `SystemTime` cannot hold the result.
    pub fn advance(&self, by: Duration) {
        let mut hands = self.hands();
        if let Some(wall) = hands.wall.checked_add(by) {
            *hands = Hands { wall, monotonic: hands.monotonic.saturating_add(by) };
        }
    }

    /// Steps the wall time either way, as an operator or NTP would. No time passes.
    pub fn set(&self, now: SystemTime) {
        self.hands().wall = now;
    }

    fn hands(&self) -> MutexGuard<'_, Hands> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clock for ManualClock {
    fn now(&self) -> SystemTime {
        self.hands().wall
    }

    fn monotonic(&self) -> Duration {
        self.hands().monotonic
    }
}
