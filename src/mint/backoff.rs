//! What a thread does after it loses a compare-and-swap.
//!
//! While a loser stays away, the winner has the cache line to itself and mints several times faster. The
//! price is the loser's latency, which is not worth paying for a chance collision. So the loser pauses
//! briefly, and pauses longer only while it sees the word race ahead, or when it loses again.

use crate::sys::time::spin;

const SHORTEST_NANOS: u64 = 64;
const LONGEST_NANOS: u64 = 4096;
const GROWTH: u64 = 8;
/// IDs come faster than this only from a thread that mints flat out.
const RACING_NANOS_PER_ID: u64 = 32;

/// One call's back-off. Most collisions end with an immediate retry.
#[derive(Debug, Default)]
pub(crate) struct Backoff {
    /// The first pause after the next loss.
    nanos: u64,
}

impl Backoff {
    /// `issued` is a count that grows by one with each ID.
    pub(crate) fn lost(&mut self, issued: impl Fn() -> u64) {
        let mut nanos = self.nanos;
        self.nanos = (nanos * GROWTH).clamp(SHORTEST_NANOS, LONGEST_NANOS);
        while (1..=LONGEST_NANOS).contains(&nanos) {
            let before = issued();
            spin(nanos);
            if issued() - before < nanos / RACING_NANOS_PER_ID {
                return;
            }
            nanos *= GROWTH;
        }
    }
}
