//! The kinds of file that are written, and how an earlier one of each is known.

use std::borrow::Cow;
use std::path::Path;

use encoding_rs::UTF_8;
use rustc_hash::FxHashSet;

use super::stamp;
use crate::limits::Limits;
use crate::load::has_ending;
use crate::save::{Save, SaveError};

#[derive(Clone, Copy, Debug)]
pub enum Kind<'a> {
    /// It replaces nothing.
    New,
    /// What `fmt` has made of the old file.
    Formatted,
    GoldenTrace,
    Save,
    /// A scenario from `record`.
    Recording,
    /// A scenario from `verify`.
    Finding,
    /// One from `route`.
    Route,
    /// Wire from `import`.
    Import,
    Entities,
    /// A copy of this map, with other entities.
    CopyOf(&'a Path),
    Picture,
    Page,
    /// A line for a map editor to show.
    Points,
    Junit,
}

impl Kind<'_> {
    /// The comment sign and the writer, for the kinds that people also write, or go on to edit.
    fn stamp(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Recording => Some(("#", "record")),
            Self::Finding => Some(("#", "tickwire verify")),
            Self::Route => Some(("#", "tickwire route")),
            Self::Import => Some(("//", "tickwire import")),
            Self::New
            | Self::Formatted
            | Self::GoldenTrace
            | Self::Save
            | Self::Entities
            | Self::CopyOf(_)
            | Self::Picture
            | Self::Page
            | Self::Points
            | Self::Junit => None,
        }
    }

    pub(super) fn stamped(self, bytes: &[u8]) -> Cow<'_, [u8]> {
        match self.stamp() {
            Some((comment, writer)) => {
                stamp::add(comment, writer, &String::from_utf8_lossy(bytes)).into_bytes().into()
            }
            None => bytes.into(),
        }
    }

    /// Why the file at `path`, which holds `old`, must not be replaced with `new`.
    pub(super) fn objection(self, path: &Path, old: &[u8], new: &[u8]) -> Option<&'static str> {
        // A checkout may have changed the line ends.
        let text = &UTF_8.decode(old).0.replace("\r\n", "\n");
        if old.is_empty() || old == new || text.as_bytes() == new {
            return None;
        }
        let (is_earlier_output, otherwise) = match self {
            Self::New => (false, "it exists already"),
            Self::Formatted => return None,
            Self::GoldenTrace => {
                (has_ending(path, "trace"), "it is a link to a file that is no golden trace")
            }
            Self::Save => (is_save(old), "it is not a saved game"),
            Self::Recording | Self::Finding | Self::Route | Self::Import => (
                self.stamp().is_some_and(|(sign, writer)| stamp::is_intact(sign, writer, text)),
                "this command did not write it, or it has been edited since",
            ),
            Self::Entities => (is_entity_list(text), "it is not a plain list of entities"),
            Self::CopyOf(original) => (
                is_earlier_copy(text, &UTF_8.decode(new).0, is_older(path, original)),
                "it is not an earlier copy of this map",
            ),
            Self::Picture => (is_picture(text), "it is not a picture from `graph`"),
            Self::Page => (is_page(text), "it is not a page from `view` or `route`"),
            Self::Points => (is_point_file(text), "it is not a point file from `route`"),
            Self::Junit => (is_junit(text), "it is not a report from `test`"),
        };
        (!is_earlier_output).then_some(otherwise)
    }
}

fn is_save(bytes: &[u8]) -> bool {
    let mut limits = Limits::default();
    limits.file_size = usize::MAX;
    !matches!(Save::read(bytes, &limits), Err(SaveError::NotASave))
}

/// Braces and quoted pairs, with no comment, indentation or brush.
fn is_entity_list(text: &str) -> bool {
    let mut between_quotes = text.split('"').step_by(2);
    text.starts_with("{\n")
        && between_quotes.all(|gap| gap == " " || gap.chars().all(|c| "{}\n".contains(c)))
}

/// No brush may be lost, unless most stay and the original has been edited since the copy was made.
fn is_earlier_copy(old: &str, new: &str, is_stale: bool) -> bool {
    fn faces(map: &str) -> FxHashSet<&str> {
        map.lines().map(str::trim).filter(|line| line.starts_with('(')).collect()
    }
    let is_code = |line: &&str| !line.is_empty() && !line.starts_with("//");
    let is_map = old.lines().map(str::trim).find(is_code).is_some_and(|line| line.starts_with('{'));
    let (old_faces, new_faces) = (faces(old), faces(new));
    let lost = old_faces.difference(&new_faces).count();
    is_map
        && old.contains("\"classname\"")
        && old_faces.is_empty() == new_faces.is_empty()
        && (lost == 0 || is_stale && 2 * lost <= old_faces.len())
}

fn is_older(file: &Path, other: &Path) -> bool {
    let modified = |path: &Path| path.metadata().and_then(|about| about.modified()).ok();
    modified(file) <= modified(other)
}

fn is_picture(text: &str) -> bool {
    const SVG: &str = "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"graph\" ";
    const DOT: &str = " {\n  rankdir=LR;\n  node [shape=box, fontname=monospace, fontsize=12];\n";
    text.starts_with(SVG) || text.starts_with("digraph ") && text.contains(DOT) || is_mermaid(text)
}

/// Its nodes are numbered, where a person's have names.
fn is_mermaid(text: &str) -> bool {
    let Some((_, body)) = text.split_once("flowchart LR\n") else { return false };
    body.lines().all(|line| {
        let mut starts = ["  n", "  style n", "  linkStyle "].into_iter();
        let rest = starts.find_map(|start| line.strip_prefix(start));
        rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    })
}

fn is_page(text: &str) -> bool {
    text.starts_with("<!doctype html>") && text.contains(" · Tickwire</title>")
}

/// Its numbers have one decimal, where those of a compiler's leak have six or none.
fn is_point_file(text: &str) -> bool {
    let is_number = |word: &str| word.parse::<f64>().is_ok_and(|it| format!("{it:.1}") == word);
    text.lines().all(|line| line.split(' ').count() == 3 && line.split(' ').all(is_number))
}

fn is_junit(text: &str) -> bool {
    text.starts_with("<?xml ") && text.contains("\n  <testsuite name=\"tickwire\" ")
}
