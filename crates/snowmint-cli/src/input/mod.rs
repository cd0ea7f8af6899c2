//! Values from the arguments, a list, one column of a table, or one path in JSON.

mod header;
mod json;
mod lines;
mod list;
mod records;
mod table;
mod text;

use std::path::Path;

use self::text::Text;
use crate::{
    args::Source,
    cell,
    failure::Failure,
    output::Output,
    row::{Columns, Kind, Place, Row},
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

/// What an export writes for a missing value is data too, and never a heading.
fn judge(job: &impl Job, text: &str) -> Content {
    match job.judge(text) {
        Content::Words if cell::is_placeholder(text) => Content::Damaged,
        content => content,
    }
}

/// Reads `source` if there are no `arguments`.
pub fn read(arguments: &[String], source: &Source, job: &mut impl Job) -> Result<(), Failure> {
    if let [only] = arguments
        && job.judge(cell::bare(only)) != Content::Value
        && Path::new(only).is_file()
    {
        return Err(Failure::usage(format_args!("{only:?} is a file; to read it, give --file")));
    }
    if !arguments.is_empty() {
        job.begin(&Columns::single(Kind::List { header_line: 0 }, "id"))?;
        return arguments.iter().zip(1..).try_for_each(|(text, at)| {
            job.row(Row { place: Place::Argument(at), value: cell::bare(text), cells: None })
        });
    }
    let text = Text::open(source)?;
    match (json::start(&text.head), &source.column) {
        (Some(start), path) => json::read(text, start, path.as_deref(), job),
        (None, Some(column)) => table::read(text, column, source, job),
        (None, None) => list::read(text, job),
    }
}
