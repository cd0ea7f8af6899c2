//! From a URL and the environment to libpq's named parameters.
//!
//! The driver reads the values and refuses unknown names. It is not given the URL itself, because it would cut
//! a password at its first `@`, add `host=` to the URL's hosts instead of replacing them, and refuse `sslcert`.

use std::{
    collections::BTreeMap,
    env::{self, VarError},
    error::Error,
};

use snowmint_net::{Endpoint, Outline, PASSWORD_VARIABLE, decode, quoted};
use tokio_postgres::Config;

const DEFAULT_PORT: u16 = 5432;

/// Where a parameter that the URL lacks is looked for, in order. `PGOPTIONS` is left out: its `search_path`
/// could send one process to another table than the rest.
const VARIABLES: [(&str, &str); 16] = [
    ("host", "PGHOST"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", PASSWORD_VARIABLE),
    ("password", "PGPASSWORD"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("gssencmode", "PGGSSENCMODE"),
    ("require_auth", "PGREQUIREAUTH"),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];

/// Read by this crate, and unknown to the driver.
const OUR_OWN: [&str; 7] = [
    "namespace",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "gssencmode",
    "client_encoding",
    "fallback_application_name",
];

/// Meant for the pool or statement cache of the application's own driver: sqlx, Prisma, pgx or JDBC.
const FOR_OTHER_DRIVERS: [&str; 14] = [
    "statement-cache-capacity",
    "pgbouncer",
    "connection_limit",
    "pool_timeout",
    "socket_timeout",
    "statement_cache_size",
    "statement_cache_capacity",
    "default_query_exec_mode",
    "pool_max_conns",
    "pool_min_conns",
    "pool_max_conn_lifetime",
    "pool_max_conn_idle_time",
    "prepareThreshold",
    // Supabase's tag for the integration that made the URL.
    "supa",
];

/// Other spellings, and the name that each stands for. All but the last are sqlx's.
const SPELLINGS: [(&str, &str); 6] = [
    ("ssl-mode", "sslmode"),
    ("ssl-root-cert", "sslrootcert"),
    ("ssl-ca", "sslrootcert"),
    ("ssl-cert", "sslcert"),
    ("ssl-key", "sslkey"),
    ("keepalives_count", "keepalives_retries"),
];

pub(crate) struct Parameters(BTreeMap<String, String>);

impl Parameters {
    /// As in libpq, a named parameter replaces the same part of the URL.
    pub(crate) fn from_url(url: &str) -> Result<Self, String> {
        let url = escape_at_signs_in_values(url);
        let outline = Outline::of(&url, &["postgres", "postgresql"])?;
        let mut parameters = Self::from_query(outline.query)?;
        if !outline.hosts.is_empty() {
            let endpoints: Vec<_> = outline.hosts.split(',').map(endpoint).collect::<Result<_, _>>()?;
            let (hosts, ports): (Vec<_>, Vec<_>) =
                endpoints.into_iter().map(|Endpoint { host, port }| (host, port.to_string())).unzip();
            parameters.set_default("host", &hosts.join(","));
            parameters.set_default("port", &ports.join(","));
        }
        parameters.set_default("user", outline.user.as_deref().unwrap_or(""));
        parameters
            .set_default("password", outline.password.as_ref().map_or("", |password| password.reveal()));
        parameters.set_default("dbname", &outline.path);
        Ok(parameters)
    }

    fn from_query(query: &str) -> Result<Self, String> {
        let mut found = BTreeMap::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (name, value) = match pair {
                // JDBC's spelling, which libpq takes too.
                "ssl=true" => ("sslmode", "require"),
                // Prisma adds this by default.
                "schema=public" => continue,
                // Just dropping it could lead to another table than the application's, with the same nodes.
                _ if pair.starts_with("schema=") => {
                    return Err("write the schema as options=-c%20search_path%3DNAME".into());
                }
                _ => pair.split_once('=').unwrap_or((pair, "")),
            };
            if value.is_empty() || !is_known(name) {
                return Err(match found.contains_key("password") {
                    // It may be the rest of the password, so it is not shown.
                    true => "a URL parameter is unknown or has no value; write & in a password as %26".into(),
                    false if is_known(name) => format!("the URL parameter {name:?} has no value"),
                    false => unknown(name),
                });
            }
            let name = SPELLINGS.iter().find(|(other, _)| *other == name).map_or(name, |(_, usual)| usual);
            if !FOR_OTHER_DRIVERS.contains(&name) && found.insert(name.into(), decode(value, name)?).is_some()
            {
                return Err(format!("the URL parameter {name:?} is given twice"));
            }
        }
        Ok(Self(found))
    }

    pub(crate) fn fill_from_environment(&mut self) -> Result<(), String> {
        for (name, variable) in VARIABLES {
            match env::var(variable) {
                Ok(value) => self.set_default(name, &value),
                Err(VarError::NotUnicode(_)) if self.get(name).is_none() => {
                    return Err(format!("{variable} is not UTF-8"));
                }
                Err(_) => {}
            }
        }
        Ok(())
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub(crate) fn take(&mut self, name: &str) -> Option<String> {
        self.0.remove(name)
    }

    /// An empty value counts as none.
    pub(crate) fn set_default(&mut self, name: &str, value: &str) {
        if !value.is_empty() {
            self.0.entry(name.into()).or_insert_with(|| value.into());
        }
    }

    /// The hosts and ports. One port serves every host.
    pub(crate) fn take_endpoints(&mut self) -> Result<Vec<Endpoint>, String> {
        let hosts = self.take("host").or_else(|| self.get("hostaddr").map(Into::into)).ok_or(
            "a host is missing from the URL, and PGHOST is not set; for a socket, add host=/run/postgresql",
        )?;
        let ports = self.take("port").unwrap_or_default();
        let (hosts, ports): (Vec<_>, Vec<_>) = (hosts.split(',').collect(), ports.split(',').collect());
        if ports.len() != 1 && ports.len() != hosts.len() {
            return Err(format!("there are {} ports for {} hosts", ports.len(), hosts.len()));
        }
        if hosts.len() > 1 && self.get("hostaddr").is_some() {
            return Err("hostaddr works with one host only".into());
        }
        let endpoint = |(host, port): (&&str, &&str)| match (*host, port.parse()) {
            ("", _) => Err("a host is missing from the list of hosts".into()),
            (host, Ok(port @ 1..)) => Ok(Endpoint { host: host.into(), port }),
            (host, _) if port.is_empty() => Ok(Endpoint { host: host.into(), port: DEFAULT_PORT }),
            _ => Err(format!("the port {} is not a number from 1 to 65535", quoted(port))),
        };
        hosts.iter().zip(ports.iter().cycle()).map(endpoint).collect()
    }

    /// Hands the parameters that are left to the driver.
    pub(crate) fn into_config(self) -> Result<Config, String> {
        let mut text = String::new();
        for (name, value) in self.0 {
            let setting = format!("{name}='{}' ", value.replace('\\', r"\\").replace('\'', r"\'"));
            // Each is tried alone, so that the error can show the bad value. No password is a bad value.
            if setting.parse::<Config>().is_err() {
                return Err(match is_for_the_driver(&name) {
                    true => format!("{name} cannot be {}", quoted(&value)),
                    false => unknown(&name),
                });
            }
            text += &setting;
        }
        text.parse().map_err(|error: tokio_postgres::Error| error.to_string())
    }
}

fn is_known(name: &str) -> bool {
    [&OUR_OWN[..], &FOR_OTHER_DRIVERS].concat().contains(&name)
        || SPELLINGS.iter().any(|(other, _)| *other == name)
        || is_for_the_driver(name)
}

/// The driver has no list of its parameters, but it tells an unknown name from a bad value.
fn is_for_the_driver(name: &str) -> bool {
    let is_unknown = |error: tokio_postgres::Error| {
        error.source().is_some_and(|cause| cause.to_string().starts_with("unknown"))
    };
    !name.is_empty()
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !format!("{name}=0").parse::<Config>().is_err_and(is_unknown)
}

fn unknown(name: &str) -> String {
    format!("the parameter {} is not one of those supported", quoted(name))
}

/// A host may also be the percent-encoded folder of a socket.
fn endpoint(text: &str) -> Result<Endpoint, String> {
    if !text.to_ascii_uppercase().starts_with("%2F") {
        return Endpoint::parse(text, DEFAULT_PORT);
    }
    let (folder, port) = text.split_at(text.find(':').unwrap_or(text.len()));
    let Endpoint { port, .. } = Endpoint::parse(&format!("socket{port}"), DEFAULT_PORT)?;
    Ok(Endpoint { host: decode(folder, "host")?, port })
}

/// libpq accepts `/DATABASE?user=me@example.com`, where the `@` does not end a login.
fn escape_at_signs_in_values(url: &str) -> String {
    let start_of_values = url.find('?').filter(|query| url[..*query].matches('/').count() > 2);
    match start_of_values.and_then(|query| Some(query + url[query..].find('=')?)) {
        Some(at) => format!("{}{}", &url[..at], url[at..].replace('@', "%40")),
        None => url.into(),
    }
}
