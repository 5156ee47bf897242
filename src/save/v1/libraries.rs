//! What the libraries declared in the release that wrote version 1. That never changes.

/// Each `library` line starts a section, which leaves out what the library takes from another.
/// A `code` line has a handler that could wait: its name, its fingerprint and its keywords.
const RELEASED: &str = include_str!("libraries.txt");

#[derive(Clone, Copy)]
pub struct Library {
    /// Such as `std.logic`.
    pub scope: &'static str,
    section: &'static str,
}

pub fn all() -> impl Iterator<Item = Library> {
    RELEASED
        .split("library ")
        .filter_map(|section| Some(Library { scope: section.split_whitespace().next()?, section }))
}

impl Library {
    /// The words of each line that starts with this one.
    fn lines(self, kind: &str) -> impl Iterator<Item = impl Iterator<Item = &'static str>> {
        self.section
            .lines()
            .filter_map(move |line| Some(line.strip_prefix(kind)?.split_whitespace()))
    }

    /// `kind` is `class`, `entity`, `flag`, `input` or `output`, or `key` for those of `worldspawn`.
    pub fn names(self, kind: &str) -> impl Iterator<Item = &'static str> {
        self.lines(kind).flatten()
    }

    pub fn has(self, kind: &str, name: &str) -> bool {
        self.names(kind).any(|own| own == name)
    }

    pub fn keywords(self, name: &str, fingerprint: &str) -> Option<Vec<String>> {
        self.lines("code").find_map(|mut words| {
            let is_it = words.next() == Some(name) && words.next() == Some(fingerprint);
            is_it.then(|| words.map(String::from).collect())
        })
    }
}
