//! TLS and passwords. The user `app` has the least privileges.

use std::{fs, sync::Mutex, thread};

use snowmint::lease::{Store, conformance};
use store_tests::{
    Kind, Link, Proxy,
    child::with_environment,
    fresh_namespace, patiently,
    servers::{action, authority, password, setting, state_file},
};

fn login() -> String {
    format!("app:{}", password())
}

fn open(kind: Kind, login: &str, namespace: &str) -> Box<dyn Store> {
    kind.open(&kind.secure_url(login, &kind.secure_address(), namespace, &authority("ca")))
}

#[track_caller]
pub fn assert_writes(store: &dyn Store) {
    assert_eq!(store.compare_and_swap("key", None, b"value", patiently()), Ok(true));
}

#[track_caller]
pub fn assert_refused(store: &dyn Store, cause: &str) {
    let error = store.get("key", patiently()).unwrap_err();
    let message = error.to_string();
    assert!(!error.is_retryable() && message.contains(cause) && !message.contains(&password()), "{error:?}");
}

fn conforms_over_tls_with_a_password(kind: Kind) {
    let namespace = fresh_namespace();
    conformance::check(|| open(kind, &login(), &namespace)).unwrap();
}
on_each_server!(conforms_over_tls_with_a_password);

fn the_least_privileges_are_enough_to_learn_the_history(kind: Kind) {
    let store = open(kind, &login(), &fresh_namespace());
    assert!(matches!(store.swap_with_history("key", None, b"", patiently()), Ok((true, Some(_)))));
}
on_each_server!(the_least_privileges_are_enough_to_learn_the_history);

fn plain_text_to_a_server_that_wants_tls_says_so(kind: Kind) {
    let url = kind.secure_url(&login(), &kind.secure_address(), "x", "");
    let url = url.replace("?ca=", "").replace("sslrootcert=", "sslmode=disable");
    let error = kind.open(&url).get("key", patiently()).unwrap_err().to_string();
    assert!(error.contains("expects TLS") || error.contains("accepts only TLS"), "{error}");
}
on_each_server!(plain_text_to_a_server_that_wants_tls_says_so);

