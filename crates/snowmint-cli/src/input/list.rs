//! One value a line, perhaps under a title and a header.

use super::{
    Content, Job, header, judge,
    lines::{LONGEST_LINE, Line, Lines},
    text::Text,
};
use crate::{
    cell::{self, bare, quoted},
    failure::Failure,
    row::{Columns, Kind, Place, Row},
};

/// More lines of words than this are bad data, not a title.
const MOST_HEADINGS: usize = 20;

/// A line of words above the first value.
struct Heading {
    line: u64,
    text: String,
}

pub fn read(text: Text, job: &mut impl Job) -> Result<(), Failure> {
    let is_typed = text.is_typed;
    let (input, unreadable) = text.into_reader();
    let mut lines = Lines::new(input);
    // `None` from the first value on.
    let mut headings = Some(Vec::new());
    for number in 1.. {
        if lines.may_block() {
            job.output().pause(number - 1)?;
        }
        let place = Place::Line(number);
        let text = match lines.next().map_err(&unreadable)? {
            None => break,
            Some(Line::Text(bytes)) => String::from_utf8_lossy(bytes),
            Some(Line::TooLong) => {
                let cause = format_args!(
                    "too long: the limit is {LONGEST_LINE} bytes; give one value a line, or --column"
                );
                job.output().reject(place, cause)?;
                continue;
            }
        };
        let value = bare(&text);
        if value.is_empty() {
            continue;
        }
        if let Some(above) = &mut headings {
            let content = judge(job, value);
            if content == Content::Words && !is_typed && above.len() < MOST_HEADINGS {
                above.push(Heading { line: number, text: text.into_owned() });
                continue;
            }
            refuse_several_columns(above, Some((&text, content)))?;
            begin(above, content != Content::Words, job)?;
            headings = None;
        }
        job.row(Row { place, value, cells: None })?;
    }
    match headings {
        Some(above) => refuse_several_columns(&above, None).and_then(|()| begin(&above, false, job)),
        None => Ok(()),
    }
}

fn refuse_several_columns(above: &[Heading], first: Option<(&str, Content)>) -> Result<(), Failure> {
    let is_split = |line: &str| header::cells_of_line(line) > 1;
    let under_several_names = above.last().is_some_and(|heading| is_split(&heading.text));
    let is_table = match first {
        None => under_several_names,
        // The other cells of this row are empty.
        Some((line, Content::Value)) => {
            let has_delimiter = |byte: &u8| {
                line.as_bytes().contains(byte)
                    && above.iter().any(|heading| heading.text.as_bytes().contains(byte))
            };
            under_several_names && header::DELIMITERS.iter().any(has_delimiter)
        }
        // A comma may also be part of one number.
        Some((line, _)) => {
            is_split(line) && !cell::is_scientific(bare(line)) && !cell::is_grouped(bare(line))
        }
    };
    if !is_table {
        return Ok(());
    }
    let lines: Vec<&str> =
        above.iter().map(|heading| &*heading.text).chain(first.map(|(line, _)| line)).collect();
    let columns = header::list_columns(lines.join("\n").as_bytes());
    Err(Failure::usage(format_args!("the input has several columns, so choose one with --column: {columns}")))
}

/// Skips the header and the title above it. Words below the header, or with no values below them, are bad values.
fn begin(above: &[Heading], has_values: bool, job: &mut impl Job) -> Result<(), Failure> {
    // A title ends at an empty line, or is of several words.
    let after_gap = (1..above.len()).rfind(|at| above[*at].line > above[at - 1].line + 1).unwrap_or(0);
    let one_word = (after_gap..above.len()).find(|at| !bare(&above[*at].text).contains(' '));
    let header = one_word.or(above.len().checked_sub(1)).filter(|_| has_values);
    let (name, header_line) = header.map_or(("id", 0), |at| (bare(&above[at].text), above[at].line));
    job.begin(&Columns::single(Kind::List { header_line }, name))?;
    for Heading { line, text } in above {
        let (place, value) = (Place::Line(*line), bare(text));
        if *line > header_line {
            job.row(Row { place, value, cells: None })?;
        } else {
            job.output().tell("hint", format_args!("{place}: skipped {} as a heading", quoted(value)))?;
        }
    }
    Ok(())
}
