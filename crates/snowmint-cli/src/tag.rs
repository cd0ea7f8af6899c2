//! The `--tag` of new IDs.

use snowmint::{Id, Layout};

use crate::failure::Failure;

/// Refuses a value that does not fit before any ID is made. Returns what puts the value into an ID.
pub fn setter(layout: &Layout, tag: Option<u64>) -> Result<impl Fn(Id) -> Id + use<>, Failure> {
    let alone = tag.map(|tag| layout.tagged(Id::default(), tag)).transpose().map_err(Failure::usage)?;
    let bits = alone.unwrap_or_default().to_u64();
    // A new ID's tag is 0.
    Ok(move |id: Id| Id::from(id.to_u64() | bits))
}
