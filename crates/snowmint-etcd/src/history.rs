//! Telling a restored cluster from a restarted one.
//!
//! The cluster ID is not enough: it is a hash of the peer URLs and the cluster token, so a restore with the old
//! flags gets the old ID. But a restore also begins a new Raft log, whose index starts again from the bottom.

use std::{
    thread,
    time::{Duration, Instant},
};

use snowmint::lease::{History, StoreError};

use crate::{gateway::Gateway, reply::Reply};

/// Behind a load balancer, the status may come from a member that has not seen the write yet.
const MOST_TRIES: u32 = 5;
const PAUSE: Duration = Duration::from_millis(10);

/// How far one member has come.
struct Progress {
    /// The metrics lack it.
    cluster_id: Option<u64>,
    revision: u64,
    raft_index: u64,
}

/// The history that `write` landed in, if this user can read it.
pub(crate) fn after(
    write: &Reply,
    gateway: &Gateway,
    deadline: Instant,
) -> Result<Option<History>, StoreError> {
    let cluster_id = write.header.cluster_id;
    for tries in 0..MOST_TRIES {
        thread::sleep(PAUSE * tries);
        let Some(progress) = progress(gateway, deadline)? else { return Ok(None) };
        // This also fails if the cluster was restored between the two requests.
        if progress.cluster_id.is_none_or(|id| id == cluster_id) && progress.revision >= write.header.revision
        {
            return Ok(Some(History::new(format!("etcd {cluster_id:x}")).at(progress.raft_index)));
        }
    }
    Err(StoreError::retryable("the member's status does not include the write that was just made"))
}

/// For `Store::shown_losses`.
pub(crate) fn describe(gateway: &Gateway, deadline: Instant) -> Result<&'static str, StoreError> {
    Ok(match progress(gateway, deadline)? {
        Some(_) => "a restored snapshot, but not a restored data folder",
        None => "nothing, until this user may read the status or /metrics",
    })
}

/// Some releases show the status to `root` alone. Their metrics have the same numbers, in a much longer reply.
fn progress(gateway: &Gateway, deadline: Instant) -> Result<Option<Progress>, StoreError> {
    if let Some(Reply { header, raft_index, .. }) = gateway.status(deadline)? {
        return Ok(Some(Progress {
            cluster_id: Some(header.cluster_id),
            revision: header.revision,
            raft_index,
        }));
    }
    let metrics = gateway.metrics(deadline)?;
    let gauge = |name: &str| {
        let value = metrics.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '))?;
        // From a million on, it is written with an exponent.
        value.parse::<f64>().ok().map(|value| value as u64)
    };
    let numbers =
        gauge("etcd_debugging_mvcc_current_revision").zip(gauge("etcd_server_proposals_committed_total"));
    Ok(numbers.map(|(revision, raft_index)| Progress { cluster_id: None, revision, raft_index }))
}
