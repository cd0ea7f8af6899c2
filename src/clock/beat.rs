//! The value that the ticker thread changes each millisecond, and the handshake that parks and wakes it.

use std::sync::atomic::Ordering::Relaxed;

use super::reading::STALE;
use crate::sync::{
    AtomicU64,
    thread::{self, Thread},
};

/// A caller has read the time since the last beat.
const USED: u64 = 1;
/// No thread is beating. Only the thread clears this, so callers never trust one that is gone.
const PARKED: u64 = 2;
const ONE_BEAT: u64 = 4;

/// ```text
/// | beats so far | PARKED | USED |
/// ```
///
/// A stamp is a copy of this word with `USED` set and `PARKED` clear, and is fresh while the word
/// equals it. The word publishes no other memory, so `Relaxed` is enough.
#[derive(Debug)]
pub(crate) struct Beat(pub(crate) AtomicU64);

impl Beat {
    pub(crate) const NO_THREAD: u64 = ONE_BEAT + PARKED;

    #[inline]
    pub(crate) fn is_fresh(&self, stamp: u64) -> bool {
        self.0.load(Relaxed) == stamp
    }

    /// Records a use and wakes the thread. The stamp holds for a time read after this call.
    pub(crate) fn mark(&self, ticker: &Thread) -> u64 {
        let mut word = self.0.load(Relaxed);
        if word & USED == 0 {
            word = self.0.fetch_or(USED, Relaxed);
            if word & PARKED != 0 {
                ticker.unpark();
            }
        }
        if word & PARKED == 0 { word | USED } else { STALE }
    }

    /// For the thread: makes every stamp stale, and says whether the beat that ended was used.
    pub(crate) fn pulse(&self) -> bool {
        self.begin_beat(0) & USED != 0
    }

    /// For the thread: sleeps until the next use. Returns at once if there was one in this beat.
    pub(crate) fn park_until_used(&self) {
        let mut word = self.0.fetch_or(PARKED, Relaxed);
        while word & USED == 0 {
            thread::park();
            word = self.0.load(Relaxed);
        }
    }

    /// The thread is gone: makes every stamp stale until another one beats.
    #[cfg_attr(not(unix), allow(dead_code, reason = "only a fork loses the thread"))]
    pub(crate) fn halt(&self) {
        self.begin_beat(PARKED);
    }

    fn begin_beat(&self, flags: u64) -> u64 {
        let next = |word: u64| Some((word & !(PARKED + USED)) + ONE_BEAT + flags);
        self.0.fetch_update(Relaxed, Relaxed, next).unwrap_or_else(|word| word)
    }
}
