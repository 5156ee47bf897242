//! The trees of a compiled map: versions 29 and 30, BSP2 and 2PSB.

use std::rc::Rc;

use super::{Fill, Hit, Model, Shape, WORLD_EDGE};
use crate::player::Engine;
use crate::space::{Bounds, Point};

const ENTITIES: usize = 0;
const PLANES: usize = 1;
const NODES: usize = 5;
const CLIP_NODES: usize = 9;
const LEAVES: usize = 10;
const MODELS: usize = 14;

/// A cast recurses this deep. Compilers stay far below it.
const DEEPEST: u32 = 1024;
/// Nodes may be shared, so a small file could hold a tree that takes for ever to walk.
const MOST_UNSHARED: u64 = 1 << 24;

/// A node's number, or if negative what a leaf contains.
type Child = i32;

struct Node {
    normal: Point,
    distance: f64,
    /// In front of the plane, and behind it.
    children: [Child; 2],
}

#[derive(Clone)]
pub struct Tree {
    nodes: Rc<[Node]>,
    root: Child,
}

impl Tree {
    pub fn cast(&self, ends: [Point; 2], visit: &mut impl FnMut(Hit) -> bool) -> bool {
        self.descend(self.root, &ends, [0.0, 1.0], Point::ZERO, visit)
    }

    fn descend(
        &self,
        mut child: Child,
        ends: &[Point; 2],
        [mut enter, leave]: [f64; 2],
        mut normal: Point,
        visit: &mut impl FnMut(Hit) -> bool,
    ) -> bool {
        while let Ok(index) = usize::try_from(child) {
            let node = &self.nodes[index];
            let start = node.normal.dot(ends[0]) - node.distance;
            let slope = node.normal.dot(ends[1]) - node.distance - start;
            let is_behind = start + slope * enter < 0.0;
            child = node.children[usize::from(is_behind)];
            if is_behind != (start + slope * leave < 0.0) {
                let middle = (-start / slope).max(enter).min(leave);
                if !self.descend(child, ends, [enter, middle], normal, visit) {
                    return false;
                }
                (child, enter) = (node.children[usize::from(!is_behind)], middle);
                normal = node.normal * if is_behind { -1.0 } else { 1.0 };
            }
        }
        let fill = match child {
            -2 | -6 => Fill::Solid,
            -3 | -14..=-9 => Fill::Water,
            -4 => Fill::Slime,
            -5 => Fill::Lava,
            _ => return true,
        };
        enter >= leave || visit(Hit { enter, leave, normal, fill })
    }
}

/// Every model of a `.bsp`. The first is the world.
pub fn read_bsp(file: &[u8], engine: Engine) -> Result<Vec<Model>, String> {
    let (node_size, leaf_size, is_wide) = match (file.first_chunk(), engine) {
        (Some([29, 0, 0, 0]), Engine::Quake) | (Some([30, 0, 0, 0]), Engine::GoldSrc) => {
            (24, 28, false)
        }
        (Some(b"BSP2"), Engine::Quake) => (44, 44, true),
        (Some(b"2PSB"), Engine::Quake) => (32, 32, true),
        _ => return Err("it was compiled for another game".into()),
    };
    // Blue Shift swaps the first two lumps.
    let text = lump(file, PLANES, 1, "planes")?.flatten().filter(|b| !b.is_ascii_whitespace());
    let planes = if text.take(2).eq(b"{\"") { ENTITIES } else { PLANES };
    let planes = Vec::from_iter(lump(file, planes, 20, "planes")?);
    let leaves = Vec::from_iter(lump(file, LEAVES, leaf_size, "leaves")?.map(|leaf| int(leaf, 0)));
    let leaf = |child: Child| match usize::try_from(!child) {
        Ok(index) => leaves.get(index).map(|&contents| contents.min(-1)),
        Err(_) => Some(child),
    };
    let clip_size = if is_wide { 12 } else { 8 };
    let clip = lump(file, CLIP_NODES, clip_size, "clip nodes")?;
    let clip = read_nodes(clip, &planes, is_wide, Some, "clip node")?;
    let nodes = read_nodes(lump(file, NODES, node_size, "nodes")?, &planes, is_wide, leaf, "node")?;

    let player_hull = if engine == Engine::Quake { 1 } else { 3 };
    let model = |(index, bytes): (usize, &[u8])| {
        let bounds = Bounds { low: point(bytes, 0), high: point(bytes, 12) };
        let tree = |nodes: &Rc<[Node]>, root: Option<Child>| {
            let root = root.filter(|&root| i64::from(root) < nodes.len() as i64);
            root.map(|root| Tree { nodes: nodes.clone(), root })
                .ok_or_else(|| format!("model {index} starts at a node that the file lacks"))
        };
        if !bounds.low.0.iter().chain(&bounds.high.0).all(|side| side.abs() <= WORLD_EDGE) {
            return Err(format!("model {index} reaches beyond {WORLD_EDGE}"));
        }
        let player = tree(&clip, Some(int(bytes, 36 + 4 * player_hull)))?;
        Ok(Model { bounds, shape: Shape::Compiled([player, tree(&nodes, leaf(int(bytes, 36)))?]) })
    };
    lump(file, MODELS, 64, "models")?.enumerate().map(model).collect()
}

