//! The arguments of `mint`.

use clap::Args;

use super::{LAYOUT_HELP, TAG_HELP};
use crate::{format::Format, values};

// The settings stay text here, since `Config` reads them.
#[derive(Debug, Args)]
#[command(after_help = "\
Settings may also come from variables, as for a service: SNOWMINT_NODE, SNOWMINT_LAYOUT,
SNOWMINT_MAX_LEAD, SNOWMINT_LEASE, SNOWMINT_LEASE_WINDOW, SNOWMINT_LEASE_SKEW, SNOWMINT_LEASE_WAIT
and the others of the library's Config. A flag wins over its variable.

Examples:
  snowmint mint --node 35
  snowmint mint --node datacenter=1,worker=3 -n 1000000 --format base32
  snowmint mint --node 8-15 -n 100000000
  snowmint mint --lease file:/var/lib/snowmint -n 5")]
pub struct Mint {
    /// A number, fields such as datacenter=1,worker=3, or an aligned block such as 8-15, which mints
    /// 8 times as many IDs a tick. No other process or lease may use it. With --lease, the one to wait for
    #[arg(long, allow_negative_numbers = true)]
    pub node: Option<String>,
    /// Lease a node from this store, and release it at the end
    #[arg(long, value_name = "URL")]
    pub lease: Option<String>,
    /// How far ahead the lease reserves time [default: 30s, or 3s on files]
    #[arg(long, value_name = "DURATION")]
    pub lease_window: Option<String>,
    /// The most that holders' clocks differ, which matters if the store loses writes [default: 5s, or 0 on files]
    #[arg(long, value_name = "DURATION")]
    pub lease_skew: Option<String>,
    /// How long to wait for a free node [default: the window and a third]
    #[arg(long, value_name = "DURATION")]
    pub lease_wait: Option<String>,
    /// How many IDs
    #[arg(short = 'n', long, default_value_t = 1, allow_negative_numbers = true, value_parser = values::count)]
    pub count: u64,
    #[arg(long, help = format!("{LAYOUT_HELP} [default: default, or the lease namespace's]"))]
    pub layout: Option<String>,
    #[arg(long, help = TAG_HELP, allow_negative_numbers = true, value_parser = values::count)]
    pub tag: Option<u64>,
    /// How to write the IDs
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub format: Format,
    /// When a tick is used up, borrow ticks this far ahead instead of waiting, such as 20ms.
    /// With a fixed node, starting takes that much longer
    #[arg(long, value_name = "DURATION")]
    pub max_lead: Option<String>,
}
