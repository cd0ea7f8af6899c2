//! Finds the ID in what someone pasted, and the layout in which to read it.

mod mistakes;

use snowmint::{
    Id, Layout,
    public::{Keys, Prefix},
};

use crate::{
    args::Ids,
    cell::{has_long_number, is_number, quoted},
    failure::Failure,
    format::Format,
    input::Content,
    output::Output,
    row::Row,
    settings,
    sites::{self, Finding, Preset},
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

/// A reason why an ID may not decode to the truth. Each is told once.
#[derive(Clone, Copy)]
enum Doubt {
    AssumedLayout,
    AssumedShortcode,
    OverruledLink,
    OtherBase32,
}

pub struct Reading<'a> {
    format: Format,
    prefix: Option<&'a str>,
    keys: Option<Keys>,
    /// The layout of `--layout` or of the environment.
    pub layout: Option<Layout>,
    /// A link yields to the flag, but not to the environment.
    is_layout_from_flag: bool,
    /// One bit for each `Doubt`.
    told: u8,
}

impl<'a> Reading<'a> {
    pub fn new(flag: Option<Layout>, ids: &'a Ids) -> Result<Self, Failure> {
        let keys = match Keys::from_env() {
            Err(error) if error.is_unset() => None,
            keys => Some(keys.map_err(Failure::usage)?),
        };
        Ok(Self {
            keys,
            format: ids.format,
            prefix: ids.strip_prefix.as_deref(),
            layout: settings::layout(flag)?,
            is_layout_from_flag: flag.is_some(),
            told: 0,
        })
    }

    #[inline]
    pub fn read(&self, text: &str) -> Result<(Id, Origin), String> {
        let text = self.prefix.and_then(|prefix| text.strip_prefix(prefix)).unwrap_or(text);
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
        if let Some(read) = self.read_public(text) {
            return Some(read);
        }
        match sites::find_id(text) {
            Some(Finding::Id(id, preset)) => return Some(Ok((id, Origin::Link(preset)))),
            Some(Finding::NoId(cause)) => return Some(Err(cause)),
            Some(Finding::OtherSite { host, last }) => return Some(self.read_end_of_link(host, last)),
            None if self.format != Format::Decimal => return None,
            None => {}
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

    /// `None` unless the text has the shape of a public ID.
    fn read_public(&self, text: &str) -> Option<Result<(Id, Origin), String>> {
        let prefix = public_prefix(text)?;
        Some(match &self.keys {
            Some(keys) => {
                keys.decode(prefix, text).map(|id| (id, Origin::Plain)).map_err(|error| error.to_string())
            }
            None => {
                Err(format!("{} looks like a public ID; set SNOWMINT_PUBLIC_KEYS to read it", quoted(text)))
            }
        })
    }

    /// A link may hold a token, so an error names only its host.
    fn read_end_of_link(&self, host: &str, last: &str) -> Result<(Id, Origin), String> {
        if let Some(Ok(public)) = self.read_public(last) {
            return Ok(public);
        }
        let last = self.prefix.and_then(|prefix| last.strip_prefix(prefix)).unwrap_or(last);
        let unknown = || format!("the link to {} is not to a post on {}", quoted(host), sites::NAMES);
        match self.format.parse(last) {
            Ok(id) if self.layout.is_some() => Ok((id, Origin::Plain)),
            Ok(_) => Err(format!("{}; give --layout to read the ID at its end", unknown())),
            Err(_) => Err(format!("{}, and does not end in an ID", unknown())),
        }
    }

    /// The preset that the pasted text chooses, unless `--layout` decides. Tells what is doubtful about that.
    #[inline]
    pub fn preset_for(
        &mut self,
        row: Row<'_>,
        origin: Origin,
        output: &mut Output,
    ) -> Result<Option<&'static Preset>, Failure> {
        let Row { place, value, .. } = row;
        if self.format == Format::Base32 && is_likely_zbase32(value) && self.is_new(Doubt::OtherBase32) {
            let value = quoted(value);
            output.tell(
                "warning",
                format_args!("if bwmarrin/snowflake wrote {value}, give --format zbase32"),
            )?;
        }
        match origin {
            Origin::Plain => {
                if self.layout.is_none() && self.is_new(Doubt::AssumedLayout) {
                    let message =
                        "assumed the layout \"default\"; name another with --layout, or try decode --guess";
                    output.tell("hint", message)?;
                }
                Ok(None)
            }
            Origin::Link(own) if self.is_layout_from_flag => {
                if Some(own.layout) != self.layout && self.is_new(Doubt::OverruledLink) {
                    let message =
                        format_args!("{place}: the layout of this ID is {:?}, but --layout wins", own.name);
                    output.tell("warning", message)?;
                }
                Ok(None)
            }
            Origin::Link(own) => Ok(Some(own)),
            Origin::Shortcode => {
                if self.is_new(Doubt::AssumedShortcode) {
                    output.tell(
                        "hint",
                        format_args!("{place}: read {} as an Instagram shortcode", quoted(value)),
                    )?;
                }
                Ok(Some(&sites::INSTAGRAM))
            }
        }
    }

    /// True the first time only.
    fn is_new(&mut self, doubt: Doubt) -> bool {
        let before = self.told;
        self.told |= 1 << doubt as u8;
        self.told != before
    }

    pub fn judge(&self, text: &str) -> Content {
        // In these forms a word such as `id` is a valid ID too, though real ones are longer.
        let is_name = reads_as_words(text) && (text.len() < 10 || text.contains('_'));
        if matches!(self.format, Format::Shortcode | Format::Zbase32) && is_name {
            return Content::Words;
        }
        // Text that does not parse is a damaged ID, not a heading, if it has digits enough.
        let has_number = match self.format {
            Format::Decimal => has_long_number(text),
            _ => text.contains(|c: char| c.is_ascii_digit()),
        };
        let starts_as_number = text.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit());
        match self.read(text) {
            Ok(_) => Content::Value,
            Err(_) if has_number || starts_as_number && !text.contains(' ') => Content::Damaged,
            Err(_) if sites::find_id(text).is_some() || public_prefix(text).is_some() => Content::Damaged,
            Err(_) => Content::Words,
        }
    }
}

