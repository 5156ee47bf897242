//! A picture as SVG, which follows the reader's light or dark theme.

use std::fmt::{self, Display, Formatter};

use tickwire_vm::sort::SharedSort;

use super::layout::{MARGIN, lay_out};
use super::measure::{self, LINE_HEIGHT, SMALL_SIZE, TITLE_SIZE};
use super::picture::{EdgeKind, EdgeStyle, GroupId, Picture};
use super::placed::{Frame, Layout, PlacedEdge, PlacedGroup, PlacedNode, Point};
use crate::Error;
use crate::limits::DRAWN_LINKS;
use crate::value::escape::{one_line, xml};

const STYLE: &str = include_str!("svg.css");
const BOX_STYLE: &str = include_str!("boxes.css");
const LEGEND_HEIGHT: f64 = 30.0;
const LEGEND_STEP: f64 = 104.0;

pub struct Svg<'a>(&'a Picture);

impl<'a> Svg<'a> {
    pub fn new(picture: &'a Picture) -> Result<Self, Error> {
        let links = picture.edges.len();
        if links > DRAWN_LINKS {
            return Err(Error::Value(format!(
                "the graph has {links} links, and at most {DRAWN_LINKS} can be drawn; narrow it with `--around NAME`"
            )));
        }
        Ok(Self(picture))
    }
}

impl Display for Svg<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Layout { clusters, size } = lay_out(self.0);
        let is_used = |kind: &EdgeKind| self.0.edges.iter().any(|edge| edge.kind == *kind);
        let kinds: Vec<_> = EdgeKind::ALL.into_iter().filter(is_used).collect();
        let legend = if kinds.len() > 1 { &kinds[..] } else { &[] };
        let width = size.x.max(MARGIN + legend.len() as f64 * LEGEND_STEP).ceil();
        let height = (size.y + if legend.is_empty() { 0.0 } else { LEGEND_HEIGHT }).ceil();

        writeln!(
            f,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"graph\" width=\"{width}\" \
             height=\"{height}\" viewBox=\"0 0 {width} {height}\">"
        )?;
        writeln!(f, "<title>{}</title>\n<style>\n{STYLE}</style>", xml(&one_line(&self.0.title)))?;
        if !self.0.groups.is_empty() {
            writeln!(f, "<style>\n{BOX_STYLE}</style>")?;
        }
        kinds.iter().try_for_each(|kind| marker(f, *kind))?;
        writeln!(f, r#"<rect class="paper" width="{width}" height="{height}"/>"#)?;
        for cluster in &clusters {
            let Point { x, y } = cluster.corner;
            writeln!(f, r#"<g transform="translate({x:.0} {y:.0})">"#)?;
            cluster.groups.iter().try_for_each(|group| self.group(f, group))?;
            cluster.edges.iter().try_for_each(|edge| self.edge(f, edge, &cluster.nodes))?;
            // In a page, Tab then follows the wires.
            let mut nodes: Vec<_> = cluster.nodes.iter().collect();
            nodes.shared_sort_by(|a, b| a.frame.x.total_cmp(&b.frame.x));
            nodes.into_iter().try_for_each(|node| self.node(f, node))?;
            writeln!(f, "</g>")?;
        }
        for (place, kind) in legend.iter().enumerate() {
            let x = MARGIN + place as f64 * LEGEND_STEP;
            legend_entry(f, *kind, Point { x, y: size.y + 10.0 })?;
        }
        writeln!(f, "</svg>")
    }
}

