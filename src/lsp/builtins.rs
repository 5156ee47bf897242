//! Help for what is built in, and so has no doc comment.

use super::declaration::Description;
use crate::check::EntryKind;

/// Sections of lines, each a heading, ` | ` and a sentence.
const HELP: &str = include_str!("builtins.txt");

pub fn describe(name: &str, kind: EntryKind) -> Option<Description> {
    let section = match kind {
        EntryKind::Class | EntryKind::Enum | EntryKind::Struct | EntryKind::PlainType => "[types]",
        EntryKind::Function => "[functions]",
        EntryKind::Method => "[methods]",
        EntryKind::Variant | EntryKind::Field => return None,
        _ => "[values]",
    };
    find(section, name)
}

pub fn describe_keyword(word: &str) -> Option<Description> {
    find("[keywords]", word)
}

fn find(section: &str, name: &str) -> Option<Description> {
    let lines = HELP.lines().skip_while(|&line| line != section).skip(1);
    let mut entries = lines.map_while(|line| line.split_once(" | "));
    let (heading, docs) = entries.find(|(heading, _)| subject(heading) == Some(name))?;
    Some(Description { heading: heading.into(), docs: docs.into() })
}

/// The name that a heading is about.
fn subject(heading: &str) -> Option<&str> {
    let introduces = |word: &&str| {
        matches!(*word, "fn" | "input" | "output" | "class" | "enum" | "bits" | "struct")
    };
    heading.split([' ', '(', ':', '<']).find(|word| !introduces(word))
}
