//! A layout as text. Users store this form, so later versions must go on reading it.

use core::{fmt, str::FromStr, time::Duration};

use super::{
    Layout, LayoutError, MAX_FIELDS,
    error::Fault,
    presets::{PRESET_NAMES, PRESETS},
};
use crate::snippet::Snippet;

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for field in self.fields() {
            write!(f, "{}:{},", field.name(), field.bits())?;
        }
        write!(f, "tick={}ms,epoch={}", self.geometry.tick_ms, self.epoch())?;
        self.tag().map_or(Ok(()), |tag| write!(f, ",tag={}", tag.name()))
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Layout({self})")
    }
}

impl FromStr for Layout {
    type Err = LayoutError;

    fn from_str(text: &str) -> Result<Self, LayoutError> {
        let mut draft = Draft::default();
        for (position, item) in text.split(',').enumerate() {
            draft.read(position, item.trim()).map_err(LayoutError)?;
        }
        let base = match draft.preset {
            Some(preset) => *preset,
            None => Layout::place(&draft.fields[..draft.field_count]).map_err(LayoutError)?,
        };
        let base = draft.tag.map_or(Ok(base), |name| base.with_tag(name))?;
        let timing = draft.preset.unwrap_or(&Layout::DEFAULT);
        base.retimed(draft.tick.unwrap_or(timing.tick()), draft.epoch.unwrap_or(timing.epoch()))
    }
}

/// The items of a layout's text that have been read so far. They are checked as a whole at the end.
#[derive(Default)]
struct Draft<'a> {
    preset: Option<&'static Layout>,
    fields: [(&'a str, u32); MAX_FIELDS],
    field_count: usize,
    tick: Option<Duration>,
    epoch: Option<crate::Timestamp>,
    tag: Option<&'a str>,
}

impl<'a> Draft<'a> {
    fn read(&mut self, position: usize, item: &'a str) -> Result<(), Fault> {
        let snippet = Snippet::new(item);
        // Look for `=` before `:`, or `epoch=2020-01-01T00:00` would be taken for a field.
        if let Some((key, value)) = item.split_once('=') {
            return self.read_setting(key.trim(), value.trim()).unwrap_or(Err(Fault::BadItem(snippet)));
        }
        if let Some((name, bits)) = item.split_once(':') {
            if self.preset.is_some() {
                return Err(Fault::FieldAfterPreset(snippet));
            }
            let bits = bits.trim().parse().map_err(|_| Fault::BadItem(snippet))?;
            let free = self.fields.get_mut(self.field_count);
            *free.ok_or(Fault::TooManyFields { limit: MAX_FIELDS })? = (name.trim(), bits);
            self.field_count += 1;
            return Ok(());
        }
        if position > 0 {
            return Err(Fault::BadItem(snippet));
        }
        let preset = PRESETS.iter().find(|(name, _)| name.eq_ignore_ascii_case(item));
        self.preset = Some(&preset.ok_or(Fault::NoSuchPreset { name: snippet, presets: &PRESET_NAMES })?.1);
        Ok(())
    }

    /// `None` for an unknown key.
    fn read_setting(&mut self, key: &str, value: &'a str) -> Option<Result<(), Fault>> {
        let was_set = if key.eq_ignore_ascii_case("tick") {
            parse_tick(value).map(|tick| self.tick.replace(tick).is_some())
        } else if key.eq_ignore_ascii_case("epoch") {
            parse_epoch(value).map(|epoch| self.epoch.replace(epoch).is_some())
        } else if key.eq_ignore_ascii_case("tag") {
            Ok(self.tag.replace(value).is_some())
        } else {
            return None;
        };
        Some(match was_set {
            Ok(true) => Err(Fault::Repeated(Snippet::new(key))),
            other => other.map(drop),
        })
    }
}

fn parse_tick(text: &str) -> Result<Duration, Fault> {
    let signed = text.parse::<jiff::SignedDuration>().ok();
    signed.and_then(|tick| tick.try_into().ok()).ok_or(Fault::UnreadableTick(Snippet::new(text)))
}

fn parse_epoch(text: &str) -> Result<crate::Timestamp, Fault> {
    match text.parse() {
        Ok(year @ 1970..3000) => Err(Fault::YearAsEpoch(year)),
        _ => text.parse().map_err(Fault::BadEpoch),
    }
}