/// The `ord` of `ord_3HmWc08XpxQ6DzI8NRKjet`, also if a few of the 22 characters after it are missing.
pub fn public_prefix(text: &str) -> Option<Prefix> {
    let (prefix, code) = text.split_once('_')?;
    let is_mixed = code.contains(|c: char| c.is_ascii_digit()) && !is_number(code);
    let has_shape =
        code.chars().all(|c| c.is_ascii_alphanumeric()) && (code.len() == 22 || code.len() > 16 && is_mixed);
    prefix.parse().ok().filter(|_| has_shape)
}

/// Crockford's base32 is written without `o` and `i`, though it reads them.
fn is_likely_zbase32(text: &str) -> bool {
    text.contains(['o', 'i']) && Id::from_zbase32(text).is_ok()
}

fn shortcode(text: &str, shortest: usize) -> Option<Id> {
    // A shortcode has no leading zero, and `A` is its zero.
    let has_shape = text.len() >= shortest && !text.starts_with('A') && !reads_as_words(text);
    let id = sites::instagram_code(text).filter(|_| has_shape)?;
    sites::INSTAGRAM.is_plausible(id, times::latest_plausible()).then_some(id)
}

/// `Description`, `Customer_ID`, `ChecklistId` and `message_id` are valid shortcodes too.
fn reads_as_words(text: &str) -> bool {
    let is_word = |word: &str| {
        word.bytes().all(|byte| byte.is_ascii_uppercase())
            || word
                .bytes()
                .enumerate()
                .all(|(at, byte)| byte.is_ascii_lowercase() || at == 0 && byte.is_ascii_uppercase())
    };
    let stem = text.strip_suffix("Id").or(text.strip_suffix("ID")).unwrap_or(text);
    let is_number_with_marks = !text.contains(char::is_alphabetic);
    stem.split(['_', '-']).all(is_word) || is_number_with_marks || mistakes::after_prefix(text).is_some()
}
