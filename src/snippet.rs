//! Bad input, quoted in an error without allocating.

use core::fmt;

const CAPACITY: usize = 46;

/// The start of some text. Prints in quotes, with control characters escaped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Snippet {
    bytes: [u8; CAPACITY],
    len: u8,
    cut: bool,
}

impl Snippet {
    pub(crate) const fn new(text: &str) -> Self {
        let cut = text.len() > CAPACITY;
        let mut len = if cut { CAPACITY } else { text.len() };
        while !text.is_char_boundary(len) {
            len -= 1;
        }
        let mut bytes = [0; CAPACITY];
        bytes.split_at_mut(len).0.copy_from_slice(text.as_bytes().split_at(len).0);
        Self { bytes, len: len as u8, cut }
    }
}

impl fmt::Display for Snippet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = str::from_utf8(&self.bytes[..self.len.into()]).map_err(|_| fmt::Error)?;
        write!(f, "{text:?}{}", if self.cut { "..." } else { "" })
    }
}

impl fmt::Debug for Snippet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
