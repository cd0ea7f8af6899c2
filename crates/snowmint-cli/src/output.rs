//! The results and messages of a job that reads many values, in the order in which they arose.

use std::{
    fmt,
    io::{self, Write},
};

use crate::{
    failure::{Failure, tell},
    progress::Progress,
    row::{Columns, Kind, Place, Row},
    sheet::{Reader, Sheet},
};

/// Lines are written out once there are this many bytes of them.
const BATCH: usize = 64 * 1024;

pub struct Output {
    lines: Vec<u8>,
    /// Where rows are written back, this is used instead of `lines`.
    pub sheet: Option<Sheet>,
    progress: Progress,
    bad_values: u64,
    /// While a list's answers are in step with its lines: the line of the latest value, or else of the header.
    last_line: Option<u64>,
}

impl Output {
    pub fn new() -> Self {
        Self::with(Progress::beside_output("rows", None))
    }

    /// For a job that prints nothing until it has read everything.
    pub fn for_report() -> Self {
        Self::with(Progress::alone("rows"))
    }

    fn with(progress: Progress) -> Self {
        Self { lines: Vec::new(), sheet: None, progress, bad_values: 0, last_line: None }
    }

    pub fn bad_values(&self) -> u64 {
        self.bad_values
    }

    /// Lets `append` add to the output. Unlike a `BufWriter`, this saves copying each line once more.
    #[inline]
    pub fn print(&mut self, append: impl FnOnce(&mut Vec<u8>)) -> io::Result<()> {
        append(&mut self.lines);
        if self.lines.len() < BATCH { Ok(()) } else { self.flush() }
    }

    /// Shows all there is so far, before a read that may have to wait.
    pub fn pause(&mut self, rows_read: u64) -> Result<(), Failure> {
        self.progress.update(rows_read);
        Ok(self.flush()?)
    }

    pub fn reject(&mut self, place: Place, cause: impl fmt::Display) -> Result<(), Failure> {
        self.bad_values += 1;
        self.tell("error", format_args!("{place}: {cause}"))
    }

    /// Where rows are written back, a bad one is too, so that none is lost.
    pub fn reject_row(&mut self, row: Row<'_>, cause: impl fmt::Display) -> Result<(), Failure> {
        self.keep_row(row)?;
        self.reject(row.place, cause)
    }

    /// Prepares for `answer`. A table is written back with a column of this name added. JSON's values become such
    /// a table, since a record without one would shift a list of answers.
    pub fn begin_answers(&mut self, columns: &Columns, name: &str) -> io::Result<()> {
        match columns.kind {
            Kind::List { header_line } => self.last_line = Some(header_line),
            Kind::Table | Kind::Json => self.sheet = Some(Sheet::begin(columns, &[name], Reader::Program)?),
        }
        Ok(())
    }

    /// Prints the one result of a row: in a cell added to it where rows are written back, or else as a line.
    /// A bad row's result is empty, which keeps the other results on the lines of their rows.
    pub fn answer(&mut self, row: Row<'_>, result: &[u8]) -> Result<(), Failure> {
        if let Some(sheet) = &mut self.sheet {
            return Ok(sheet.row(row, &[result])?);
        }
        // Answers are matched to a list by position. An empty line, such as a NULL's, shifts the rest.
        if let (Some(last), Place::Line(line)) = (self.last_line.take(), row.place) {
            if line == last + 1 {
                self.last_line = Some(line);
            } else {
                let effect =
                    "so later IDs are not on the lines of their rows; --column keeps each beside its row";
                self.tell("warning", format_args!("line {} was skipped, {effect}", last + 1))?;
            }
        }
        Ok(self.print(|line| line.extend([result, b"\n"].into_iter().flatten()))?)
    }

    /// Writes the row back with nothing in the added cells.
    pub fn keep_row(&mut self, row: Row<'_>) -> Result<(), Failure> {
        Ok(self.sheet.as_mut().map_or(Ok(()), |sheet| sheet.row(row, &[]))?)
    }

    /// Flushes first, so that a terminal shows the message among the right rows.
    pub fn tell(&mut self, label: &str, message: impl fmt::Display) -> Result<(), Failure> {
        self.flush()?;
        self.progress.suspend(|| tell(label, message));
        Ok(())
    }

    /// `read` is how the reading ended.
    pub fn finish(mut self, read: Result<(), Failure>) -> Result<(), Failure> {
        self.flush()?;
        read?;
        if self.bad_values > 0 { Err(Failure::BadInput) } else { Ok(()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sheet.as_mut().map_or(Ok(()), Sheet::flush)?;
        let written = io::stdout().write_all(&self.lines);
        self.lines.clear();
        written
    }
}
