//! Positional notation in any alphabet. Inlined, each form compiles to its own unrolled loop.

use super::{
    Encoded,
    error::{Cause, ParseIdError},
};
use crate::Id;

/// Marks a byte outside the alphabet. No digit's value has this bit, so a parser can OR all values together
/// and test for it once.
const NOT_A_DIGIT: u8 = 0x80;

pub(crate) struct Radix {
    name: &'static str,
    digits: &'static [u8],
    /// The value of each byte, or `NOT_A_DIGIT`.
    values: [u8; 256],
    /// The length of `u64::MAX`.
    width: usize,
    padded: bool,
}

const DECIMAL: &Radix = &Radix::new("decimal", b"0123456789");
pub(super) const HEX: &Radix = &Radix::new("hex", b"0123456789abcdef").padded().either_case();
pub(super) const BASE32: &Radix = &Radix::new("base32", b"0123456789ABCDEFGHJKMNPQRSTVWXYZ")
    .padded()
    .alias(b'O', 0)
    .alias(b'I', 1)
    .alias(b'L', 1)
    .either_case();
pub(super) const BASE58: &Radix =
    &Radix::new("base58", b"123456789abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ");
pub(crate) const BASE62: &Radix =
    &Radix::new("base62", b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz").padded();
pub(super) const ZBASE32: &Radix = &Radix::new("zbase32", b"ybndrfg8ejkmcpqxot1uwisza345h769");
pub(super) const SHORTCODE: &Radix =
    &Radix::new("shortcode", b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");

impl Radix {
    const fn new(name: &'static str, digits: &'static [u8]) -> Self {
        let mut values = [NOT_A_DIGIT; 256];
        let mut value = 0;
        while value < digits.len() {
            values[digits[value] as usize] = value as u8;
            value += 1;
        }
        let width = u64::MAX.ilog(digits.len() as u64) as usize + 1;
        Self { name, digits, values, width, padded: false }
    }

    const fn padded(self) -> Self {
        Self { padded: true, ..self }
    }

    const fn alias(mut self, letter: u8, value: u8) -> Self {
        self.values[letter as usize] = value;
        self
    }

    const fn either_case(mut self) -> Self {
        let mut upper = b'A';
        while upper <= b'Z' {
            let lower = upper.to_ascii_lowercase();
            match self.values[upper as usize] {
                NOT_A_DIGIT => self.values[upper as usize] = self.values[lower as usize],
                value => self.values[lower as usize] = value,
            }
            upper += 1;
        }
        self
    }

    /// The two digits of each number below `N`, which is the square of the base.
    pub(crate) const fn pairs<const N: usize>(&self) -> [[u8; 2]; N] {
        let (mut pairs, mut value, base) = ([[0; 2]; N], 0, self.digits.len());
        while value < N {
            pairs[value] = [self.digits[value / base], self.digits[value % base]];
            value += 1;
        }
        pairs
    }

    #[inline(always)]
    pub(super) fn encode(&self, id: Id) -> Encoded {
        let (mut rest, base) = (id.to_u64(), self.digits.len() as u64);
        let len = if self.padded { self.width } else { rest.checked_ilog(base).unwrap_or(0) as usize + 1 };
        // The characters are gathered in one number and stored at once. `as_str` reads eight bytes at a time, and
        // the processor would stall if those had just been stored one by one.
        let mut ascii = 0_u128;
        for at in (0..len).rev() {
            ascii += u128::from(self.digits[(rest % base) as usize]) << (8 * at);
            rest /= base;
        }
        Encoded { ascii: ascii.to_le_bytes(), len: len as u8 }
    }

    #[inline(always)]
    pub(super) fn decode(&self, text: &str) -> Result<Id, ParseIdError> {
        match self.value_of(text.as_bytes()) {
            Some(value) => Ok(value.into()),
            None => Err(self.explain(text)),
        }
    }

    /// `decode`, for text that a fixed-width column may have padded on the left with the zero digit.
    #[inline(always)]
    pub(super) fn decode_with_any_padding(&self, text: &str) -> Result<Id, ParseIdError> {
        let excess = text.len().saturating_sub(self.width);
        let is_padding = text.as_bytes()[..excess].iter().all(|byte| *byte == self.digits[0]);
        self.decode(if is_padding { &text[excess..] } else { text })
    }

    #[inline(always)]
    fn value_of(&self, text: &[u8]) -> Option<u64> {
        if !self.takes_length(text.len()) {
            return None;
        }
        // Only the last digit can overflow.
        let (leading, last) = text.split_last_chunk::<1>()?;
        let (leading, last) = (self.short_value_of(leading)?, self.short_value_of(last)?);
        leading.checked_mul(self.digits.len() as u64)?.checked_add(last)
    }

    /// For text that is shorter than `u64::MAX`, and so cannot overflow. `None` if a byte is not a digit.
    #[inline(always)]
    pub(crate) fn short_value_of(&self, text: &[u8]) -> Option<u64> {
        let (mut value, mut seen) = (0_u64, 0);
        for byte in text {
            let digit = self.values[usize::from(*byte)];
            seen |= digit;
            // It wraps only if a byte is not a digit, and then it is not used.
            value = value.wrapping_mul(self.digits.len() as u64).wrapping_add(digit.into());
        }
        (seen & NOT_A_DIGIT == 0).then_some(value)
    }

    #[inline(always)]
    fn takes_length(&self, len: usize) -> bool {
        if self.padded { len == self.width } else { len <= self.width }
    }

    #[cold]
    fn explain(&self, text: &str) -> ParseIdError {
        let is_digit = |c: char| c.is_ascii() && self.values[c as usize] != NOT_A_DIGIT;
        let cause = match text.chars().find(|c| !is_digit(*c)) {
            Some(stray) => Cause::Stray(stray),
            None if text.is_empty() => Cause::Empty,
            None if self.takes_length(text.len()) => Cause::Overflow,
            None => Cause::Length { found: text.len(), width: self.width, exact: self.padded },
        };
        ParseIdError::new(text, self.name, cause)
    }
}

/// The same as `BASE32.encode`, but faster: it looks up two characters at a time.
#[inline]
pub(super) fn encode_base32(id: Id) -> Encoded {
    /// Each pair as the first half of four characters, and as the second. With both at hand, they join without a shift.
    static HALVES: [[u32; 1024]; 2] = {
        let (mut halves, mut value, pairs) = ([[0; 1024]; 2], 0, BASE32.pairs::<1024>());
        while value < pairs.len() {
            halves[0][value] = u16::from_le_bytes(pairs[value]) as u32;
            halves[1][value] = halves[0][value] << 16;
            value += 1;
        }
        halves
    };
    let value = id.to_u64();
    let half = |which: usize, shift: u32| HALVES[which][(value >> shift) as usize % 1024];
    let four_above = |shift| u128::from(half(0, shift + 10) | half(1, shift));
    let last = u128::from(BASE32.digits[value as usize % 32]);
    let ascii = four_above(45) | four_above(25) << 32 | four_above(5) << 64 | last << 96;
    Encoded { ascii: ascii.to_le_bytes(), len: 13 }
}

/// The same as `DECIMAL.decode`, but faster: it reads eight digits at a time.
#[inline]
pub(super) fn decode_decimal(text: &str) -> Result<Id, ParseIdError> {
    let (head, eights) = text.as_bytes().as_rchunks();
    let value = match head {
        _ if text.len() > DECIMAL.width => None,
        [] if !eights.is_empty() => Some(0),
        _ => DECIMAL.value_of(head),
    };
    let push = |value: u64, eight| value.checked_mul(100_000_000)?.checked_add(eight_digits(eight)?);
    value
        .and_then(|value| eights.iter().try_fold(value, push))
        .map(Id::from)
        .ok_or_else(|| DECIMAL.explain(text))
}

/// Works on all eight bytes at once, as one number. The first digit is its lowest byte.
#[inline]
fn eight_digits(text: &[u8; 8]) -> Option<u64> {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    // This turns `0` to `9` into 0 to 9, and any other byte into 10 or more.
    let digits = u64::from_le_bytes(*text) ^ (EACH_BYTE * 0x30);
    // A byte is below 10 if it is below 16, and still is with 6 added.
    if (digits | digits.wrapping_add(EACH_BYTE * 6)) & (EACH_BYTE * 0xf0) != 0 {
        return None;
    }
    // Neighbours are joined into numbers of two digits, then four, then eight.
    let twos = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    Some((fours & 0xffff) * 10_000 + (fours >> 32))
}
