//! The arguments of `mint`, `layout` and `lease`.

use std::{ops::RangeInclusive, time::Duration};

use clap::{Args, Subcommand};
use snowmint::Layout;

use super::LAYOUT_HELP;
use crate::{format::Format, sql::Database, values};

#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  snowmint mint --node 35
  snowmint mint --node datacenter=1,worker=3 -n 1000000 --format base32
  snowmint mint --node 8-15 -n 100000000
  snowmint mint --lease file:/var/lib/snowmint -n 5")]
pub struct Mint {
    /// A number, fields such as datacenter=1,worker=3, or an aligned block such as 8-15, which mints
    /// 8 times as many IDs a tick. No other running process may use it. With --lease, the one to wait for
    #[arg(long, env = "SNOWMINT_NODE", allow_negative_numbers = true)]
    pub node: Option<String>,
    /// Lease a node from this store, and release it at the end
    #[arg(long, value_name = "URL", env = "SNOWMINT_LEASE", hide_env_values = true)]
    pub lease: Option<String>,
    /// How far ahead the lease reserves time [default: 30s, or 3s on files]
    #[arg(long, value_name = "DURATION", env = "SNOWMINT_LEASE_WINDOW", value_parser = values::duration)]
    pub lease_window: Option<Duration>,
    /// The most that holders' clocks differ, which matters if the store loses writes [default: 5s]
    #[arg(long, value_name = "DURATION", env = "SNOWMINT_LEASE_SKEW", value_parser = values::duration)]
    pub lease_skew: Option<Duration>,
    /// How long to wait for a free node [default: the window and a third]
    #[arg(long, value_name = "DURATION", env = "SNOWMINT_LEASE_WAIT", value_parser = values::duration)]
    pub lease_wait: Option<Duration>,
    /// How many IDs
    #[arg(short = 'n', long, default_value_t = 1, allow_negative_numbers = true, value_parser = values::count)]
    pub count: u64,
    #[arg(long, env = "SNOWMINT_LAYOUT", help = format!("{LAYOUT_HELP} [default: default, or the lease namespace's]"))]
    pub layout: Option<Layout>,
    /// How to write the IDs
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub format: Format,
    /// When a tick is used up, borrow ticks this far ahead instead of waiting, such as 20ms.
    /// With a fixed node, starting takes that much longer
    #[arg(long, value_name = "DURATION", env = "SNOWMINT_MAX_LEAD", value_parser = values::duration)]
    pub max_lead: Option<Duration>,
}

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
    #[arg(help = LAYOUT_HELP, env = "SNOWMINT_LAYOUT", default_value = "default")]
    pub layout: Layout,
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
        #[arg(long, help = LAYOUT_HELP, env = "SNOWMINT_LAYOUT", default_value = "default")]
        layout: Layout,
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
    /// k8s://KUBE_NAMESPACE/NAMESPACE
    #[arg(env = "SNOWMINT_LEASE", hide_env_values = true)]
    pub url: String,
}
