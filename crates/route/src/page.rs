//! The map from above as a web page, and the route as a point file.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};

use tickwire_vm::sort::SharedSort;
use tickwire_vm::value::escape::xml;

use crate::movement::columns::{CELL, Harm, cell_of};
use crate::movement::{Graph, Kind, NodeId};
use crate::play::steps::Leg;
use crate::report::Report;
use crate::space::{Bounds, Point};

const STYLE: &str = include_str!("page.css");
/// For the steps, in turn. None is red, which is for traps.
const COLOURS: [&str; 8] =
    ["#6baed6", "#f2c14e", "#74c476", "#b39ddb", "#f4a261", "#4dd0c4", "#e7a1d0", "#b5c95a"];
/// The least height between two floors, and the most floors.
const STOREY: f64 = 128.0;
const MOST_FLOORS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Paint {
    /// It is open before this step, from 0.
    Step(usize),
    /// It takes something that is no step.
    Optional,
    Deadly,
    Trap,
    /// It is on another floor.
    Elsewhere,
}

#[derive(Debug, Default)]
pub struct Picture {
    /// The places that are reached, by node.
    regions: BTreeMap<NodeId, (Paint, Vec<Point>)>,
    /// The route. A teleporter starts a new piece.
    pieces: Vec<Vec<Point>>,
}

impl Picture {
    pub fn new<'n>(graph: &Graph, reached: impl Iterator<Item = &'n NodeId>) -> Self {
        let mut regions = BTreeMap::new();
        for &node in reached {
            if let Kind::Region(ground) = graph.nodes[node].kind {
                let paint =
                    if ground.harm == Harm::Kills { Paint::Deadly } else { Paint::Optional };
                let points =
                    || graph.nodes[node].places.iter().map(|&it| graph.space.point(it)).collect();
                regions.entry(node).or_insert_with(|| (paint, points()));
            }
        }
        Self { regions, pieces: vec![] }
    }

    pub fn add_route(&mut self, graph: &Graph, legs: &[Leg]) {
        let (mut piece, mut at) = (vec![], None);
        for (step, leg) in legs.iter().enumerate() {
            self.paint(&leg.open, Paint::Step(step), |old| old == Paint::Optional);
            for link in &leg.path {
                if let Kind::Arrival(_) = graph.nodes[link.from as usize].kind {
                    self.pieces.push(std::mem::take(&mut piece));
                }
                if let (Some(from), Some(to)) = (at, link.ends[0]) {
                    // Every other cell hides the grid's corners.
                    piece.extend(graph.stroll(from, to).into_iter().step_by(2));
                }
                if let Kind::Pushed(_, start) = graph.nodes[link.from as usize].kind {
                    piece.push(start);
                }
                piece.extend(link.ends.into_iter().flatten().map(|place| graph.space.point(place)));
                at = link.ends[1].or(link.ends[0]).or(at);
            }
        }
        self.pieces.push(piece);
        self.pieces.iter_mut().for_each(Vec::dedup);
        self.pieces.retain(|piece| !piece.is_empty());
    }

    /// One that an action springs is only marked, since it may be most of the map.
    pub fn add_trap(&mut self, regions: &[NodeId], is_sprung: bool) {
        self.paint(regions, Paint::Trap, |_| !is_sprung);
    }

    fn paint(&mut self, nodes: &[NodeId], paint: Paint, may_cover: impl Fn(Paint) -> bool) {
        for node in nodes {
            if let Some(region) = self.regions.get_mut(node).filter(|region| may_cover(region.0)) {
                region.0 = paint;
            }
        }
    }

    fn points(&self) -> impl Iterator<Item = (Paint, Point)> {
        self.regions
            .values()
            .flat_map(|(paint, points)| points.iter().map(|&point| (*paint, point)))
    }

    /// The range of heights of each floor, from the top down. Floors are where most of the area is.
    fn floors(&self) -> Vec<[f64; 2]> {
        let mut areas = BTreeMap::<i64, usize>::new();
        self.points().for_each(|(_, point)| *areas.entry(point.z() as i64).or_default() += 1);
        let (mut by_area, mut levels) = (Vec::from_iter(areas), Vec::<f64>::new());
        by_area.shared_sort_by_key(|it| std::cmp::Reverse(it.1));
        for &(z, area) in &by_area {
            let is_apart = levels.iter().all(|level| (level - z as f64).abs() >= STOREY);
            if is_apart && levels.len() < MOST_FLOORS && area * 50 >= by_area[0].1 {
                levels.push(z as f64);
            }
        }
        levels.shared_sort_by(|a, b| b.total_cmp(a));
        let between = levels.windows(2).map(|pair| ((pair[0] + pair[1]) / 2.0).round());
        let cuts = Vec::from_iter([f64::MAX].into_iter().chain(between).chain([f64::MIN]));
        cuts.windows(2).map(|pair| [pair[1], pair[0]]).collect()
    }
}

