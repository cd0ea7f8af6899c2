//! Finds the ID in what someone pasted.

use snowmint::{Id, Layout};

use super::mistakes;
use crate::{
    format::Format,
    input::{
        Content,
        cell::{is_column_name, is_number},
    },
    sites::{self, Preset},
    times,
};

#[derive(Clone, Copy)]
pub enum Origin {
    /// The text says nothing about the layout.
    Plain,
    /// A link, a mention or a URN of this preset's site.
    Link(&'static Preset),
    /// An Instagram shortcode, by `--format`, or by its shape and a plausible time.
    Shortcode,
}

pub struct Reading {
    pub format: Format,
    /// The layout of `--layout` or of the environment.
    pub layout: Option<Layout>,
    pub is_layout_from_flag: bool,
}

impl Reading {
    #[inline]
    pub fn read(&self, text: &str) -> Result<(Id, Origin), String> {
        match self.format.parse(text) {
            Ok(id) if self.format == Format::Shortcode && self.layout.is_none() => {
                Ok((id, Origin::Shortcode))
            }
            Ok(id) => Ok((id, Origin::Plain)),
            Err(error) => {
                self.read_unusual(text).unwrap_or_else(|| Err(mistakes::explain(text, self.format, &error)))
            }
        }
    }

    fn read_unusual(&self, text: &str) -> Option<Result<(Id, Origin), String>> {
        if let Some(found) = sites::find_id(text) {
            return Some(found.map(|(id, preset)| (id, Origin::Link(preset))));
        }
        if self.format != Format::Decimal {
            return None;
        }
        let is_instagram = self.layout == Some(Layout::INSTAGRAM);
        let (id, origin) = match mistakes::media_of_owner(text) {
            Some(media) => (media.parse().ok().filter(|_| is_instagram)?, Origin::Plain),
            // Zeros that fill a fixed-width column.
            None if is_number(text) => (text.parse::<u64>().ok()?.into(), Origin::Plain),
            None if is_instagram => (shortcode(text, 10)?, Origin::Plain),
            None if self.is_layout_from_flag => return None,
            // Nearly every word of 10 letters gives a plausible time, but few of 11 do.
            None => (shortcode(text, 11)?, Origin::Shortcode),
        };
        Some(Ok((id, origin)))
    }

    pub fn judge(&self, text: &str) -> Content {
        // In these forms a word such as `id` is a valid ID too.
        if matches!(self.format, Format::Shortcode | Format::Zbase32)
            && is_column_name(text)
            && reads_as_words(text)
        {
            return Content::Words;
        }
        // Text that does not parse is a damaged ID, not a heading, if it has this many digits in a row.
        let digits_of_an_id = if self.format == Format::Decimal { 9 } else { 1 };
        let has_number = text.split(|c: char| !c.is_ascii_digit()).any(|run| run.len() >= digits_of_an_id);
        let starts_as_number = text.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit());
        match self.read(text) {
            Ok(_) => Content::Value,
            Err(_) if has_number || starts_as_number && !text.contains(' ') => Content::Damaged,
            Err(_) if sites::find_id(text).is_some() => Content::Damaged,
            Err(_) => Content::Words,
        }
    }
}

fn shortcode(text: &str, shortest: usize) -> Option<Id> {
    // A shortcode has no leading zero, and `A` is its zero.
    let has_shape = text.len() >= shortest && !text.starts_with('A') && !reads_as_words(text);
    let id = sites::instagram_code(text).filter(|_| has_shape)?;
    sites::INSTAGRAM.is_plausible(id, times::latest_plausible()).then_some(id)
}

/// `Description`, `Customer_ID` and `message_id` are valid shortcodes too.
fn reads_as_words(text: &str) -> bool {
    let is_word = |word: &str| {
        word.bytes().all(|byte| byte.is_ascii_uppercase())
            || word
                .bytes()
                .enumerate()
                .all(|(at, byte)| byte.is_ascii_lowercase() || at == 0 && byte.is_ascii_uppercase())
    };
    let is_camel_case_name = is_column_name(text) && text.bytes().filter(u8::is_ascii_lowercase).count() >= 7;
    let is_number_with_marks = !text.contains(char::is_alphabetic);
    text.split(['_', '-']).all(is_word)
        || is_camel_case_name
        || is_number_with_marks
        || mistakes::after_prefix(text).is_some()
}
