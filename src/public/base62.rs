//! An encrypted block as 22 digits of base62. Arithmetic on 128 bits is slow, so it is done in chunks of 10 digits,
//! each of which fits a `u64`.

use crate::text::radix::BASE62;

pub(super) const DIGITS: usize = 22;
const CHUNK_DIGITS: usize = 10;
const CHUNK: u128 = 62_u128.pow(CHUNK_DIGITS as u32);

static PAIRS: [[u8; 2]; 62 * 62] = BASE62.pairs();

#[inline]
pub(super) fn write(block: u128) -> [u8; DIGITS] {
    let upper = block / CHUNK;
    // `upper / CHUNK`, in 64 bits: 2^10 divides `CHUNK`, and `upper` is below 2^69.
    let top = (upper >> 10) as u64 / (CHUNK >> 10) as u64;
    let (middle, low) = (upper - u128::from(top) * CHUNK, block - upper * CHUNK);

    let mut pairs = [PAIRS[top as usize]; DIGITS / 2];
    for (pairs, chunk) in pairs[1..].chunks_exact_mut(CHUNK_DIGITS / 2).zip([middle, low]) {
        let mut rest = chunk as u64;
        for pair in pairs.iter_mut().rev() {
            *pair = PAIRS[(rest % PAIRS.len() as u64) as usize];
            rest /= PAIRS.len() as u64;
        }
    }
    pairs.as_flattened().try_into().expect("each pair has two digits")
}

/// 22 digits can hold more than 128 bits. Such a number is refused, or one ID would have several texts.
#[inline]
pub(super) fn read(digits: &[u8; DIGITS]) -> Option<u128> {
    let (top, chunks) = digits.as_rchunks::<CHUNK_DIGITS>();
    chunks.iter().try_fold(u128::from(BASE62.short_value_of(top)?), |block, chunk| {
        block.checked_mul(CHUNK)?.checked_add(BASE62.short_value_of(chunk)?.into())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Encrypted blocks are as good as random, so tests of whole IDs never meet these.
    #[test]
    fn blocks_at_the_edges_of_digits_and_chunks() {
        let powers = (0..DIGITS as u32).map(|exponent| 62_u128.pow(exponent));
        let mut random = fastrand::Rng::with_seed(62);
        let multiples = powers.flat_map(|power| {
            let factors: Vec<u128> = (0..500).map(|_| random.u128(1..=u128::MAX / power)).collect();
            factors.into_iter().chain([1, u128::MAX / power]).map(move |factor| factor * power)
        });
        for block in multiples.flat_map(|edge| [edge - 1, edge]).chain([u128::MAX]) {
            let digit = |place: usize| (block / 62_u128.pow((DIGITS - 1 - place) as u32) % 62) as u64;
            let expected = std::array::from_fn(|place| crate::Id::from(digit(place)).base62().as_bytes()[10]);
            assert_eq!((write(block), read(&expected)), (expected, Some(block)));
        }
        assert_eq!(&write(u128::MAX), b"7n42DGM5Tflk9n8mt7Fhc7");
        assert_eq!(read(b"7n42DGM5Tflk9n8mt7Fhc8"), None);
    }
}
