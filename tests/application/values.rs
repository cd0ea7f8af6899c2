//! Typed IDs, and the conventions that values and their errors follow.

use std::{
    hash::{BuildHasher, Hash, RandomState},
    panic::UnwindSafe,
};

use snowmint::{Id, Layout, LayoutErrorKind, Timestamp, TypedId};

use crate::support::assert_says;

/// Has no derived traits, is not `Send` or `Sync`, and has no size.
struct Awkward(#[allow(dead_code, reason = "only its type matters")] [*mut u8]);
type Typed = TypedId<Awkward>;

const ID: Id = Id::from_u64(636507967185264641);
const TYPED: Typed = ID.typed();

#[test]
fn a_typed_id_costs_nothing_and_asks_nothing_of_its_mark() {
    fn hash_of(
        id: impl Copy + Default + Ord + Hash + Send + Sync + Unpin + UnwindSafe,
        by: &RandomState,
    ) -> u64 {
        by.hash_one(id)
    }
    let hasher = RandomState::new();
    assert_eq!(hash_of(TYPED, &hasher), hash_of(ID, &hasher));
    assert_eq!((size_of::<Typed>(), align_of::<Typed>()), (size_of::<u64>(), align_of::<u64>()));
    assert!(Typed::default() < TYPED && TYPED < Typed::from(u64::MAX));
}

#[test]
fn a_typed_id_has_the_text_and_integer_forms_of_a_plain_one() {
    assert_eq!(format!("{TYPED:>20} {TYPED:#x} {TYPED:X}"), format!("{ID:>20} {ID:#x} {ID:X}"));
    assert_eq!(format!("{TYPED:?}"), "TypedId(636507967185264641)");
    assert_eq!(ID.to_string().parse(), Ok(TYPED));
    assert_eq!((TYPED.hex(), TYPED.base32()), (ID.hex(), ID.base32()));
    assert_eq!(Typed::from_base58(&ID.base58()), Ok(TYPED));
    assert_eq!(Typed::from_base62("!").unwrap_err(), Id::from_base62("!").unwrap_err());
    assert_eq!(Typed::from_be_bytes(ID.to_be_bytes()).to_be_bytes(), ID.to_be_bytes());
    assert_eq!(i64::try_from(TYPED).map(Typed::try_from), Ok(Ok(TYPED)));
    assert_says(Typed::try_from(-1_i64).unwrap_err(), &["never negative"]);
    assert_says(i64::try_from(Typed::from(u64::MAX)).unwrap_err(), &["BIGINT"]);
}

#[test]
fn an_id_prints_in_hex_as_its_number_does() {
    let id = Id::from_u64(0xab);
    assert_eq!(format!("{id:x} {id:#X} {id:016x}"), format!("ab 0xAB {}", id.hex()));
}

#[test]
fn layout_errors_have_kinds() {
    let (layout, epoch) = (Layout::JS_SAFE, Layout::JS_SAFE.epoch());
    for (error, kind) in [
        ("time:41".parse::<Layout>().unwrap_err(), LayoutErrorKind::InvalidLayout),
        ("time:41,seq:1,seq:1".parse::<Layout>().unwrap_err(), LayoutErrorKind::InvalidLayout),
        (layout.node(&[]).unwrap_err(), LayoutErrorKind::NodeFields),
        (layout.node(&[("node", 1), ("node", 1)]).unwrap_err(), LayoutErrorKind::NodeFields),
        (layout.compose(epoch, 32, 0).unwrap_err(), LayoutErrorKind::DoesNotFit),
        (layout.decode(ID).unwrap_err(), LayoutErrorKind::DoesNotFit),
        (layout.bounds_at(Timestamp::from_unix_ms(u64::MAX)).unwrap_err(), LayoutErrorKind::TimeOutOfRange),
        (layout.bounds(epoch..epoch).unwrap_err(), LayoutErrorKind::EmptyRange),
    ] {
        assert_eq!(error.kind(), kind, "{error}");
    }
}

#[test]
fn every_timestamp_reads_back_from_its_text() {
    let mut random = fastrand::Rng::with_seed(15);
    let around_year_10000 = [253_402_300_799_999, 253_402_300_800_000];
    let anywhere = (0..2000).map(|_| random.u64(..) >> random.u32(..24));
    for time in
        [0, u64::MAX].into_iter().chain(around_year_10000).chain(anywhere).map(Timestamp::from_unix_ms)
    {
        assert_eq!(time.to_string().parse(), Ok(time));
    }
    assert_eq!("+002025-01-01".parse::<Timestamp>(), "2025-01-01".parse());
    for (text, cause) in [
        ("+584556020-01-01", "64 bits"),
        ("+010100-02-29", "not a real date"),
        ("+2025-01-01", "not a real date"),
        ("+001969-01-01", "before 1970"),
    ] {
        assert_says(text.parse::<Timestamp>().unwrap_err(), &[cause]);
    }
}
