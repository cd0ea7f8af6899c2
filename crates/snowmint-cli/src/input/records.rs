//! CSV records, each with the line on which it starts, within a size limit.
//!
//! This drives `csv_core`, the parser inside the `csv` crate. `csv::Reader` has no size limit, counts only lines
//! that end with LF, and does not tell when a quote was left open.

use std::io::{self, Read};

use csv::ByteRecord;
use csv_core::ReadFieldResult;
use memchr::{memchr_iter, memchr2_iter};

pub const LONGEST_RECORD: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiter: u8,
    pub has_quotes: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Found {
    Record,
    /// A record of one line with a cell such as `"Hello" she said`, whose quotes the parser leaves out.
    DroppedQuotes,
    /// A quote opened a cell and was not closed at a cell's end, so the record runs on to this line.
    OpenQuote {
        last_line: u64,
    },
    /// Nothing can be read after this.
    TooLong,
    End,
}

pub struct Records<R> {
    /// `None` once it has ended.
    input: Option<R>,
    parser: csv_core::Reader,
    has_quotes: bool,
    chunk_len: u64,
    buffer: Vec<u8>,
    /// Where the next record starts in `buffer`.
    start: usize,
    /// The line of `start`.
    line: u64,
    cell: Vec<u8>,
}

impl<R: Read> Records<R> {
    pub fn new(input: R, dialect: Dialect) -> Self {
        Self::in_chunks(64 * 1024, input, dialect)
    }

    /// Reads the input this many bytes at a time.
    pub fn in_chunks(chunk_len: u64, input: R, Dialect { delimiter, has_quotes }: Dialect) -> Self {
        let parser = csv_core::ReaderBuilder::new().delimiter(delimiter).quoting(has_quotes).build();
        Self {
            input: Some(input),
            parser,
            has_quotes,
            chunk_len,
            buffer: Vec::new(),
            start: 0,
            line: 1,
            cell: vec![0],
        }
    }

    /// Reads into `record`, and returns the line on which it starts.
    pub fn next(&mut self, record: &mut ByteRecord) -> io::Result<(u64, Found)> {
        loop {
            self.pass(self.pending().iter().take_while(|byte| matches!(byte, b'\n' | b'\r')).count());
            let (line, parsed) = (self.line, self.parse(record));
            let len = parsed.map_or(self.pending().len(), |(len, _)| len);
            if len > LONGEST_RECORD + 1 {
                return Ok((line, Found::TooLong));
            }
            if parsed.is_none() && self.read_more()? {
                continue;
            }
            self.pass(self.pending()[..len].trim_ascii_end().len());
            let last_line = self.line;
            self.pass(self.pending().iter().take_while(|byte| !matches!(byte, b'\n' | b'\r')).count());
            let found = match parsed {
                None if len == 0 => Found::End,
                Some((_, true)) => Found::Record,
                Some((_, false)) if last_line == line => Found::DroppedQuotes,
                _ => Found::OpenQuote { last_line },
            };
            return Ok((line, found));
        }
    }

    /// The next record's length, and whether its quotes are sound. `None` if the buffer ends inside it.
    fn parse(&mut self, record: &mut ByteRecord) -> Option<(usize, bool)> {
        record.clear();
        let (pending, mut len, mut is_sound) = (&self.buffer[self.start..], 0, true);
        while len < pending.len() {
            let (result, read, written) = self.parser.read_field(&pending[len..], &mut self.cell);
            let ReadFieldResult::Field { record_end } = result else { break };
            let (raw, cell) = (&pending[len..len + read - 1], &self.cell[..written]);
            is_sound &= !self.has_quotes || !raw.starts_with(b"\"") || is_in_quotes(raw, cell);
            record.push_field(cell);
            len += read;
            if record_end {
                return Some((len, is_sound));
            }
        }
        // The record is parsed again from its start. An empty line first, or the parser would take that start
        // for a file's, and drop a byte order mark there.
        self.parser.reset();
        self.parser.read_field(b"\n", &mut self.cell);
        None
    }

    /// False if the input had ended already.
    fn read_more(&mut self) -> io::Result<bool> {
        let Some(input) = &mut self.input else { return Ok(false) };
        // One byte is kept, for `pass` to look back at.
        self.buffer.drain(..self.start.saturating_sub(1));
        self.start = self.start.min(1);
        if input.take(self.chunk_len).read_to_end(&mut self.buffer)? == 0 {
            // With a last line ending, only a record with an open quote runs into the end of the input.
            self.buffer.push(b'\n');
            self.input = None;
        }
        self.cell.resize(self.buffer.len(), 0);
        Ok(true)
    }

    fn pending(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// Moves on, and counts the lines that end with LF, CRLF or CR.
    fn pass(&mut self, len: usize) {
        let ends = memchr2_iter(b'\n', b'\r', &self.pending()[..len]);
        self.line += ends.filter(|at| !self.buffer[..=self.start + at].ends_with(b"\r\n")).count() as u64;
        self.start += len;
    }
}

/// Whether `raw` is `cell` as a CSV writer quotes it: a quote at each end, and each of its own doubled.
fn is_in_quotes(raw: &[u8], cell: &[u8]) -> bool {
    let quotes = |bytes| memchr_iter(b'"', bytes).count();
    raw.trim_ascii_end().ends_with(b"\"") && quotes(raw) == 2 + 2 * quotes(cell)
}
