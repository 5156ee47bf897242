//! A picture as a Mermaid flowchart.

use std::fmt::{self, Display, Formatter};

use super::groups::Step;
use super::picture::{EdgeKind, NodeKind, Picture};
use crate::value::escape::one_line;

pub struct Mermaid<'a>(pub &'a Picture);

/// Mermaid's default `maxEdges` and `maxTextSize`, which a diagram cannot raise for itself.
const MOST_EDGES: usize = 500;
const MOST_CHARACTERS: usize = 50_000;

impl Mermaid<'_> {
    /// Why Mermaid will refuse to draw it, if it will.
    pub fn excess(&self) -> Option<String> {
        // JavaScript measures a string in UTF-16.
        let (links, length) = (self.0.edges.len(), self.to_string().encode_utf16().count());
        if links > MOST_EDGES {
            Some(format!("the graph has {links} links, and Mermaid draws at most {MOST_EDGES}"))
        } else if length > MOST_CHARACTERS {
            Some(format!(
                "the graph has {length} characters, and Mermaid reads at most {MOST_CHARACTERS}"
            ))
        } else {
            None
        }
    }
}

impl Display for Mermaid<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "flowchart LR")?;
        for step in self.0.walk() {
            let (id, node) = match step {
                Step::Node(id, node) => (id, node),
                Step::Enter(id, group) => {
                    writeln!(f, "  subgraph g{} [{}]", id.0, quoted(&[group.heading()]))?;
                    continue;
                }
                Step::Leave => {
                    writeln!(f, "  end")?;
                    continue;
                }
            };
            let label = quoted(&node.lines(0));
            if node.kind.is_round() {
                writeln!(f, "  n{id}([{label}])")?;
            } else if node.kind == NodeKind::Folded {
                writeln!(f, "  n{id}[[{label}]]")?;
            } else {
                writeln!(f, "  n{id}[{label}]")?;
            }
            if node.kind == NodeKind::Missing {
                let red = EdgeKind::Broken.style().colour;
                writeln!(f, "  style n{id} stroke:{red},color:{red},stroke-dasharray:4 3")?;
            } else if node.is_focus || node.kind == NodeKind::Start {
                writeln!(f, "  style n{id} stroke-width:3px")?;
            }
        }
        for (index, edge) in self.0.edges.iter().enumerate() {
            let arrow = match edge.kind {
                EdgeKind::Fire | EdgeKind::Way => "-->",
                EdgeKind::Door | EdgeKind::Locked => "==>",
                EdgeKind::Kill => "--x",
                EdgeKind::Master => "-.-o",
                EdgeKind::Data
                | EdgeKind::Path
                | EdgeKind::Broken
                | EdgeKind::Timed
                | EdgeKind::Conditional => "-.->",
            };
            let arrow = format!("{}{arrow}", if edge.is_two_way { "<" } else { "" });
            let label = (!edge.label.is_empty()).then(|| format!("|{}|", quoted(&edge.label)));
            writeln!(f, "  n{} {arrow}{} n{}", edge.from.0, label.unwrap_or_default(), edge.to.0)?;
            if !matches!(edge.kind, EdgeKind::Fire | EdgeKind::Way) {
                writeln!(f, "  linkStyle {index} stroke:{}", edge.kind.style().colour)?;
            }
        }
        Ok(())
    }
}

fn quoted(lines: &[String]) -> String {
    let label = Vec::from_iter(lines.iter().map(|line| escaped(line))).join("<br>");
    // Mermaid cannot parse an empty string.
    format!("\"{}\"", if label.is_empty() { "#32;" } else { &label })
}

/// A label may hold HTML, Markdown and directives, so all but the plainest signs become codes.
fn escaped(line: &str) -> String {
    let line = one_line(line);
    let is_www = |word: &str| word.eq_ignore_ascii_case("www");
    let mut text = String::new();
    for (at, c) in line.char_indices() {
        let (before, after) = (&line[..at], &line[at + c.len_utf8()..]);
        let is_inner =
            before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        let is_plain = match c {
            // An indent starts a block of code, and a line with `direction TB` anywhere is a statement.
            _ if c.is_whitespace() => !before.is_empty() && !before.ends_with("direction"),
            '(' | ',' => true,
            // A number of up to nine digits and a `)` start a list.
            ')' => before.len() > 9 || !before.bytes().all(|byte| byte.is_ascii_digit()),
            // `www.` starts a link.
            '.' => is_inner && !before.get(at.saturating_sub(3)..).is_some_and(is_www),
            '_' | '-' => is_inner,
            // Mermaid stands these in for the two ends of a code while it parses.
            '°' | '¶' => false,
            _ => !c.is_ascii_punctuation(),
        };
        if is_plain { text.push(c) } else { text += &format!("#{};", u32::from(c)) }
    }
    text
}

#[test]
fn a_label_holds_nothing_that_mermaid_acts_on() {
    for (line, label) in [
        ("door_1.Use (a, b)", "door_1.Use (a, b)"),
        ("a direction  TB", "a direction#32; TB"),
        ("direction\u{A0}LR", "direction#160;LR"),
        ("    code", "#32;   code"),
        ("12) item", "12#41; item"),
        ("WWW.example.org", "WWW#46;example.org"),
        ("ﬂ°lt¶ß", "ﬂ#176;lt#182;ß"),
        ("", "#32;"),
    ] {
        assert_eq!(quoted(&[line.into()]), format!("\"{label}\""));
    }
}
