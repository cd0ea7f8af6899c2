//! What a server says about itself.
//!
//! `INFO` is a request of its own, since some hosted servers forbid it in scripts.

use std::time::Duration;

use redis::{RedisError, aio::MultiplexedConnection, cmd};
use snowmint::lease::StoreError;

use crate::error::{CLUSTER_MODE, store_error};

/// The `INFO` of a primary that is fit for leases.
pub(crate) struct Info(String);

impl Info {
    /// Refuses any other server.
    pub(crate) async fn check(connection: &mut MultiplexedConnection) -> Result<Self, StoreError> {
        let info = Self(cmd("INFO").arg("all").query_async(connection).await.map_err(without_info)?);
        if let Some(fault) = info.lasting_fault() {
            return Err(StoreError::fatal(fault));
        }
        if info.field("role") == Some("slave") {
            return Err(StoreError::retryable("the server is a replica"));
        }
        if info.good_replicas() == Some(0) {
            return Err(StoreError::retryable(
                "NOREPLICAS the server has no replica, and so takes no writes",
            ));
        }
        Ok(info)
    }

    /// The run ID is new at each start, and the replication ID at each promotion.
    pub(crate) fn name(&self) -> String {
        let id = |name| self.field(name).unwrap_or_default().chars().take(20).collect::<String>();
        format!("redis-{}-{}", id("run_id"), id("master_replid"))
    }

    pub(crate) fn run(&self) -> &str {
        self.field("run_id").unwrap_or_default()
    }

    /// In seconds. It is a difference of whole seconds, which could be one too high, so one is taken off.
    pub(crate) fn uptime(&self) -> u64 {
        self.field("uptime_in_seconds")
            .and_then(|seconds| seconds.parse().ok())
            .unwrap_or(0_u64)
            .saturating_sub(1)
    }

    /// How many replicas have reported that they have all that the server had written by `earlier`.
    pub(crate) fn replicas_that_have(&self, earlier: &Self) -> u32 {
        let number = |text: Option<&str>| text?.parse::<u64>().ok();
        let Some(written) = number(earlier.field("master_repl_offset")) else { return 0 };
        // As in `slave0:ip=10.0.0.2,port=6379,state=online,offset=1204,lag=0`.
        let reports = (0..).map_while(|at| self.field(&format!("slave{at}")));
        let offsets =
            reports.map(|report| number(report.split(',').find_map(|part| part.strip_prefix("offset="))));
        offsets.flatten().map(|offset| u32::from(offset >= written)).sum()
    }

    /// If `min-replicas-to-write` is set, the number of replicas that the server believes to be in step.
    pub(crate) fn good_replicas(&self) -> Option<u32> {
        self.field("min_slaves_good_slaves")?.parse().ok()
    }

    /// Redis does not say when it was promoted, so this is known only if it has been a primary since it started.
    /// A promotion leaves two traces, each of which can be wiped: the old replication ID, and a count of commands.
    pub(crate) fn time_as_primary(&self) -> Option<Duration> {
        let has_old_id = self.field("master_replid2")?.contains(|digit| digit != '0');
        let was_told = self.field("cmdstat_replicaof").or(self.field("cmdstat_slaveof")).is_some();
        (!has_old_id && !was_told).then_some(Duration::from_secs(self.uptime()))
    }

    fn lasting_fault(&self) -> Option<String> {
        match self.field("redis_mode").or(self.field("server_mode")) {
            Some("cluster") => return Some(CLUSTER_MODE.into()),
            Some("sentinel") => {
                return Some("the server is a Sentinel: list the primary and its replicas instead".into());
            }
            _ => {}
        }
        let needed = ["run_id", "master_replid", "role", "maxmemory", "maxmemory_policy"];
        if let Some(name) = needed.iter().find(|name| self.field(name).is_none()) {
            return Some(format!("the server's INFO has no {name}, so a loss of writes could go unnoticed"));
        }
        match (self.field("role")?, self.field("maxmemory")?, self.field("maxmemory_policy")?) {
            ("master", limit, policy) if limit != "0" && policy.starts_with("allkeys") => Some(format!(
                "maxmemory-policy is {policy}, which can evict leases: use noeviction or a volatile-* policy"
            )),
            ("master" | "slave", ..) => None,
            (role, ..) => Some(format!("the server's role is {role}, and leases need a single primary")),
        }
    }

    fn field(&self, name: &str) -> Option<&str> {
        self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))
    }
}

fn without_info(error: RedisError) -> StoreError {
    if error.code() == Some("NOPERM")
        || error.detail().is_some_and(|text| text.starts_with("unknown command"))
    {
        return StoreError::fatal(
            "the server refuses INFO, so a loss of writes would go unnoticed: allow this user +info",
        );
    }
    store_error(error)
}
