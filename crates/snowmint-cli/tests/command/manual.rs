//! The sessions in docs/cli.md print what that page shows.

use crate::{
    servers::page_blocks,
    support::{feed, snowmint},
};

#[test]
fn each_session_prints_what_the_page_shows() {
    let folder = tempfile::tempdir().unwrap();
    let steps: Vec<&str> = page_blocks(include_str!("../../../../docs/cli.md"), "console")
        .into_iter()
        .flat_map(|block| block.split("$ ").skip(1))
        .collect();
    assert!(steps.len() > 5);
    for step in steps {
        let (line, shown) = step.split_once('\n').unwrap();
        match line.split_once(' ').unwrap() {
            ("cat", name) => std::fs::write(folder.path().join(name), shown).unwrap(),
            ("snowmint", arguments) => {
                let ran = feed(snowmint(arguments).current_dir(&folder), b"");
                // The page shows an audit that finds a duplicate.
                let code = arguments.starts_with("audit").into();
                assert_eq!((ran.code, &*ran.out, &*ran.err), (code, shown, ""), "{line}");
            }
            _ => panic!("cannot run {line}"),
        }
    }
}
