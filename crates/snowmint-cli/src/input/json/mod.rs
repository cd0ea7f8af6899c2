//! The values at one dotted path of JSON or JSON Lines.

mod meter;
mod survey;
mod walk;

use std::{cell::RefCell, io::Read};

use serde_core::de::IgnoredAny;

use self::{
    meter::Meter,
    survey::Survey,
    walk::{Leaf, Stop, Visit, walk},
};
use super::{
    Job,
    text::{Text, is_line_end},
};
use crate::{
    cell::bare,
    failure::Failure,
    row::{Columns, Kind, Place, Row},
};

/// The paths that a message suggests come from this many bytes.
const HEAD: usize = 64 * 1024;
/// JSON further down than this is more likely part of a table's cell.
const MOST_LINES_ABOVE: usize = 20;
const PROGRESS_EVERY: u64 = 16 * 1024;

/// Where the JSON starts, if the text is JSON. X's archive puts `window.YTD.tweets.part0 = ` before it.
pub fn start(head: &[u8]) -> Option<usize> {
    let start = head.iter().position(|byte| matches!(byte, b'[' | b'{'))?;
    let is_name = |name: &[u8]| name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"._ ".contains(byte));
    let before = head[..start].trim_ascii();
    let first_line = head[start..].split(is_line_end).next()?;
    // A list may start with a Markdown link, and a table with [a name] or a {GUID}.
    let is_json = match (head[start], head[start + 1..].trim_ascii_start().first()) {
        (_, None | Some(b'"' | b'\'')) | (b'{', Some(b'}')) | (b'[', Some(b'{' | b'[' | b']')) => true,
        (b'[', Some(b'0'..=b'9' | b'-' | b'n')) => is_sound(first_line),
        _ => false,
    };
    (is_json && (before.is_empty() || before.strip_suffix(b"=").is_some_and(is_name))).then_some(start)
}

/// For text that is no table: the error to give if it is JSON under something else, as in a log with a banner.
pub fn under_other_text(head: &[u8]) -> Option<Failure> {
    let is_json = |line: &[u8]| start(line).is_some() && is_sound(line);
    let above = head.split(|byte| *byte == b'\n').take(MOST_LINES_ABOVE).position(is_json)?;
    Some(Failure::failed(format_args!(
        "line {} looks like JSON, but line 1 does not; remove what stands above the JSON",
        above + 1
    )))
}

/// Without a `column`, the values are those of an array that holds nothing else.
pub fn read(mut text: Text, start: usize, column: Option<&str>, job: &mut impl Job) -> Result<(), Failure> {
    // Spaces keep the lines and columns of the rest.
    text.head[..start].iter_mut().filter(|byte| !is_line_end(byte)).for_each(|byte| *byte = b' ');
    if !text.head[start..].split(is_line_end).next().is_some_and(is_whole) {
        text.extend_head(HEAD)?;
    }
    let (first, survey) = (Survey::of(&text.head, 1), Survey::of(&text.head, u64::MAX));
    let name = column.map_or(String::new(), |column| column.trim().replace("[]", ""));
    let name = name.trim_start_matches('.');
    let wanted = if name.is_empty() { String::new() } else { format!(".{name}") };
    let is_wanted = |path: &str| path.eq_ignore_ascii_case(&wanted);
    let spellings = first.values.iter().filter(|seen| is_wanted(&seen.path)).count();
    if spellings == 0 && first.objects.iter().any(|path| is_wanted(path)) {
        return Err(survey.refusal(name));
    }
    job.begin(&Columns::single(Kind::Json, if name.is_empty() { "id" } else { name }))?;
    let mut reader = Reader { job, wanted, is_exact: spellings > 1, found: 0 };
    let count = reader.read_all(text)?;
    if reader.found == 0 && !survey.shows_empty(count) { Err(survey.refusal(name)) } else { Ok(()) }
}

/// Whole JSON, or the start of it.
fn is_sound(json: &[u8]) -> bool {
    serde_json::from_slice::<IgnoredAny>(json).map_or_else(|error| error.is_eof(), |_| true)
}

fn is_whole(json: &[u8]) -> bool {
    serde_json::from_slice::<IgnoredAny>(json).is_ok()
}

/// The rest of `inner`, if it is the path `outer` or lies inside it. Each key of a path has a dot before it.
fn below<'a>(outer: &str, inner: &'a str, is_exact: bool) -> Option<&'a str> {
    let (start, rest) = inner.split_at_checked(outer.len())?;
    let is_same = if is_exact { start == outer } else { start.eq_ignore_ascii_case(outer) };
    (is_same && (rest.is_empty() || rest.starts_with('.'))).then_some(rest)
}

/// Hands the values at the wanted path to the job.
struct Reader<'a, J> {
    job: &'a mut J,
    wanted: String,
    /// Case counts only if the input has the path in more than one spelling.
    is_exact: bool,
    found: u64,
}

impl<J: Job> Reader<'_, J> {
    /// Returns how many JSON values there were.
    fn read_all(&mut self, text: Text) -> Result<u64, Failure> {
        let (input, unreadable) = text.into_reader();
        let meter = RefCell::new(Meter::new(input));
        let mut count = 0;
        loop {
            if meter.borrow().may_block() {
                self.job.output().pause(self.found)?;
            }
            let Some(first_line) = meter.borrow_mut().skip_to_value().map_err(&unreadable)? else {
                return Ok(count);
            };
            count += 1;
            let walked = walk(&meter, self);
            let mut meter = meter.borrow_mut();
            match walked {
                // This is JSON Lines, where a broken line need not cost the others.
                Ok(()) if count == 1 => meter.stops_at_line_end = meter.line == first_line,
                Ok(()) => {}
                Err(Stop::Visitor(failure)) => return Err(failure),
                Err(Stop::Broken(cause)) if meter.stops_at_line_end => {
                    self.job.output().reject(place(&meter), cause)?;
                    meter.skip_line().map_err(&unreadable)?;
                }
                Err(Stop::Broken(cause)) => {
                    return Err(Failure::failed(format_args!(
                        "{}: {cause}; the rest was not read",
                        place(&meter)
                    )));
                }
            }
        }
    }
}

fn place(meter: &Meter<impl Read>) -> Place {
    Place::LineAndColumn(meter.line, meter.column)
}

impl<J: Job> Visit for Reader<'_, J> {
    type Error = Failure;

    fn enters(&self, path: &str) -> bool {
        below(path, &self.wanted, self.is_exact).is_some()
    }

    fn leaf(&mut self, path: &str, leaf: Leaf<'_>, (line, column): (u64, u64)) -> Result<(), Failure> {
        if path.len() < self.wanted.len() {
            return Ok(());
        }
        self.found += 1;
        if self.found.is_multiple_of(PROGRESS_EVERY) {
            self.job.output().pause(self.found)?;
        }
        let place = Place::LineAndColumn(line, column);
        match leaf {
            Leaf::Object => self
                .job
                .output()
                .reject(place, "this is a JSON object; give --column the path of one of its values"),
            Leaf::Text(text) if !bare(text).is_empty() => {
                self.job.row(Row { place, value: bare(text), cells: None })
            }
            // As with an empty cell.
            Leaf::Text(_) | Leaf::Null => Ok(()),
        }
    }
}
