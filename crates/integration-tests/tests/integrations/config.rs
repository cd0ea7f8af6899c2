//! `Config` from files.

use serde::Deserialize;
use snowmint::{
    Config, Layout,
    lease::{self, Namespace},
};

use crate::support::assert_fails;

#[test]
fn toml_json_and_variables_give_the_same_settings() {
    let toml = "\u{feff}layout = \"js-safe\"\r\nnode = 7\r\nlease = 'file:ids'\r\nmax_lead = \"5ms\"\r\nticker = true\r\n\
        trust_counter = '1s'";
    let json = r#"{"layout": "js-safe", "node": "7", "lease": "file:ids", "max_lead": "5ms", "ticker": true,
        "max_wait": null, "trust_counter": "1s"}"#;
    let vars = [
        ("LAYOUT", "js-safe"),
        ("NODE", "7"),
        ("LEASE", "file:ids"),
        ("MAX_LEAD", "5ms"),
        ("TICKER", "on"),
        ("TRUST_COUNTER", "1s"),
    ];
    let config =
        Config::default().with_vars(vars.map(|(name, value)| (format!("SNOWMINT_{name}"), value))).unwrap();
    assert_eq!(config.builder().build(7).unwrap().layout(), &Layout::JS_SAFE);
    assert_eq!(toml::from_str::<Config>(toml).unwrap(), config);
    assert_eq!(serde_json::from_str::<Config>(json).unwrap(), config);
}

#[test]
fn variables_override_only_what_they_set() {
    let config: Config = toml::from_str("layout = 'tsid'\nnode = '8-15'").unwrap();
    assert_eq!(config.nodes().unwrap(), Some(8..=15));
    let config = config.with_vars([("SNOWMINT_NODE", "3")]).unwrap();
    let ids = config.build().unwrap();
    assert_eq!((ids.layout(), ids.stats().nodes()), (&Layout::TSID, 3..=3));
}

#[test]
fn a_lease_url_in_a_file_gives_a_leased_generator() {
    let dir = tempfile::tempdir().unwrap();
    let url = format!("file:{}", dir.path().display());
    lease::init(&snowmint_url::open(&url).unwrap(), &Namespace::new(Layout::JS_SAFE).nodes(9..=9)).unwrap();
    let start = |toml: &str| toml::from_str::<Config>(toml).unwrap().build_with(snowmint_url::open);

    let ids = start(&format!("lease = '{url}'")).unwrap();
    assert_eq!(Layout::JS_SAFE.decode(ids.next_id().unwrap()).unwrap().node(), 9);
    assert_eq!(start("node = 3").unwrap().stats().lease_time_left(), None);
    assert_fails(start("lease = '/var/lib/ids'"), "lease: a lease URL starts with");
}

#[test]
fn it_can_be_flattened_among_an_applications_own_settings() {
    #[derive(Deserialize)]
    struct Settings {
        port: u16,
        #[serde(flatten)]
        ids: Config,
        #[serde(flatten)]
        rest: std::collections::BTreeMap<String, String>,
    }
    let settings: Settings = toml::from_str("port = 80\nnode = 3\nname = 'shop'").unwrap();
    assert_eq!((settings.port, settings.ids.nodes().unwrap(), settings.rest.len()), (80, Some(3..=3), 1));
}

#[test]
fn an_unknown_key_or_a_bad_value_is_named_with_its_line() {
    for (line, words) in [
        ("max-lead = '5ms'", "unknown field `max-lead`, expected one of `layout`"),
        ("max_lead = 5", "max_lead: \"5\" is not a duration"),
        ("max_lead = 0.5", "floating point `0.5`, expected text, a whole number, true or false for max_lead"),
        ("node = -1", "node: \"-1\" is not a number"),
        ("node = [1, 2]", "for node"),
        ("layout = 'jssafe'", "layout: \"jssafe\" is not a layout"),
        ("lease = ''", "lease: the URL is empty"),
    ] {
        let read = || toml::from_str::<Config>(&format!("ticker = false\n{line}"));
        assert_fails(read(), words);
        assert_fails(read(), "line 2");
    }
    assert_fails(serde_json::from_str::<Config>(r#"{"node": 1, "node": 2}"#), "duplicate field `node`");
}
