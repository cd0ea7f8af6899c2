//! The command line and its help.

mod leases;
mod minting;
mod reading;

use clap::{Parser, Subcommand};

pub use self::{leases::*, minting::*, reading::*};

const LAYOUT_HELP: &str = "A preset (default, twitter, discord, instagram, sonyflake, sonyflake-v2, mastodon, tsid, \
    js-safe, tiktok, linkedin) or fields such as time:41,node:10,seq:12; tick=, epoch= and tag= may follow";

const TAG_HELP: &str = "The value of the field that the layout names with tag=, such as a shard [default: 0]";

/// Mint and read unique, time-sortable 64-bit Snowflake IDs
#[derive(Debug, Parser)]
#[command(
    name = "snowmint",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  snowmint mint --node datacenter=1,worker=3 -n 5
  snowmint decode --layout discord 175928847299117063
  snowmint decode --file export.csv --column tweet_url --csv
  snowmint audit < ids.txt
  snowmint bounds 2025-01-01 2025-02-01

Exit codes: 0 done; 1 failed, or some input was bad; 2 wrong usage or settings."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Print new IDs, one a line
    Mint(Mint),
    /// Show the time, node and sequence of IDs, links and columns of files
    Decode(Decode),
    /// Find duplicates, future times and busy nodes in a file of IDs
    Audit(Audit),
    /// Write IDs in a form that is safe to show, such as ord_3HmWc08XpxQ6DzI8NRKjet
    Public(Public),
    /// Print the smallest and largest ID of a time range, for WHERE id BETWEEN
    Bounds(Bounds),
    /// Give old rows IDs that carry their own times
    Backfill(Backfill),
    /// Draw a layout's bits and state its limits, or print SQL that reads its IDs
    Layout(LayoutArgs),
    /// Create and inspect the store that leases node numbers
    #[command(subcommand)]
    Lease(Lease),
    /// Print a completion script for a shell
    #[command(after_help = "\
Examples:
  source <(snowmint completions bash)")]
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}
