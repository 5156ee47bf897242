//! The broad phase: a tree of bounds.
//!
//! It is a radix tree on a key made of an item's size class, its place along a Z-order curve, and
//! its id. So a huge box never shares a branch with small ones, a crowd at one point still splits
//! evenly, nothing needs balancing, and no branch is deeper than the key is long.

use super::geometry::{Bounds, Hull};
use super::slab::{NONE, Slab};

#[derive(Clone, Debug)]
pub struct Tree {
    nodes: Slab<Node>,
    /// By node. A search needs none of this, so it lies apart.
    places: Vec<Place>,
    root: u32,
}

/// Half a cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
struct Node {
    hull: Hull,
    /// A leaf has its item and `NONE`.
    children: [u32; 2],
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(Rust, packed(8))]
struct Place {
    /// Every key below this node is the same as this one, but for the last `free_bits`.
    key: u128,
    /// Zero in a leaf. In a branch, the highest of these bits picks the child.
    free_bits: u32,
    parent: u32,
}

impl Default for Tree {
    fn default() -> Self {
        Self { nodes: Slab::default(), places: vec![], root: NONE }
    }
}

impl Tree {
    /// Gives the leaf that holds the key's item.
    pub fn insert(&mut self, Key(key): Key, bounds: &Bounds) -> u32 {
        let hull = Hull::around(bounds);
        let leaf = self.add(Node { hull, children: [Key(key).item(), NONE] }, key, 0);
        if self.root == NONE {
            self.root = leaf;
            return leaf;
        }
        let side = |free_bits: u32| (key >> (free_bits - 1)) as usize & 1;
        let mut at = self.root;
        loop {
            let (node, place) = (&mut self.nodes[at], self.places[at as usize]);
            let free_bits = u128::BITS - (place.key ^ key).leading_zeros();
            let hull = node.hull.union(&hull);
            if free_bits <= place.free_bits {
                node.hull = hull;
                at = node.children[side(place.free_bits)];
                continue;
            }
            let mut children = [at; 2];
            children[side(free_bits)] = leaf;
            let branch = self.add(Node { hull, children }, key, free_bits);
            self.replace(at, branch);
            for child in children {
                self.places[child as usize].parent = branch;
            }
            return leaf;
        }
    }

    fn add(&mut self, node: Node, key: u128, free_bits: u32) -> u32 {
        let id = self.nodes.insert(node);
        self.places.resize(self.nodes.ids().len(), Place::default());
        self.places[id as usize] = Place { key, free_bits, parent: NONE };
        id
    }

    pub fn remove(&mut self, leaf: u32) {
        self.nodes.release(leaf);
        let branch = self.places[leaf as usize].parent;
        if branch == NONE {
            self.root = NONE;
            return;
        }
        let [left, right] = self.nodes[branch].children;
        self.replace(branch, if left == leaf { right } else { left });
        self.nodes.release(branch);
        let mut at = self.places[branch as usize].parent;
        while at != NONE {
            let Node { hull, children: [left, right] } = self.nodes[at];
            let shrunk = self.nodes[left].hull.union(&self.nodes[right].hull);
            if shrunk == hull {
                break;
            }
            self.nodes[at].hull = shrunk;
            at = self.places[at as usize].parent;
        }
    }

    pub fn hull(&self, node: u32) -> &Hull {
        &self.nodes[node].hull
    }

    /// Visits each item whose hull passes a test. What passes it must also pass when enlarged.
    #[inline]
    pub fn search(&self, passes: impl Fn(&Hull) -> bool, mut visit: impl FnMut(u32)) {
        if self.root == NONE || !passes(self.hull(self.root)) {
            return;
        }
        let (mut stack, mut count) = ([self.root; u128::BITS as usize + 2], 1);
        while count > 0 {
            count -= 1;
            let children = self.nodes[stack[count]].children;
            if let [item, NONE] = children {
                visit(item);
                continue;
            }
            for child in children.into_iter().filter(|&child| passes(self.hull(child))) {
                stack[count] = child;
                count += 1;
            }
        }
    }

    /// Lists the items whose hulls meet some areas, each after the number of its area. It goes level
    /// by level for all of them, so that the processor waits for many nodes at once.
    pub fn list(&self, areas: &[Hull], queue: &mut Vec<[u32; 2]>, found: &mut Vec<[u32; 2]>) {
        const AHEAD: usize = 8;
        found.clear();
        let meets_root = |area: &Hull| self.root != NONE && self.hull(self.root).meets(area);
        let starts = (0..).zip(areas).filter(|(_, area)| meets_root(area));
        queue.extend(starts.map(|(at, _)| [at, self.root]));
        let mut next = 0;
        while let Some(&[area, node]) = queue.get(next) {
            next += 1;
            if let Some(&[_, later]) = queue.get(next + AHEAD) {
                for child in self.nodes[later].children {
                    self.nodes.prefetch(child);
                }
            }
            match self.nodes[node].children {
                [item, NONE] => found.push([area, item]),
                // Always writing, and keeping only what meets, spares a branch that predicts badly.
                [left, right] => {
                    let [has_left, has_right] =
                        [left, right].map(|child| self.hull(child).meets(&areas[area as usize]));
                    let kept = queue.len() + usize::from(has_left) + usize::from(has_right);
                    queue.extend([[area, if has_left { left } else { right }], [area, right]]);
                    queue.truncate(kept);
                }
            }
        }
        queue.clear();
    }

    fn replace(&mut self, old: u32, new: u32) {
        let parent = self.places[old as usize].parent;
        self.places[new as usize].parent = parent;
        if parent == NONE {
            self.root = new;
        } else {
            let children = &mut self.nodes[parent].children;
            children[usize::from(children[1] == old)] = new;
        }
    }
}

/// Nine bits of size class, 29 of each axis interleaved, and 32 of id. A key decides only how fast
/// a search is, so a coordinate too large for its bits just wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(u128);

impl Key {
    pub fn of(item: u32, bounds: &Bounds) -> Self {
        const POINT_SIZE: f64 = 1.0 / 256.0;
        let size = if bounds.size() > 1e-300 { bounds.size() } else { POINT_SIZE };
        // A class spans four exponents, and its cell is the least size in it.
        let class = size.to_bits() >> 54;
        let cell = f64::from_bits(class << 54);
        let axis = |low: f64, high: f64| spread(((low / 2.0 + high / 2.0) / cell) as i64 as u32);
        let Bounds { low, high } = bounds;
        let place = axis(low.x, high.x) << 2 | axis(low.y, high.y) << 1 | axis(low.z, high.z);
        Self(u128::from(class) << 119 | place << 32 | u128::from(item))
    }

    pub fn item(self) -> u32 {
        self.0 as u32
    }
}

/// Moves each of the low 29 bits to three times its position.
fn spread(bits: u32) -> u128 {
    let spread_16 = |bits: u32| {
        let mut wide = u64::from(bits);
        wide = (wide | wide << 16) & 0x0000_FF00_00FF;
        wide = (wide | wide << 8) & 0x00F0_0F00_F00F;
        wide = (wide | wide << 4) & 0x0C30_C30C_30C3;
        u128::from((wide | wide << 2) & 0x2492_4924_9249)
    };
    spread_16(bits >> 16 & 0x1FFF) << 48 | spread_16(bits & 0xFFFF)
}