fn tls_to_a_server_without_it_says_so(kind: Kind) {
    let server = if kind == Kind::Postgres { setting("PGBOUNCER") } else { kind.address() };
    let url = kind.secure_url(&login(), &server, "x", &authority("ca"));
    let error = kind.open(&url).get("key", patiently()).unwrap_err().to_string();
    assert!(error.contains("asks for TLS") || error.contains("does not support TLS"), "{error}");
}
on_each_server!(tls_to_a_server_without_it_says_so);

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn etcd_takes_a_client_certificate() {
    let url = format!("etcd://{}/x?ca={}", action("new_etcd", &["etcd-certified"]), authority("ca"));
    let with = |certificate: &str, key: &str| {
        format!("{url}&cert={}&key={}", state_file(certificate), state_file(key))
    };
    assert_writes(&Kind::Etcd.open(&with("client.pem", "client.key")));
    let error = Kind::Etcd.open(&url).get("key", patiently()).unwrap_err();
    assert!(error.to_string().contains("client certificate"), "{error}");

    for (key, cause) in [("server.key", "cannot use the key"), ("client.pem", "no PEM private key")] {
        let error = Kind::Etcd.open_with_debug(&with("client.pem", key)).err().unwrap();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn certificates_and_keys_may_be_saved_on_windows() {
    let [ca, certificate, key] = ["ca.pem", "client.pem", "client.key"].map(|name| {
        let (text, copy) =
            (fs::read_to_string(state_file(name)).unwrap(), state_file(&format!("windows-{name}")));
        fs::write(&copy, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
        copy
    });
    let url = Kind::Postgres.secure_url("certified", &Kind::Postgres.address(), &fresh_namespace(), &ca);
    assert_writes(&Kind::Postgres.open(&format!("{url}&sslcert={certificate}&sslkey={key}")));
}

fn a_url_may_end_with_a_line_break(kind: Kind) {
    let url = kind.secure_url(&login(), &kind.secure_address(), &fresh_namespace(), &authority("ca"));
    assert_writes(&kind.open(&format!("{url}\r\n")));
}
on_each_server!(a_url_may_end_with_a_line_break);

fn logs_in_again_after_a_cut(kind: Kind) {
    let proxy = Proxy::to(&kind.secure_address());
    let store = kind.open(&kind.secure_url(&login(), proxy.address(), &fresh_namespace(), &authority("ca")));
    assert_writes(&store);
    proxy.cut_until_noticed(&store);
    proxy.set(Link::Open);
    assert_eq!(store.get("key", patiently()), Ok(Some(b"value".to_vec())));
}
on_each_server!(logs_in_again_after_a_cut);

fn a_wrong_password_is_fatal(kind: Kind) {
    let namespace = fresh_namespace();
    assert_writes(&open(kind, &login(), &namespace));
    assert_refused(&open(kind, &format!("{}-not", login()), &namespace), "password");
}
on_each_server!(a_wrong_password_is_fatal);

fn a_certificate_from_another_authority_is_fatal(kind: Kind) {
    let url = kind.secure_url(&login(), &kind.secure_address(), "x", &authority("other-ca"));
    assert_refused(&kind.open(&url), "UnknownIssuer");
}
on_each_server!(a_certificate_from_another_authority_is_fatal);

fn a_certificate_for_another_name_is_fatal(kind: Kind) {
    // The certificate is for 127.0.0.1.
    let proxy = Proxy::on("127.0.0.2", &kind.secure_address());
    let url = kind.secure_url(&login(), proxy.address(), "x", &authority("ca"));
    assert_refused(&kind.open(&url), "not valid for name");
}
on_each_server!(a_certificate_for_another_name_is_fatal);

fn the_password_and_authorities_can_come_from_the_environment(kind: Kind) {
    let variables = [("SNOWMINT_LEASE_PASSWORD", &*password()), ("SSL_CERT_FILE", &authority("ca"))];
    with_environment(&variables, || {
        let url = kind.secure_url("app", &kind.secure_address(), &fresh_namespace(), "");
        assert_writes(
            &kind.open(&url.replace("?ca=", "?tls=true").replace("sslrootcert=", "sslmode=require")),
        );
    });
}
on_each_server!(the_password_and_authorities_can_come_from_the_environment);

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn postgres_says_where_a_missing_password_goes() {
    assert_refused(&open(Kind::Postgres, "app", "x"), "PGPASSWORD");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn postgres_falls_back_on_pgpassword() {
    with_environment(&[("PGPASSWORD", &password())], || {
        assert_writes(&open(Kind::Postgres, "app", &fresh_namespace()));
    });
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn etcd_keeps_a_user_to_its_prefix() {
    assert_refused(&open(Kind::Etcd, &login(), "foreign"), "permission denied");
}

#[test]
#[ignore = "needs scripts/servers.sh run"]
fn zookeeper_closes_a_namespace_to_strangers() {
    let (kind, namespace) = (Kind::ZooKeeper, fresh_namespace());
    assert_writes(&open(kind, &login(), &namespace));
    assert_refused(&kind.open(&kind.url(&kind.address(), &namespace)), "not authorized");
}

/// Under load, ZooKeeper answers a login sent with the request for a session before that request.
#[test]
#[ignore = "needs scripts/servers.sh run"]
fn zookeeper_takes_many_logins_at_once() {
    let log_in = || assert_eq!(open(Kind::ZooKeeper, &login(), "absent").get("key", patiently()), Ok(None));
    thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| (0..20).for_each(|_| log_in()));
        }
    });
}

/// Everything that any crate logs, with the white space taken out.
struct Transcript(Mutex<String>);

impl log::Log for Transcript {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        let line = record.args().to_string();
        self.0.lock().unwrap().extend(line.split_whitespace());
    }

    fn flush(&self) {}
}

fn no_client_logs_the_password(kind: Kind) {
    static TRANSCRIPT: Transcript = Transcript(Mutex::new(String::new()));
    with_environment(&[], || {
        log::set_logger(&TRANSCRIPT).unwrap();
        log::set_max_level(log::LevelFilter::Trace);
        assert_writes(&open(kind, &login(), &fresh_namespace()));
        let logged = TRANSCRIPT.0.lock().unwrap().clone();
        assert!(!logged.is_empty());
        // In pieces, since a dump of the wire breaks its lines anywhere.
        for piece in password().as_bytes().chunks_exact(5) {
            let decimal: Vec<String> = piece.iter().map(u8::to_string).collect();
            let hex = piece.iter().map(|byte| format!("{byte:02x}")).collect();
            for form in [String::from_utf8_lossy(piece).into_owned(), decimal.join(","), hex] {
                assert!(!logged.contains(&form), "{form} is in {logged}");
            }
        }
    });
}
on_each_server!(no_client_logs_the_password);
