//! The record of the region that a namespace must stay in. It has a key of its own, because the namespace's
//! record has no room for it.

use std::ops::RangeInclusive;

use super::{Damage, Fields, frame};
use crate::lease::error::LeaseError;

pub(crate) const REGION_KEY: &str = "region";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RegionRecord {
    /// For people, such as `region=1`.
    pub(crate) name: String,
    pub(crate) nodes: RangeInclusive<u64>,
}

impl RegionRecord {
    pub(crate) fn encode(&self) -> Vec<u8> {
        let (name, first, last) = (&self.name, self.nodes.start(), self.nodes.end());
        frame(format_args!("snowmint-region 1\nname {name}\nfirst-node {first}\nlast-node {last}\n"))
    }

    pub(crate) fn read(found: Option<&[u8]>) -> Result<Option<Self>, LeaseError> {
        found.map(Self::parse).transpose().map_err(|damage| {
            let repair = "delete it, and initialise the namespace again with the same region";
            damage.error(format_args!("the record {REGION_KEY:?}"), repair)
        })
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, Damage> {
        let (_, mut fields) = Fields::open(bytes, "region", 1)?;
        let name = fields.parsed("name")?;
        let nodes = fields.parsed("first-node")?..=fields.parsed("last-node")?;
        fields.end().map(|()| Self { name, nodes })
    }
}
