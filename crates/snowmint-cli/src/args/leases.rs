//! The arguments of `layout` and `lease`.

use std::{ops::RangeInclusive, str::FromStr, time::Duration};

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
    /// Print snowmint_time(id), snowmint_node(id), snowmint_tag(id) and snowmint_first_id(time) for this database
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
  snowmint lease init file:/var/lib/pipeline --block 8
  snowmint lease init etcd://localhost:2379/orders --layout time:41,region:2,host:8,seq:12 --nodes region=1")]
    Init {
        #[command(flatten)]
        store: StoreUrl,
        #[arg(long, help = format!("{LAYOUT_HELP} [default: SNOWMINT_LAYOUT, or default]"))]
        layout: Option<String>,
        /// The node numbers to lease: a range such as 0-63, or all with a leading field such as region=1
        /// [default: the layout's, for up to 1,024 holders]
        #[arg(long, value_name = "A-B")]
        nodes: Option<Nodes>,
        /// The largest window that a holder may use [default: 60s, or 10 ticks if longer]
        #[arg(long, value_name = "DURATION", value_parser = values::duration)]
        max_window: Option<Duration>,
        /// Give each holder this many node numbers, a power of two [default: 1]
        #[arg(long, value_name = "COUNT", allow_negative_numbers = true, value_parser = values::count)]
        block: Option<u64>,
        /// State that nothing has ever minted these IDs, so that holders on Redis start at once. Fails if the
        /// namespace exists. Never put it in a script: after a wipe it would let IDs repeat
        #[arg(long)]
        first_time: bool,
    },
    /// Take a node out of the pool for good, for a database or a backfill. Safe to run again
    #[command(after_help = "\
Examples:
  snowmint lease assign file:/var/lib/snowmint --node 1023 --label postgres")]
    Assign {
        #[command(flatten)]
        store: StoreUrl,
        // Never from SNOWMINT_NODE, which is some process's own node.
        /// A number, or fields such as datacenter=31,worker=31. It may lie outside the namespace's range
        #[arg(long, allow_negative_numbers = true)]
        node: String,
        /// What the node is for. Another label cannot have the same node
        #[arg(long, value_name = "TEXT")]
        label: String,
    },
    /// Add nodes to a namespace, or raise its largest window, while its holders run
    #[command(after_help = "\
Examples:
  snowmint lease grow file:/var/lib/snowmint --nodes 0-255
  snowmint lease grow etcd://localhost:2379/orders --max-window 5m")]
    Grow {
        #[command(flatten)]
        store: StoreUrl,
        /// The new range or region, which must include the present one. Nothing else may mint on the added
        /// nodes, unless they are assigned
        #[arg(long, value_name = "A-B")]
        nodes: Option<Nodes>,
        /// The new largest window
        #[arg(long, value_name = "DURATION", value_parser = values::duration)]
        max_window: Option<Duration>,
    },
    /// Show who holds which node, and since when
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
    /// After restoring the store from a backup: stop all minting until forgotten leases have run out.
    /// Make any lost assignment again first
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

#[derive(Clone, Debug)]
pub enum Nodes {
    Range(RangeInclusive<u64>),
    /// Values of the leading node fields.
    Region(Vec<(String, u64)>),
}

impl FromStr for Nodes {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let field = |item: &str| {
            let (name, value) = item.split_once('=')?;
            Some((name.trim().to_owned(), value.trim().parse().ok()?))
        };
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match (first.trim().parse(), last.trim().parse()) {
            (Ok(first), Ok(last)) => Some(Self::Range(first..=last)),
            _ => text.split(',').map(field).collect::<Option<_>>().map(Self::Region),
        }
        .ok_or("give the first and last node number, such as 0-63, or a leading field, such as region=1")
    }
}
