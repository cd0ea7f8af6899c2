//! The arguments of `decode`, `bounds` and `backfill`, which work on IDs and times that exist already.

use std::path::PathBuf;

use clap::Args;
use jiff::tz::TimeZone;
use snowmint::Layout;

use super::LAYOUT_HELP;
use crate::{format::Format, times, values};

const ZONE_OF_INPUT_HELP: &str =
    "The zone of times without an offset: a name such as Europe/Berlin, an offset, or local [default: UTC]";

#[derive(Debug, Args)]
#[command(after_help = "\
Links to X, Discord, Instagram, Mastodon, TikTok and LinkedIn choose their layout. They are never fetched.

Examples:
  snowmint decode --layout discord 175928847299117063
  snowmint decode --guess 175928847299117063
  snowmint decode --zone local https://x.com/example/status/1874244142494650368
  snowmint decode --json < ids.txt
  snowmint decode --layout twitter --file tweets.csv --column id --csv > dated.csv")]
pub struct Decode {
    #[arg(long, env = "SNOWMINT_LAYOUT", help = format!("{LAYOUT_HELP} [default: a link's own, or default]"))]
    pub layout: Option<Layout>,
    /// A link yields to the flag, but not to the environment.
    #[arg(skip)]
    pub is_layout_from_flag: bool,
    /// List the presets in which each ID has a plausible time
    #[arg(long, conflicts_with = "csv")]
    pub guess: bool,
    /// How the IDs are written
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub format: Format,
    /// Show times in this zone: a name such as Europe/Berlin, an offset such as +02:00, or local
    #[arg(long, value_parser = times::zone, allow_hyphen_values = true)]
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
    pub source: Source,
    /// IDs, links, mentions or shortcodes. Without any, read --file or standard input
    #[arg(value_name = "ID", allow_negative_numbers = true, conflicts_with_all = ["file", "column"])]
    pub ids: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Source {
    /// Read this file instead of standard input, which - also names
    #[arg(long)]
    pub file: Option<PathBuf>,
    /// Read this column of CSV or TSV: its name, or its number counted from 1. Without it, one value a line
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
    #[arg(long, help = LAYOUT_HELP, env = "SNOWMINT_LAYOUT", default_value = "default")]
    pub layout: Layout,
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
  snowmint backfill --node 1023 < times.txt
  snowmint backfill --layout default,epoch=2015-01-01 --node 1023 --column created_at < orders.csv")]
pub struct Backfill {
    /// A node that is set aside: no generator, lease or other backfill may ever use it
    #[arg(long, allow_negative_numbers = true)]
    pub node: String,
    #[arg(long, help = LAYOUT_HELP, env = "SNOWMINT_LAYOUT", default_value = "default")]
    pub layout: Layout,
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
