//! CSV records, with what the csv crate leaves open: a size limit, the line on which each record starts
//! whatever the line ending, and notice of a quote that swallowed other rows.

use std::io::{self, Read};

use csv::ByteRecord;
use memchr::memchr2;

pub const LONGEST_RECORD: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiter: u8,
    pub has_quotes: bool,
}

impl Dialect {
    pub fn reader<R: Read>(self, input: R) -> csv::Reader<R> {
        csv::ReaderBuilder::new()
            .delimiter(self.delimiter)
            .quoting(self.has_quotes)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(64 * 1024)
            .from_reader(input)
    }

    /// In `a, "b, c"` the space hides the quote from the parser, which then splits the quoted cell.
    /// Returns the record with such cells put together again, if it has any.
    pub fn rejoined(self, record: &ByteRecord) -> Option<ByteRecord> {
        let opens = |cell: &[u8]| cell.starts_with(b" \"") && !cell[2..].trim_ascii_end().ends_with(b"\"");
        if !self.has_quotes || !record.iter().any(opens) {
            return None;
        }
        let (mut joined, mut cells) = (ByteRecord::new(), record.iter());
        while let Some(cell) = cells.next() {
            if !opens(cell) {
                joined.push_field(cell);
                continue;
            }
            let mut whole = cell[2..].to_vec();
            while !whole.ends_with(b"\"") {
                whole.push(self.delimiter);
                whole.extend_from_slice(cells.next()?.trim_ascii_end());
            }
            joined.push_field(&whole[..whole.len() - 1]);
        }
        Some(joined)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Found {
    Record,
    /// A quote opened a cell and was not closed at a cell's end, so the record runs on to this line.
    StrayQuote {
        last_line: u64,
    },
    /// Nothing can be read after this.
    TooLong,
    End,
}

pub struct Records<R> {
    reader: csv::Reader<Tap<io::Chain<R, &'static [u8]>>>,
    delimiter: u8,
    /// The length of the latest record in the input.
    last_len: usize,
}

impl<R: Read> Records<R> {
    pub fn new(input: R, dialect: Dialect) -> Self {
        // With a last line ending, only a record with an open quote runs into the end of the input.
        let input = input.chain(&b"\n"[..]);
        let tap =
            Tap { input, kept: Vec::new(), start: 0, passed: 0, line: 1, after_cr: false, ended: false };
        Self { reader: dialect.reader(tap), delimiter: dialect.delimiter, last_len: 0 }
    }

    /// Reads into `record`, and returns the line on which it starts.
    pub fn next(&mut self, record: &mut ByteRecord) -> io::Result<(u64, Found)> {
        let read = self.reader.read_byte_record(record);
        let end = self.reader.position().byte();
        let tap = self.reader.get_mut();
        tap.pass_empty_lines();
        let line = tap.line;
        match read {
            Ok(true) => {}
            Ok(false) => return Ok((line, Found::End)),
            Err(_) if tap.pending().len() > LONGEST_RECORD => return Ok((line, Found::TooLong)),
            Err(error) => return Err(error.into()),
        }
        let raw = &tap.pending()[..(end - tap.passed) as usize];
        let len = raw.len();
        self.last_len = len;
        if len > LONGEST_RECORD + 1 {
            return Ok((line, Found::TooLong));
        }
        if memchr2(b'\n', b'\r', record.as_slice()).is_none() {
            tap.pass_text(len - 1);
            tap.pass(1);
            return Ok((line, Found::Record));
        }
        let is_sound = !tap.ended && closes_quotes_at_cell_ends(raw, self.delimiter);
        let last_text = raw.iter().rposition(|byte| !matches!(byte, b'\n' | b'\r')).map_or(0, |at| at + 1);
        tap.pass(last_text);
        let last_line = tap.line;
        tap.pass(len - last_text);
        Ok((line, if is_sound { Found::Record } else { Found::StrayQuote { last_line } }))
    }

    /// Whether the latest `Record` has a cell such as `"Hello" she said`, whose quotes the parser leaves out.
    pub fn has_dropped_quotes(&self) -> bool {
        let tap = self.reader.get_ref();
        !closes_quotes_at_cell_ends(&tap.kept[tap.start - self.last_len..tap.start], self.delimiter)
    }
}

fn closes_quotes_at_cell_ends(raw: &[u8], delimiter: u8) -> bool {
    let (mut is_quoted, mut previous) = (false, delimiter);
    let mut bytes = raw.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        if byte == b'"' && !is_quoted {
            is_quoted = previous == delimiter;
        } else if byte == b'"' && bytes.next_if_eq(&b'"').is_none() {
            is_quoted = false;
            while bytes.next_if_eq(&b' ').is_some() {}
            if bytes.peek().is_some_and(|next| ![delimiter, b'\n', b'\r'].contains(next)) {
                return false;
            }
        }
        previous = byte;
    }
    true
}

/// Sits between the input and the parser, and keeps the bytes of the record that is being read.
struct Tap<R> {
    input: R,
    kept: Vec<u8>,
    /// Where the record starts in `kept`.
    start: usize,
    /// Where it starts in the whole input.
    passed: u64,
    line: u64,
    after_cr: bool,
    ended: bool,
}

impl<R> Tap<R> {
    fn pending(&self) -> &[u8] {
        &self.kept[self.start..]
    }

    fn pass(&mut self, len: usize) {
        for byte in &self.kept[self.start..self.start + len] {
            self.line += u64::from(*byte == b'\r' || *byte == b'\n' && !self.after_cr);
            self.after_cr = *byte == b'\r';
        }
        self.start += len;
        self.passed += len as u64;
    }

    /// `pass`, for bytes that are known to hold no line ending.
    fn pass_text(&mut self, len: usize) {
        self.after_cr = false;
        self.start += len;
        self.passed += len as u64;
    }

    fn pass_empty_lines(&mut self) {
        self.pass(self.pending().iter().take_while(|byte| matches!(byte, b'\n' | b'\r')).count());
    }
}

impl<R: Read> Read for Tap<R> {
    /// The parser asks only when it has used all it was given, so what is pending is all one record.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.pass_empty_lines();
        if self.pending().len() > LONGEST_RECORD {
            return Err(io::ErrorKind::InvalidData.into());
        }
        self.kept.drain(..std::mem::take(&mut self.start));
        let len = self.input.read(buffer)?;
        self.kept.extend_from_slice(&buffer[..len]);
        self.ended = len == 0;
        Ok(len)
    }
}