impl Svg<'_> {
    /// A page shows its second rectangle and the text after that when it is folded.
    fn group(&self, f: &mut Formatter<'_>, placed: &PlacedGroup) -> fmt::Result {
        let (PlacedGroup { id, frame }, group) = (placed, &self.0.groups[placed.id]);
        write!(f, r#"<g class="box" data-box="{}"{}>"#, id.0, inside(group.parent))?;
        write!(f, r#"<title>{}</title><g class="open">"#, xml(&one_line(&group.heading())))?;
        rectangle(f, *frame, 8)?;
        let (x, y, heading) = (frame.left() + 8.0, frame.top() + 14.0, group.heading());
        let heading = xml(&measure::fit(&heading));
        write!(f, r#"<text x="{x:.1}" y="{y:.1}" font-size="{SMALL_SIZE}">{heading}</text></g>"#)?;
        let lines = [group.title.clone(), group.detail.clone()];
        let width = measure::widest(&lines, TITLE_SIZE) + 22.0;
        let tag = Frame { width, height: 2.0 * LINE_HEIGHT + 12.0, ..*frame };
        write!(f, r#"<g class="tag" display="none">"#)?;
        rectangle(f, tag, 4)?;
        text(f, tag, &lines, TITLE_SIZE)?;
        writeln!(f, "</g></g>")
    }

    fn group_of(&self, node: &PlacedNode) -> Option<GroupId> {
        self.0.nodes[node.id].group.filter(|_| !node.is_ghost)
    }

    fn node(&self, f: &mut Formatter<'_>, placed: &PlacedNode) -> fmt::Result {
        let PlacedNode { id, is_ghost, ref lines, frame } = *placed;
        let node = &self.0.nodes[id];
        let extra = if is_ghost {
            " ghost"
        } else if node.is_focus {
            " focus"
        } else {
            ""
        };
        write!(f, r#"<g class="node {}{extra}" data-node="{}""#, node.kind.name(), id.0)?;
        write!(f, "{}>", inside(self.group_of(placed)))?;
        write!(f, "<title>{}</title>", xml(&one_line(&node.lines(0).join(", "))))?;
        rectangle(f, frame, if is_ghost || node.kind.is_round() { 11 } else { 4 })?;
        text(f, frame, lines, TITLE_SIZE)?;
        writeln!(f, "</g>")
    }

    fn edge(
        &self,
        f: &mut Formatter<'_>,
        placed: &PlacedEdge,
        nodes: &[PlacedNode],
    ) -> fmt::Result {
        let edge = &self.0.edges[placed.index];
        write!(f, r#"<g class="edge {}" data-edge="{}""#, edge.kind.style().name, placed.index)?;
        let ends = placed.ends.map(|end| self.group_of(&nodes[end]));
        if ends != [None, None] {
            let [from, to] = ends.map(|end| end.map_or(String::new(), |id| id.0.to_string()));
            write!(f, r#" data-ends="{from},{to}""#)?;
        }
        write!(f, ">")?;
        wire(f, edge.kind, &placed.points, edge.is_two_way)?;
        if !edge.label.is_empty() {
            rectangle(f, placed.label, 3)?;
            text(f, placed.label, &edge.label, SMALL_SIZE)?;
        }
        writeln!(f, "</g>")
    }
}

fn inside(group: Option<GroupId>) -> String {
    group.map_or(String::new(), |id| format!(r#" data-in="{}""#, id.0))
}

fn marker(f: &mut Formatter<'_>, kind: EdgeKind) -> fmt::Result {
    let outline = match kind {
        EdgeKind::Kill => {
            "M1.5 0L4.5 3L7.5 0L9 1.5L6 4.5L9 7.5L7.5 9L4.5 6L1.5 9L0 7.5L3 4.5L0 1.5z"
        }
        EdgeKind::Master => "M0 4.5L4.5 1L9 4.5L4.5 8z",
        _ => "M1 1L9 4.5L1 8z",
    };
    let name = kind.style().name;
    writeln!(
        f,
        "<marker id=\"{name}-head\" class=\"{name}\" markerUnits=\"userSpaceOnUse\" markerWidth=\"9\" \
         markerHeight=\"9\" refX=\"9\" refY=\"4.5\" orient=\"auto\"><path d=\"{outline}\"/></marker>"
    )
}

fn legend_entry(f: &mut Formatter<'_>, kind: EdgeKind, Point { x, y }: Point) -> fmt::Result {
    let name = kind.style().name;
    write!(f, r#"<g class="edge legend {name}">"#)?;
    wire(f, kind, &[Point { x, y }, Point { x: x + 36.0, y }], kind >= EdgeKind::Way)?;
    let (x, y) = (x + 42.0, y + 4.0);
    writeln!(f, r#"<text x="{x}" y="{y:.1}" font-size="{SMALL_SIZE}">{name}</text></g>"#)
}

/// Between two heights, a wire takes an S-bend.
fn wire(f: &mut Formatter<'_>, kind: EdgeKind, points: &[Point], is_two_way: bool) -> fmt::Result {
    let Some(start) = points.first() else { return Ok(()) };
    write!(f, r#"<path d="M{:.1} {:.1}"#, start.x, start.y)?;
    for (from, Point { x, y }) in points.iter().zip(&points[1..]) {
        if from.x == *x || from.y == *y {
            write!(f, "L{x:.1} {y:.1}")?;
        } else {
            let middle = from.x.midpoint(*x);
            write!(f, "C{middle:.1} {:.1} {middle:.1} {y:.1} {x:.1} {y:.1}", from.y)?;
        }
    }
    let EdgeStyle { name, dashes, .. } = kind.style();
    write!(f, r#"" stroke-dasharray="{dashes}""#)?;
    // Most ways lead both ways, so an arrow marks the one that does not.
    if is_two_way { write!(f, "/>") } else { write!(f, r#" marker-end="url(#{name}-head)"/>"#) }
}

fn rectangle(f: &mut Formatter<'_>, frame: Frame, radius: u8) -> fmt::Result {
    let (x, y, Frame { width, height, .. }) = (frame.left(), frame.top(), frame);
    write!(f, r#"<rect x="{x:.1}" y="{y:.1}" width="{width}" height="{height}" rx="{radius}"/>"#)
}

fn text(f: &mut Formatter<'_>, frame: Frame, lines: &[String], first_size: f64) -> fmt::Result {
    const BASELINE: f64 = 4.0;
    let first = frame.y + BASELINE - (lines.len() as f64 - 1.0) * LINE_HEIGHT / 2.0;
    for (index, line) in lines.iter().enumerate() {
        let (x, y) = (frame.x, first + index as f64 * LINE_HEIGHT);
        let size = if index == 0 { first_size } else { SMALL_SIZE };
        let line = xml(&measure::fit(line));
        write!(f, r#"<text x="{x:.1}" y="{y:.1}" font-size="{size}">{line}</text>"#)?;
    }
    Ok(())
}
