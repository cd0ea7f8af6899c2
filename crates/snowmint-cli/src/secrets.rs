//! Keeps passwords out of messages. A lease URL in the wrong place would otherwise be quoted as a bad value.

use std::{env, ops::Range, sync::LazyLock};

const HIDDEN: &str = "***";
/// What clients call the parameter, as in `?password=`.
const PASSWORD_NAMES: [&str; 7] = ["auth", "password", "passwd", "pass", "pwd", "secret", "token"];

/// For each argument or variable with a password: its text from the mark before the password on, and that mark.
static GIVEN: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let ours = env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SNOWMINT_"));
    let values = env::args_os().chain(ours.map(|(_, value)| value));
    let secret_part = |value: &str| {
        let mark = mark_before_password(value)?;
        Some((value[mark.start..].to_owned(), value[mark].to_owned()))
    };
    values.filter_map(|value| secret_part(value.to_string_lossy().trim())).collect()
});

/// Where a password starts cannot be mistaken, but where it ends can. So the rest of its value is hidden too.
pub fn hide(message: &str) -> String {
    // Others, such as clap and servers, repeat an argument as it is.
    let replace = |message: String, (secret, mark): &(String, String)| {
        message.replace(secret, &format!("{mark}{HIDDEN}"))
    };
    hide_in_quotes(&GIVEN.iter().fold(message.to_owned(), replace))
}

/// Our own messages put a value in double quotes. There it may be escaped or cut short, or come from a file.
fn hide_in_quotes(message: &str) -> String {
    let (mut shown, mut rest) = (String::new(), message);
    while let Some((before, after)) = rest.split_once('"') {
        let (value, after) = after.split_at(closing_quote(after));
        shown.extend([before, "\"", &hide_in_value(value)]);
        rest = after.strip_prefix('"').inspect(|_| shown.push('"')).unwrap_or(after);
    }
    shown + rest
}

/// For a value that a message shows in pieces, of which only the first would be known for a password.
pub fn hide_in_value(value: &str) -> String {
    mark_before_password(value).map_or_else(|| value.into(), |mark| [&value[..mark.end], HIDDEN].concat())
}

fn closing_quote(text: &str) -> usize {
    let mut is_escaped = false;
    let closes = |c: char| {
        let closes = c == '"' && !is_escaped || c == '\n';
        is_escaped = c == '\\' && !is_escaped;
        closes
    };
    text.find(closes).unwrap_or(text.len())
}

fn mark_before_password(value: &str) -> Option<Range<usize>> {
    let lower = value.to_ascii_lowercase();
    let parameters = PASSWORD_NAMES.into_iter().flat_map(|name| lower.match_indices(name));
    let parameters = parameters.filter_map(|(at, name)| {
        let password = lower[at + name.len()..].trim_start().strip_prefix('=')?;
        Some(at..lower.len() - password.len())
    });
    parameters
        .chain(mark_before_login(value))
        .filter(|mark| mark.end < value.len())
        .min_by_key(|mark| mark.end)
}

/// The `://` of `scheme://user:password@host`, or without a scheme the colon of `user:password@host`.
fn mark_before_login(value: &str) -> Option<Range<usize>> {
    let Some(at) = value.find("://") else {
        // The scheme's own colon may have been forgotten.
        let start = value.find("//").filter(|at| !value[..*at].contains(':')).map_or(0, |at| at + 2);
        let colon = start + value[start..].find([':', '/', ' '])?;
        return (value[colon..].starts_with(':') && value[colon..].contains('@')).then_some(colon..colon + 1);
    };
    let rest = &value[at + 3..];
    let hosts = rest.split(['/', '?']).next()?;
    // The `@` may be cut off or forgotten. Then what follows the colon is not a port.
    let is_login = |host: &str| {
        let port = host.rsplit(']').next().and_then(|host| host.split_once(':'));
        host.contains('@') || port.is_some_and(|(_, port)| port.parse::<u16>().is_err() || rest.contains('@'))
    };
    hosts.split(',').any(is_login).then_some(at..at + 3)
}
