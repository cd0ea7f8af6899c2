//! What a thread does after it loses a compare-and-swap.

/// While a loser stays away, the winner has the cache line to itself and mints several times faster.
/// The price is the loser's latency.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Backoff {
    pauses: u32,
    most: u32,
}

impl Backoff {
    pub(crate) const BRIEF: Self = Self { pauses: 32, most: 256 };
    pub(crate) const LONG: Self = Self { pauses: 256, most: 1024 };

    pub(crate) fn lost(&mut self) {
        for _ in 0..self.pauses {
            std::hint::spin_loop();
        }
        self.pauses = self.most.min(self.pauses * 2);
    }
}
