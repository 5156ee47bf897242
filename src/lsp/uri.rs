//! Paths to `file:` URIs and back.

use std::path::{Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A document that is in no file, such as `untitled:1`, gets a name that no file has.
pub fn to_path(uri: &Uri) -> PathBuf {
    let Some(rest) = uri.as_str().strip_prefix("file:") else {
        return uri.as_str().replace('/', "%2F").into();
    };
    let decoded = percent_decode_str(rest).decode_utf8_lossy();
    let local = decoded.strip_prefix("//localhost/").or_else(|| decoded.strip_prefix("///"));
    match local {
        Some(path) if cfg!(windows) => path.into(),
        Some(path) => Path::new("/").join(path),
        None => decoded.as_ref().into(),
    }
}

pub fn from_path(path: &Path) -> Option<Uri> {
    let mut path = std::path::absolute(path).ok()?.to_str()?.to_owned();
    if cfg!(windows) {
        path = path.replace(r"\\?\UNC", r"\").replace(r"\\?\", "").replace('\\', "/");
    }
    let start = match path.as_bytes() {
        [b'/', b'/', ..] => "file:",
        [b'/', ..] => "file://",
        _ => "file:///",
    };
    format!("{start}{}", utf8_percent_encode(&path, ESCAPED)).parse().ok()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn spaces_and_accents_survive_both_ways() {
        let path = Path::new("/my levels/tür#1.wire");
        let uri = from_path(path).unwrap();
        assert_eq!(uri.as_str(), "file:///my%20levels/t%C3%BCr%231.wire");
        assert_eq!(to_path(&uri), path);
    }
}
