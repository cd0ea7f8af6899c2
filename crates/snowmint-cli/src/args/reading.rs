//! The arguments of the commands that work on IDs and times that exist already.

use std::path::PathBuf;

use clap::Args;
use jiff::tz::TimeZone;
use snowmint::{Layout, public::Prefix};

use super::{LAYOUT_HELP, TAG_HELP};
use crate::{format::Format, times, values};

const ZONE_OF_INPUT_HELP: &str =
    "The zone of times without an offset: a name such as Europe/Berlin, an offset, or local [default: UTC]";

const ZONE_OF_OUTPUT_HELP: &str =
    "Show times in this zone: a name such as Europe/Berlin, an offset such as +02:00, or local";

#[derive(Debug, Args)]
#[command(after_help = "\
Links to X, Discord, Instagram, Threads, Mastodon, TikTok and LinkedIn choose their layout. They are
never fetched.

Examples:
  snowmint decode --layout discord 175928847299117063
  snowmint decode --guess 175928847299117063
  snowmint decode --zone local https://x.com/example/status/1874244142494650368
  snowmint decode --json < ids.txt
  snowmint decode --layout twitter --file tweets.csv --column id --csv > dated.csv
  snowmint decode --layout twitter --file tweets.js --column tweet.id_str")]
pub struct Decode {
    #[arg(long, help = format!("{LAYOUT_HELP} [default: a link's own, SNOWMINT_LAYOUT, or default]"))]
    pub layout: Option<Layout>,
    /// List the presets in which each ID has a plausible time
    #[arg(long, conflicts_with = "csv")]
    pub guess: bool,
    #[arg(long, help = ZONE_OF_OUTPUT_HELP, value_parser = times::zone, allow_hyphen_values = true)]
    pub zone: Option<TimeZone>,
    /// Print one JSON object a line, with the ID in decimal
    #[arg(long)]
    pub json: bool,
    /// Write the rows back, with time, node and sequence added
    #[arg(long, conflicts_with = "json")]
    pub csv: bool,
    /// With --csv, do not put a ' before cells that a spreadsheet would run as formulas
    #[arg(long, requires = "csv")]
    pub verbatim: bool,
    #[command(flatten)]
    pub ids: Ids,
}

#[derive(Debug, Args)]
#[command(after_help = "\
Reads what decode reads, in any order. The exit code is 1 if there are duplicates or bad values.

Examples:
  snowmint audit < ids.txt
  psql -Atc 'SELECT id FROM orders' | snowmint audit --layout twitter
  snowmint audit --file events.jsonl --column order.id --json")]
pub struct Audit {
    #[arg(long, help = format!("{LAYOUT_HELP} [default: a link's own, SNOWMINT_LAYOUT, or default]"))]
    pub layout: Option<Layout>,
    #[arg(long, help = ZONE_OF_OUTPUT_HELP, value_parser = times::zone, allow_hyphen_values = true)]
    pub zone: Option<TimeZone>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub ids: Ids,
}

#[derive(Debug, Args)]
#[command(after_help = "\
The keys come from SNOWMINT_PUBLIC_KEYS, and the first one writes. With that variable set, decode and
audit read public IDs. With --column, a table's rows are written back with the column public_id added.

Examples:
  snowmint public --prefix ord 396492162121940992
  snowmint public --prefix usr --file users.csv --column id")]
pub struct Public {
    /// The kind of thing: 1 to 8 of a-z and 0-9
    #[arg(long)]
    pub prefix: Prefix,
    #[command(flatten)]
    pub ids: Ids,
}

/// Where IDs come from, and how they are written.
#[derive(Debug, Args)]
pub struct Ids {
    /// How the IDs are written
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub format: Format,
    /// Text that stands before each ID, such as ID_
    #[arg(long, value_name = "TEXT")]
    pub strip_prefix: Option<String>,
    #[command(flatten)]
    pub source: Source,
    /// The IDs, which decode and audit also find in links, mentions and shortcodes. Without any, read --file or standard input
    #[arg(value_name = "ID", allow_negative_numbers = true, conflicts_with_all = ["file", "column"])]
    pub arguments: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Source {
    /// Read this file instead of standard input, which - also names
    #[arg(long)]
    pub file: Option<PathBuf>,
    /// A column of CSV or TSV, by its name or its number counted from 1, or a path in JSON, such as
    /// messages.author.id. Without it, one value a line
    #[arg(long)]
    pub column: Option<String>,
    /// What separates the columns [default: a comma, semicolon, tab or |, as the first rows suggest]
    #[arg(long, value_name = "CHARACTER", value_parser = values::delimiter, requires = "column")]
    pub delimiter: Option<u8>,
    /// Quotes in the file are plain text, and never enclose a cell
    #[arg(long, requires = "column")]
    pub no_quotes: bool,
}

#[derive(Debug, Args)]
#[command(after_help = "\
A time is RFC 3339, the same with a space for the T, a date, Unix milliseconds, or now.

Examples:
  snowmint bounds 2025-01-01 now
  snowmint bounds --half-open 2025-01-01 2025-02-01
  snowmint bounds --layout twitter '2022-06-28 16:07:40.105'")]
pub struct Bounds {
    #[arg(long, help = format!("{LAYOUT_HELP} [default: SNOWMINT_LAYOUT, or default]"))]
    pub layout: Option<Layout>,
    /// End with the first ID of TO's tick, for id < END and PARTITION ... FROM ... TO
    #[arg(long)]
    pub half_open: bool,
    #[arg(long, help = ZONE_OF_INPUT_HELP, value_parser = times::zone, allow_hyphen_values = true)]
    pub zone: Option<TimeZone>,
    /// The start of the range
    pub from: String,
    /// The end, which is left out. Without it, the range is FROM's tick
    pub to: Option<String>,
}

#[derive(Debug, Args)]
#[command(after_help = "\
Reads times in any order, and prints an ID for each. With --column, writes the rows back with
the column snowmint_id added. The same input always gives the same IDs.

Examples:
  snowmint lease assign \"$SNOWMINT_LEASE\" --node 1023 --label backfill   # first, if nodes are leased
  snowmint backfill --node 1023 --column created_at < orders.csv")]
pub struct Backfill {
    /// A node that is set aside: no generator or other backfill may ever use it, and no lease, so take it
    /// out of a namespace with `lease assign`
    #[arg(long, allow_negative_numbers = true)]
    pub node: String,
    #[arg(long, help = format!("{LAYOUT_HELP} [default: SNOWMINT_LAYOUT, or default]"))]
    pub layout: Option<String>,
    #[arg(long, help = TAG_HELP, allow_negative_numbers = true, value_parser = values::count)]
    pub tag: Option<u64>,
    /// How to write the IDs
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub format: Format,
    #[arg(long, help = ZONE_OF_INPUT_HELP, value_parser = times::zone, allow_hyphen_values = true)]
    pub zone: Option<TimeZone>,
    /// Read times by a strptime pattern, such as '%d/%m/%Y %H:%M', or %s for Unix seconds
    #[arg(long, value_name = "PATTERN", value_parser = times::pattern)]
    pub time_format: Option<String>,
    #[command(flatten)]
    pub source: Source,
}
