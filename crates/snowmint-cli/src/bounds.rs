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
    let bounds = bounds.map_err(|error| {
        // Unix seconds, a year and 20250131 all read as milliseconds in the 1970s.
        let hint = if from.unix_ms() < 100_000_000_000 {
            " (a bare number is read as Unix milliseconds)"
        } else {
            ""
        };
        Failure::usage(format_args!("{error}{hint}"))
    })?;
    if *from < layout.epoch() {
        tell(
            "hint",
            format_args!("{from} is before the layout's epoch, so the range starts at {}", layout.epoch()),
        );
    }
    Ok(writeln!(io::stdout(), "{} {}", bounds.start(), bounds.end())?)
}
