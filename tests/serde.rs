//! The serde forms, which users store and which never change.
#![cfg(all(feature = "serde", feature = "std"))]

mod support;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, de::IntoDeserializer};
use snowmint::Id;
use support::assert_says;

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
