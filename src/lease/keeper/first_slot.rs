//! Driving a holder to its first slot, within a stated time.

use std::{
    thread,
    time::{Duration, Instant},
};

use super::{
    holder::{Outcome, Terms},
    runner::Runner,
};
use crate::{
    Timestamp,
    clock::units::Micros,
    lease::{LeaseError, calls::OUTAGE_LIMIT},
    mint::ticks::Tick,
    sys::events::event,
};

/// For the last pass over the slots, on a store that answers each call but is slow.
const LAST_PASS_LIMIT: Duration = Duration::from_secs(30);
/// A shorter wait is not announced, nor is a smaller change in when one ends.
const NOTICEABLE: Duration = Duration::from_secs(1);

pub(crate) type OnWait = Box<dyn Fn(&LeaseError, Timestamp) + Send + Sync>;

/// How long a start may look for a slot, and whom it tells.
pub(crate) struct Patience {
    wait: Duration,
    /// Waiting out a quarantine, or watching a slot that seems abandoned, can take longer. But not past this.
    longest: Duration,
    outlasts_quarantine: bool,
    on_wait: Option<OnWait>,
}

impl Patience {
    pub(crate) fn new(chosen: Option<Duration>, terms: &Terms, on_wait: Option<OnWait>) -> Self {
        // By then a crashed holder's slot has been watched for long enough, with some time to spare.
        let wait = chosen.unwrap_or(terms.window + (terms.window / 3).max(terms.skew + terms.window / 6));
        let longest = wait.saturating_add(terms.namespace.max_window).saturating_add(terms.skew);
        // A watch of the largest window must fit in, even when there is no other wait.
        let longest = longest.saturating_add(NOTICEABLE);
        Self { wait, longest, outlasts_quarantine: chosen.is_none(), on_wait }
    }
}

/// Returns the tick at which the slot's range begins, and any fault that did not stop us.
pub(super) fn acquire(
    runner: &mut Runner,
    patience: &Patience,
) -> Result<(Tick, Option<LeaseError>), LeaseError> {
    runner.holder.give_up_after(patience.longest.saturating_add(LAST_PASS_LIMIT));
    let (started, mut limit) = (Instant::now(), patience.wait);
    let (mut failing_since, mut announced) = (None, None::<Duration>);
    loop {
        // The last pass begins after the limit, so that it sees every slot that was freed by then.
        let began = started.elapsed();
        let outcome = runner.round();
        let elapsed = started.elapsed();
        failing_since = failing_since.or(Some(elapsed)).filter(|_| matches!(outcome, Outcome::Setback(_)));
        // When the wait is expected to end, with a slot or with this error.
        let (error, ends) = match outcome {
            Outcome::Acquired { floor, warning } => {
                runner.holder.give_up_after(Duration::MAX);
                return Ok((floor, warning));
            }
            Outcome::NoSlot { error, watch_left } => {
                let watch_ends = watch_left.map(|left| began.saturating_add(left));
                match watch_ends.filter(|ends| *ends <= patience.longest) {
                    _ if error.retry_after().is_none() => return Err(error),
                    Some(ends) => (error, ends),
                    None if began < limit => (error, limit),
                    None => return Err(error),
                }
            }
            Outcome::Quarantined(error, _) => {
                let opens = elapsed.saturating_add(error.retry_after().unwrap_or_default());
                if opens > if patience.outlasts_quarantine { patience.longest } else { patience.wait } {
                    return Err(error);
                }
                if patience.outlasts_quarantine {
                    limit = patience.longest.min(opens + patience.wait);
                }
                (error, opens)
            }
            Outcome::Setback(error) => match failing_since.unwrap_or(elapsed) + OUTAGE_LIMIT {
                ends if elapsed < ends && error.retry_after().is_some() => (error, ends),
                _ => return Err(error),
            },
            Outcome::Lost(_) | Outcome::Renewed | Outcome::Idle(_) | Outcome::Released => continue,
        };
        // One failed call is no reason to raise an alarm.
        let is_noticeable = if failing_since.is_some() { elapsed } else { ends } > NOTICEABLE;
        if is_noticeable && announced.is_none_or(|earlier| earlier.abs_diff(ends) > NOTICEABLE) {
            announced = Some(ends);
            let until = (runner.holder.handle.now() + Micros::of(ends.saturating_sub(elapsed))).timestamp();
            event!(warn, "waiting for a node until {until}: {error}");
            patience.on_wait.iter().for_each(|tell| tell(&error, until));
        }
        thread::sleep(runner.holder.pause_after(&error));
    }
}
