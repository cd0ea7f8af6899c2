//! Trying each address of one host.

use std::time::{Duration, Instant};

use snowmint::lease::StoreError;
use snowmint_net::{is_too_busy, timed_out};
use tokio::time::timeout;

/// An address gets `limit` at most. All but the last also leave half of the time, so that a silent one does not
/// hide the next.
pub(crate) async fn first_that_answers<A, T>(
    addresses: Vec<A>,
    deadline: Instant,
    limit: Duration,
    connect: impl AsyncFn(A) -> Result<T, StoreError>,
) -> Result<T, StoreError> {
    let mut failure = StoreError::retryable("the host has no address");
    let mut addresses = addresses.into_iter().peekable();
    while let Some(address) = addresses.next() {
        let left = deadline.saturating_duration_since(Instant::now());
        let share = if addresses.peek().is_some() { left / 2 } else { left };
        let attempt = timeout(share.min(limit), connect(address)).await;
        match attempt.unwrap_or_else(|_| Err(timed_out())) {
            // A busy address shows that the host runs, which a dead one after it must not hide.
            Err(error) if error.is_retryable() && is_too_busy(&failure) => {}
            Err(error) if error.is_retryable() => failure = error,
            outcome => return outcome,
        }
    }
    Err(failure)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silent_address_does_not_hide_the_next() {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let connect = async |name| if name == "silent" { std::future::pending().await } else { Ok(name) };
        let (brief, long) = (Duration::from_millis(20), Duration::from_secs(3600));
        for (time, limit) in [(brief, Duration::MAX), (long, brief)] {
            let answer = first_that_answers(vec!["silent", "alive"], Instant::now() + time, limit, connect);
            assert_eq!(runtime.block_on(answer), Ok("alive"));
        }
    }
}
