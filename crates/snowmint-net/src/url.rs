//! Store URLs. They list several hosts, which general URL parsers refuse.

use std::{collections::BTreeMap, fmt, net::Ipv6Addr};

use percent_encoding::percent_decode_str;
use snowmint::lease::StoreError;

use crate::Password;

/// What one kind of store accepts.
#[derive(Debug)]
pub struct Syntax {
    /// The whole form, for error messages.
    pub usage: &'static str,
    /// In lower case.
    pub schemes: &'static [&'static str],
    /// For a host without one.
    pub default_port: u16,
    /// Any other parameter is an error.
    pub parameters: &'static [&'static str],
}

/// One server.
#[derive(Clone, PartialEq, Eq)]
pub struct Endpoint {
    /// A name, an IP address without brackets, or the folder of a Unix socket.
    pub host: String,
    /// Never zero.
    pub port: u16,
}

/// `SCHEME://[USER[:PASSWORD]@]HOST[:PORT][,...][/PATH][?NAME=VALUE[&...]]`, percent-decoded.
#[derive(Debug)]
pub struct Url {
    /// In lower case.
    pub scheme: &'static str,
    /// Never empty.
    pub user: Option<String>,
    /// Never empty.
    pub password: Option<Password>,
    /// At least one.
    pub endpoints: Vec<Endpoint>,
    /// Without the first slash.
    pub path: String,
    parameters: BTreeMap<String, String>,
}

impl Url {
    /// No error repeats a part of `url` that could be a misplaced password.
    pub fn parse(url: &str, syntax: &Syntax) -> Result<Self, StoreError> {
        Self::split(url, syntax)
            .map_err(|cause| StoreError::fatal(format_args!("{cause}; the form is {}", syntax.usage)))
    }

    /// The value of one of the syntax's parameters.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(String::as_str)
    }

    fn split(url: &str, syntax: &Syntax) -> Result<Self, String> {
        let Outline { scheme, user, password, hosts, path, query } = Outline::of(url, syntax.schemes)?;
        let endpoints = hosts.split(',').map(|host| Endpoint::parse(host, syntax.default_port));
        Ok(Self {
            scheme,
            user,
            password,
            endpoints: endpoints.collect::<Result<_, _>>()?,
            path,
            parameters: parameters(query, syntax)?,
        })
    }
}

/// A URL cut into its parts, for a store that has its own rules for hosts and parameters.
pub struct Outline<'a> {
    /// In lower case.
    pub scheme: &'static str,
    /// Decoded, and never empty.
    pub user: Option<String>,
    /// Decoded, and never empty.
    pub password: Option<Password>,
    /// As written.
    pub hosts: &'a str,
    /// Decoded, without the first slash.
    pub path: String,
    /// As written, without the question mark.
    pub query: &'a str,
}

impl<'a> Outline<'a> {
    /// `schemes` are in lower case.
    pub fn of(url: &'a str, schemes: &[&'static str]) -> Result<Self, String> {
        // A URL that was read from a file, such as a Kubernetes secret, often ends with a line break.
        let (scheme, rest) = url
            .trim()
            .split_once("://")
            .and_then(|(typed, rest)| {
                Some((*schemes.iter().find(|known| known.eq_ignore_ascii_case(typed))?, rest))
            })
            .ok_or_else(|| format!("the URL does not start with {}://", schemes[0]))?;
        let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        if login.contains(['/', '?']) {
            return Err("write / and ? before the URL's host as %2F and %3F, and @ after it as %40".into());
        }
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, path) = rest.split_once('/').unwrap_or((rest, ""));
        let pairs = query.split('&').map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        let texts = pairs.filter(|(name, _)| *name != "password").flat_map(|(name, value)| [name, value]);
        if [user, hosts, path].into_iter().chain(texts).any(holds_a_password) {
            return Err("the URL has a password inside another of its parts: write USER:PASSWORD@HOST".into());
        }
        Ok(Self {
            scheme,
            user: Some(decode(user, "user")?).filter(|user| !user.is_empty()),
            password: Password::new(decode(password, "password")?),
            hosts,
            path: decode(path, "path")?,
            query,
        })
    }
}