fn colour(paint: Paint) -> &'static str {
    match paint {
        Paint::Step(step) => COLOURS[step % COLOURS.len()],
        Paint::Optional => "#b8bcc2",
        Paint::Deadly => "#6b4a3a",
        Paint::Trap => "#e5484d",
        Paint::Elsewhere => "#ecedef",
    }
}

impl Report {
    /// The route, for an editor's "load point file".
    pub fn point_file(&self) -> String {
        let line = |point: &Point| format!("{:.1} {:.1} {:.1}\n", point[0], point[1], point[2]);
        self.picture.pieces.iter().flatten().map(line).collect()
    }

    /// A page that needs no other file.
    pub fn page(&self, title: &str) -> String {
        fmt::from_fn(|f| self.write_page(f, &xml(title))).to_string()
    }

    fn write_page(&self, f: &mut Formatter<'_>, title: &str) -> fmt::Result {
        let verdict = self.verdict;
        writeln!(f, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">")?;
        writeln!(f, "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">")?;
        writeln!(
            f,
            "<title>{title} · Tickwire</title>\n<style>\n{STYLE}</style>\n<aside>\n<h1>{title}</h1>"
        )?;
        writeln!(f, "<p><b class=\"{verdict}\">{verdict}</b>: {}</p>", self.summary())?;
        let swatch = |paint| format!("<i style=\"background:{}\"></i>", colour(paint));
        let steps = self.steps.iter().enumerate().map(|(at, step)| {
            format!("{}{} <small>{}</small>", swatch(Paint::Step(at)), xml(&step.text), step.at)
        });
        section(f, "Steps", "ol", steps)?;
        section(f, "Blocked", "ul", self.blocked.iter().map(|it| xml(&it.message)))?;
        section(f, "Traps", "ol", self.traps.iter().map(|it| xml(&it.message)))?;
        let open =
            if self.steps.is_empty() { "reached" } else { "open before the step of its colour" };
        let key = [
            (Paint::Step(0), open),
            (Paint::Optional, "opened by something that is no step"),
            (Paint::Trap, "a trap"),
            (Paint::Deadly, "lava"),
        ];
        section(f, "Colours", "ul", key.into_iter().map(|(paint, text)| swatch(paint) + text))?;
        let exits = self
            .exits
            .iter()
            .filter(|it| !it.reached)
            .map(|it| (format!("exit to {}", it.map), it.at));
        let things = exits.chain(self.unreachable.iter().map(|it| (it.text.clone(), it.at)));
        section(
            f,
            "Not reached (×)",
            "ul",
            things.map(|(text, at)| format!("{} <small>{at}</small>", xml(&text))),
        )?;
        section(f, "Not modelled", "ul", self.reasons.iter().map(|it| xml(it)))?;
        section(f, "Assumed", "ul", self.assumptions.iter().map(|it| xml(it)))?;
        writeln!(f, "</aside>\n<main>")?;
        self.write_plan(f, "All floors", [f64::MIN, f64::MAX])?;
        let floors = self.picture.floors();
        for &[low, high] in floors.iter().filter(|_| floors.len() > 1) {
            let title = match (low == f64::MIN, high == f64::MAX) {
                (true, _) => format!("Below z = {high}"),
                (_, true) => format!("Above z = {low}"),
                _ => format!("From z = {low} to {high}"),
            };
            self.write_plan(f, &title, [low, high])?;
        }
        writeln!(f, "</main>\n</html>")
    }

    fn write_plan(&self, f: &mut Formatter<'_>, title: &str, [low, high]: [f64; 2]) -> fmt::Result {
        let is_here = |point: &Point| (low..high).contains(&point.z());
        let points =
            self.picture.points().map(|it| it.1).chain(self.exits.iter().map(|exit| exit.at));
        let Some(bounds) = Bounds::around(points) else { return Ok(()) };
        let unit = (bounds.size()[0].max(bounds.size()[1]) / 64.0).max(CELL).round();
        let bounds = bounds.grown(2.0 * unit, 0.0);
        let (Point([x, ..]), Point([_, y, _]), Point([width, depth, _])) =
            (bounds.low, bounds.high, bounds.size());
        writeln!(
            f,
            "<h2>{title}</h2>\n<svg viewBox=\"{x:.0} {:.0} {width:.0} {depth:.0}\" font-size=\"{}\" role=\"img\" aria-label=\"{title}\">",
            -y,
            unit * 1.2
        )?;
        self.write_area(f, &is_here)?;
        for piece in &self.picture.pieces {
            for run in piece.chunk_by(|a, b| is_here(a) || is_here(b)).filter(|run| run.len() > 1) {
                let points =
                    Vec::from_iter(run.iter().map(|it| format!("{:.0},{:.0}", it[0], -it[1])));
                writeln!(f, "<polyline points=\"{}\"/>", points.join(" "))?;
            }
        }
        for pair in self.picture.pieces.windows(2) {
            let (from, to) = (pair[0][pair[0].len() - 1], pair[1][0]);
            if is_here(&from) || is_here(&to) {
                writeln!(
                    f,
                    "<polyline class=\"teleport\" points=\"{:.0},{:.0} {:.0},{:.0}\"/>",
                    from[0], -from[1], to[0], -to[1]
                )?;
            }
        }
        let things =
            self.unreachable.iter().map(|it| ("thing", "×".into(), it.at, it.text.clone()));
        let exits = self
            .exits
            .iter()
            .filter(|it| !it.reached)
            .map(|it| ("step", "E".into(), it.at, format!("exit to {}", it.map)));
        let start = self
            .picture
            .pieces
            .first()
            .map(|piece| ("step", "S".into(), piece[0], "the start".into()));
        let steps = (1..)
            .zip(&self.steps)
            .map(|(number, it)| ("step", number.to_string(), it.at, it.text.clone()));
        let traps = (1..)
            .zip(&self.traps)
            .map(|(number, it)| ("trap", format!("T{number}"), it.at, it.message.clone()));
        let blocked =
            self.blocked.iter().map(|it| ("trap", "!".into(), it.nearest, it.message.clone()));
        let marks = things.chain(exits).chain(start).chain(steps).chain(traps).chain(blocked);
        for (class, label, at, text) in marks.filter(|mark| is_here(&mark.2)) {
            write!(f, "<g class=\"{class}\" transform=\"translate({:.0} {:.0})\">", at[0], -at[1])?;
            writeln!(
                f,
                "<title>{}</title><circle r=\"{unit}\"/><text>{label}</text></g>",
                xml(&text)
            )?;
        }
        writeln!(f, "</svg>")
    }

    /// Each cell has the paint of its highest place on this floor. Those of a row are joined.
    fn write_area(&self, f: &mut Formatter<'_>, is_here: &dyn Fn(&Point) -> bool) -> fmt::Result {
        let mut cells = Vec::from_iter(self.picture.points().map(|(paint, point)| {
            let [x, y] = cell_of(point);
            if is_here(&point) {
                (y, x, -point.z() as i32, paint)
            } else {
                (y, x, i32::MAX, Paint::Elsewhere)
            }
        }));
        cells.shared_sort();
        cells.dedup_by_key(|cell| (cell.0, cell.1));
        let mut paths = BTreeMap::<Paint, String>::new();
        for run in cells.chunk_by(|a, b| (a.0, a.1 + 1, a.3) == (b.0, b.1, b.3)) {
            let ((y, x, _, paint), length) = (run[0], run.len());
            *paths.entry(paint).or_default() += &format!("M{x} {}h{length}v1h-{length}z", -y - 1);
        }
        for (paint, path) in paths {
            writeln!(
                f,
                "<path transform=\"scale({CELL})\" fill=\"{}\" d=\"{path}\"/>",
                colour(paint)
            )?;
        }
        Ok(())
    }
}

fn section(
    f: &mut Formatter<'_>,
    title: &str,
    tag: &str,
    items: impl Iterator<Item = String>,
) -> fmt::Result {
    let items = String::from_iter(items.map(|item| format!("<li>{item}</li>\n")));
    if items.is_empty() {
        Ok(())
    } else {
        writeln!(f, "<h2>{title}</h2>\n<{tag}>\n{items}</{tag}>")
    }
}
