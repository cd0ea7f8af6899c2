//! `snowmint bounds`

use std::io::{self, Write};

use snowmint::Timestamp;

use crate::{
    args::Bounds,
    failure::{Failure, tell},
    settings, times,
};

pub fn run(args: &Bounds) -> Result<(), Failure> {
    let layout = settings::layout(args.layout)?.unwrap_or_default();
    let from = time(&args.from, args)?;
    let to = args.to.as_deref().map(|to| time(to, args)).transpose()?;
    if (1970..3000).contains(&from.unix_ms()) {
        tell(
            "hint",
            format_args!("a bare number is Unix milliseconds; for the year, write {}-01-01", from.unix_ms()),
        );
    }
    let one_tick_later =
        Timestamp::from_unix_ms(from.unix_ms().saturating_add(layout.tick().as_millis() as u64));
    let bounds = match (to, args.half_open) {
        (Some(to), false) => layout.bounds(from..to).map(|ids| ids.into_inner()),
        (None, false) => layout.bounds_at(from).map(|ids| ids.into_inner()),
        (Some(to), true) => layout.half_open_bounds(from..to).map(|ids| (ids.start, ids.end)),
        (None, true) => layout
            .bounds_at(from)
            .and_then(|_| layout.half_open_bounds(from..one_tick_later))
            .map(|ids| (ids.start, ids.end)),
    };
    let (start, end) = bounds.map_err(Failure::usage)?;
    if from < layout.epoch() {
        tell(
            "hint",
            format_args!("{from} is before the layout's epoch, so the range starts at {}", layout.epoch()),
        );
    }
    Ok(writeln!(io::stdout(), "{start} {end}")?)
}

fn time(text: &str, args: &Bounds) -> Result<Timestamp, Failure> {
    if text.trim().eq_ignore_ascii_case("now") {
        return Ok(Timestamp::now());
    }
    let typed = times::parse(text.trim(), args.zone.as_ref()).map_err(Failure::Usage)?;
    if typed.is_ambiguous {
        tell("warning", times::ambiguity(text, typed.time));
    }
    Ok(typed.time)
}
