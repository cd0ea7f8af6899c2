//! Lines from files as people save them, in constant memory.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

pub const LONGEST_LINE: usize = 4096;

pub enum Line<'a> {
    Text(&'a [u8]),
    /// Reported as soon as the limit is passed; the next call skips the rest.
    TooLong,
}

/// Takes UTF-8, or UTF-16 with a byte order mark. A line ends with LF, CRLF or CR.
pub struct Lines<R> {
    reader: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    line: Vec<u8>,
    after_cr: bool,
    skipping: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R) -> Self {
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        Self {
            reader: BufReader::with_capacity(64 * 1024, decoded),
            line: Vec::new(),
            after_cr: false,
            skipping: false,
        }
    }

    /// Whether the next line may have to wait for input.
    pub fn may_block(&self) -> bool {
        let buffered = self.reader.buffer();
        !buffered.iter().skip(self.after_cr.into()).any(|byte| matches!(byte, b'\n' | b'\r'))
    }

    pub fn next(&mut self) -> io::Result<Option<Line<'_>>> {
        self.line.clear();
        loop {
            let buffered = match self.reader.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                other => other?,
            };
            if buffered.is_empty() {
                return Ok((!self.line.is_empty()).then_some(Line::Text(&self.line)));
            }
            if std::mem::take(&mut self.after_cr) && buffered[0] == b'\n' {
                self.reader.consume(1);
                continue;
            }
            let end = buffered.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let taken = end.unwrap_or(buffered.len());
            if !self.skipping {
                if self.line.len() + taken > LONGEST_LINE {
                    self.skipping = true;
                    return Ok(Some(Line::TooLong));
                }
                self.line.extend_from_slice(&buffered[..taken]);
            }
            self.after_cr = buffered.get(taken) == Some(&b'\r');
            self.reader.consume(taken + usize::from(end.is_some()));
            if end.is_some() && !std::mem::take(&mut self.skipping) {
                return Ok(Some(Line::Text(&self.line)));
            }
        }
    }
}

/// Strips what a spreadsheet, a shell or a list in code puts around a value.
pub fn bare(cell: &str) -> &str {
    // A byte order mark turns up in mid-stream when files are concatenated.
    let cell = cell.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, ',' | ';' | '\u{feff}' | '\u{200b}' | '\u{1a}')
    });
    // Excel keeps a long number as text when it is written ="123" or '123.
    let cell = cell.trim_start_matches('"').strip_prefix("=\"").unwrap_or(cell);
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '`' | '“' | '”' | '‘' | '’'))
}
