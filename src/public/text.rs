//! A prefix and an encrypted block, as text. Users store this form, so it never changes.

use std::{fmt, ops::Deref};

use super::{
    base62::{self, DIGITS},
    prefix::Prefix,
};

/// Where the `_` stands in the buffer. The prefix ends there whatever its length, so the digits have fixed places.
const UNDERSCORE: usize = 8;
const END: usize = UNDERSCORE + 1 + DIGITS;

/// The text of a public ID, made without allocating. It dereferences to `str`.
///
/// ```
/// let keys: snowmint::public::Keys = "0f".repeat(32).parse()?;
/// let text = keys.encode("ord".parse()?, 7.into());
/// assert!(text.starts_with("ord_") && text.len() == 26);
/// # Ok::<(), snowmint::public::SetupError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
// Aligned and checked whole, for the same reason as `Encoded`.
#[repr(C, align(8))]
pub struct Text {
    ascii: [u8; 32],
    start: u8,
}

#[inline]
pub(super) fn write(prefix: Prefix, block: u128) -> Text {
    let (mut ascii, start) = ([0; 32], UNDERSCORE - prefix.as_bytes().len());
    ascii[..UNDERSCORE].copy_from_slice(&(u64::from_be_bytes(prefix.padded) >> (8 * start)).to_be_bytes());
    ascii[UNDERSCORE] = b'_';
    ascii[UNDERSCORE + 1..END].copy_from_slice(&base62::write(block));
    Text { ascii, start: start as u8 }
}

#[inline]
pub(super) fn read(prefix: Prefix, text: &str) -> Option<u128> {
    let digits = text.as_bytes().strip_prefix(prefix.as_bytes())?.strip_prefix(b"_")?;
    base62::read(digits.try_into().ok()?)
}

impl Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &str::from_utf8(&self.ascii).expect("prefixes and digits are ASCII")[self.start.into()..END]
    }
}

impl fmt::Display for Text {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}
