//! The `node` setting: a number, a block of numbers, or a value for each node field.

use std::{ops::RangeInclusive, str::FromStr};

use crate::{Layout, LayoutError, snippet::Snippet};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Node {
    Numbers(RangeInclusive<u64>),
    /// These stay apart until they are used, since the layout may come from a later source or from a namespace.
    Fields(Vec<(String, u64)>),
}

impl Node {
    pub(super) fn numbers(&self, layout: &Layout) -> Result<RangeInclusive<u64>, LayoutError> {
        let fields = match self {
            Self::Numbers(numbers) => return Ok(numbers.clone()),
            Self::Fields(fields) => fields,
        };
        let values: Vec<_> = fields.iter().map(|(name, value)| (name.as_str(), *value)).collect();
        layout.node(&values).map(|node| node..=node)
    }
}

impl FromStr for Node {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let node = if text.contains('=') { parse_fields(text) } else { parse_numbers(text) };
        node.ok_or_else(|| {
            format!(
                "{} is not a number such as 35, a block such as 8-15, or fields such as datacenter=1,worker=3",
                Snippet::new(text)
            )
        })
    }
}

fn parse_numbers(text: &str) -> Option<Node> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let numbers = first.trim().parse().ok()?..=last.trim().parse().ok()?;
    (!numbers.is_empty()).then_some(Node::Numbers(numbers))
}

fn parse_fields(text: &str) -> Option<Node> {
    let parse_field = |item: &str| {
        let (name, value) = item.split_once('=')?;
        Some((name.trim().to_owned(), value.trim().parse().ok()?))
    };
    text.split(',').map(parse_field).collect::<Option<_>>().map(Node::Fields)
}
