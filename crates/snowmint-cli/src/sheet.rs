//! Writes the input's rows back, with cells added.

use std::io::{self, IsTerminal, StdoutLock, Write};

use csv::ByteRecord;

use crate::row::{Columns, Row};

/// Who opens the output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    /// A cell that it would run as a formula is marked as text.
    Spreadsheet,
    /// Cells stay as they are.
    Program,
}

pub struct Sheet {
    writer: csv::Writer<StdoutLock<'static>>,
    reader: Reader,
    is_terminal: bool,
    own_columns: usize,
    added_columns: usize,
    record: ByteRecord,
}

impl Sheet {
    pub fn begin(columns: &Columns, added: &[&str], reader: Reader) -> io::Result<Self> {
        let mut out = io::stdout().lock();
        let is_terminal = out.is_terminal();
        if columns.has_byte_order_mark && reader == Reader::Spreadsheet {
            out.write_all("\u{feff}".as_bytes())?;
        }
        let mut sheet = Self {
            writer: csv::WriterBuilder::new()
                .delimiter(columns.delimiter)
                .flexible(true)
                .buffer_capacity(64 * 1024)
                .from_writer(out),
            reader,
            is_terminal,
            own_columns: columns.count,
            added_columns: added.len(),
            record: ByteRecord::new(),
        };
        if let Some(names) = &columns.names {
            let added = unused_names(added, names);
            sheet.write(names.iter(), &added.iter().map(String::as_bytes).collect::<Vec<_>>())?;
        }
        Ok(sheet)
    }

    pub fn row(&mut self, row: Row<'_>, added: &[&[u8]]) -> io::Result<()> {
        match row.cells {
            Some(cells) => self.write(cells.iter(), added),
            None => self.write([row.value.as_bytes()].into_iter(), added),
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }

    /// The added cells stand under their names however long the row is: a short row is filled up, and the
    /// surplus of a long one follows them.
    fn write<'a>(&mut self, mut own: impl Iterator<Item = &'a [u8]>, added: &[&[u8]]) -> io::Result<()> {
        self.record.clear();
        (0..self.own_columns).for_each(|_| self.push_as_text(own.next().unwrap_or_default()));
        (0..self.added_columns).for_each(|at| self.record.push_field(added.get(at).unwrap_or(&&b""[..])));
        own.for_each(|surplus| self.push_as_text(surplus));
        // Through `into_kind`, so that a closed pipe is still known as one.
        self.writer.write_byte_record(&self.record).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        })
    }

    fn push_as_text(&mut self, own: &[u8]) {
        if self.is_terminal {
            let escaped = |c: char| if c.is_control() { c.escape_default().collect() } else { c.to_string() };
            self.record
                .push_field(String::from_utf8_lossy(own).chars().map(escaped).collect::<String>().as_bytes());
        } else if self.reader == Reader::Spreadsheet && is_formula(own) {
            self.record.push_field(&[b"'", own].concat());
        } else {
            self.record.push_field(own);
        }
    }
}

fn is_formula(own: &[u8]) -> bool {
    let [sign @ (b'=' | b'+' | b'-' | b'@'), rest @ ..] = own.trim_ascii_start() else {
        return false;
    };
    let is_harmless = match (sign, rest) {
        (_, []) => true,
        // Excel's way to keep a long number as text.
        (b'=', [b'"', digits @ .., b'"']) => digits.iter().all(u8::is_ascii_digit),
        (b'+' | b'-', _) => {
            String::from_utf8_lossy(rest).replace(',', ".").parse::<f64>().is_ok_and(f64::is_finite)
        }
        _ => false,
    };
    !is_harmless
}

/// The names, with `snowmint_` in front of all if the table has one of them already.
fn unused_names(added: &[&str], names: &ByteRecord) -> Vec<String> {
    let is_taken =
        |name: &String| names.iter().any(|own| own.trim_ascii().eq_ignore_ascii_case(name.as_bytes()));
    let mut added: Vec<String> = added.iter().map(ToString::to_string).collect();
    while added.iter().any(is_taken) {
        added.iter_mut().for_each(|name| name.insert_str(0, "snowmint_"));
    }
    added
}
