//! `snowmint bounds`

use std::io::{self, Write};

use crate::{
    args::Bounds,
    failure::{Failure, tell},
};

pub fn run(Bounds { layout, from, to }: &Bounds) -> Result<(), Failure> {
    let bounds = match to {
        Some(to) => layout.bounds(*from..*to),
        None => layout.bounds_at(*from),
    };
    if (1970..3000).contains(&from.unix_ms()) {
        tell(
            "hint",
            format_args!("a bare number is Unix milliseconds; for the year, write {}-01-01", from.unix_ms()),
        );
    }
    let bounds = bounds.map_err(Failure::usage)?;
    if *from < layout.epoch() {
        tell(
            "hint",
            format_args!("{from} is before the layout's epoch, so the range starts at {}", layout.epoch()),
        );
    }
    Ok(writeln!(io::stdout(), "{} {}", bounds.start(), bounds.end())?)
}
