//! The libraries and examples stay formatted, and the libraries' pages stay current.

use std::fs;
use std::path::Path;

use crate::support::{same, text, tickwire, write};

fn doc(args: &[&str]) -> String {
    text(&tickwire().arg("doc").args(args).assert().success().get_output().stdout)
}

#[test]
fn the_libraries_and_examples_are_formatted() {
    tickwire().args(["fmt", "--check", "src/std", "examples"]).assert().success();
}

/// `TICKWIRE_BLESS=1` rewrites the pages.
#[test]
fn each_library_has_a_current_page() {
    let names = doc(&[]);
    for name in names.lines() {
        let path = format!("docs/library/{}.md", name.trim_start_matches("std."));
        let page = format!("<!-- Made by `tickwire doc {name}`. -->\n\n{}", doc(&[name]));
        if std::env::var_os("TICKWIRE_BLESS").is_some() {
            write(Path::new(&path), page.as_bytes());
        }
        let kept = fs::read_to_string(&path).unwrap_or_default().replace("\r\n", "\n");
        let what = format!("{path} is out of date; run `TICKWIRE_BLESS=1 cargo test library`");
        same(&what, &page, &kept).unwrap_or_else(|difference| panic!("{difference}"));
    }
    assert_eq!(fs::read_dir("docs/library").unwrap().count(), names.lines().count());
}
