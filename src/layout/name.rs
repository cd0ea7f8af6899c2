//! A field's name, stored without allocating.

use core::fmt;

/// A letter, then letters, digits, `_` or `-`. It is kept in lower case, padded with zero bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Name([u8; Self::MAX_LEN]);

impl Name {
    pub(super) const MAX_LEN: usize = 24;
    pub(super) const EMPTY: Self = Self([0; Self::MAX_LEN]);

    pub(super) const fn new(text: &str) -> Option<Self> {
        let text = text.as_bytes();
        if text.is_empty() || text.len() > Self::MAX_LEN || !text[0].is_ascii_alphabetic() {
            return None;
        }
        let (mut name, mut at) = (Self::EMPTY, 0);
        while at < text.len() {
            if !text[at].is_ascii_alphanumeric() && !matches!(text[at], b'_' | b'-') {
                return None;
            }
            name.0[at] = text[at].to_ascii_lowercase();
            at += 1;
        }
        Some(name)
    }

    pub(super) const fn as_str(&self) -> &str {
        let mut len = 0;
        while len < Self::MAX_LEN && self.0[len] != 0 {
            len += 1;
        }
        match str::from_utf8(self.0.split_at(len).0) {
            Ok(name) => name,
            Err(_) => panic!("names are checked to be ASCII"),
        }
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}
