//! Public IDs, written by `snowmint public` and read by `decode` and `audit`.

use crate::support::{Ran, feed, json_lines, run, snowmint};

const ID: &str = "396492162121940992";
/// `ID`, under a key of 32 bytes 0x0f.
const PUBLIC: &str = "ord_3HmWc08XpxQ6DzI8NRKjet";

/// Each of `keys` is the two hex digits that a key repeats.
fn with_keys(keys: &[&str], line: &str, input: &str) -> Ran {
    let keys: Vec<String> = keys.iter().map(|byte| byte.repeat(32)).collect();
    let ran = feed(snowmint(line).env("SNOWMINT_PUBLIC_KEYS", keys.join(",")), input.as_bytes());
    assert!(keys.iter().all(|key| !ran.err.contains(&key[..8])), "{ran:?}");
    ran
}

#[test]
fn the_first_key_writes_arguments_lists_and_columns() {
    let public = |options: &str, input: &str| {
        with_keys(&["0f", "a1"], &format!("public --prefix ord {options}"), input)
    };
    assert_eq!(public(ID, "").ok(), format!("{PUBLIC}\n"));
    assert_eq!(public("", &format!("{ID}\r\n{ID}")).ok(), format!("{PUBLIC}\n{PUBLIC}\n"));
    assert_eq!(
        public("--column id", &format!("n;id\n1;{ID}\n2;\n")).ok(),
        format!("n;id;public_id\n1;{ID};{PUBLIC}\n2;;\n")
    );
    let records = format!("{{\"id\":null}}\n{{\"id\":{ID}}}\n");
    assert_eq!(public("--column id", &records).ok(), format!("id,public_id\n{ID},{PUBLIC}\n"));
    assert!(public("", "1\n\n2\n").err.starts_with("warning: line 2 was skipped"));
    let ran = public(&format!("12x {PUBLIC} DEQxbITgBQH {ID}"), "");
    assert_eq!((ran.code, ran.out, ran.err.lines().count()), (1, format!("\n\n\n{PUBLIC}\n"), 3));
}

#[test]
fn any_key_reads() {
    let plain = run(&format!("decode --layout default --json {ID}")).ok();
    for text in [PUBLIC, &format!("https://shop.example/orders/{PUBLIC}")] {
        assert_eq!(with_keys(&["a1", "0f"], "decode --layout default --json", text).ok(), plain);
    }
    let newer = with_keys(&["a1"], &format!("public --prefix ord {ID}"), "").ok();
    let audited = with_keys(&["a1", "0f"], &format!("audit --layout default --json {PUBLIC} {newer}"), "");
    assert!(newer.trim() != PUBLIC && json_lines(&audited.out)[0]["duplicates"] == 1);
}

#[test]
fn a_refused_one_is_a_bad_value_even_on_the_first_line() {
    for text in [PUBLIC.replace("ord", "usr"), PUBLIC.replace('t', "u"), PUBLIC.replace('t', "")] {
        let ran = with_keys(&["0f"], "decode --layout default --json", &format!("{text}\n{PUBLIC}\n"));
        assert_eq!((ran.code, json_lines(&ran.out).len()), (1, 1));
        assert_eq!(ran.err, format!("error: line 1: \"{text}\" is not a valid ID\n"));
    }
}

#[test]
fn missing_and_bad_settings_are_named() {
    run(&format!("decode {PUBLIC}")).fails(1, &["SNOWMINT_PUBLIC_KEYS"]);
    run("public --prefix ord 1").fails(2, &["SNOWMINT_PUBLIC_KEYS"]);
    with_keys(&["0f"], "public --prefix Order 1", "").fails(2, &["Order", "a-z"]);
    for line in ["public --prefix ord 1", "decode 1"] {
        with_keys(&["0f", "0g"], line, "").fails(2, &["SNOWMINT_PUBLIC_KEYS: key 2"]);
    }
    with_keys(&["0f"], "mint --node 1", "").ok();
}
