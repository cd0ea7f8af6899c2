//! A lease URL in the wrong place must not bring its password to the terminal or a log.

use crate::support::{Ran, feed, run, snowmint};

const URLS: [&str; 13] = [
    "redis://h?auth=SECRET",
    "redis//:SECRET@h",
    "postgres//u:SECRET@h/db",
    "etcd://h/orders?auth_token=SECRET",
    "postgres://u:SECRET@h/db",
    "postgres://u:SECRET",
    "postgres://u:1/a,SECRET \"SECRET' @SECRET@h/db",
    "postgres://a_rather_long_user_name:SECRET-and-more-than-is-quoted@h/db",
    "redis://SECRET@h",
    "redis://h,password=SECRET",
    "postgres://h/db?namespace=a?password=SECRET",
    "host=h Password = SECRET",
    "u:SECRET@tcp(h)/db",
];

#[track_caller]
fn assert_refused_in_silence(ran: Ran) {
    assert!(ran.code != 0 && !format!("{}{}", ran.out, ran.err).to_uppercase().contains("SECRET"), "{ran:?}");
}

#[test]
fn a_url_as_any_other_argument_keeps_its_password() {
    let lines = [
        "",
        "mint",
        "mint --node",
        "mint --node 1 --layout",
        "mint --node 1 --max-lead",
        "mint --node 1 --format",
        "decode",
        "decode --file",
        "decode --layout",
        "bounds",
        "backfill --node",
        "lease",
        "lease list file:none",
    ];
    for url in URLS {
        for line in lines {
            assert_refused_in_silence(feed(snowmint(line).arg(url), b""));
        }
        for joined in ["-n", "--count=", "--nod="] {
            assert_refused_in_silence(feed(snowmint("mint").arg(format!("{joined}{url}")), b""));
        }
    }
}

#[test]
fn so_does_one_in_another_variable_or_in_the_input() {
    for url in URLS {
        for (line, name) in
            [("mint", "SNOWMINT_NODE"), ("decode 1", "SNOWMINT_LAYOUT"), ("layout", "SNOWMINT_LAYOUT")]
        {
            assert_refused_in_silence(feed(snowmint(line).env(name, url), b""));
        }
        let table = format!("n\tat\n1\t{url}\n");
        let ran = feed(&mut snowmint("backfill --node 1 --column at"), table.as_bytes());
        // The rows themselves are written back as they are.
        assert_refused_in_silence(Ran { out: String::new(), ..ran });
    }
}

#[test]
fn so_does_one_that_a_delimiter_splits_in_a_list_of_columns() {
    for url in URLS.into_iter().chain(["redis://:a,SECRET@h", "redis://u:6379;SECRET@h", "u:|SECRET@h"]) {
        for line in ["decode", "decode --column id", "audit --column 9"] {
            let ran = feed(&mut snowmint(line), format!("{url}\n{url}\n").as_bytes());
            assert_refused_in_silence(ran);
        }
    }
}

#[test]
fn a_message_keeps_what_is_no_password() {
    run("mint postgres://u:SECRET@h/db").fails(2, &["'postgres://***'", "Usage"]);
    for value in ["etcd://h:2379,[::1]:2379/orders", "https://social.example/@ann", "12:30", "a/10:30@ann"] {
        run(&format!("mint --node {value}")).fails(2, &[value]);
    }
}
