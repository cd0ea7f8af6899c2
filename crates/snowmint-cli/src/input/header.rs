//! Finds a table's delimiter, its header and the wanted column, from its first rows.

use std::cmp::Reverse;

use csv::ByteRecord;

use super::{
    Content,
    records::{Dialect, Found, LONGEST_RECORD, Records},
};
use crate::{
    args::Source,
    cell::{self, bare, quoted},
    failure::Failure,
    secrets,
};

/// Where two fit equally well, the earlier wins, since it is the rarer one inside text.
pub const DELIMITERS: [u8; 4] = [b'\t', b';', b',', b'|'];
/// Splits nothing, so that a comma inside the only column stays there.
const NO_DELIMITER: u8 = 0x1f;
const SAMPLE_ROWS: usize = 100;
const MOST_LISTED: usize = 60;
/// A date has this many, and a real ID more. A shorter number may be a column's name, or part of a title.
const FEWEST_DIGITS: usize = 8;

pub struct Header {
    pub dialect: Dialect,
    pub names: Option<ByteRecord>,
    /// How many records stand above the data, the header among them.
    pub skip: usize,
    pub column: usize,
    pub width: usize,
    /// Whether `names` may as well be a first row of data.
    pub is_guess: bool,
    /// Whether the data begins above `names`, as in a file that was sorted with its header.
    pub is_among_data: bool,
}

/// The first rows, as one delimiter splits them.
struct Sample {
    dialect: Dialect,
    rows: Vec<ByteRecord>,
    /// The most common number of cells above 1, or else 1.
    width: usize,
    /// The line of a row that ended the sample by its size.
    too_long: Option<u64>,
}

/// `wanted` is a column's name, or its number counted from 1.
pub fn find(
    head: &[u8],
    wanted: &str,
    source: &Source,
    judge: impl Fn(&str) -> Content,
) -> Result<Header, Failure> {
    let delimiters = source.delimiter.as_ref().map_or(&DELIMITERS[..], std::slice::from_ref);
    let samples = Sample::best_first(head, delimiters, !source.no_quotes);
    let best = &samples[0];
    if let Some(line) = best.too_long {
        return Err(too_long(line));
    }
    if best.rows.iter().all(|row| filled(row) == 0) {
        return Err(Failure::failed(format_args!(
            "the input is empty, so it has no column {}",
            quoted(wanted)
        )));
    }
    let problem = match wanted.trim().parse::<usize>() {
        Ok(number) if (1..=best.width).contains(&number) => return Ok(best.by_number(number - 1, judge)),
        number => match samples.iter().find_map(|sample| Some((sample, sample.by_name(wanted, &judge)?))) {
            Some((sample, (row, columns))) if columns.len() == 1 => {
                return Ok(sample.named(row, columns[0], judge));
            }
            Some((sample, (row, _))) => {
                let (name, columns) = (quoted(wanted), listed(&sample.rows[row]));
                return Err(Failure::usage(format_args!(
                    "more than one column is named {name}, so give --column a number: {columns}"
                )));
            }
            None if number.is_ok() => format!("there is no column {wanted}"),
            None => format!("no column is named {}", quoted(wanted)),
        },
    };
    Err(Failure::usage(format_args!("{problem}; the columns are {}", best.columns())))
}

pub fn too_long(line: u64) -> Failure {
    Failure::failed(format_args!(
        "line {line}: the row is too long, so the rest was not read: the limit is {LONGEST_RECORD} bytes; \
         is a quote left open?"
    ))
}

/// `1 "name", 2 "message_id"`
pub fn list_columns(head: &[u8]) -> String {
    Sample::best_first(head, &DELIMITERS, true)[0].columns()
}

/// The most cells with content that any delimiter finds in the line.
pub fn cells_of_line(line: &str) -> usize {
    let samples = Sample::best_first(line.as_bytes(), &DELIMITERS, true);
    samples.iter().flat_map(|sample| &sample.rows).map(filled).max().unwrap_or(0)
}

impl Sample {
    fn new(head: &[u8], dialect: Dialect) -> Self {
        // In one chunk, since a row that runs past a chunk's end is parsed again.
        let mut records = Records::in_chunks(head.len() as u64, head, dialect);
        let mut row = ByteRecord::new();
        let mut sample = Self { dialect, rows: Vec::new(), width: 1, too_long: None };
        while sample.rows.len() < SAMPLE_ROWS && sample.too_long.is_none() {
            match records.next(&mut row) {
                Ok((_, Found::End)) | Err(_) => break,
                Ok((line, Found::TooLong)) => sample.too_long = Some(line),
                Ok(_) => sample.rows.push(row.clone()),
            }
        }
        let widths = sample.rows.iter().map(ByteRecord::len).filter(|width| *width > 1);
        sample.width = widths.max_by_key(|width| (sample.rows_of(*width), *width)).unwrap_or(1);
        sample
    }

    /// The right delimiter gives the most rows the same number of cells.
    fn best_first(head: &[u8], delimiters: &[u8], has_quotes: bool) -> Vec<Self> {
        let mut samples: Vec<_> =
            delimiters.iter().map(|&delimiter| Self::new(head, Dialect { delimiter, has_quotes })).collect();
        samples.sort_by_key(|sample| Reverse((sample.width > 1, sample.rows_of(sample.width), sample.width)));
        // A delimiter that splits only a few rows is part of their text.
        let single = Self::new(head, Dialect { delimiter: NO_DELIMITER, has_quotes });
        let best = &samples[0];
        let is_single =
            best.width == 1 || best.rows_of(best.width) * 2 < best.rows_of(1) && !best.ends_split();
        samples.insert(if is_single { 0 } else { 1 }, single);
        samples
    }

