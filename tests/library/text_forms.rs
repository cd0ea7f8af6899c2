//! The stored forms of an ID, which never change, and times as people type them.
#![cfg(feature = "std")]

use std::time::UNIX_EPOCH;

use crate::support::{assert_says, ms};
use snowmint::{Id, Timestamp};

#[test]
fn golden_text() {
    // The base58 of the third row is in bwmarrin/snowflake's tests; the base32 of the fourth in tsid-creator's README.
    let rows = [
        (0, "0000000000000000", "0000000000000", "1", "00000000000"),
        (636507967185264641, "08d5549fb0c8a001", "0HNAMKYRCH801", "2tGgAYi2yWe", "0l1DDhfrjvt"),
        (1428076403798048768, "13d18bec48800000", "17MCBXH480000", "4jgmnx8Js8A", "1hUbVvYD84G"),
        (38390726480144748, "008864298e84a96c", "0123456789ABC", "6aMehybDYY", "02ppSGe8nKG"),
        (18446744073709551615, "ffffffffffffffff", "FZZZZZZZZZZZZ", "JPwcyDCgEup", "LygHa16AHYF"),
    ];
    for (number, hex, base32, base58, base62) in rows {
        let id = Id::from_u64(number);
        assert_eq!(
            [id.hex(), id.base32(), id.base58(), id.base62()].map(|text| text.to_string()),
            [hex, base32, base58, base62]
        );
        let read =
            [Id::from_hex(hex), Id::from_base32(base32), Id::from_base58(base58), Id::from_base62(base62)];
        assert_eq!(read.map(Result::unwrap), [id; 4]);
        assert_eq!(id.to_string(), number.to_string());
    }
    assert_eq!(Id::from_u64(0x0102_0304_0506_0708).to_be_bytes(), [1, 2, 3, 4, 5, 6, 7, 8]);
}

#[test]
fn golden_text_of_other_programs() {
    // The zbase32 of the second row is in bwmarrin/snowflake's tests.
    let rows = [
        (0, "y", "A"),
        (1427970479175499776, "b8wjm1zroyyyy", "BPRK5XJAAAA"),
        (u64::MAX, "x999999999999", "P__________"),
    ];
    for (number, zbase32, shortcode) in rows {
        let id = Id::from_u64(number);
        assert_eq!((&*id.zbase32(), &*id.shortcode()), (zbase32, shortcode));
        assert_eq!((Id::from_zbase32(zbase32), Id::from_shortcode(shortcode)), (Ok(id), Ok(id)));
    }
}

#[test]
fn padding_with_the_zero_digit_changes_nothing() {
    for id in [0, 57, 38390726480144748, u64::MAX].map(Id::from_u64) {
        for width in [11, 12, 13, 22] {
            assert_eq!(Id::from_base58(&format!("{:1>width$}", id.base58())), Ok(id));
            assert_eq!(Id::from_zbase32(&format!("{:y>width$}", id.zbase32())), Ok(id));
            assert_eq!(Id::from_shortcode(&format!("{:A>width$}", id.shortcode())), Ok(id));
        }
    }
}

#[test]
fn adapters_follow_the_formatter_and_readers_forgive_case() {
    let id = Id::from_u64(33);
    assert_eq!(format!("{:>3}|{:.2}|{id:04}|{:?}", id.base58(), id.hex(), id.base58()), "  z|00|0033|\"z\"");
    assert_eq!(id.base32().as_bytes(), b"0000000000011");
    assert_eq!(Id::from_base32("oOoOoOoOoOoiL"), Ok(id));
    assert_eq!(Id::from_base32("0123456789abc"), Id::from_base32("0123456789ABC"));
    assert_eq!(Id::from_hex("FFFFFFFFFFFFFFFF"), Ok(Id::from(u64::MAX)));
}

