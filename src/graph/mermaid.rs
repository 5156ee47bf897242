//! A picture as a Mermaid flowchart.

use std::fmt::{self, Display, Formatter};

use super::picture::{EdgeKind, NodeKind, Picture};
use crate::value::escape::one_line;

pub struct Mermaid<'a>(pub &'a Picture);

impl Display for Mermaid<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "flowchart LR")?;
        for (id, node) in self.0.nodes.iter().enumerate() {
            let label = quoted(&node.lines(0));
            match node.kind {
                NodeKind::Entity | NodeKind::Unnamed | NodeKind::Class => {
                    writeln!(f, "  n{id}[{label}]")?
                }
                _ => writeln!(f, "  n{id}([{label}])")?,
            }
            if node.kind == NodeKind::Missing {
                let red = EdgeKind::Broken.colour();
                writeln!(f, "  style n{id} stroke:{red},color:{red},stroke-dasharray:4 3")?;
            } else if node.is_focus {
                writeln!(f, "  style n{id} stroke-width:3px")?;
            }
        }
        for (index, edge) in self.0.edges.iter().enumerate() {
            let arrow = match edge.kind {
                EdgeKind::Fire => "-->",
                EdgeKind::Kill => "--x",
                EdgeKind::Master => "-.-o",
                EdgeKind::Data | EdgeKind::Path | EdgeKind::Broken => "-.->",
            };
            let label = (!edge.label.is_empty()).then(|| format!("|{}|", quoted(&edge.label)));
            writeln!(f, "  n{} {arrow}{} n{}", edge.from.0, label.unwrap_or_default(), edge.to.0)?;
            if edge.kind != EdgeKind::Fire {
                writeln!(f, "  linkStyle {index} stroke:{}", edge.kind.colour())?;
            }
        }
        Ok(())
    }
}

/// A label may hold HTML, Markdown and directives, so all but the plainest signs become codes.
fn quoted(lines: &[String]) -> String {
    let escape = |line: &String| {
        let chars: Vec<_> = one_line(line).chars().collect();
        let is_letter = |at: usize| chars.get(at).is_some_and(|c| c.is_alphanumeric());
        let code = |(at, &c): (usize, &char)| {
            let is_inner = is_letter(at.wrapping_sub(1)) && is_letter(at + 1);
            let is_plain =
                !c.is_ascii_punctuation() || "(),".contains(c) || "_.-".contains(c) && is_inner;
            if is_plain { c.to_string() } else { format!("#{};", u32::from(c)) }
        };
        chars.iter().enumerate().map(code).collect::<String>()
    };
    format!("\"{}\"", lines.iter().map(escape).collect::<Vec<_>>().join("<br>"))
}
