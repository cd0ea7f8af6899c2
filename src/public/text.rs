//! A prefix and an encrypted block, as text. Users store this form, so it never changes.

use std::{fmt, ops::Deref};

use super::prefix::Prefix;
use crate::Id;

const DIGITS: usize = 22;
/// The digits are those of [`Id::base62`], which takes 64 bits. So the block is cut into chunks of 10 digits.
const CHUNK_DIGITS: usize = 10;
const CHUNK: u128 = 62_u128.pow(CHUNK_DIGITS as u32);

/// The text of a public ID, made without allocating. It dereferences to `str`.
///
/// ```
/// let keys: snowmint::public::Keys = "0f".repeat(32).parse()?;
/// let text = keys.encode("ord".parse()?, 7.into());
/// assert!(text.starts_with("ord_") && text.len() == 26);
/// # Ok::<(), snowmint::public::SetupError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
// Aligned, the UTF-8 check in `deref` takes the whole buffer as four words.
#[repr(C, align(8))]
pub struct Text {
    ascii: [u8; 32],
    len: u8,
}

pub(super) fn write(prefix: Prefix, block: u128) -> Text {
    let (mut ascii, underscore) = ([0; 32], prefix.as_bytes().len());
    ascii[..8].copy_from_slice(&prefix.padded);
    ascii[underscore] = b'_';
    let mut rest = block;
    for digits in ascii[underscore + 1..][..DIGITS].rchunks_mut(CHUNK_DIGITS) {
        let padded = Id::from_u64((rest % CHUNK) as u64).base62();
        digits.copy_from_slice(&padded.as_bytes()[CHUNK_DIGITS + 1 - digits.len()..]);
        rest /= CHUNK;
    }
    Text { ascii, len: (underscore + 1 + DIGITS) as u8 }
}

/// 22 digits can hold more than 128 bits. Such a number is refused, or one ID would have several texts.
pub(super) fn read(prefix: Prefix, text: &str) -> Option<u128> {
    let digits: &[u8; DIGITS] =
        text.as_bytes().strip_prefix(prefix.as_bytes())?.strip_prefix(b"_")?.try_into().ok()?;
    digits.rchunks(CHUNK_DIGITS).rev().try_fold(0_u128, |block, digits| {
        let mut padded = [b'0'; CHUNK_DIGITS + 1];
        padded[CHUNK_DIGITS + 1 - digits.len()..].copy_from_slice(digits);
        let chunk = Id::from_base62(str::from_utf8(&padded).ok()?).ok()?;
        block.checked_mul(CHUNK)?.checked_add(chunk.to_u64().into())
    })
}

impl Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &str::from_utf8(&self.ascii).expect("prefixes and digits are ASCII")[..self.len.into()]
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}
