//! The record of the slots that were assigned outside the namespace's range. A store cannot list its keys, so
//! nobody could find them otherwise. Their own records say whether they are assigned.

use std::collections::BTreeSet;

use super::{Damage, Fields, NamespaceRecord, frame};
use crate::lease::error::LeaseError;

pub(crate) const OUTLIERS_KEY: &str = "outliers";
/// This many of the longest numbers fit in a store's 4 KiB.
pub(crate) const MOST_OUTLIERS: usize = 128;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct OutliersRecord {
    pub(crate) nodes: BTreeSet<u64>,
}

impl OutliersRecord {
    pub(crate) fn encode(&self) -> Vec<u8> {
        let nodes: Vec<String> = self.nodes.iter().map(u64::to_string).collect();
        frame(format_args!("snowmint-outliers 1\nnodes {}\n", nodes.join(" ")))
    }

    /// A missing record is empty.
    pub(crate) fn read(found: Option<&[u8]>) -> Result<Self, LeaseError> {
        found.map_or(Ok(Self::default()), Self::parse).map_err(|damage| {
            let repair = "delete it, and assign the nodes outside the namespace's range again";
            damage.error(format_args!("the record {OUTLIERS_KEY:?}"), repair)
        })
    }

    /// Those that the namespace has not grown over since.
    pub(crate) fn outside(self, namespace: &NamespaceRecord) -> impl Iterator<Item = u64> {
        self.nodes.into_iter().filter(|node| !namespace.nodes.contains(node))
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, Damage> {
        let (_, mut fields) = Fields::open(bytes, "outliers", 1)?;
        let nodes = fields.text("nodes")?.split_whitespace().map(str::parse).collect::<Result<_, _>>();
        let nodes = nodes.map_err(|_| Damage::Field("nodes"))?;
        fields.end().map(|()| Self { nodes })
    }
}
