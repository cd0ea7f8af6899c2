//! The serde forms, which users store and which never change.
#![cfg(all(feature = "serde", feature = "std"))]

use std::collections::BTreeMap;

use crate::support::assert_says;
use serde::{Deserialize, Serialize, de::IntoDeserializer};
use snowmint::{Id, Layout, Timestamp, TypedId};

const ID: Id = Id::from_u64(636507967185264641);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Forms {
    plain: Id,
    #[serde(with = "snowmint::serde::number")]
    number: Id,
    #[serde(with = "snowmint::serde::base32")]
    base32: Id,
    keys: BTreeMap<Id, u8>,
}

fn forms(id: Id) -> Forms {
    Forms { plain: id, number: id, base32: id, keys: [(id, 1)].into() }
}

#[test]
fn golden_json() {
    let json = r#"{"plain":"636507967185264641","number":636507967185264641,"base32":"0HNAMKYRCH801","keys":{"636507967185264641":1}}"#;
    assert_eq!(serde_json::to_string(&forms(ID)).unwrap(), json);
    assert_eq!(serde_json::from_str::<Forms>(json).unwrap(), forms(ID));
    assert_eq!(serde_json::from_value::<Forms>(serde_json::to_value(forms(ID)).unwrap()).unwrap(), forms(ID));
}

#[test]
fn golden_bytes_in_a_format_that_does_not_describe_itself() {
    let bytes = b"\xac\x02\xac\x02\x0d000000000009C\x01\xac\x02\x01";
    assert_eq!(postcard::to_allocvec(&forms(Id::from_u64(300))).unwrap(), bytes);
    assert_eq!(postcard::from_bytes::<Forms>(bytes).unwrap(), forms(Id::from_u64(300)));
    assert_eq!(postcard::to_allocvec(&Id::from(u64::MAX)), postcard::to_allocvec(&u64::MAX));
}

#[test]
fn strings_and_integers_are_read_and_nothing_else() {
    for json in ["\"123\"", "123"] {
        assert_eq!(serde_json::from_str::<Id>(json).unwrap(), Id::from_u64(123));
    }
    let signed =
        |value: i64| Id::deserialize(IntoDeserializer::<serde::de::value::Error>::into_deserializer(value));
    assert_eq!(signed(123), Ok(Id::from_u64(123)));
    for (json, cause) in [
        ("-1", "never negative"),
        ("1.5e17", "floating point"),
        ("\"x\"", "not a decimal"),
        ("null", "an ID"),
        ("18446744073709551616", "an ID"),
    ] {
        assert_says(serde_json::from_str::<Id>(json).unwrap_err(), &[cause]);
    }
    assert_says(snowmint::serde::base32::deserialize(serde_json::json!(7)).unwrap_err(), &["13 characters"]);
}

#[test]
fn a_typed_id_has_the_forms_of_a_plain_one() {
    struct User;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Typed {
        plain: TypedId<User>,
        #[serde(with = "snowmint::serde::typed::number")]
        number: TypedId<User>,
        #[serde(with = "snowmint::serde::typed::base32")]
        base32: TypedId<User>,
        keys: BTreeMap<TypedId<User>, u8>,
    }

    let id = ID.typed();
    let typed = Typed { plain: id, number: id, base32: id, keys: [(id, 1)].into() };
    let (json, bytes) = (serde_json::to_string(&typed).unwrap(), postcard::to_allocvec(&typed).unwrap());
    assert_eq!(json, serde_json::to_string(&forms(ID)).unwrap());
    assert_eq!(bytes, postcard::to_allocvec(&forms(ID)).unwrap());
    assert_eq!(serde_json::from_str::<Typed>(&json).unwrap(), typed);
    assert_eq!(postcard::from_bytes::<Typed>(&bytes).unwrap(), typed);
}

#[test]
fn golden_decimal_text_in_a_binary_format() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Text(#[serde(with = "snowmint::serde::decimal")] Id);

    assert_eq!(postcard::to_allocvec(&Text(Id::from_u64(300))).unwrap(), b"\x03300");
    assert_eq!(postcard::from_bytes(b"\x03300"), Ok(Text(Id::from_u64(300))));
}

#[test]
fn golden_layout_and_timestamp() {
    let pair = (Layout::JS_SAFE, Timestamp::from_unix_ms(1735689600123));
    let texts = ("time:41,node:5,seq:7,tick=1ms,epoch=2024-01-01T00:00:00.000Z", "2025-01-01T00:00:00.123Z");
    assert_eq!(serde_json::json!(pair), serde_json::json!(texts));
    assert_eq!(serde_json::from_value::<(Layout, Timestamp)>(serde_json::json!(texts)).unwrap(), pair);
    let bytes = postcard::to_allocvec(&texts).unwrap();
    assert_eq!(postcard::to_allocvec(&pair).unwrap(), bytes);
    assert_eq!(postcard::from_bytes(&bytes), Ok(pair));
    assert_says(serde_json::from_str::<Layout>("\"jssafe\"").unwrap_err(), &["\"jssafe\" is not a layout"]);
    assert_says(serde_json::from_str::<Timestamp>("\"noon\"").unwrap_err(), &["time \"noon\""]);
}
