//! PostgreSQL URLs as providers hand them out. The user `app` is let in only over TLS.

use std::{
    io::{Read, Write},
    net::TcpListener,
    thread,
    time::Instant,
};

use snowmint::lease::Store;
use store_tests::{
    Kind::Postgres,
    Link, PATIENCE, Proxy,
    child::with_environment,
    fresh_namespace, patiently,
    servers::{action, authority, password, setting, sql, state_file},
};

use super::{
    database::Database,
    security::{assert_refused, assert_writes},
};

fn open(url: &str) -> Box<dyn Store> {
    let separator = if url.contains('?') { '&' } else { '?' };
    Postgres.open(&format!("{url}{separator}namespace={}", fresh_namespace()))
}

fn as_app(host: &str, query: &str) -> Box<dyn Store> {
    open(&format!("postgresql://app:{}@{host}/secure?{query}", password()))
}

/// Whether the session of a store that logs in with `query` is encrypted. The server lets this user in either way.
fn is_encrypted(query: &str) -> bool {
    let name = fresh_namespace();
    let store =
        open(&format!("postgres://snowmint@{}/snowmint?application_name={name}&{query}", Postgres.address()));
    assert_writes(&store);
    let ask = format!(
        "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = '{name}'"
    );
    ["f", "t"].iter().position(|answer| *answer == sql("postgres", &ask)).expect("one session has the name")
        == 1
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn channel_binding_is_used_when_required() {
    with_environment(&[("SSL_CERT_FILE", &authority("ca"))], || {
        let query = "sslmode=require&channel_binding=require";
        assert_writes(&as_app(&Postgres.address(), query));
        // This user has no password, so there is nothing to bind.
        let unbound = open(&format!("postgres://snowmint@{}/snowmint?{query}", Postgres.address()));
        assert_refused(&unbound, "channel binding");
    });
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn without_an_sslmode_any_server_is_reached() {
    assert_writes(&as_app(&Postgres.address(), ""));
    assert_writes(&open(&format!("postgres://unencrypted@{}/secure", Postgres.address())));
    assert_writes(&open(&format!("postgres://snowmint:{}@{}/snowmint", password(), setting("PGBOUNCER"))));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn each_sslmode_starts_with_its_own_choice() {
    let modes = ["", "sslmode=prefer", "sslmode=no-verify", "sslmode=allow", "sslmode=disable"];
    assert_eq!(modes.map(is_encrypted), [true, true, true, false, false]);
    assert_writes(&as_app(&Postgres.address(), "sslmode=allow"));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_failed_check_is_no_reason_to_go_on_in_plain_text() {
    let query = format!("sslmode=prefer&sslrootcert={}", authority("other-ca"));
    assert_refused(
        &open(&format!("postgres://snowmint@{}/snowmint?{query}", Postgres.address())),
        "UnknownIssuer",
    );
    let wrong = open(&format!("postgres://app:wrong@{}/secure", Postgres.address()));
    assert_refused(&wrong, "password authentication failed");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn options_reach_the_server() {
    let database = Database::new();
    database.sql("CREATE SCHEMA ids AUTHORIZATION snowmint");
    let options = "options=-c%20search_path%3Dids";
    assert_writes(&open(&format!("postgres://snowmint@{}/{}?{options}", Postgres.address(), database.0)));
    assert_eq!(database.sql("SELECT count(*) FROM ids.snowmint_leases"), "1");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn connect_timeout_ends_the_wait_for_a_silent_server() {
    let silent = Proxy::dead_end(Link::Silent);
    let deadline = Instant::now() + 2 * PATIENCE;
    let error = as_app(silent.address(), "connect_timeout=1").get("key", deadline).unwrap_err();
    assert!(error.to_string().contains("timed out") && Instant::now() < deadline, "{error}");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn the_login_and_the_session_can_be_given_as_parameters() {
    for attributes in ["any", "read-write", "primary", "prefer-standby"] {
        let query =
            format!("user=app&password={}&dbname=secure&target_session_attrs={attributes}", password());
        assert_writes(&open(&format!("postgres://{}?{query}", Postgres.address())));
    }
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_value_cannot_add_a_parameter() {
    let url =
        format!("postgres://snowmint@{}/snowmint?application_name=a%5C'%20user='nobody", Postgres.address());
    let store = open(&url);
    assert_writes(&store);
    let ask = r"SELECT usename FROM pg_stat_activity WHERE application_name = 'a\'' user=''nobody'";
    assert_eq!(sql("postgres", ask), "snowmint");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_client_certificate_logs_in() {
    let url = format!("postgres://certified@{}/secure?sslrootcert={}", Postgres.address(), authority("ca"));
    assert_refused(&open(&url), "client certificate");
    assert_writes(&open(&format!(
        "{url}&sslcert={}&sslkey={}",
        state_file("client.pem"),
        state_file("client.key")
    )));
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_unix_socket_is_reached() {
    let (folder, address) = (setting("POSTGRES_SOCKET"), Postgres.address());
    let (_, port) = address.split_once(':').unwrap();
    with_environment(&[("PGUSER", "snowmint"), ("PGPORT", port), ("PGSSLMODE", "verify-full")], || {
        assert_writes(&open(&format!("postgresql:///snowmint?host={folder}")));
        assert_writes(&open(&format!("postgresql://{}:{port}/snowmint", folder.replace('/', "%2F"))));
    });
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn parameters_for_the_applications_driver_are_ignored() {
    assert_writes(&as_app(&Postgres.address(), "statement-cache-capacity=0&pgbouncer=true&schema=public"));
}

#[test]
fn pgsslmode_keeps_the_password_from_a_server_without_tls() {
    with_environment(&[("PGSSLMODE", "no-verify"), ("PGPASSWORD", "hunter2")], refused_before_the_login);
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn pgsslmode_verify_full_keeps_it_too() {
    let variables =
        [("PGSSLMODE", "verify-full"), ("PGPASSWORD", "hunter2"), ("SSL_CERT_FILE", &authority("ca"))];
    with_environment(&variables, refused_before_the_login);
}

fn refused_before_the_login() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let store = open(&format!("postgres://app@{}/shop", listener.local_addr().unwrap()));
    let server = thread::spawn(move || {
        let (mut client, mut received) = (listener.accept().unwrap().0, vec![0; 8]);
        client.read_exact(&mut received).unwrap();
        client.write_all(b"N").unwrap();
        client.read_to_end(&mut received).unwrap();
        received
    });
    let error = store.get("key", patiently()).unwrap_err();
    assert!(!error.is_retryable() && error.to_string().contains("PGSSLMODE"), "{error:?}");
    let request_for_tls = [0, 0, 0, 8, 4, 210, 22, 47];
    assert_eq!(server.join().unwrap(), request_for_tls);
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn the_environment_cannot_weaken_a_url_that_names_an_authority() {
    with_environment(&[("PGSSLMODE", "disable")], || {
        assert!(is_encrypted(&format!("sslrootcert={}", authority("ca"))));
    });
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn verify_ca_checks_the_authority_but_not_the_name() {
    // The certificate is for 127.0.0.1.
    let proxy = Proxy::on("127.0.0.2", &Postgres.address());
    let signed_by =
        |name| as_app(proxy.address(), &format!("sslmode=verify-ca&sslrootcert={}", authority(name)));
    assert_writes(&signed_by("ca"));
    assert_refused(&signed_by("other-ca"), "UnknownIssuer");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn a_self_signed_server_is_refused_with_two_ways_out() {
    with_environment(&[("SSL_CERT_FILE", &authority("ca"))], || {
        let server = action("new_postgres", &["postgres-self-signed"]);
        assert_refused(&as_app(&server, "sslmode=require"), "sslrootcert=FILE");
        assert_refused(&as_app(&server, "sslmode=require"), "sslmode=no-verify");
        assert_refused(&as_app(&server, "ssl=true"), "sslmode=no-verify");
        assert_writes(&as_app(&server, "sslmode=no-verify"));
        let trusted = format!("sslmode=require&sslrootcert={}", authority("self-signed"));
        assert_writes(&as_app(&server, &trusted));
        assert_refused(&as_app(Proxy::on("127.0.0.2", &server).address(), &trusted), "not valid for name");
    });
}