/// Other drivers separate their settings with `,`, `;` or a space, and people type `?` for `&`. A password then
/// ends up in a name, which our errors and the server's would repeat.
fn holds_a_password(part: &str) -> bool {
    let part = percent_decode_str(part).decode_utf8_lossy().to_lowercase();
    ["password=", "passwd=", "pass=", "pwd=", "secret=", "token="].iter().any(|name| part.contains(name))
}

/// A part of a URL for an error message. What follows `=` or `:` could be a secret, so it is left out.
pub fn quoted(text: &str) -> String {
    match text.find(['=', ':']) {
        Some(at) => format!("{:?}", format!("{}...", &text[..=at])),
        None => format!("{text:?}"),
    }
}

/// The query is left out, since it may hold a password.
impl fmt::Debug for Outline<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Outline").field("path", &self.path).finish_non_exhaustive()
    }
}

/// Undoes percent-encoding. The error names the `part`, never its text.
pub fn decode(text: &str, part: &str) -> Result<String, String> {
    match percent_decode_str(text).decode_utf8() {
        Ok(decoded) if !decoded.contains('\0') => Ok(decoded.into_owned()),
        _ => Err(format!("the URL's {part} decodes to a NUL or to invalid UTF-8")),
    }
}

impl Endpoint {
    /// `HOST[:PORT]`
    pub fn parse(text: &str, default_port: u16) -> Result<Self, String> {
        let (host, port) = match text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            Some((address, port)) if address.parse::<Ipv6Addr>().is_ok() => (address, port),
            _ if text.starts_with('[') => return Err("the URL has no IPv6 address between [ and ]".into()),
            _ => {
                let (name, port) = text.split_at(text.find(':').unwrap_or(text.len()));
                if name.is_empty() {
                    return Err("a host is missing from the URL".into());
                }
                if !name.chars().all(is_plain) {
                    return Err(format!("{} is not a host name", quoted(name)));
                }
                (name, port)
            }
        };
        let port = match port {
            "" => Some(default_port),
            _ => port.strip_prefix(':').and_then(|digits| digits.parse().ok()).filter(|port| *port != 0),
        };
        // With its `@HOST` forgotten, `USER:PASSWORD` ends up here, so the port is not shown.
        let port = port.ok_or_else(|| format!("the port of {host:?} is not a number from 1 to 65535"))?;
        Ok(Self { host: host.into(), port })
    }

    /// The same error, with this server's name before it.
    pub fn blame(&self, error: &StoreError) -> StoreError {
        let message = format!("{self}: {error}");
        if error.is_retryable() { StoreError::retryable(message) } else { StoreError::fatal(message) }
    }
}

pub(crate) fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_' | '.')
}

fn parameters(query: &str, syntax: &Syntax) -> Result<BTreeMap<String, String>, String> {
    let mut found = BTreeMap::new();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        if !syntax.parameters.contains(&name) {
            let known = syntax.parameters.join(", ");
            return Err(format!("the URL parameter {} is not one of {known}", quoted(name)));
        }
        if value.is_empty() {
            return Err(format!("the URL parameter {name:?} has no value"));
        }
        if found.insert(name.into(), decode(value, name)?).is_some() {
            return Err(format!("the URL parameter {name:?} is given twice"));
        }
    }
    Ok(found)
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SYNTAX: Syntax =
        Syntax { usage: "x://HOST", schemes: &["x"], default_port: 7, parameters: &["ca"] };

    #[test]
    fn every_part_is_decoded() {
        let url =
            Url::parse("X://a%40b:p%2F:@ss@one,[::1]:8,10.0.0.1:9/my%20db?ca=a+b%26c", &SYNTAX).unwrap();
        assert_eq!(url.user.as_deref(), Some("a@b"));
        assert_eq!(url.password.as_ref().map(Password::reveal), Some("p/:@ss"));
        assert_eq!(format!("{:?}", url.endpoints), "[one:7, [::1]:8, 10.0.0.1:9]");
        assert_eq!(url.path, "my db");
        assert_eq!(url.parameter("ca"), Some("a+b&c"));
    }
}
