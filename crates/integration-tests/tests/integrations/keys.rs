//! What the tests of public IDs share.

use snowmint::public::Keys;

use crate::support::User;

snowmint::public_id!(pub PublicUserId for User, "usr");

pub fn install_keys() {
    "0f".repeat(32).parse::<Keys>().unwrap().install().unwrap();
}
