//! Flags and `SNOWMINT_*` variables, both read by `Config`, so that they mean here what they mean to a service.

use std::{env, ffi::OsString, iter, ops::RangeInclusive};

use snowmint::{Config, Layout};

use crate::failure::Failure;

/// A flag such as `--max-lead`, and its value if it was given.
pub type Flag<'a> = (&'static str, Option<&'a str>);

/// Every variable and these flags. A flag wins, and its variable is then not read.
pub fn read(flags: &[Flag<'_>]) -> Result<Config, Failure> {
    with_flags(env::vars_os(), flags)
}

/// For commands that make no IDs, to which no other setting matters.
pub fn layout(flag: Option<Layout>) -> Result<Option<Layout>, Failure> {
    if flag.is_some() { Ok(flag) } else { Ok(only("--layout")?.layout()) }
}

/// A `--node` that names one node for a backfill or a database. It never comes from the environment.
pub fn one_node(text: &str, layout: &Layout) -> Result<u64, Failure> {
    match nodes(text, layout)?.into_inner() {
        (node, last) if node == last => Ok(node),
        (first, last) => {
            Err(Failure::usage(format_args!("--node must be one node, not the block {first}-{last}")))
        }
    }
}

/// `35`, `8-15` or `datacenter=1,worker=3`.
pub fn nodes(text: &str, layout: &Layout) -> Result<RangeInclusive<u64>, Failure> {
    let config =
        with_flags(iter::empty(), &[("--layout", Some(&layout.to_string())), ("--node", Some(text))])?;
    Ok(config.nodes()?.expect("the flag sets it"))
}

/// The store of a `lease` command.
pub fn lease_url(argument: Option<&str>) -> Result<String, Failure> {
    let url = match argument {
        Some(url) => Some(url.into()),
        None => only("--lease")?.lease_url().map(String::from),
    };
    url.ok_or_else(|| Failure::usage("give the store's URL, or set SNOWMINT_LEASE"))
}

/// The variable of this flag, and no other.
fn only(flag: &str) -> Result<Config, Failure> {
    with_flags(env::vars_os().filter(|(name, _)| *name == *variable(flag)), &[])
}

fn with_flags(
    vars: impl Iterator<Item = (OsString, OsString)>,
    flags: &[Flag<'_>],
) -> Result<Config, Failure> {
    let given = || flags.iter().filter_map(|(flag, value)| Some((*flag, variable(flag), (*value)?)));
    let vars = vars.filter(|(name, _)| given().all(|(_, own, _)| *name != *own));
    given().try_fold(Config::default().with_vars(vars)?, |config, (flag, name, value)| {
        // `Config` takes an empty value for a missing one, which a flag never means.
        if value.trim().is_empty() {
            return Err(Failure::usage(format_args!("{flag} is empty")));
        }
        config
            .with_vars([(&name, value)])
            .map_err(|error| Failure::usage(error.to_string().replacen(&name, flag, 1)))
    })
}

fn variable(flag: &str) -> String {
    format!("SNOWMINT_{}", flag.trim_start_matches('-').replace('-', "_").to_uppercase())
}
