//! What must hold for any input to a parser. The property tests and the fuzzers both supply inputs.

use snowmint::{Encoded, Id, Layout, ParseIdError, Timestamp};

type Form = (fn(Id) -> Encoded, fn(&str) -> Result<Id, ParseIdError>);

const HEX: Form = (Id::hex, Id::from_hex);
const BASE32: Form = (Id::base32, Id::from_base32);
const BASE58: Form = (Id::base58, Id::from_base58);
const BASE62: Form = (Id::base62, Id::from_base62);
const ZBASE32: Form = (Id::zbase32, Id::from_zbase32);
const SHORTCODE: Form = (Id::shortcode, Id::from_shortcode);

fn assert_printable(error: impl std::error::Error) {
    let message = error.to_string();
    assert!(message.len() < 800 && !message.contains(char::is_control), "{message:?}");
}

/// Every form gives the ID back, and the sortable ones sort.
pub fn ids_round_trip(a: Id, b: Id) {
    for (encode, decode) in [HEX, BASE32, BASE58, BASE62, ZBASE32, SHORTCODE] {
        assert_eq!(decode(encode(a).as_str()), Ok(a));
    }
    for (encode, _) in [HEX, BASE32, BASE62] {
        assert_eq!(encode(a).as_str().cmp(encode(b).as_str()), a.cmp(&b));
    }
    assert_eq!(a.to_string().parse(), Ok(a));
    assert_eq!(a.hex().as_str(), format!("{:016x}", a.to_u64()));
    assert_eq!(Id::from_be_bytes(a.to_be_bytes()), a);
    assert_eq!(a.to_be_bytes().cmp(&b.to_be_bytes()), a.cmp(&b));
}

/// Whatever parses is written back as the same text, so no bit was wrapped or dropped.
pub fn id_text_loses_nothing(text: &str) {
    let crockford = text.to_ascii_uppercase().replace('O', "0").replace(['I', 'L'], "1");
    for ((encode, decode), canonical) in
        [(HEX, &*text.to_ascii_lowercase()), (BASE32, &crockford), (BASE62, text)]
    {
        decode(text).map_or_else(assert_printable, |id| assert_eq!(encode(id).as_str(), canonical));
    }
    for ((encode, decode), zero) in [(BASE58, '1'), (ZBASE32, 'y'), (SHORTCODE, 'A')] {
        decode(text).map_or_else(assert_printable, |id| {
            assert_eq!(encode(id).trim_start_matches(zero), text.trim_start_matches(zero));
        });
    }
    let by_std = text.parse::<u64>().ok().filter(|_| text.len() <= 20 && !text.starts_with('+'));
    assert_eq!(text.parse::<Id>().map(u64::from).map_err(assert_printable).ok(), by_std);
}

pub fn time_text_round_trips(text: &str) {
    text.parse::<Timestamp>().map_or_else(assert_printable, |time| {
        // Small numbers may be refused as ambiguous.
        assert!(time.unix_ms() < 10_000_000_000 || time.unix_ms().to_string().parse() == Ok(time));
        assert_eq!(time.to_string().parse(), Ok(time));
    });
}

/// A layout that parses prints back, tiles its bits, and takes any ID of its width apart and back together.
pub fn layout_text_is_sound(text: &str, bits: u64) {
    let Ok(layout) = text.parse::<Layout>().map_err(assert_printable) else {
        return;
    };
    assert_eq!(layout.to_string().parse(), Ok(layout));
    let lowest = layout.fields().iter().fold(layout.bits(), |top, field| {
        assert_eq!(field.shift() + field.bits(), top);
        field.shift()
    });
    assert!(lowest == 0 && layout.bits() <= 64);

    let id = Id::from(bits >> (64 - layout.bits()));
    let parts = layout.decode(id).unwrap();
    let untagged = layout.compose(parts.time(), parts.node(), parts.sequence()).unwrap();
    // The ID of all ones can be read, but is never made.
    let tagged = parts.tag().map_or(Ok(untagged), |tag| layout.tagged(untagged, tag));
    assert_eq!(tagged.map_or(u64::MAX, u64::from), id.to_u64());
    assert_eq!(layout.node(&parts.fields().collect::<Vec<_>>()), Ok(parts.node()));
    assert!(layout.bounds_at(parts.time()).unwrap().contains(&id));
    assert!((layout.epoch()..=layout.last_time()).contains(&parts.time()));
    assert_eq!(layout.decode(Id::from(bits)).is_ok(), bits.leading_zeros() >= 64 - layout.bits());
}
