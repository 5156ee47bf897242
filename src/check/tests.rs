//! What the checker gives its callers. The language itself is tested in `tests/lang`.

use std::path::Path;

use super::*;
use crate::load::{self, NoFiles};

fn checked(source: &str) -> Checked {
    let loaded =
        load::load_bytes(Path::new("level.wire"), source.as_bytes(), &Default::default(), &NoFiles);
    assert_eq!(loaded.diagnostics, []);
    check(&loaded, &Options::default())
}

#[test]
fn the_libraries_are_free_of_errors_and_warnings() {
    for library in ["logic", "goldsrc", "featureful", "sven", "quake"] {
        assert_eq!(checked(&format!("use std.{library}")).diagnostics, []);
    }
}
