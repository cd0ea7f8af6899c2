//! A file or standard input as UTF-8, with its first bytes at hand to tell what it holds.

use std::{
    fs::File,
    io::{self, Cursor, IsTerminal, Read},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::lines::LONGEST_LINE;
use crate::{
    args::Source,
    failure::{Failure, tell},
};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Text {
    /// What was read so far, without the byte order mark.
    pub head: Vec<u8>,
    pub has_byte_order_mark: bool,
    /// Someone is typing it.
    pub is_typed: bool,
    rest: Box<dyn Read>,
    name: String,
}

impl Text {
    /// Waits for the first line only, so that a slow stream gets each result as its line arrives.
    pub fn open(source: &Source) -> Result<Self, Failure> {
        let file = source.file.as_deref().filter(|path| *path != Path::new("-"));
        let is_typed = file.is_none() && io::stdin().is_terminal();
        if is_typed {
            tell("hint", "reading from the terminal, one value a line");
        }
        let name = file.map_or("standard input".into(), |path| format!("{path:?}"));
        let bytes: Box<dyn Read> = match file {
            Some(path) => Box::new(File::open(path).map_err(unreadable(&name))?),
            None => Box::new(io::stdin().lock()),
        };
        let mut rest: Box<dyn Read> =
            Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).build(bytes));
        let (mut head, mut chunk) = (Vec::new(), [0; LONGEST_LINE]);
        while head.len() <= LONGEST_LINE && !head.trim_ascii_start().iter().any(is_line_end) {
            let len = rest.read(&mut chunk).map_err(unreadable(&name))?;
            head.extend_from_slice(&chunk[..len]);
            if len == 0 {
                // Asked again, a terminal would wait for another Ctrl-D.
                rest = Box::new(io::empty());
                break;
            }
        }
        if is_binary(&head, source.delimiter) {
            return Err(Failure::failed(format_args!(
                "{name} is not text: if it is compressed, unpack it, as in `zcat FILE | snowmint ...`; \
                 if it is a workbook, save it as CSV, with IDs as text"
            )));
        }
        let has_byte_order_mark = head.starts_with(BYTE_ORDER_MARK);
        head.drain(..if has_byte_order_mark { BYTE_ORDER_MARK.len() } else { 0 });
        Ok(Self { head, has_byte_order_mark, is_typed, rest, name })
    }

    /// Reads on until `head` has this many bytes, or the input ends.
    pub fn extend_head(&mut self, len: usize) -> Result<(), Failure> {
        let missing = len.saturating_sub(self.head.len()) as u64;
        self.rest.by_ref().take(missing).read_to_end(&mut self.head).map_err(unreadable(&self.name))?;
        Ok(())
    }

    /// All of the text, and what to make of an error in reading it.
    pub fn into_reader(self) -> (impl Read, impl Fn(io::Error) -> Failure) {
        (Cursor::new(self.head).chain(self.rest), move |error| unreadable(&self.name)(error))
    }
}

pub fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn unreadable(name: &str) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::failed(format_args!("cannot read {name}: {error}"))
}

/// Compressed files and workbooks have several control characters before their first line break, or are
/// random enough to have one in ten throughout. A row of text may have a stray one.
fn is_binary(head: &[u8], delimiter: Option<u8>) -> bool {
    let is_control = |byte: &&u8| matches!(byte, 0..=8 | 14..=25 | 28..=31) && Some(**byte) != delimiter;
    let first_line = head.split(is_line_end).next().unwrap_or_default();
    let is_dense = |bytes: &[u8]| bytes.iter().filter(is_control).count() > 1 + bytes.len() / 32;
    is_dense(first_line) || is_dense(head) && str::from_utf8(first_line).is_err()
}
