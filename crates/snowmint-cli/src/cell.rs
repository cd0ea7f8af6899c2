//! The text of one cell or line.

/// Strips what a spreadsheet, a shell or a list in code puts around a value.
#[inline]
pub fn bare(cell: &str) -> &str {
    match cell.as_bytes() {
        [first, .., last] if first.is_ascii_alphanumeric() && last.is_ascii_alphanumeric() => cell,
        _ => unwrapped(cell),
    }
}

fn unwrapped(cell: &str) -> &str {
    // Copied text and joined files bring characters of no width, and old files end with Ctrl-Z.
    let cell = cell.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, ',' | ';' | '\u{feff}' | '\u{200b}' | '\u{1a}')
    });
    // Excel keeps a long number as text when it is written ="123" or '123.
    let cell = cell.trim_start_matches('"').strip_prefix("=\"").unwrap_or(cell);
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '`' | '“' | '”' | '‘' | '’'))
}

pub fn is_blank(bytes: &[u8]) -> bool {
    bare(&String::from_utf8_lossy(bytes)).is_empty()
}

/// For a message: in quotes, cut short, and with control characters escaped.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(46) {
        Some((cut, _)) => format!("{:?}...", &text[..cut]),
        None => format!("{text:?}"),
    }
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `1.75929E+17`, or `1,75929E+17` where the comma is the decimal mark.
pub fn is_scientific(text: &str) -> bool {
    text.split_once(['E', 'e']).is_some_and(|(mantissa, exponent)| {
        mantissa.splitn(2, ['.', ',']).all(is_number) && exponent.parse::<u8>().is_ok()
    })
}

/// `1,234,567`, with any country's separator.
pub fn is_grouped(text: &str) -> bool {
    let mut groups = text.split([',', '.', ' ', '\'', '_', '\u{a0}', '\u{202f}']);
    let leads = groups.next().is_some_and(|first| is_number(first) && first.len() <= 3);
    leads && text.len() > 4 && groups.all(|group| is_number(group) && group.len() == 3)
}

/// Text with this many digits in a row is meant as an ID, whatever else it holds.
pub fn has_long_number(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_digit()).any(|run| run.len() >= 9)
}

/// What databases, spreadsheets and programming languages write for a missing value.
pub fn is_placeholder(text: &str) -> bool {
    ["NULL", "\\N", "None", "nil", "NaN", "NaT", "NA", "N/A", "#N/A", "undefined", "Invalid Date"]
        .iter()
        .any(|marker| marker.eq_ignore_ascii_case(text))
}
