//! Numbers and padding, written straight into a line of output.

#[inline]
pub fn append(number: u64, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// Appends spaces and then the number, so that the two take `width` bytes.
#[inline]
pub fn append_at_right(number: u64, width: usize, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number);
    pad_to(out.len() + width.saturating_sub(digits.len()), out);
    out.extend_from_slice(digits.as_bytes());
}

/// Appends spaces until `out` is at least `len` bytes long.
#[inline]
pub fn pad_to(len: usize, out: &mut Vec<u8>) {
    out.resize(len.max(out.len()), b' ');
}
