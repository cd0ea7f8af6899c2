//! Measures JSON on its way to the parser, which has no limit on a string's size, and none on the depth of what
//! it skips. Either would let one value fill the memory.

use std::{
    cell::RefCell,
    io::{self, BufRead, BufReader, Read},
    mem,
};

const LONGEST_VALUE: usize = 1 << 20;
const DEEPEST: usize = 100;

pub struct Meter<R> {
    input: BufReader<R>,
    /// Of the latest byte, counted from 1.
    pub line: u64,
    /// Likewise, in bytes.
    pub column: u64,
    /// The latest number, `true`, `false` or `null`.
    pub last_word: String,
    /// The parser is told that the input ends where the line does.
    pub stops_at_line_end: bool,
    /// The parser has met the end inside an array or object, so `last_word` may be only the start of a number.
    pub is_cut_off: bool,
    previous: u8,
    within: Within,
    /// Of the string or word that is being read.
    len: usize,
    depth: usize,
}

#[derive(Clone, Copy)]
enum Within {
    Structure,
    Text,
    Escape,
}

impl<R: Read> Meter<R> {
    pub fn new(input: R) -> Self {
        Self {
            input: BufReader::with_capacity(64 * 1024, input),
            line: 1,
            column: 0,
            last_word: String::new(),
            stops_at_line_end: false,
            is_cut_off: false,
            previous: 0,
            within: Within::Structure,
            len: 0,
            depth: 0,
        }
    }

    /// Whether the next value has yet to arrive.
    pub fn may_block(&self) -> bool {
        self.input.buffer().trim_ascii_start().is_empty()
    }

    /// Returns the line on which the next value starts, or `None` at the end of the input.
    pub fn skip_to_value(&mut self) -> io::Result<Option<u64>> {
        (self.within, self.len, self.depth, self.is_cut_off) = (Within::Structure, 0, 0, false);
        // JSON that is saved as a script may end with a semicolon.
        while self.next_if(|byte| byte.is_ascii_whitespace() || byte == b';')?.is_some() {}
        let line = self.line + u64::from(matches!(self.previous, b'\n' | b'\r'));
        Ok((!self.input.buffer().is_empty()).then_some(line))
    }

    pub fn skip_line(&mut self) -> io::Result<()> {
        while self.next_if(|byte| !matches!(byte, b'\n' | b'\r'))?.is_some() {}
        Ok(())
    }

    #[inline]
    fn next_if(&mut self, is_wanted: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
        let Some(&byte) = self.input.fill_buf()?.first().filter(|byte| is_wanted(**byte)) else {
            return Ok(None);
        };
        self.input.consume(1);
        // A line break is counted at the byte after it, since the parser reads one byte past a number.
        match (mem::replace(&mut self.previous, byte), byte) {
            (b'\r', b'\n') => {}
            (b'\n' | b'\r', _) => (self.line, self.column) = (self.line + 1, 1),
            _ => self.column += 1,
        }
        Ok(Some(byte))
    }

    #[inline]
    fn measure(&mut self, byte: u8) -> io::Result<()> {
        match (self.within, byte) {
            (Within::Text, b'"') => (self.within, self.len) = (Within::Structure, 0),
            (Within::Text, b'\\') => (self.within, self.len) = (Within::Escape, self.len + 1),
            (Within::Text | Within::Escape, _) => (self.within, self.len) = (Within::Text, self.len + 1),
            (Within::Structure, b'"') => (self.within, self.len) = (Within::Text, 0),
            (Within::Structure, b'[' | b'{') => (self.depth, self.len) = (self.depth + 1, 0),
            (Within::Structure, b']' | b'}') => (self.depth, self.len) = (self.depth.saturating_sub(1), 0),
            (Within::Structure, b',' | b':' | b' ' | b'\t' | b'\n' | b'\r') => self.len = 0,
            (Within::Structure, _) => {
                if self.len == 0 {
                    self.last_word.clear();
                }
                self.last_word.push(byte.into());
                self.len += 1;
            }
        }
        if self.len > LONGEST_VALUE || self.depth > DEEPEST { Err(self.refusal()) } else { Ok(()) }
    }

    #[cold]
    fn refusal(&self) -> io::Error {
        io::Error::other(if self.depth > DEEPEST {
            format!("the JSON is nested too deeply: the limit is {DEEPEST} levels")
        } else {
            format!("a JSON string or number is too long: the limit is {LONGEST_VALUE} bytes")
        })
    }
}

/// What the parser reads from, while others look at the meter between its reads.
pub struct Shared<'a, R>(pub &'a RefCell<Meter<R>>);

impl<R: Read> Read for Shared<'_, R> {
    /// One byte at a time, which is all that `serde_json` asks for.
    #[inline]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (mut meter, Some(first)) = (self.0.borrow_mut(), buffer.first_mut()) else { return Ok(0) };
        let stops = meter.stops_at_line_end;
        let Some(byte) = meter.next_if(|byte| !(stops && matches!(byte, b'\n' | b'\r')))? else {
            meter.is_cut_off = meter.depth > 0;
            return Ok(0);
        };
        meter.measure(byte)?;
        *first = byte;
        Ok(1)
    }
}