#[test]
fn bad_text_is_an_error_and_never_a_wrapped_value() {
    let decimal = |text: &str| text.parse::<Id>();
    let cases = [
        (decimal("18446744073709551616"), "overflows 64 bits"),
        (decimal("99999999999999999999"), "overflows 64 bits"),
        (decimal("000000000000000000001"), "length is 21, and must be at most 20"),
        (decimal("-1"), "'-' is not a decimal digit"),
        (decimal(""), "empty"),
        (decimal("12\u{1b}[0m"), "\"12\\u{1b}[0m\""),
        (decimal("1.75929E+17"), "'.' is not"),
        (decimal(&"é".repeat(99)), "é\"... is not"),
        (Id::from_hex("10000000000000000"), "length is 17, and must be 16"),
        (Id::from_hex("ff"), "length is 2"),
        (Id::from_base32("G000000000000"), "overflows"),
        (Id::from_base32("000000000000U"), "'U' is not a base32 digit"),
        (Id::from_base32("00000000000000"), "length is 14"),
        (Id::from_base58("JPwcyDCgEuq"), "overflows"),
        (Id::from_base58("211111111111"), "length is 12"),
        (Id::from_base58("1JPwcyDCgEuq"), "overflows"),
        (Id::from_base58("é1111111111"), "'é' is not"),
        (Id::from_zbase32("oyyyyyyyyyyyy"), "overflows"),
        (Id::from_zbase32("b8wjm1zroyyyl"), "'l' is not a zbase32 digit"),
        (Id::from_shortcode("QAAAAAAAAAA"), "overflows"),
        (Id::from_base58("l"), "'l' is not a base58 digit"),
        (Id::from_base62("LygHa16AHYG"), "overflows"),
        (Id::from_base62("000000000000"), "length is 12"),
    ];
    for (result, cause) in cases {
        assert_says(result.unwrap_err(), &[cause]);
    }
    assert!(
        [
            Id::from_hex,
            Id::from_base32,
            Id::from_base58,
            Id::from_base62,
            Id::from_zbase32,
            Id::from_shortcode
        ]
        .iter()
        .all(|parse| parse("").is_err())
    );
}

#[test]
fn decimal_agrees_with_std_at_every_length_with_any_character_in_any_place() {
    for len in 1..=21 {
        for digits in [&"184467440737095516159"[..len], &"999999999999999999999"[..len]] {
            for (at, stray) in (0..len).flat_map(|at| ('\0'..='\u{ff}').map(move |stray| (at, stray))) {
                let text = format!("{}{stray}{}", &digits[..at], &digits[at + 1..]);
                let by_std = text.parse::<u64>().ok().filter(|_| len <= 20 && stray != '+');
                assert_eq!(text.parse::<Id>().ok().map(u64::from), by_std, "{text:?}");
            }
        }
    }
}

#[test]
fn conversions_never_change_the_sign() {
    assert_eq!(Id::try_from(i64::MAX).map(i64::try_from), Ok(Ok(i64::MAX)));
    assert_says(Id::try_from(-1_i64).unwrap_err(), &["-1", "never negative"]);
    assert_says(
        i64::try_from(Id::from_u64(1 << 63)).unwrap_err(),
        &["9223372036854775808", "9223372036854775807"],
    );
}

#[test]
fn times_are_read_as_people_type_them() {
    for text in [
        "2024-01-01",
        "2024-01-01T00:00:00Z",
        "2024-01-01t00:00:00z",
        "2024-01-01 00:00",
        "2024-01-01 00:00:00.000999",
        "2024-01-01 00:00:00 UTC",
        "2024-01-01 02:00:00+02",
        "2024-01-01 02:00:00 +0200",
        "2023-12-31T19:00:00-05:00",
        " 1704067200000\n",
    ] {
        assert_eq!(text.parse(), Ok(Timestamp::from_unix_ms(1_704_067_200_000)), "{text}");
    }
    for (text, cause) in [
        ("01/02/2024", "such as 2024-01-31"),
        ("1704067200", "if it is seconds, add 000"),
        ("20240101", "if it is a date"),
        ("2024-02-30", "not a real date"),
        ("1969-12-31T23:59:59.9999Z", "before 1970"),
        ("2024-01-01T00:00[Europe/Paris]", "needs an offset"),
        ("18446744073709551616", "64 bits"),
    ] {
        assert_says(text.parse::<Timestamp>().unwrap_err(), &[text, cause]);
    }
}

#[test]
fn times_print_past_the_year_9999_and_convert_to_system_time() {
    assert_eq!(snowmint::Layout::MASTODON.last_time().to_string(), "+010889-08-02T05:31:50.655Z");
    assert_eq!(Timestamp::from_unix_ms(253_402_300_799_999).to_string(), "9999-12-31T23:59:59.999Z");
    assert_eq!(Timestamp::from_unix_ms(5).to_system_time(), Some(UNIX_EPOCH + ms(5)));
    assert_eq!(Timestamp::from_system_time(UNIX_EPOCH + ms(5)), Some(Timestamp::from_unix_ms(5)));
    assert_eq!(Timestamp::from_system_time(UNIX_EPOCH - ms(5)), None);
}

#[test]
fn a_bigint_refuses_what_the_column_would() {
    type Checked = snowmint::Bigint<snowmint::TypedId<str>>;
    let (largest, past) = ("9223372036854775807", "9223372036854775808");
    assert_eq!(largest.parse::<Checked>().unwrap().0.to_u64(), i64::MAX as u64);
    assert_says(past.parse::<Checked>().unwrap_err(), &[past, "BIGINT", largest]);
    assert_says("-1".parse::<Checked>().unwrap_err(), &["'-' is not"]);
}
