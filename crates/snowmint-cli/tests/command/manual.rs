//! The sessions in docs/cli.md print what that page shows.

use crate::support::{feed, snowmint};

/// The content of each code block of this language.
pub fn blocks(language: &str) -> Vec<&'static str> {
    let page = include_str!("../../../../docs/cli.md");
    page.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn each_session_prints_what_the_page_shows() {
    let folder = tempfile::tempdir().unwrap();
    let steps: Vec<&str> =
        blocks("console").into_iter().flat_map(|block| block.split("$ ").skip(1)).collect();
    assert!(steps.len() > 5);
    for step in steps {
        let (line, shown) = step.split_once('\n').unwrap();
        match line.split_once(' ').unwrap() {
            ("cat", name) => std::fs::write(folder.path().join(name), shown).unwrap(),
            ("snowmint", arguments) => {
                assert_eq!(feed(snowmint(arguments).current_dir(&folder), b"").ok(), shown, "{line}");
            }
            _ => panic!("cannot run {line}"),
        }
    }
}
