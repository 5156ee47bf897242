//! The brushes of a `.map`, grown by the player's box as a compiler would grow them.

use std::rc::Rc;

use tickwire_vm::value::Vec3;

use super::{Fill, Hit, Model, Shape, WORLD_EDGE};
use crate::player::{Engine, Player};
use crate::space::{Bounds, Point};

/// Each face's three points, clockwise from outside, and its texture.
pub type Brush = Vec<([Vec3; 3], Vec<u8>)>;

/// Finding a brush's edges takes time with the cube of its faces.
const MOST_FACES: usize = 512;
/// Lengths below this are rounding noise.
const GRAIN: f64 = 0.01;

#[derive(Clone, Copy)]
struct Plane {
    normal: Point,
    distance: f64,
}

impl Plane {
    fn height(&self, point: Point) -> f64 {
        self.normal.dot(point) - self.distance
    }
}

struct Convex {
    bounds: Bounds,
    planes: Vec<Plane>,
    fill: Fill,
}

/// A bounding volume hierarchy. The root of each part stands in its middle, with a box around all.
pub struct Tree(Vec<(Bounds, Convex)>);

impl Model {
    /// There is none if no brush encloses anything. Only the world has liquids.
    pub fn of_brushes<'a>(
        brushes: impl Iterator<Item = &'a Brush>,
        is_world: bool,
        player: &Player,
    ) -> Result<Option<Self>, String> {
        let (mut grown, mut plain, mut all) = (vec![], vec![], None::<Bounds>);
        for brush in brushes {
            if brush.len() > MOST_FACES {
                let at = Point::from(brush[0].0[0]);
                return Err(format!("the brush at {at} has more than {MOST_FACES} faces"));
            }
            let Some((fill, is_seen)) = contents(brush, player.engine) else { continue };
            let fill = if is_world { fill } else { Fill::Solid };
            let planes = Vec::from_iter(brush.iter().filter_map(|face| plane_through(face.0)));
            let edges = edges(&planes);
            let Some(bounds) = Bounds::around(edges.concat()) else { continue };
            // The compilers drop a brush that is flat, or open on one side.
            let is_closed =
                bounds.low.0.iter().chain(&bounds.high.0).all(|it| it.abs() < WORLD_EDGE);
            if !is_closed || bounds.size().0.iter().any(|&side| side < GRAIN) {
                continue;
            }
            all = Some(all.map_or(bounds, |all| all.union(bounds)));
            if fill == Fill::Solid {
                let planes = grow(&planes, &edges, player.size);
                grown.push(Convex { bounds: bounds.met_by(player.size), planes, fill });
            }
            if is_seen {
                plain.push(Convex { bounds, planes, fill });
            }
        }
        let shape = Shape::Brushes(Rc::new([Tree::new(grown), Tree::new(plain)]));
        Ok(all.map(|bounds| Self { bounds, shape }))
    }
}

/// What fills a brush, and whether a shot notices it.
fn contents(brush: &Brush, engine: Engine) -> Option<(Fill, bool)> {
    let names = brush.iter().map(|face| face.1.to_ascii_lowercase());
    let mut names = names.filter(|name| !matches!(&name[..], b"skip" | b"null" | b"bevel"));
    let name = names.next().unwrap_or_default();
    let liquid = match (&name[..], engine) {
        (b"origin" | b"hint" | b"hintskip" | b"contentempty", _) => return None,
        (b"clip" | b"cliphull3", _) => return Some((Fill::Solid, false)),
        ([b'*', rest @ ..], _) | ([b'!', rest @ ..], Engine::GoldSrc) => rest,
        (b"contentwater", Engine::GoldSrc) => b"water",
        _ => return Some((Fill::Solid, true)),
    };
    let kinds = [(&b"lava"[..], Fill::Lava), (b"slime", Fill::Slime)];
    let kind = kinds.into_iter().find(|(start, _)| liquid.starts_with(start));
    Some((kind.map_or(Fill::Water, |kind| kind.1), true))
}

fn plane_through(points: [Vec3; 3]) -> Option<Plane> {
    let [a, b, c] = points.map(Point::from);
    let normal = (a - b).cross(c - b).unit()?;
    Some(Plane { normal, distance: normal.dot(b) })
}

