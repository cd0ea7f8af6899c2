//! Taking over from another generator without a repeat or a step back: keep its layout, stop it, and start
//! after the largest ID that it stored.
//!
//! ```sh
//! cargo run -p integration-tests --example takeover
//! ```

use std::error::Error;

use snowmint::{Generator, Id, Layout};

fn main() -> Result<(), Box<dyn Error>> {
    // The old generator: the snowflake_me crate with its defaults.
    let old =
        snowflake_me::Snowflake::builder().data_center_id(&|| Ok(1)).machine_id(&|| Ok(3)).finalize()?;
    let stored: Vec<Id> = old.next_ids(10_000)?.into_iter().map(|id| id.as_u64().into()).collect();
    drop(old);

    // In a real system: SELECT max(id), once every old generator has stopped.
    let last = stored.into_iter().max().ok_or("nothing is stored")?;
    // Check the layout first: a recent ID must decode to a recent time and to the node that you expect.
    let layout: Layout = "time:41,datacenter:5,machine:5,seq:12,epoch=2022-01-01".parse()?;
    let parts = layout.decode(last)?;
    println!("old: {last} at {}, node {}", parts.time(), parts.node());

    let node = layout.node(&[("datacenter", 1), ("machine", 3)])?;
    let ids = Generator::builder().layout(layout).after(last).build(node)?;
    let first = ids.next_id()?;
    println!("new: {first} at {}, node {node}", layout.decode(first)?.time());
    assert!(first > last && parts.node() == node);
    Ok(())
}
