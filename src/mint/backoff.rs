//! What a thread does after it loses a compare-and-swap.
//!
//! While a loser stays away, the winner has the cache line to itself and mints several times faster. The
//! price is the loser's latency, which is not worth paying for a chance collision. So the loser first tries again
//! at once. Then it pauses, and pauses longer only while it sees the word race ahead, or when it loses again.

use crate::sys::time::spin;

/// The pause after a call's first loss, its second, and so on.
const PAUSES_NANOS: [u64; 6] = [0, 0, 200, 800, 3200, 12_800];
/// IDs come faster than this only from a thread that mints flat out.
const RACING_NANOS_PER_ID: u64 = 70;

/// One call's back-off.
#[derive(Debug, Default)]
pub(crate) struct Backoff {
    losses: usize,
}

impl Backoff {
    /// `issued` is a count that grows by one with each ID.
    pub(crate) fn lost(&mut self, issued: impl Fn() -> u64) {
        for nanos in PAUSES_NANOS[self.losses..].iter().take_while(|nanos| **nanos > 0) {
            let before = issued();
            spin(*nanos);
            if issued() - before < nanos.div_ceil(RACING_NANOS_PER_ID) {
                break;
            }
        }
        self.losses = (self.losses + 1).min(PAUSES_NANOS.len() - 1);
    }
}
