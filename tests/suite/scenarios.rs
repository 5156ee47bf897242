//! Runs every scenario in the repository.

use crate::support::{check_each, files, text, tickwire};

#[test]
fn all_pass() {
    check_each([files("examples", ".test.yaml"), files("tests", ".test.yaml")].concat(), |path| {
        let done = tickwire().arg("test").arg(path).output().unwrap();
        if done.status.success() { Ok(()) } else { Err(text(&done.stdout) + &text(&done.stderr)) }
    });
}
