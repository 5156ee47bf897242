//! The nodes that can be reached from one, as movers gain poses.

use crate::logic::Poses;
use crate::movement::guards::Term;
use crate::movement::{Graph, Link, NodeId};

const UNREACHED: u32 = u32::MAX;
/// Reached, but by no link.
const ORIGIN: u32 = u32::MAX - 1;

pub struct Flood<'a> {
    graph: &'a Graph<'a>,
    pub poses: Vec<Poses>,
    /// The nodes reached, the nearest first.
    pub order: Vec<NodeId>,
    next: usize,
    /// By node, the link that first led there.
    via: Vec<u32>,
    /// By body, the links that wait for it to move.
    waiting: Vec<Vec<u32>>,
}

impl<'a> Flood<'a> {
    pub fn new(graph: &'a Graph<'a>, from: NodeId, poses: Vec<Poses>) -> Self {
        let (via, waiting) = (vec![UNREACHED; graph.nodes.len()], vec![vec![]; poses.len()]);
        let mut flood = Self { graph, poses, order: vec![], next: 0, via, waiting };
        flood.enter(from, ORIGIN);
        flood.meet_monsters();
        flood
    }

    pub fn has(&self, node: NodeId) -> bool {
        self.via[node] != UNREACHED
    }

    /// Goes on from the next node that has been reached, and gives it.
    pub fn advance(&mut self) -> Option<NodeId> {
        let node = *self.order.get(self.next)?;
        self.next += 1;
        for link in self.graph.outgoing(node) {
            self.follow(link as u32);
        }
        Some(node)
    }

    /// It tells whether any of the poses is new.
    pub fn grant(&mut self, poses: &[Term]) -> bool {
        let mut is_new = false;
        for &(body, poses) in poses {
            if poses & !self.poses[body] != 0 {
                self.poses[body] |= poses;
                is_new = true;
                for link in std::mem::take(&mut self.waiting[body]) {
                    self.follow(link);
                }
            }
        }
        if is_new {
            self.meet_monsters();
        }
        is_new
    }

    pub fn actions(&self) -> impl Iterator<Item = NodeId> {
        self.order.iter().copied().filter(|&node| self.graph.is_action(node))
    }

    /// Whether the player can get to a link and follow it.
    pub fn can_follow(&self, link: &Link) -> bool {
        self.has(link.from as usize) && self.graph.space.guards.holds(link.guard, &self.poses)
    }

    /// The links by which an action can be done: the nearest, and a few of the others. For a monster
    /// that comes to the player, one of them is from where the flood began.
    pub fn spots(&self, action: NodeId) -> Vec<Link> {
        const MOST: usize = 8;
        let links = self.graph.incoming[action].iter().filter(|&&link| link != self.via[action]);
        let links = links.map(|&link| self.graph.links[link as usize]);
        let others = Vec::from_iter(links.filter(|link| self.can_follow(link)));
        let here = || Link {
            from: self.order[0] as u32,
            to: action as u32,
            guard: crate::movement::guards::ALWAYS,
            ends: [None; 2],
        };
        let first = self.entry(action).copied().unwrap_or_else(here);
        let stride = others.len().div_ceil(MOST).max(1);
        [first].into_iter().chain(others.into_iter().step_by(stride)).collect()
    }

    pub fn entry(&self, node: NodeId) -> Option<&'a Link> {
        self.graph.links.get(self.via[node] as usize)
    }

    /// The links that lead to a node, in order.
    pub fn path(&self, node: NodeId) -> Vec<Link> {
        let back = std::iter::successors(self.entry(node), |link| self.entry(link.from as usize));
        let mut path = Vec::from_iter(back.copied());
        path.reverse();
        path
    }

    fn enter(&mut self, node: NodeId, via: u32) {
        self.via[node] = via;
        self.order.push(node);
    }

    fn follow(&mut self, index: u32) {
        let link = &self.graph.links[index as usize];
        if !self.has(link.to as usize) {
            let unmet = self.graph.space.guards.unmet(link.guard, &self.poses).next();
            match unmet {
                Some(body) => self.waiting[body].push(index),
                None => self.enter(link.to as usize, index),
            }
        }
    }

    fn meet_monsters(&mut self) {
        for &(action, guard) in &self.graph.anywhere {
            if !self.has(action) && self.graph.space.guards.holds(guard, &self.poses) {
                self.enter(action, ORIGIN);
            }
        }
    }
}
