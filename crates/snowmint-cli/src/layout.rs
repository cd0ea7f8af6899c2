//! `snowmint layout`

use std::io::{self, Write};

use snowmint::{Layout, Timestamp};

use crate::{args::LayoutArgs, failure::Failure, settings, sql};

pub fn run(args: &LayoutArgs) -> Result<(), Failure> {
    let (layout, mut out) = (&settings::layout(args.layout)?.unwrap_or_default(), io::stdout().lock());
    if let Some(database) = args.sql {
        let node = args.node.as_deref().map(|text| settings::one_node(text, layout)).transpose()?;
        return Ok(out.write_all(sql::script(layout, database, node)?.as_bytes())?);
    }
    writeln!(out, "{layout}\n\n{}", diagram(layout))?;
    let per_tick = u128::from(layout.max_sequence()) + 1;
    let per_second = match per_tick * 1000 / layout.tick().as_millis() {
        0 => "under 1".to_string(),
        rate => grouped(rate),
    };
    let facts = [
        ("nodes", format!("{} (0 to {})", grouped(layout.max_node() + 1), layout.max_node())),
        (
            "IDs a second",
            format!("{per_second} on each node ({} every {:?})", grouped(per_tick), layout.tick()),
        ),
        ("epoch", layout.epoch().to_string()),
        ("last date", layout.last_time().to_string()),
        ("fits an i64", fits(layout, 63)),
        ("fits a JavaScript number", fits(layout, 53)),
    ];
    let tag = layout.tag().map(|tag| ("tag", format!("{} (0 to {})", tag.name(), (1_u64 << tag.bits()) - 1)));
    Ok(facts.iter().chain(&tag).try_for_each(|(name, value)| writeln!(out, "{name:26}{value}"))?)
}

fn fits(layout: &Layout, bits: u32) -> String {
    match layout.decode((1_u64 << bits).into()) {
        Err(_) => "yes".into(),
        Ok(first_misfit) if first_misfit.tick() == 0 => "no".into(),
        Ok(first_misfit) if first_misfit.time() <= Timestamp::now() => {
            format!("no, not since {}", first_misfit.time())
        }
        Ok(first_misfit) => format!("no, only until {}", first_misfit.time()),
    }
}

/// A box for each field, as wide as its bits or its name need.
fn diagram(layout: &Layout) -> String {
    let unused = (layout.bits() < 64).then(|| ("0", 64 - layout.bits(), layout.bits()));
    let fields = layout.fields().iter().map(|field| (field.name(), field.bits(), field.shift()));
    let (mut positions, mut border, mut names, mut sizes) =
        (String::from(" "), String::from("+"), String::from("|"), String::from("|"));
    for (name, bits, low) in unused.into_iter().chain(fields) {
        let size = if bits == 1 { "1 bit".to_string() } else { format!("{bits} bits") };
        let width = (name.len().max(size.len()) + 2).max(bits as usize * 3 / 4);
        let low_text = if bits == 1 { String::new() } else { low.to_string() };
        positions += &format!("{:<2}{low_text:>rest$} ", low + bits - 1, rest = width - 2);
        border += &format!("{:-<width$}+", "");
        names += &format!("{name:^width$}|");
        sizes += &format!("{size:^width$}|");
    }
    format!("{}\n{border}\n{names}\n{sizes}\n{border}\n", positions.trim_end())
}

/// `1,234,567`. A rate can pass 64 bits, which indicatif's `HumanCount` does not take.
fn grouped(number: impl Into<u128>) -> String {
    match number.into() {
        small @ ..1000 => small.to_string(),
        large => format!("{},{:03}", grouped(large / 1000), large % 1000),
    }
}
