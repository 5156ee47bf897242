//! A picture in Graphviz's DOT language.

use std::fmt::{self, Display, Formatter};

use super::groups::Step;
use super::picture::{EdgeKind, NodeKind, Picture};
use crate::value::escape::one_line;

pub struct Dot<'a>(pub &'a Picture);

impl Display for Dot<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "digraph {} {{", quoted(std::slice::from_ref(&self.0.title)))?;
        writeln!(f, "  rankdir=LR;")?;
        writeln!(f, "  node [shape=box, fontname=monospace, fontsize=12];")?;
        writeln!(f, "  edge [fontname=monospace, fontsize=10];")?;
        for step in self.0.walk() {
            let (id, node) = match step {
                Step::Node(id, node) => (id, node),
                Step::Enter(id, group) => {
                    writeln!(f, "  subgraph cluster_{} {{", id.0)?;
                    let label = quoted(&[group.heading()]);
                    writeln!(f, "  graph [label={label}, fontname=monospace, style=rounded];")?;
                    continue;
                }
                Step::Leave => {
                    writeln!(f, "  }}")?;
                    continue;
                }
            };
            let style = match node.kind {
                NodeKind::Entity | NodeKind::Unnamed | NodeKind::Class | NodeKind::Room => "",
                NodeKind::Start => ", peripheries=2",
                NodeKind::Flag | NodeKind::Rule | NodeKind::State => ", style=rounded",
                NodeKind::Folded => ", shape=box3d",
                NodeKind::Missing => ", style=dashed, color=red, fontcolor=red",
                NodeKind::Abstract => ", style=\"rounded,dotted\"",
            };
            let focus = if node.is_focus { ", penwidth=3" } else { "" };
            writeln!(f, "  n{id} [label={}{style}{focus}];", quoted(&node.lines(0)))?;
        }
        for edge in &self.0.edges {
            let style = match edge.kind {
                EdgeKind::Fire | EdgeKind::Way => "",
                EdgeKind::Door | EdgeKind::Locked => ", style=bold",
                EdgeKind::Kill => ", arrowhead=tee",
                EdgeKind::Master => ", style=dashed, arrowhead=diamond",
                EdgeKind::Data | EdgeKind::Conditional => ", style=dotted",
                EdgeKind::Path => ", style=dashed, arrowhead=vee",
                EdgeKind::Broken | EdgeKind::Timed => ", style=dashed",
            };
            let (from, to, label) = (edge.from.0, edge.to.0, quoted(&edge.label));
            let colour = edge.kind.style().colour;
            let both = if edge.is_two_way { ", dir=both" } else { "" };
            writeln!(f, "  n{from} -> n{to} [label={label}, color=\"{colour}\"{style}{both}];")?;
        }
        writeln!(f, "}}")
    }
}

/// Graphviz expands both backslash escapes and HTML entities in a label.
fn quoted(lines: &[String]) -> String {
    let escape =
        |line| one_line(line).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.iter().map(String::as_str).map(escape).collect::<Vec<_>>().join(r"\n"))
}
