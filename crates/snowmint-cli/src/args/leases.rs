//! The arguments of `layout` and `lease`.

use std::{ops::RangeInclusive, time::Duration};

use clap::{Args, Subcommand};
use snowmint::Layout;

use super::LAYOUT_HELP;
use crate::{sql::Database, values};

#[derive(Debug, Args)]
#[command(
    override_usage = "snowmint layout [LAYOUT]\n       snowmint layout [LAYOUT] --sql <DATABASE> [--node <NODE>]",
    after_help = "\
Examples:
  snowmint layout sonyflake
  snowmint layout time:41,region:3,host:7,seq:12,epoch=2020-01-01
  snowmint layout default --sql postgres --node 1023 | psql"
)]
pub struct LayoutArgs {
    #[arg(help = format!("{LAYOUT_HELP} [default: SNOWMINT_LAYOUT, or default]"))]
    pub layout: Option<Layout>,
    /// Print snowmint_time(id), snowmint_node(id) and snowmint_first_id(time) for this database
    #[arg(long, value_name = "DATABASE", value_enum, ignore_case = true)]
    pub sql: Option<Database>,
    // Never from SNOWMINT_NODE, which is some process's own node.
    /// With --sql postgres, also print snowmint_next_id(), which mints as this node. Nothing else may use
    /// the node: see `snowmint lease assign`
    #[arg(long, requires = "sql", allow_negative_numbers = true)]
    pub node: Option<String>,
}

#[derive(Debug, Subcommand)]
#[allow(clippy::large_enum_variant, reason = "parsed once")]
#[command(after_help = "\
Examples:
  snowmint lease init file:/var/lib/snowmint --nodes 0-63
  snowmint lease list file:/var/lib/snowmint")]
pub enum Lease {
    /// Create a namespace. Safe to run again with the same settings
    #[command(after_help = "\
Examples:
  snowmint lease init file:/var/lib/snowmint
  snowmint lease init etcd://localhost:2379/orders --layout tsid --nodes 0-63
  snowmint lease init file:/var/lib/pipeline --block 8")]
    Init {
        #[command(flatten)]
        store: StoreUrl,
        #[arg(long, help = format!("{LAYOUT_HELP} [default: SNOWMINT_LAYOUT, or default]"))]
        layout: Option<String>,
        /// The node numbers to lease [default: the layout's, for up to 1,024 holders]
        #[arg(long, value_name = "A-B", value_parser = values::node_range)]
        nodes: Option<RangeInclusive<u64>>,
        /// The largest window that a holder may use [default: 60s, or 10 ticks if longer]
        #[arg(long, value_name = "DURATION", value_parser = values::duration)]
        max_window: Option<Duration>,
        /// Give each holder this many node numbers, a power of two [default: 1]
        #[arg(long, value_name = "COUNT", allow_negative_numbers = true, value_parser = values::count)]
        block: Option<u64>,
    },
    /// Add nodes to a namespace, or raise its largest window, while its holders run
    #[command(after_help = "\
Examples:
  snowmint lease grow file:/var/lib/snowmint --nodes 0-255
  snowmint lease grow etcd://localhost:2379/orders --max-window 5m")]
    Grow {
        #[command(flatten)]
        store: StoreUrl,
        /// The new range, which must include the present one. No fixed node may lie in it
        #[arg(long, value_name = "A-B", value_parser = values::node_range)]
        nodes: Option<RangeInclusive<u64>>,
        /// The new largest window
        #[arg(long, value_name = "DURATION", value_parser = values::duration)]
        max_window: Option<Duration>,
    },
    /// Show who holds which node
    #[command(after_help = "\
Examples:
  snowmint lease list file:/var/lib/snowmint --json")]
    List {
        #[command(flatten)]
        store: StoreUrl,
        /// Print one JSON object a line, for every node
        #[arg(long)]
        json: bool,
    },
    /// After restoring the store from a backup: stop all minting until forgotten leases have run out
    #[command(after_help = "\
Examples:
  snowmint lease fence file:/var/lib/snowmint --skew 10s")]
    Fence {
        #[command(flatten)]
        store: StoreUrl,
        /// The most that any holder's clock is ahead of this one
        #[arg(long, value_name = "DURATION", value_parser = values::duration, default_value = "5s")]
        skew: Duration,
    },
}

#[derive(Debug, Args)]
pub struct StoreUrl {
    /// file:DIR, etcd://HOST:PORT/NAMESPACE, zk://HOST:PORT/NAMESPACE or postgres://USER@HOST:PORT/DB.
    /// With their cargo features, also mysql://USER@HOST:PORT/DB, redis://HOST:PORT/DB and
    /// k8s://KUBE_NAMESPACE/NAMESPACE [default: SNOWMINT_LEASE]
    pub url: Option<String>,
}
