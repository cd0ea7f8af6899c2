//! The manifests of docs/deploy.md. The cluster has no nodes, so this test stands in for the pods' processes.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::Pod;
use kube::{Api, Client, api::ListParams};
use snowmint::{
    Config, Generator, Layout,
    lease::{self, Namespace},
};
use store_tests::{
    optional::{Optional, RUNTIME, kubernetes_client},
    servers::{action, setting},
    wait_until,
};

const MANIFESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy/kubernetes");
const REPLICAS: usize = 3;

fn await_pods(client: &Client, app: &str) -> Vec<Pod> {
    let (pods, of_app) =
        (Api::<Pod>::namespaced(client.clone(), "shop"), ListParams::default().labels(&format!("app={app}")));
    let list = || RUNTIME.block_on(pods.list(&of_app)).unwrap().items;
    wait_until("the controllers make the pods", || list().len() == REPLICAS);
    list()
}

/// The container's variables, filled in as the kubelet does it.
fn environment(pod: &Pod) -> Vec<(String, String)> {
    let mut variables: Vec<(String, String)> = Vec::new();
    for variable in pod.spec.as_ref().unwrap().containers[0].env.iter().flatten() {
        let value = match &variable.value_from {
            Some(source) => field(pod, &source.field_ref.as_ref().unwrap().field_path),
            None => variables.iter().fold(variable.value.clone().unwrap(), |text, (name, value)| {
                text.replace(&format!("$({name})"), value)
            }),
        };
        variables.push((variable.name.clone(), value));
    }
    variables
}

fn field(pod: &Pod, path: &str) -> String {
    if path == "metadata.namespace" {
        return pod.metadata.namespace.clone().unwrap();
    }
    let label = path.strip_prefix("metadata.labels['").and_then(|rest| rest.strip_suffix("']")).unwrap();
    pod.metadata.labels.as_ref().unwrap()[label].clone()
}

fn start(pod: &Pod) -> Generator {
    let config = Config::default().with_vars(environment(pod)).unwrap();
    config.build_with(|url| Ok::<_, String>(Optional::KubernetesUrl.open(url))).unwrap()
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn the_kubernetes_pods_of_both_manifests_get_distinct_nodes() {
    action("kubectl", &["-n", "shop", "apply", "--validate=strict", "-f", MANIFESTS]);
    action("new_kubernetes_controllers", &[]);
    let admin = RUNTIME.block_on(async { kubernetes_client("admin", &setting("KUBERNETES")) });
    let (orders, invoices) = (await_pods(&admin, "orders"), await_pods(&admin, "invoices"));
    action("kill", &["kubernetes-controllers"]);
    // The run's KUBECONFIG has this account's token.
    assert_eq!(orders[0].spec.as_ref().unwrap().service_account_name.as_deref(), Some("orders"));

    let store = Optional::KubernetesUrl.open("k8s://shop/orders");
    lease::init(&store, &Namespace::new(Layout::DEFAULT).nodes(0..=63)).unwrap();
    let generators: Vec<Generator> = orders.iter().chain(&invoices).map(start).collect();
    let node = |ids: &Generator| Layout::DEFAULT.decode(ids.next_id().unwrap()).unwrap().node();
    let nodes: BTreeSet<u64> = generators.iter().map(node).collect();
    assert_eq!(nodes.range(..64).count(), REPLICAS);
    assert!(nodes.range(64..).eq(&[512, 513, 514]), "{nodes:?}");
}
