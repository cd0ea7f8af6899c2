//! Seeded property tests. The fuzz targets check the same properties on other inputs.
#![cfg(feature = "std")]

#[path = "../support/model.rs"]
mod model;
#[path = "../support/properties.rs"]
mod parsing;

use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed},
};

/// Numbers of every length, not just long ones.
fn ids() -> impl Strategy<Value = snowmint::Id> {
    (any::<u64>(), 0..64_u32).prop_map(|(bits, shift)| snowmint::Id::from_u64(bits >> shift))
}

const LAYOUT: &str = "(twitter|Sonyflake|time:[1-5]?[0-9](,[a-c]:[1-9]){0,2},seq:1?[0-9](,[c-e]:[1-9]){0,2}|[a-z:,=0-9 ]{0,20})\
    (,tick=[0-9]{1,4}(ms|s|us))?(,epoch=([0-9]{1,16}|20[0-9]{2}-[01][0-9]-[0-3][0-9]))?(,tag=([a-e]|worker|seq))?";
const TIME: &str = "[0-9]{0,21}|[129][09][0-9]{2}-[01][0-9]-[0-3][0-9]([T ][0-2][0-9]:[0-6][0-9](:[0-6][0-9](\\.[0-9]{1,9})?)?(Z|[+-][01][0-9]:00)?)?";

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_generator_agrees_with_its_reference_model(script in vec(any::<u8>(), 0..160)) {
        model::play(&script);
    }

    #[test]
    fn ids_round_trip_and_sort(a in ids(), b in ids()) {
        parsing::ids_round_trip(a, b);
    }

    #[test]
    fn id_parsers_lose_nothing(text in "[0-9]{0,22}|[0-9a-fA-F]{15,17}|[0-9a-zA-Z]{10,14}|(?s:.{0,60})") {
        parsing::id_text_loses_nothing(&text);
    }

    #[test]
    fn times_round_trip(text in TIME) {
        parsing::time_text_round_trips(&text);
    }

    #[test]
    fn layouts_are_sound(text in LAYOUT, bits in any::<u64>()) {
        parsing::layout_text_is_sound(&text, bits);
    }
}
