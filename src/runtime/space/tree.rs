//! The broad phase: a tree of bounds.
//!
//! It is a radix tree on a key made of an item's size class, its place along a Z-order curve, and
//! its id. So a huge box never shares a branch with small ones, a crowd at one point still splits
//! evenly, nothing needs balancing, and no branch is deeper than the key is long.

use super::geometry::Bounds;
use super::slab::{NONE, Slab};

#[derive(Clone, Debug)]
pub struct Tree {
    nodes: Slab<Node>,
    root: u32,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    bounds: Bounds,
    /// Every key below this node is the same as this one, but for the last `free_bits`.
    key: u128,
    /// Zero in a leaf. In a branch, the highest of these bits picks the child.
    free_bits: u32,
    parent: u32,
    children: [u32; 2],
}

impl Default for Tree {
    fn default() -> Self {
        Self { nodes: Slab::default(), root: NONE }
    }
}

impl Tree {
    /// Gives the leaf that holds the item.
    pub fn insert(&mut self, item: u32, bounds: Bounds) -> u32 {
        let key = key_of(item, &bounds);
        let node = Node { bounds, key, free_bits: 0, parent: NONE, children: [NONE; 2] };
        let leaf = self.nodes.insert(node);
        if self.root == NONE {
            self.root = leaf;
            return leaf;
        }
        let side = |free_bits: u32| (key >> (free_bits - 1)) as usize & 1;
        let mut at = self.root;
        loop {
            let node = &mut self.nodes[at];
            let free_bits = u128::BITS - (node.key ^ key).leading_zeros();
            let bounds = node.bounds.union(&bounds);
            if free_bits <= node.free_bits {
                node.bounds = bounds;
                at = node.children[side(node.free_bits)];
                continue;
            }
            let (parent, mut children) = (node.parent, [at; 2]);
            children[side(free_bits)] = leaf;
            let branch = self.nodes.insert(Node { bounds, key, free_bits, parent, children });
            self.replace(at, branch);
            self.nodes[at].parent = branch;
            self.nodes[leaf].parent = branch;
            return leaf;
        }
    }

    pub fn remove(&mut self, leaf: u32) {
        self.nodes.release(leaf);
        let branch = self.nodes[leaf].parent;
        if branch == NONE {
            self.root = NONE;
            return;
        }
        let Node { parent: mut at, children: [left, right], .. } = self.nodes[branch];
        self.replace(branch, if left == leaf { right } else { left });
        self.nodes.release(branch);
        while at != NONE {
            let Node { bounds, parent, children: [left, right], .. } = self.nodes[at];
            let shrunk = self.nodes[left].bounds.union(&self.nodes[right].bounds);
            if shrunk == bounds {
                break;
            }
            self.nodes[at].bounds = shrunk;
            at = parent;
        }
    }

    pub fn bounds(&self, leaf: u32) -> &Bounds {
        &self.nodes[leaf].bounds
    }

    /// Visits each item whose bounds pass a test. What passes it must also pass when enlarged.
    #[inline]
    pub fn search(&self, passes: impl Fn(&Bounds) -> bool, mut visit: impl FnMut(u32)) {
        if self.root == NONE || !passes(self.bounds(self.root)) {
            return;
        }
        let (mut stack, mut count) = ([self.root; u128::BITS as usize + 2], 1);
        while count > 0 {
            count -= 1;
            let node = &self.nodes[stack[count]];
            if node.free_bits == 0 {
                visit(node.key as u32);
                continue;
            }
            // Always writing, and counting only what passes, spares a branch that predicts badly.
            for child in node.children {
                stack[count] = child;
                count += usize::from(passes(self.bounds(child)));
            }
        }
    }

    fn replace(&mut self, old: u32, new: u32) {
        let parent = self.nodes[old].parent;
        self.nodes[new].parent = parent;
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
fn key_of(item: u32, bounds: &Bounds) -> u128 {
    const POINT_SIZE: f64 = 1.0 / 256.0;
    let size = if bounds.size() > 1e-300 { bounds.size() } else { POINT_SIZE };
    // A class spans four exponents, and its cell is the least size in it.
    let class = size.to_bits() >> 54;
    let cell = f64::from_bits(class << 54);
    let axis = |low: f64, high: f64| spread(((low / 2.0 + high / 2.0) / cell) as i64 as u32);
    let Bounds { low, high } = bounds;
    let place = axis(low.x, high.x) << 2 | axis(low.y, high.y) << 1 | axis(low.z, high.z);
    u128::from(class) << 119 | place << 32 | u128::from(item)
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
