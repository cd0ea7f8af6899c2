//! One column of a CSV or TSV file.

use csv::ByteRecord;

use super::{
    Job,
    header::{self, Header},
    json, judge,
    records::{Found, LONGEST_RECORD, Records},
    text::Text,
};
use crate::{
    args::Source,
    cell::{self, bare},
    failure::Failure,
    row::{Columns, Kind, Place, Row},
};

const PROGRESS_EVERY: usize = 16 * 1024;
const NO_QUOTES: &str = "if quotes are plain text in this file, give --no-quotes";

pub fn read(mut text: Text, wanted: &str, source: &Source, job: &mut impl Job) -> Result<(), Failure> {
    // Enough to tell a header of the longest kind from one that is too long.
    text.extend_head(LONGEST_RECORD + 2)?;
    let header = header::find(&text.head, wanted, source, |value| judge(job, value))
        .map_err(|no_column| json::under_other_text(&text.head).unwrap_or(no_column))?;
    if let Some(names) = header.names.as_ref().filter(|_| header.is_guess) {
        let name = cell::quoted(&String::from_utf8_lossy(&names[header.column]));
        job.output().tell("hint", format_args!("took {name} for the name of column {wanted}"))?;
    }
    if header.is_among_data {
        job.output().tell(
            "warning",
            "rows above the header hold values, and are read too; remove any that is a title",
        )?;
    }
    job.begin(&Columns {
        kind: Kind::Table,
        names: header.names.clone(),
        count: header.width,
        delimiter: if header.width > 1 { header.dialect.delimiter } else { b',' },
        has_byte_order_mark: text.has_byte_order_mark,
    })?;
    let (input, unreadable) = text.into_reader();
    let (mut records, mut record) = (Records::new(input, header.dialect), ByteRecord::new());
    let mut warns_of_dropped_quotes = job.output().sheet.is_some();
    for index in 0.. {
        let (line, found) = records.next(&mut record).map_err(&unreadable)?;
        let place = Place::Line(line);
        match found {
            Found::End => break,
            Found::TooLong => return Err(header::too_long(line)),
            Found::OpenQuote { last_line } => job.output().reject(
                place,
                format_args!(
                    "a quote opens a cell and is not closed at a cell's end, so lines {line} to {last_line} were \
                     not read; {NO_QUOTES}"
                ),
            )?,
            _ if index < header.skip => {}
            Found::Record => hand_over(place, &record, &header, job)?,
            Found::DroppedQuotes => {
                if std::mem::take(&mut warns_of_dropped_quotes) {
                    let message = format_args!(
                        "{place}: a cell begins with a quote and goes on after it, so it is written back without \
                         those quotes; {NO_QUOTES}"
                    );
                    job.output().tell("warning", message)?;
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
    if value.is_empty() && record.iter().all(cell::is_blank) {
        return Ok(());
    }
    // Files that were joined repeat their header.
    let is_same = |(name, own): (&[u8], &[u8])| {
        bare(&String::from_utf8_lossy(name)) == bare(&String::from_utf8_lossy(own))
    };
    let is_header = |names: &ByteRecord| names.iter().zip(record).all(is_same);
    if value.starts_with(|c: char| !c.is_ascii_digit()) && header.names.as_ref().is_some_and(is_header) {
        return Ok(());
    }
    let (row, len, width) = (Row { place, value, cells: Some(record) }, record.len(), header.width);
    if len <= header.column {
        job.output().reject_row(row, format_args!("the row ends before column {}", header.column + 1))
    } else if len > width && !record.iter().skip(width).all(cell::is_blank) {
        let cause = format_args!(
            "the row has {len} cells and the table {width} columns; a cell that holds the delimiter must be in \
             quotes, with no space before them"
        );
        job.output().reject_row(row, cause)
    } else {
        job.row(row)
    }
}
