//! A namespace's nodes as a range or as a region, and keeping a namespace inside its region.

use std::ops::RangeInclusive;

use super::namespace::covers;
use crate::{
    Field, Layout,
    lease::{
        LeaseError, Store,
        calls::{persist, swap, until_settled},
        record::{REGION_KEY, RegionRecord},
    },
    snippet::Snippet,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Nodes {
    Range(RangeInclusive<u64>),
    /// Values of the leading node fields.
    Region(Vec<(String, u64)>),
}

impl Nodes {
    pub(super) fn of_fields(values: &[(&str, u64)]) -> Self {
        Self::Region(values.iter().map(|(name, value)| (name.to_string(), *value)).collect())
    }

    pub(super) fn range(&self, layout: &Layout) -> Result<RangeInclusive<u64>, LeaseError> {
        match self {
            Self::Range(range) => Ok(range.clone()),
            Self::Region(values) => region_of(values, layout).map(|region| region.nodes),
        }
    }

    /// Stores the region, if this is one. Call it once the namespace is known to have these nodes.
    pub(super) fn record(&self, store: &dyn Store, layout: &Layout) -> Result<(), LeaseError> {
        let Self::Region(values) = self else { return Ok(()) };
        let region = region_of(values, layout)?;
        until_settled(REGION_KEY, || {
            let found = persist(|deadline| store.get(REGION_KEY, deadline))?;
            let is_stored =
                RegionRecord::read(found.as_deref())?.is_some_and(|stored| stored.nodes == region.nodes);
            Ok(is_stored || swap(store, REGION_KEY, found.as_deref(), &region.encode())?)
        })
    }
}

fn region_of(values: &[(String, u64)], layout: &Layout) -> Result<RegionRecord, LeaseError> {
    let fields: Vec<&Field> = layout.fields().iter().filter(|field| field.is_node()).collect();
    let (leading, rest) = fields.split_at(values.len().min(fields.len()));
    let misplaced =
        values.iter().find(|(name, _)| !leading.iter().any(|field| field.name().eq_ignore_ascii_case(name)));
    if misplaced.is_some() || values.is_empty() {
        return Err(LeaseError::settings(format_args!(
            "{} cannot name a region: that takes the leading node fields, which in the layout {layout} begin with {}",
            Snippet::new(misplaced.map_or("", |(name, _)| name)),
            fields.first().map_or("none", |field| field.name())
        )));
    }
    let node_with = |value_of: fn(&Field) -> u64| {
        let given = values.iter().map(|(name, value)| (name.as_str(), *value));
        let all: Vec<_> = given.chain(rest.iter().map(|field| (field.name(), value_of(field)))).collect();
        layout.node(&all).map_err(LeaseError::settings)
    };
    let nodes = node_with(|_| 0)?..=node_with(|field| (1 << field.bits()) - 1)?;
    let name: Vec<String> = values.iter().map(|(name, value)| format!("{name}={value}")).collect();
    Ok(RegionRecord { name: name.join(","), nodes })
}

/// Other regions have stores of their own, which would never hear that we use their nodes.
pub(super) fn check_in_region(store: &dyn Store, nodes: &RangeInclusive<u64>) -> Result<(), LeaseError> {
    let found = persist(|deadline| store.get(REGION_KEY, deadline))?;
    let Some(region) = RegionRecord::read(found.as_deref())?.filter(|region| !covers(&region.nodes, nodes))
    else {
        return Ok(());
    };
    let stray = if region.nodes.contains(nodes.start()) { nodes.end() } else { nodes.start() };
    Err(LeaseError::settings(format_args!(
        "node {stray} is another region's: this namespace has {}, which is nodes {} to {}",
        region.name,
        region.nodes.start(),
        region.nodes.end()
    )))
}
