//! Why text is not an ID, in terms of what happened to it on its way here.

use std::path::Path;

use clap::ValueEnum;
use snowmint::{Id, ParseIdError};

use crate::{
    cell::{is_grouped, is_number, is_scientific, quoted},
    format::Format,
};

pub fn explain(text: &str, format: Format, error: &ParseIdError) -> String {
    if let Some(cause) = damage(text).filter(|_| format == Format::Decimal || is_scientific(text)) {
        return format!("{} is not an ID: {cause}", quoted(text));
    }
    // The short forms would take almost any word.
    let is_long = text.len() >= 11;
    let others = Format::value_variants().iter().filter(|other| is_long && other.parse(text).is_ok());
    let names: Vec<String> =
        others.filter_map(|other| Some(other.to_possible_value()?.get_name().into())).collect();
    if !names.is_empty() {
        format!("{error}; is --format right? It would be read as {}", names.join(" or "))
    } else if Path::new(text)
        .extension()
        .is_some_and(|end| ["csv", "tsv", "txt", "json", "jsonl", "js"].iter().any(|known| end == *known))
    {
        format!("{error}; to read a file, give --file")
    } else {
        error.to_string()
    }
}

fn damage(text: &str) -> Option<String> {
    let is_float = |(whole, fraction): (&str, &str)| is_number(whole) && is_number(fraction);
    Some(if is_scientific(text) {
        "a spreadsheet rounded it, or a float did, and its last digits are lost; export the column as text"
            .into()
    } else if is_grouped(text) {
        "it has thousands separators, so a spreadsheet may have rounded it; export the column as text".into()
    } else if text
        .split_once('.')
        .or(text.split_once(',').filter(|(_, rest)| rest.len() <= 2))
        .is_some_and(is_float)
    {
        "it may have passed through a float, which keeps about 16 digits; export the column as text".into()
    } else if let Ok(negative @ ..0) = text.parse::<i64>() {
        format!(
            "it is negative; if a signed 64-bit integer held it, as in Java, the ID is {}",
            negative as u64
        )
    } else if let Some(media) = media_of_owner(text) {
        format!(
            "it is two numbers; Instagram writes a post and its owner so, and --layout instagram reads {media}"
        )
    } else if text.contains(char::is_whitespace)
        && text.split_whitespace().all(|part| is_number(part) || part.contains("://"))
    {
        "it is several values; give one a line".into()
    } else {
        let digits = after_prefix(text)?;
        let prefix = quoted(&text[..text.len() - digits.len()]);
        format!("it has the prefix {prefix}; --strip-prefix {prefix} reads it as {digits}")
    })
}

/// The post's ID in Instagram's `POST_OWNER`.
pub fn media_of_owner(text: &str) -> Option<&str> {
    text.split_once('_').filter(|(media, owner)| is_number(media) && is_number(owner)).map(|(media, _)| media)
}

/// The number in `ID_1874244142494650368`.
pub fn after_prefix(text: &str) -> Option<&str> {
    let (prefix, digits) = text.split_at(text.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let is_prefix = !prefix.is_empty() && !prefix.contains(|c: char| c.is_ascii_digit());
    (is_prefix && digits.len() >= 6 && digits.parse::<Id>().is_ok()).then_some(digits)
}
