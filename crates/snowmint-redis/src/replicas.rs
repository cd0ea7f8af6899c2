//! Waiting until replicas have a write.

use std::time::{Duration, Instant};

use redis::{aio::MultiplexedConnection, cmd};
use snowmint::lease::StoreError;
use tokio::time::sleep;

use crate::{error::store_error, info::Info};

/// A replica that is not asked reports its progress once a second.
const LIMIT: Duration = Duration::from_millis(1500);
const POLL: Duration = Duration::from_millis(50);

/// Fails unless `count` replicas confirm all that this connection has written.
pub(crate) async fn confirm(connection: &mut MultiplexedConnection, count: u32) -> Result<(), StoreError> {
    let confirmed = match cmd("WAIT").arg(count).arg(LIMIT.as_millis() as u64).query_async(connection).await {
        // This user may not, or a hosted server has turned the command off.
        Err(error) if matches!(error.code(), Some("NOPERM" | "ERR")) => {
            watch_reports(connection, count).await?
        }
        confirmed => confirmed.map_err(store_error)?,
    };
    if confirmed < count {
        return Err(StoreError::retryable(format_args!(
            "{confirmed} of {count} replicas confirmed the write"
        )));
    }
    Ok(())
}

/// What `WAIT` does, more slowly.
async fn watch_reports(connection: &mut MultiplexedConnection, count: u32) -> Result<u32, StoreError> {
    let (written, end) = (Info::check(connection).await?, Instant::now() + LIMIT);
    loop {
        sleep(POLL).await;
        let confirmed = Info::check(connection).await?.replicas_that_have(&written);
        if confirmed >= count || Instant::now() >= end {
            return Ok(confirmed);
        }
    }
}
