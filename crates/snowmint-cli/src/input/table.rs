//! One column of a CSV or TSV file.

use std::io::{self, Read};

use csv::ByteRecord;

use super::{
    Columns, Job, Place, Row,
    cell::{self, bare},
    header::{self, Header},
    judge,
    records::{Found, LONGEST_RECORD, Records},
};
use crate::{args::Source, failure::Failure};

/// The header is looked for in this many bytes.
const HEAD: u64 = 256 * 1024;
const PROGRESS_EVERY: usize = 16 * 1024;

pub fn read(
    mut input: impl Read,
    wanted: &str,
    source: &Source,
    job: &mut impl Job,
    unreadable: impl Fn(io::Error) -> Failure,
) -> Result<(), Failure> {
    let mut start = Vec::new();
    input.by_ref().take(HEAD).read_to_end(&mut start).map_err(&unreadable)?;
    let head = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&start);
    let header = header::find(head, wanted, source, |text| judge(job, text))?;
    if let Some(names) = header.names.as_ref().filter(|_| header.is_guess) {
        let name = cell::quoted(&String::from_utf8_lossy(&names[header.column]));
        job.output().tell("hint", format_args!("took {name} for the name of column {wanted}"))?;
    }
    job.begin(&Columns {
        names: header.names.clone(),
        header_line: 0,
        count: header.width,
        delimiter: if header.width > 1 { header.dialect.delimiter } else { b',' },
        has_byte_order_mark: head.len() < start.len(),
    })?;
    let mut records = Records::new(head.chain(input), header.dialect);
    let (mut record, mut has_warned) = (ByteRecord::new(), false);
    let mut watches_quotes = header.dialect.has_quotes && job.output().sheet.is_some();
    for index in 0.. {
        let (line, found) = records.next(&mut record).map_err(&unreadable)?;
        let place = Place::Line(line);
        match found {
            Found::End => break,
            Found::TooLong => {
                return Err(Failure::failed(format_args!(
                    "{place}: the row is longer than {LONGEST_RECORD} bytes, so the rest was not read; \
                     is a quote left open?"
                )));
            }
            Found::StrayQuote { last_line } => job.output().reject(
                place,
                format_args!(
                    "a quote opens a cell and is not closed at a cell's end, so lines {line} to {last_line} were \
                     not read; if quotes are plain text in this file, give --no-quotes"
                ),
            )?,
            Found::Record if index < header.skip => {}
            Found::Record => {
                if watches_quotes && records.has_dropped_quotes() {
                    watches_quotes = false;
                    let message = format_args!(
                        "{place}: a cell begins with a quote and goes on after it, so it is written back without \
                         those quotes; if quotes are plain text in this file, give --no-quotes"
                    );
                    job.output().tell("warning", message)?;
                }
                if record.len() > header.width {
                    record = header.dialect.rejoined(&record).unwrap_or(record);
                    has_warned = has_warned || warn_of_extra_cells(place, &record, header.width, job)?;
                }
                hand_over(place, &record, &header, job)?;
            }
        }
        if index % PROGRESS_EVERY == 0 {
            job.output().pause(line)?;
        }
    }
    Ok(())
}

fn hand_over(place: Place, record: &ByteRecord, header: &Header, job: &mut impl Job) -> Result<(), Failure> {
    let text = String::from_utf8_lossy(record.get(header.column).unwrap_or_default());
    let value = bare(&text);
    // Files that were joined repeat their header.
    let is_same = |(name, own): (&[u8], &[u8])| {
        bare(&String::from_utf8_lossy(name)) == bare(&String::from_utf8_lossy(own))
    };
    let is_header = |names: &ByteRecord| names.iter().zip(record).all(is_same);
    let may_be_header = !value.starts_with(|c: char| c.is_ascii_digit());
    if value.is_empty() && record.iter().all(cell::is_blank) {
        return Ok(());
    }
    if may_be_header && !value.is_empty() && header.names.as_ref().is_some_and(is_header) {
        return Ok(());
    }
    if record.len() <= header.column {
        let cause = format!("the row ends before column {}", header.column + 1);
        return job.output().reject_row(Row { place, value, cells: Some(record) }, cause);
    }
    job.row(Row { place, value, cells: Some(record) })
}

/// Returns whether it warned.
fn warn_of_extra_cells(
    place: Place,
    record: &ByteRecord,
    width: usize,
    job: &mut impl Job,
) -> Result<bool, Failure> {
    if record.iter().skip(width).all(cell::is_blank) {
        return Ok(false);
    }
    let message = format_args!(
        "{place}: the row has {} cells and the table {width} columns; in rows like this, the wrong cell may be read",
        record.len()
    );
    job.output().tell("warning", message).map(|()| true)
}
