//! A URL that lacks its namespace, or misspells it. A second namespace on the same nodes would repeat the first one's IDs.

use snowmint::{
    Generator,
    lease::{self, Store},
};
use store_tests::{
    Kind, fresh_namespace,
    optional::Optional,
    patiently,
    servers::{Server, action, authority, new_database, password},
};

use super::one_node;

/// `url` is that of an empty database.
fn init_refuses_and_names_the_others(url: &str) {
    let open = |query: &str| snowmint_url::open(&format!("{url}{query}")).unwrap();
    lease::init(&open("?namespace=orders"), &one_node()).unwrap();
    let refusals =
        [Generator::builder().lease(open("")).unwrap_err(), lease::init(&open(""), &one_node()).unwrap_err()];
    for refusal in refusals {
        assert!(refusal.to_string().contains("orders"), "{refusal}");
    }
    lease::init(&open("?namespace=default"), &one_node()).unwrap();
    assert_eq!(lease::list(&open("")).unwrap().slots().len(), 1);
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn postgres() {
    init_refuses_and_names_the_others(&format!(
        "postgres://snowmint@{}/{}",
        Kind::Postgres.address(),
        new_database()
    ));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn mysql() {
    init_refuses_and_names_the_others(&super::mysql::new_database().1);
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn redis() {
    let server = Server::start("redis", "redis-forgotten");
    init_refuses_and_names_the_others(&format!("redis://{}", server.address()));
}

/// `open` reaches a store that has no namespace yet.
fn a_start_names_the_others(open: impl Fn(&str) -> Box<dyn Store>) {
    for name in ["orders", "orders-2", "users"] {
        lease::init(&open(name), &one_node()).unwrap();
    }
    let mut others = open("orders-2").other_namespaces(patiently()).unwrap();
    others.sort();
    assert_eq!(others, ["orders", "users"]);
    let refusal = Generator::builder().lease(open("odrers")).unwrap_err();
    assert!(refusal.to_string().contains("orders"), "{refusal}");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn etcd() {
    let server = Server::start("etcd", "etcd-misspelt");
    a_start_names_the_others(|name| Kind::Etcd.open(&Kind::Etcd.url(server.address(), name)));

    // This user may read its own keys and no others.
    let (login, server) = (format!("app:{}", password()), Kind::Etcd.secure_address());
    let url = Kind::Etcd.secure_url(&login, &server, &fresh_namespace(), &authority("ca"));
    assert_eq!(Kind::Etcd.open(&url).other_namespaces(patiently()), Ok(Vec::new()));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn kubernetes() {
    let kubectl = |command: &str| action("kubectl", &command.split(' ').collect::<Vec<_>>());
    kubectl("create namespace misspelt");
    kubectl("-n misspelt create role leases --resource leases --verb get,list,create,update");
    kubectl("-n misspelt create rolebinding leases --role leases --serviceaccount shop:orders");
    a_start_names_the_others(|name| Optional::KubernetesUrl.open(&format!("k8s://misspelt/{name}")));
}
