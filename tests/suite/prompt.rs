//! Pins what each command prints. The pages under `tests/prompt` are written like the docs.

use crate::docs::check_page;
use crate::support::{check_each, files};

#[test]
fn transcripts() {
    check_each(files("tests/prompt", ".md"), check_page);
}
