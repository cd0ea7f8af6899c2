//! Public IDs. Users have handed these texts out, so the pinned ones never change.
#![cfg(feature = "public")]

#[path = "../support/public_properties.rs"]
mod properties;

use std::fmt::Write;

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use snowmint::{
    Id, TypedId,
    public::{Keys, Prefix},
};

use self::properties::KEY;
use crate::support::assert_says;

const COUNTING: &str = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";
const ORD: Prefix = Prefix::constant("ord");
const PLAIN: u64 = 396492162121940992;
const TEXT: &str = "ord_3HmWc08XpxQ6DzI8NRKjet";

struct Order;
struct User;
snowmint::public_id!(OrderId for Order, "ord");
snowmint::public_id!(UserId for User, "usr");

fn keys(list: &str) -> Keys {
    list.parse().unwrap()
}

fn installed_order() -> OrderId {
    keys(KEY).install().unwrap();
    TypedId::from_u64(PLAIN).into()
}

#[test]
fn texts_equal_those_of_openssl() {
    // Each block went through `openssl enc -aes-256-ecb -nopad -K KEY`, and was put in base62 with Python.
    for (key, id, text) in [
        (KEY, 396492162121940992, "ord_3HmWc08XpxQ6DzI8NRKjet"),
        (COUNTING, 0, "a_4OUxie9CBPCRfH0C6Vy7rd"),
        (COUNTING, 18446744073709551615, "invoice9_4MJOmcaoVsaa7Vlskn2a1e"),
        (COUNTING, 1, "7_1W6JNcbtEFtCPcwSwxhjAN"),
        (COUNTING, 7, "usr_00gJRmFHaIvZmYRDHRX2Zh"),
    ] {
        let (prefix, id) = (text.split_once('_').unwrap().0.parse().unwrap(), Id::from_u64(id));
        assert_eq!(&*keys(key).encode(prefix, id), text);
        assert_eq!(keys(key).decode(prefix, text), Ok(id));
    }
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(25), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_change_to_a_text_is_refused(
        prefix in "[a-z0-9]{1,8}",
        id: u64,
        (from, len, edit) in (any::<u8>(), 0..3_u8, "[0-9A-Za-z_]{0,2}|(?s:.{0,2})"),
    ) {
        properties::only_the_written_text_is_read(&keys(KEY), prefix.parse().unwrap(), id.into(), (from, len, &edit));
    }

    #[test]
    fn settings_have_one_form(text in "[a-z0-9A_é]{0,9}|( ?[0-9a-fA-F]{62}[0-9a-g+é]{1,3}[,\n]?){1,2}") {
        properties::settings_have_one_form(&text);
    }
}

#[test]
fn every_refusal_reads_the_same() {
    // The pinned block plus 2^128, which a reader that wrapped would take for it.
    let overflowing = "ord_B4qYpGUdJdBqNmQvGYaRH1";
    let other_key = keys(COUNTING).encode(ORD, PLAIN.into());
    let other_kind = keys(KEY).encode(Prefix::constant("usr"), PLAIN.into());
    let relabelled = other_kind.replace("usr_", "ord_");
    for text in
        ["", "ord_", "396492162121940992", &TEXT[4..], overflowing, &other_key, &other_kind, &relabelled]
    {
        assert_eq!(
            keys(KEY).decode(ORD, text).unwrap_err().to_string(),
            format!("{text:?} is not a valid ID")
        );
    }
}

#[test]
fn the_first_key_writes_and_every_key_reads() {
    let rotated = keys(&format!(" {} ,\n{KEY}\n", COUNTING.to_uppercase()));
    let new_text = rotated.encode(ORD, PLAIN.into());
    assert_eq!(new_text, keys(COUNTING).encode(ORD, PLAIN.into()));
    assert_eq!([TEXT, &new_text].map(|text| rotated.decode(ORD, text).unwrap().to_u64()), [PLAIN; 2]);
}

#[test]
fn keys_are_never_printed() {
    assert_eq!(format!("{:#?}", keys(KEY)), "Keys {\n    count: 1,\n    ..\n}");
    for (list, words) in [
        (KEY[1..].to_string(), "key 1 has 63 characters"),
        (format!("{KEY};{KEY}"), "key 1 has 129 characters"),
        (format!("{KEY},"), "key 2 has 0 characters"),
        (format!("{KEY},g{}", &KEY[1..]), "key 2 has a character other than"),
    ] {
        let error = list.parse::<Keys>().unwrap_err();
        assert!(!format!("{error} {error:?}").contains("0f"), "{error:?}");
        assert_says(error, &[words, "64 hex digits"]);
    }
}

#[test]
fn a_public_id_shows_only_its_text() {
    let order = installed_order();
    assert_eq!(format!("{order} {order:?} {order:>27}"), format!("{TEXT} PublicId({TEXT})  {TEXT}"));
    assert_eq!(TEXT.parse::<OrderId>().unwrap().plain().to_u64(), PLAIN);
    assert!(TEXT.parse::<UserId>().is_err());

    assert_says(keys(&format!("{KEY},{COUNTING}")).install().unwrap_err(), &["installed already"]);
    assert_eq!(order.to_string(), TEXT);
}

#[cfg(feature = "serde")]
#[test]
fn serde_has_the_text_in_every_format() {
    let by_order = std::collections::HashMap::from([(installed_order(), installed_order())]);
    let json = serde_json::to_string(&by_order).unwrap();
    assert_eq!(json, format!(r#"{{"{TEXT}":"{TEXT}"}}"#));
    assert_eq!(by_order, serde_json::from_reader(json.as_bytes()).unwrap());

    let bytes = postcard::to_allocvec(&installed_order()).unwrap();
    assert_eq!(bytes, postcard::to_allocvec(TEXT).unwrap());
    assert_eq!(postcard::from_bytes(&bytes), Ok(installed_order()));
    for plain in [format!("{PLAIN}"), format!("\"{PLAIN}\"")] {
        assert!(serde_json::from_str::<OrderId>(&plain).is_err());
    }
}

#[test]
fn neither_direction_allocates() {
    let (order, mut text) = (installed_order(), String::with_capacity(100));
    let counted = allocation_counter::measure(|| {
        write!(text, "{order}").unwrap();
        assert_eq!(text.parse(), Ok(order));
        assert!(text.parse::<UserId>().is_err() && "ord_3HmWc08XpxQ6DzI8NRKjeu".parse::<OrderId>().is_err());
    });
    assert_eq!(counted.count_total, 0);
}