    fn rows_of(&self, width: usize) -> usize {
        self.rows.iter().filter(|row| row.len() == width).count()
    }

    /// Whether the sample ends in a table, as a short one under a long title does.
    fn ends_split(&self) -> bool {
        self.rows.iter().rev().take(2).all(|row| row.len() == self.width)
    }

    /// The header's row, and the columns of that name in it.
    fn by_name(&self, wanted: &str, judge: impl Fn(&str) -> Content) -> Option<(usize, Vec<usize>)> {
        let found = self.rows.iter().map(|row| columns_named(row, wanted)).enumerate();
        // A row of data may hold the name too, such as the state "ID" or the row number 3.
        let has_data = |row: usize| self.rows[row].iter().any(|own| is_data(own, &judge));
        let found = found.filter(|(row, columns)| !columns.is_empty() && !has_data(*row));
        // So may a title, which is seldom as wide as the table.
        let (row, columns) = found.min_by_key(|(row, _)| self.rows[*row].len() < self.width)?;
        let is_only_column = self.width > 1 && self.rows[row].len() == 1;
        (!is_only_column).then_some((row, columns))
    }

    /// A title may hold an ID or a date too. But it seldom looks like one of the rows below the header.
    fn named(&self, row: usize, column: usize, judge: impl Fn(&str) -> Content) -> Header {
        let (header, below) = (self.header(Some(row), column), &self.rows[row + 1..]);
        let has_value = |row: &ByteRecord| row.get(column).is_some_and(|own| is_data(own, &judge));
        let is_like_those_below = |above: &ByteRecord| {
            !below.iter().any(has_value) || below.iter().any(|other| shape(other).eq(shape(above)))
        };
        let above = &self.rows[..row];
        match above.iter().position(has_value) {
            Some(skip) if above[skip..].iter().any(is_like_those_below) => {
                Header { skip, is_among_data: true, ..header }
            }
            _ => header,
        }
    }

    fn by_number(&self, column: usize, judge: impl Fn(&str) -> Content) -> Header {
        let has_words = |row: &ByteRecord| {
            let text = String::from_utf8_lossy(row.get(column).unwrap_or_default());
            !bare(&text).is_empty() && judge(bare(&text)) == Content::Words
        };
        let has_value =
            |row: &ByteRecord| row.get(column).is_some_and(|own| !cell::is_blank(own)) && !has_words(row);
        let data = self.rows.iter().position(|row| row.len() >= self.width && has_value(row));
        let above = self.rows[..data.unwrap_or(self.rows.len())].iter().enumerate();
        // A row with a number in it is data whose own cell is bad.
        let has_number =
            |row: &ByteRecord| row.iter().any(|own| cell::is_number(bare(&String::from_utf8_lossy(own))));
        // Of rows that are equally full, the last is the header and the others are titles.
        let header =
            above.filter(|(_, row)| has_words(row) && !has_number(row)).max_by_key(|(_, row)| filled(row));
        Header { is_guess: true, ..self.header(header.map(|(at, _)| at), column) }
    }

    fn header(&self, row: Option<usize>, column: usize) -> Header {
        let names = row.map(|at| self.rows[at].clone());
        let width = names.as_ref().map_or(self.width, ByteRecord::len);
        Header {
            dialect: self.dialect,
            names,
            skip: row.map_or(0, |at| at + 1),
            column,
            width,
            is_guess: false,
            is_among_data: false,
        }
    }

    fn columns(&self) -> String {
        let widest = self.rows.iter().filter(|row| row.len() == self.width);
        // A table written with its index has no name for that column, so one cell may be empty.
        let likely = widest.clone().find(|row| filled(row) > 1 && filled(row) + 1 >= self.width);
        likely.or(widest.min_by_key(|row| Reverse(filled(row)))).map(listed).unwrap_or_default()
    }
}

/// An exact match wins. Otherwise case, spaces and punctuation do not count.
fn columns_named(row: &ByteRecord, wanted: &str) -> Vec<usize> {
    let letters = |name: &str| {
        name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>()
    };
    let matching = |test: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..row.len()).filter(|at| test(bare(&String::from_utf8_lossy(&row[*at])))).collect()
    };
    let (exact, wanted_letters) = (matching(&|name| name == wanted.trim()), letters(wanted));
    if exact.is_empty() && !wanted_letters.is_empty() {
        matching(&|name| letters(name) == wanted_letters)
    } else {
        exact
    }
}

/// Whether a cell holds a real ID or time.
fn is_data(own: &[u8], judge: impl Fn(&str) -> Content) -> bool {
    let digits = own.iter().filter(|byte| byte.is_ascii_digit()).count();
    digits >= FEWEST_DIGITS && judge(bare(&String::from_utf8_lossy(own))) == Content::Value
}

/// For each cell that is not empty, whether it begins with a digit.
fn shape(row: &ByteRecord) -> impl Iterator<Item = Option<bool>> {
    row.iter().map(|own| own.trim_ascii().first().map(u8::is_ascii_digit))
}

fn filled(row: &ByteRecord) -> usize {
    row.iter().filter(|own| !cell::is_blank(own)).count()
}

fn listed(row: &ByteRecord) -> String {
    // A password may hold the delimiter, so it is looked for in the whole row.
    let whole = row.iter().collect::<Vec<_>>().join(&NO_DELIMITER);
    let shown = secrets::hide_in_value(&String::from_utf8_lossy(&whole));
    let names = shown.split(char::from(NO_DELIMITER)).take(MOST_LISTED.min(row.len())).zip(1..);
    let mut names: Vec<_> = names.map(|(name, number)| format!("{number} {}", quoted(name.trim()))).collect();
    if names.len() < row.len() {
        names.push(format!("and {} more", row.len() - names.len()));
    }
    names.join(", ")
}