fn lump<'a>(
    file: &'a [u8],
    index: usize,
    size: usize,
    name: &str,
) -> Result<std::slice::ChunksExact<'a, u8>, String> {
    let entry = file.get(4 + 8 * index..12 + 8 * index).ok_or("it ends in its header")?;
    let [start, length] = [0, 4].map(|at| int(entry, at).cast_unsigned() as usize);
    let bytes = file.get(start..).and_then(|rest| rest.get(..length));
    match bytes.or((length == 0).then_some(&[][..])) {
        Some(bytes) if length % size == 0 => Ok(bytes.chunks_exact(size)),
        Some(_) => Err(format!("its {name} take {length} bytes, which is no multiple of {size}")),
        None => Err(format!("its {name} lie beyond the end of the file")),
    }
}

fn read_nodes<'a>(
    records: impl ExactSizeIterator<Item = &'a [u8]>,
    planes: &[&[u8]],
    is_wide: bool,
    leaf: impl Fn(Child) -> Option<Child>,
    name: &str,
) -> Result<Rc<[Node]>, String> {
    let count = records.len() as i64;
    let node = |bytes: &[u8]| {
        let plane = planes.get(usize::try_from(int(bytes, 0)).ok()?)?;
        let child = |side: usize| {
            let short = i32::from(u16::from_le_bytes([bytes[4 + 2 * side], bytes[5 + 2 * side]]));
            // Large maps use the sign bit for more nodes.
            let is_node = i64::from(short) < count || short < 0x8000;
            let narrow = if is_node { short } else { short - 0x10000 };
            leaf(if is_wide { int(bytes, 4 + 4 * side) } else { narrow })
                .filter(|&child| i64::from(child) < count)
        };
        let (normal, distance) = (point(plane, 0), float(plane, 12));
        let children = [child(0)?, child(1)?];
        (normal.length() + distance).is_finite().then_some(Node { normal, distance, children })
    };
    let nodes = records.enumerate().map(|(index, bytes)| {
        node(bytes).ok_or_else(|| format!("{name} {index} has a plane or a child that is no good"))
    });
    let nodes: Rc<[Node]> = nodes.collect::<Result<_, _>>()?;
    let mut sizes = vec![None; nodes.len()];
    match (0..nodes.len()).find(|&at| measure(&nodes, at as Child, 0, &mut sizes).is_none()) {
        Some(index) => Err(format!("{name} {index} leads into a loop, or too deep a tree")),
        None => Ok(nodes),
    }
}

/// The height and the size of a subtree, if both are within their limits.
fn measure(
    nodes: &[Node],
    child: Child,
    depth: u32,
    known: &mut [Option<(u32, u64)>],
) -> Option<(u32, u64)> {
    let Ok(index) = usize::try_from(child) else { return Some((0, 0)) };
    if known[index].is_none() && depth < DEEPEST {
        let front = measure(nodes, nodes[index].children[0], depth + 1, known)?;
        let back = measure(nodes, nodes[index].children[1], depth + 1, known)?;
        known[index] = Some((1 + front.0.max(back.0), 1 + front.1 + back.1));
    }
    known[index].filter(|&(height, size)| height <= DEEPEST && size <= MOST_UNSHARED)
}

fn int(bytes: &[u8], at: usize) -> i32 {
    i32::from_le_bytes([0, 1, 2, 3].map(|byte| bytes[at + byte]))
}

fn float(bytes: &[u8], at: usize) -> f64 {
    f32::from_bits(int(bytes, at).cast_unsigned()).into()
}

fn point(bytes: &[u8], at: usize) -> Point {
    Point([0, 4, 8].map(|axis| float(bytes, at + axis)))
}
