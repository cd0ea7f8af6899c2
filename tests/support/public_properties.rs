//! What must hold for any input to the parsers of public IDs. The property tests and a fuzzer both supply inputs.

use snowmint::{
    Id,
    public::{Keys, Prefix},
};

pub const KEY: &str = "0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f";

/// An ID is read back from its text. With any part of that text replaced by `edit`, it is refused.
pub fn only_the_written_text_is_read(keys: &Keys, prefix: Prefix, id: Id, (from, len, edit): (u8, u8, &str)) {
    let written = keys.encode(prefix, id);
    assert_eq!(keys.decode(prefix, &written), Ok(id));

    let from = usize::from(from) % (written.len() + 1);
    let mut edited = written.to_string();
    edited.replace_range(from..written.len().min(from + usize::from(len)), edit);
    match keys.decode(prefix, &edited) {
        Ok(_) => assert_eq!(edited, *written),
        Err(error) => {
            let message = error.to_string();
            assert!(
                message.ends_with(" is not a valid ID") && !message.contains(char::is_control),
                "{message:?}"
            );
        }
    }
}

/// Keys and prefixes are taken exactly if they have the documented form.
pub fn settings_have_one_form(text: &str) {
    let is_key = |key: &str| key.len() == 64 && key.bytes().all(|byte| byte.is_ascii_hexdigit());
    assert_eq!(text.parse::<Keys>().is_ok(), text.split(',').map(str::trim).all(is_key));

    let is_prefix =
        (1..=8).contains(&text.len()) && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'));
    assert_eq!(
        text.parse::<Prefix>().ok().map(|prefix| prefix.to_string()).as_deref(),
        is_prefix.then_some(text)
    );
}
