//! Values from a list or from one column of a table, as people save and export them.

pub mod cell;
mod header;
mod lines;
mod list;
mod records;
mod table;

use std::{
    fmt,
    fs::File,
    io::{self, IsTerminal, Read},
    path::Path,
};

use csv::ByteRecord;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{
    args::Source,
    failure::{Failure, tell},
    output::Output,
};

/// What a command does with the values that are read.
pub trait Job {
    /// Tells data from the title and the column names above it.
    fn judge(&self, text: &str) -> Content;
    /// Called once, before the first row.
    fn begin(&mut self, columns: &Columns) -> Result<(), Failure>;
    fn row(&mut self, row: Row<'_>) -> Result<(), Failure>;
    fn output(&mut self) -> &mut Output;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Value,
    /// Meant as a value, so it must be reported and never skipped as a heading.
    Damaged,
    Words,
}

/// The shape of the input, for writing it back.
pub struct Columns {
    pub names: Option<ByteRecord>,
    /// In a list, the line of the header, or 0 if it has none.
    pub header_line: u64,
    pub count: usize,
    pub delimiter: u8,
    /// Excel needs the mark to read a file as UTF-8.
    pub has_byte_order_mark: bool,
}

impl Columns {
    pub fn single(name: &str) -> Self {
        Self {
            names: Some(vec![name].into()),
            header_line: 0,
            count: 1,
            delimiter: b',',
            has_byte_order_mark: false,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub place: Place,
    /// Without the spaces and quotes around it. Empty only if other cells of the row are not.
    pub value: &'a str,
    /// The whole row, if it is a table's.
    pub cells: Option<&'a ByteRecord>,
}

#[derive(Clone, Copy)]
pub enum Place {
    Argument(u64),
    Line(u64),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument(number) => write!(f, "argument {number}"),
            Self::Line(number) => write!(f, "line {number}"),
        }
    }
}

/// What an export writes for a missing value is data too, and never a heading.
fn judge(job: &impl Job, text: &str) -> Content {
    match job.judge(text) {
        Content::Words if cell::is_placeholder(text) => Content::Damaged,
        content => content,
    }
}

pub fn read(source: &Source, job: &mut impl Job) -> Result<(), Failure> {
    let file = source.file.as_deref().filter(|path| *path != Path::new("-"));
    let is_typed = file.is_none() && io::stdin().is_terminal();
    if is_typed {
        tell("hint", "reading from the terminal, one value a line");
    }
    let name = file.map_or("standard input".into(), |path| format!("{path:?}"));
    let unreadable = |error| Failure::failed(format_args!("cannot read {name}: {error}"));
    let bytes: Box<dyn Read> = match file {
        Some(path) if is_workbook(path) => {
            return Err(Failure::usage(format_args!(
                "{name} is a workbook: save it as CSV, with IDs as text"
            )));
        }
        Some(path) => Box::new(File::open(path).map_err(unreadable)?),
        None => Box::new(io::stdin().lock()),
    };
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(bytes);
    match &source.column {
        Some(column) => table::read(text, column, source, job, unreadable),
        None => list::read(text, is_typed, job, unreadable),
    }
}

fn is_workbook(path: &Path) -> bool {
    path.extension()
        .is_some_and(|end| ["xlsx", "xls", "ods"].iter().any(|known| end.eq_ignore_ascii_case(known)))
}
