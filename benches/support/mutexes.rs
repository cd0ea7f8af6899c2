//! The state that the mutex baselines guard, with 41 time bits and a sequence of any width.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub const EPOCH: Duration = Duration::from_millis(1_704_067_200_000);
const TIME_SHIFT: u32 = 22;

fn since_epoch() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH + EPOCH).unwrap()
}

/// The usual generator: read `SystemTime` under the lock.
#[derive(Default)]
pub struct Textbook<const SEQUENCE_BITS: u32 = 21> {
    tick: u64,
    sequence: u64,
}

impl<const SEQUENCE_BITS: u32> Textbook<SEQUENCE_BITS> {
    #[inline]
    pub fn next_id(&mut self) -> u64 {
        loop {
            let now = since_epoch().as_millis() as u64;
            if now > self.tick {
                (self.tick, self.sequence) = (now, 0);
                return self.id();
            }
            if let Some(id) = self.next_in_tick() {
                return id;
            }
        }
    }

    #[inline]
    fn next_in_tick(&mut self) -> Option<u64> {
        (self.sequence < (1 << SEQUENCE_BITS) - 1).then(|| {
            self.sequence += 1;
            self.id()
        })
    }

    fn id(&self) -> u64 {
        (self.tick << TIME_SHIFT) | self.sequence
    }
}

/// A mutex generator that spares itself the OS clock, as snowmint does: it compares the counter with the end of the tick.
#[derive(Default)]
pub struct Counted {
    inner: Textbook,
    tick_ends_at: u64,
}

impl Counted {
    /// `count` is read before taking the lock, which favours this baseline.
    #[inline]
    pub fn next_id(&mut self, count: u64, counts_per_ms: u64) -> u64 {
        if count < self.tick_ends_at
            && let Some(id) = self.inner.next_in_tick()
        {
            return id;
        }
        let micros_left = 1000 - u64::from(since_epoch().subsec_micros()) % 1000;
        self.tick_ends_at = count + micros_left * counts_per_ms / 1000;
        self.inner.next_id()
    }
}
