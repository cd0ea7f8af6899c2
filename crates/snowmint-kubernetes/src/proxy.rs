//! Whether to reach the cluster through a proxy.
//!
//! kube compares `NO_PROXY` with the proxy's URL instead of the cluster's, so its own choice is replaced.

use std::env;

use http::Uri;
use hyper_util::client::proxy::matcher::Matcher;
use kube::config::Kubeconfig;
use snowmint::lease::StoreError;
use snowmint_net::Endpoint;

/// As in kubectl, the file's `proxy-url` is always used, and `HTTPS_PROXY` unless `NO_PROXY` names the cluster.
pub(crate) fn choose(file: &Kubeconfig, cluster: &Endpoint) -> Result<Option<Uri>, StoreError> {
    let proxy = named_in(file).or_else(|| variable("HTTPS_PROXY").filter(|_| !is_exempt(cluster)));
    // The URL may hold a password, so it is not shown.
    proxy.map(|url| url.parse().map_err(|_| StoreError::fatal("the proxy's URL is malformed"))).transpose()
}

fn named_in(file: &Kubeconfig) -> Option<String> {
    let context =
        file.contexts.iter().find(|context| Some(&context.name) == file.current_context.as_ref())?;
    let name = &context.context.as_ref()?.cluster;
    let cluster = file.clusters.iter().find(|cluster| cluster.name == *name)?.cluster.as_ref()?;
    cluster.proxy_url.clone().filter(|url| !url.is_empty())
}

fn is_exempt(cluster: &Endpoint) -> bool {
    let (list, with_port) = (variable("NO_PROXY").unwrap_or_default(), format!(":{}", cluster.port));
    // The matcher knows curl's forms. kubectl also takes `HOST:PORT` and `*.DOMAIN`, and `*` for an address.
    let entries = list.split(',').map(|entry| match entry.trim() {
        "*" => cluster.host.as_str(),
        entry => entry.trim_end_matches(&with_port).trim_start_matches('*').trim_matches(['[', ']']),
    });
    let matcher = Matcher::builder().all("http://proxy").no(entries.collect::<Vec<_>>().join(",")).build();
    format!("https://{cluster}").parse().is_ok_and(|url| matcher.intercept(&url).is_none())
}

/// In upper or lower case.
fn variable(name: &str) -> Option<String> {
    [name, &name.to_lowercase()]
        .into_iter()
        .find_map(|name| env::var(name).ok().filter(|text| !text.is_empty()))
}