/// What the other planes leave of the line in which each two meet.
fn edges(planes: &[Plane]) -> Vec<[Point; 2]> {
    let edge = |a: &Plane, b: &Plane| {
        let across = a.normal.cross(b.normal);
        let along = across.unit()?;
        let on = (b.normal.cross(across) * a.distance + across.cross(a.normal) * b.distance)
            * (1.0 / across.dot(across));
        let (mut start, mut end) = (-4.0 * WORLD_EDGE, 4.0 * WORLD_EDGE);
        for plane in planes {
            let (height, slope) = (plane.height(on), plane.normal.dot(along));
            if slope > 1e-7 {
                end = end.min(-height / slope);
            } else if slope < -1e-7 {
                start = start.max(-height / slope);
            } else if height > GRAIN {
                return None;
            }
            if end - start < GRAIN {
                return None;
            }
        }
        Some([on + along * start, on + along * end])
    };
    let pairs =
        planes.iter().enumerate().flat_map(|(at, a)| planes[..at].iter().map(move |b| (a, b)));
    pairs.filter_map(|(a, b)| edge(a, b)).collect()
}

/// Pushes each plane out by a box. Without bevels a sharp edge would reach much too far.
fn grow(faces: &[Plane], edges: &[[Point; 2]], by: Bounds) -> Vec<Plane> {
    let mut planes = faces.to_vec();
    let is_new = |planes: &[Plane], normal: Point| {
        planes.iter().all(|plane| plane.normal.dot(normal) < 1.0 - 1e-9)
    };
    let reach = |normal: Point| {
        edges.as_flattened().iter().map(|&corner| normal.dot(corner)).fold(f64::MIN, f64::max)
    };
    for normal in Point::AXES.into_iter().flat_map(|axis| [axis, axis * -1.0]) {
        if is_new(&planes, normal) {
            planes.push(Plane { normal, distance: reach(normal) });
        }
    }
    for &[start, end] in edges {
        let across = Point::AXES.into_iter().filter_map(|axis| (end - start).cross(axis).unit());
        for normal in across.flat_map(|normal| [normal, normal * -1.0]) {
            if is_new(&planes, normal) && reach(normal) < normal.dot(start) + GRAIN {
                planes.push(Plane { normal, distance: normal.dot(start) });
            }
        }
    }
    for Plane { normal, distance } in &mut planes {
        let corner = |axis: usize| if normal[axis] > 0.0 { by.low[axis] } else { by.high[axis] };
        *distance -= normal.dot(Point([0, 1, 2].map(corner)));
    }
    planes
}

impl Tree {
    fn new(brushes: Vec<Convex>) -> Self {
        let mut nodes = Vec::from_iter(brushes.into_iter().map(|brush| (brush.bounds, brush)));
        arrange(&mut nodes);
        Self(nodes)
    }

    pub fn cast(&self, ends: [Point; 2], visit: &mut impl FnMut(Hit) -> bool) -> bool {
        descend(&self.0, &ends, visit)
    }
}

fn arrange(nodes: &mut [(Bounds, Convex)]) {
    let Some(whole) = nodes.iter().map(|node| node.1.bounds).reduce(Bounds::union) else { return };
    // Most casts are vertical, and gain nothing from a split by height.
    let spread = Bounds::around(nodes.iter().map(|node| node.1.bounds.centre())).unwrap_or(whole);
    let (axis, middle) = (usize::from(spread.size()[1] > spread.size()[0]), nodes.len() / 2);
    nodes.sort_by(|a, b| a.1.bounds.centre()[axis].total_cmp(&b.1.bounds.centre()[axis]));
    nodes[middle].0 = whole;
    arrange(&mut nodes[..middle]);
    arrange(&mut nodes[middle + 1..]);
}

fn descend(
    nodes: &[(Bounds, Convex)],
    ends: &[Point; 2],
    visit: &mut impl FnMut(Hit) -> bool,
) -> bool {
    let middle = nodes.len() / 2;
    let is_met = |bounds: &Bounds| bounds.entry(ends[0], ends[1]).is_some();
    let Some((_, brush)) = nodes.get(middle).filter(|node| is_met(&node.0)) else { return true };
    (!is_met(&brush.bounds) || brush.hit(ends).is_none_or(&mut *visit))
        && descend(&nodes[..middle], ends, visit)
        && descend(&nodes[middle + 1..], ends, visit)
}

impl Convex {
    fn hit(&self, ends: &[Point; 2]) -> Option<Hit> {
        let mut hit = Hit { enter: 0.0, leave: 1.0, normal: Point::ZERO, fill: self.fill };
        for plane in &self.planes {
            let (start, end) = (plane.height(ends[0]), plane.height(ends[1]));
            if start >= 0.0 && end >= 0.0 {
                return None;
            }
            if start >= 0.0 && start / (start - end) >= hit.enter {
                (hit.enter, hit.normal) = (start / (start - end), plane.normal);
            } else if end >= 0.0 {
                hit.leave = hit.leave.min(start / (start - end));
            }
        }
        (hit.enter < hit.leave).then_some(hit)
    }
}
