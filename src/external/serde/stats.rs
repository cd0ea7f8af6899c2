//! `Stats`, for a health endpoint.

use std::time::Duration;

use ::serde::{Serialize, Serializer, ser::SerializeStruct};

use crate::Stats;

/// A field for each getter. Durations are whole milliseconds, in `lead_ms` and `lease_time_left_ms`, and
/// `is_ready` is `ready`. A block of nodes runs from `node` to `last_node`. Later releases may add fields.
///
/// ```
/// let json = serde_json::to_value(snowmint::Generator::new(35)?.stats())?;
/// assert!(json["ready"] == true && json["node"] == 35 && json["waits"] == 0);
/// assert!(json["lease_time_left_ms"].is_null()); // the node is fixed
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
impl Serialize for Stats {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Stats", 16)?;
        fields.serialize_field("ready", &self.is_ready())?;
        fields.serialize_field("node", &self.node())?;
        fields.serialize_field("last_node", self.nodes().end())?;
        fields.serialize_field("waits", &self.waits())?;
        fields.serialize_field("failed_calls", &self.failed_calls())?;
        fields.serialize_field("borrowed_ticks", &self.borrowed_ticks())?;
        fields.serialize_field("busy_ticks", &self.busy_ticks())?;
        fields.serialize_field("rollbacks", &self.rollbacks())?;
        fields.serialize_field("lead_ms", &millis(self.lead()))?;
        fields.serialize_field("layout_last_time", &self.layout_last_time())?;
        fields.serialize_field("lease_time_left_ms", &self.lease_time_left().map(millis))?;
        fields.serialize_field("lease_error", &self.lease_error())?;
        fields.serialize_field("renewals", &self.renewals())?;
        fields.serialize_field("failed_renewals", &self.failed_renewals())?;
        fields.serialize_field("node_changes", &self.node_changes())?;
        fields.serialize_field("lost_writes", &self.lost_writes())?;
        fields.end()
    }
}

/// Many formats have no `u128`.
fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}
