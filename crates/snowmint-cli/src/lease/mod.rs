//! `snowmint lease`

mod assign;
mod listing;

use std::io::{self, Write};

use snowmint::lease::{self, Growth, Namespace, Store};

use crate::{
    args::{Lease, Nodes, StoreUrl},
    failure::Failure,
    settings, stores,
};

pub fn run(command: &Lease) -> Result<(), Failure> {
    match command {
        Lease::Init { store, layout, nodes, max_window, block, first_time } => {
            let mut namespace = Namespace::new(
                settings::read(&[("--layout", layout.as_deref())])?.layout().unwrap_or_default(),
            );
            namespace = match nodes {
                Some(Nodes::Range(nodes)) => namespace.nodes(nodes.clone()),
                Some(Nodes::Region(fields)) => namespace.region(&borrowed(fields)),
                None => namespace,
            };
            if let Some(max_window) = max_window {
                namespace = namespace.max_window(*max_window);
            }
            if let Some(block) = block {
                namespace = namespace.block(*block);
            }
            let (store, _) = open(store)?;
            let init = if *first_time { lease::init_first_time } else { lease::init };
            init(&store, &namespace)?;
            report(&store)
        }
        Lease::Assign { store, node, label } => {
            let (store, url) = open(store)?;
            assign::run(&store, &url, node, label)
        }
        Lease::Grow { nodes: None, max_window: None, .. } => {
            Err(Failure::usage("say what should grow: give --nodes, --max-window or both"))
        }
        Lease::Grow { store, nodes, max_window } => {
            let mut growth = match nodes {
                Some(Nodes::Range(nodes)) => Growth::new().nodes(nodes.clone()),
                Some(Nodes::Region(fields)) => Growth::new().region(&borrowed(fields)),
                None => Growth::new(),
            };
            if let Some(max_window) = max_window {
                growth = growth.max_window(*max_window);
            }
            let (store, url) = open(store)?;
            lease::grow(&store, &growth).map_err(stores::failure_at(&url))?;
            report(&store)
        }
        Lease::List { store, json } => {
            let (store, url) = open(store)?;
            listing::list(&lease::list(&store).map_err(stores::failure_at(&url))?, *json)
        }
        Lease::Fence { store, skew } => {
            let (store, url) = open(store)?;
            let until = lease::fence(&store, *skew).map_err(stores::failure_at(&url))?;
            Ok(writeln!(io::stdout(), "fenced: minting resumes at {until}")?)
        }
    }
}

/// The store, and the URL that was given for it or else found in the environment.
fn open(given: &StoreUrl) -> Result<(Box<dyn Store>, String), Failure> {
    let url = settings::lease_url(given.url.as_deref())?;
    Ok((stores::open(&url)?, url))
}

fn borrowed(fields: &[(String, u64)]) -> Vec<(&str, u64)> {
    fields.iter().map(|(name, value)| (name.as_str(), *value)).collect()
}

/// Shows the namespace after a change.
fn report(store: &dyn Store) -> Result<(), Failure> {
    let listing = lease::list(store)?;
    listing::summarise(&listing, &mut io::stdout())?;
    listing::warn_if_closed(&listing);
    Ok(())
}
