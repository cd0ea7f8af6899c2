//! Times as people type and read them, in UTC or in the zone of `--zone`.

use jiff::{
    civil::DateTime,
    fmt::{
        strtime,
        temporal::{DateTimeParser, DateTimePrinter, Pieces},
    },
    tz::{Offset, TimeZone},
};
use snowmint::Timestamp;

use crate::cell::{is_number, quoted};

/// Clock skew and `max_lead` explain a time this far in the future.
const NEAR_FUTURE_MS: u64 = 60_000;

pub fn zone(text: &str) -> Result<TimeZone, String> {
    if text.trim().eq_ignore_ascii_case("local") {
        return TimeZone::try_system().map_err(|error| format!("this machine's zone is unknown: {error}"));
    }
    let is_offset = text.trim().starts_with(['+', '-']);
    let zone = if is_offset {
        DateTimeParser::new().parse_time_zone(text.trim())
    } else {
        TimeZone::get(text.trim())
    };
    zone.map_err(|_| {
        "give a name from this machine's time zone database, such as Europe/Berlin, an offset such as +02:00, or local"
            .into()
    })
}

/// The latest time that an ID which exists now can have.
pub fn latest_plausible() -> Timestamp {
    Timestamp::from_unix_ms(Timestamp::now().unix_ms() + NEAR_FUTURE_MS)
}

/// Appends RFC 3339 with milliseconds: in UTC, or with the zone's offset.
#[inline]
pub fn append(time: Timestamp, zone: Option<&TimeZone>, out: &mut Vec<u8>) {
    const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(3));
    match (jiff::Timestamp::try_from(time), zone) {
        (Ok(instant), None) => PRINTER.print_timestamp(&instant, out).expect("a Vec takes any text"),
        (Ok(instant), Some(zone)) => PRINTER
            .print_timestamp_with_offset(&instant, zone.to_offset(instant), out)
            .expect("a Vec takes any text"),
        // jiff ends at the year 9999, and wide layouts outlast it.
        (Err(_), _) => out.extend_from_slice(time.to_string().as_bytes()),
    }
}

/// `append`, as a string.
pub fn show(time: Timestamp, zone: Option<&TimeZone>) -> String {
    let mut text = Vec::new();
    append(time, zone, &mut text);
    String::from_utf8_lossy(&text).into()
}

/// A time that someone wrote down.
pub struct Typed {
    pub time: Timestamp,
    /// The zone's clocks showed this time twice or skipped it.
    pub is_ambiguous: bool,
}

/// A time without an offset is in `zone`, or else in UTC.
pub fn parse(text: &str, zone: Option<&TimeZone>) -> Result<Typed, String> {
    let time = text.parse::<Timestamp>().map_err(|error| error.to_string())?;
    let lacks_offset =
        || !is_number(text) && Pieces::parse(text).is_ok_and(|pieces| pieces.offset().is_none());
    let Some(zone) = zone.filter(|_| lacks_offset()) else {
        return Ok(Typed { time, is_ambiguous: false });
    };
    let as_utc = jiff::Timestamp::try_from(time).map_err(|_| out_of_range(text))?;
    in_zone(Offset::UTC.to_datetime(as_utc), zone).ok_or_else(|| out_of_range(text))
}

/// Checks the value of `--time-format`, by reading back a time that was written with it.
pub fn pattern(pattern: &str) -> Result<String, String> {
    let sample = jiff::Timestamp::constant(1_706_702_400, 0).to_zoned_datetime(TimeZone::UTC);
    let text = strtime::format(pattern, &sample).map_err(|error| error.to_string())?;
    let read_back = parse_as(pattern, &text, None);
    read_back
        .map(|_| pattern.into())
        .map_err(|cause| format!("it must give a whole date that can be read back, but {cause}"))
}

/// Like `Jan 5 2025` or `Sunday, 5 January 2025`, and unlike a title's `March 2025` or `Jan 1 - Mar 31`.
pub fn is_date_in_words(text: &str) -> bool {
    let is_name = |word: &str, forms: &[&str]| forms.iter().any(|form| strtime::parse(form, word).is_ok());
    let words: Vec<&str> = text.split(|c: char| !c.is_alphabetic()).collect();
    let mut widths = text.split(|c: char| !c.is_ascii_digit()).map(str::len).filter(|width| *width > 0);
    let has_day_then_year = widths.next().is_some_and(|day| day <= 2) && widths.any(|year| year == 4);
    has_day_then_year
        && is_name(words[0], &["%b", "%B", "%a", "%A"])
        && words.iter().filter(|word| is_name(word, &["%b", "%B"])).count() == 1
}

/// `parse`, for text in the form of a strptime pattern.
pub fn parse_as(pattern: &str, text: &str, zone: Option<&TimeZone>) -> Result<Typed, String> {
    let misfit = |error: jiff::Error| {
        format!("{} does not fit --time-format: {}", quoted(text), error.to_string().escape_debug())
    };
    let fields = strtime::parse(pattern, text).map_err(misfit)?;
    let typed = if fields.timestamp().is_some() || fields.offset().is_some() {
        let time = fields.to_timestamp().map_err(misfit)?.try_into().ok();
        time.map(|time| Typed { time, is_ambiguous: false })
    } else {
        let named = fields.iana_time_zone().map(TimeZone::get).transpose().map_err(misfit)?;
        in_zone(fields.to_datetime().map_err(misfit)?, named.as_ref().or(zone).unwrap_or(&TimeZone::UTC))
    };
    typed.ok_or_else(|| out_of_range(text))
}

fn in_zone(time: DateTime, zone: &TimeZone) -> Option<Typed> {
    let local = zone.to_ambiguous_timestamp(time);
    Some(Typed { time: local.compatible().ok()?.try_into().ok()?, is_ambiguous: local.is_ambiguous() })
}

fn out_of_range(text: &str) -> String {
    format!("in UTC, {} is not from 1970-01-01 to 9999-12-30", quoted(text))
}

pub fn ambiguity(text: &str, taken: Timestamp) -> String {
    format!(
        "the zone's clocks skipped or repeated {}; it is taken as {taken}, so add an offset if that is wrong",
        quoted(text)
    )
}
