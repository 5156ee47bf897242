//! A directed graph in two flat arrays, for states and for dependencies alike.

pub type Node = u32;

/// The parent of a node that has not been reached.
const UNREACHED: Node = Node::MAX;

/// Nodes that come after the last one that was ended have no edges.
#[derive(Default)]
pub struct Graph {
    /// Where each node's edges end.
    ends: Vec<u32>,
    targets: Vec<Node>,
}

/// The shortest ways from some roots.
pub struct Tree {
    /// A root is its own parent.
    parents: Vec<Node>,
    /// All that was reached, the nearest first.
    pub order: Vec<Node>,
}

/// A graph's cycles, each taken as one node.
pub struct Condensation {
    leaders: Vec<Option<Node>>,
    /// Every node. A leader comes before the rest of its cycle, and after the leaders of all that
    /// leads into it.
    pub order: Vec<Node>,
}

impl Condensation {
    pub fn is_on_cycle(&self, node: Node) -> bool {
        self.leaders[node as usize].is_some()
    }

    /// The node that stands for this one's cycle, or else itself.
    pub fn leader(&self, node: Node) -> Node {
        self.leaders[node as usize].unwrap_or(node)
    }
}

impl Graph {
    /// `each` must list the same edges both times that it is called.
    fn collect(nodes: usize, each: impl Fn(&mut dyn FnMut(Node, Node))) -> Self {
        let mut ends = vec![0; nodes];
        each(&mut |from, _| ends[from as usize] += 1);
        let mut total = 0;
        for end in &mut ends {
            total += std::mem::replace(end, total);
        }
        let mut targets = vec![0; total as usize];
        each(&mut |from, to| {
            targets[ends[from as usize] as usize] = to;
            ends[from as usize] += 1;
        });
        Self { ends, targets }
    }

    pub fn from_edges(nodes: usize, edges: &[(Node, Node)]) -> Self {
        Self::collect(nodes, |add| {
            for &(from, to) in edges {
                add(from, to);
            }
        })
    }

    pub fn reversed(&self, nodes: usize) -> Self {
        Self::collect(nodes, |add| {
            for from in 0..self.ends.len() as Node {
                for &to in self.successors(from) {
                    add(to, from);
                }
            }
        })
    }

    /// Adds an edge from the first node that has not been ended.
    #[inline]
    pub fn push(&mut self, to: Node) {
        self.targets.push(to);
    }

    #[inline]
    pub fn end_node(&mut self) {
        self.ends.push(self.targets.len() as u32);
    }

    /// How many have been ended.
    pub fn nodes(&self) -> usize {
        self.ends.len()
    }

    pub fn edges(&self) -> usize {
        self.targets.len()
    }

    #[inline]
    pub fn successors(&self, node: Node) -> &[Node] {
        let Some(&end) = self.ends.get(node as usize) else { return &[] };
        let start = node.checked_sub(1).map_or(0, |previous| self.ends[previous as usize]);
        &self.targets[start as usize..end as usize]
    }

    /// Marks all that the roots lead to. A node that is not passable leads nowhere.
    pub fn reachable(
        &self,
        nodes: usize,
        roots: impl IntoIterator<Item = Node>,
        is_passable: impl Fn(Node) -> bool,
    ) -> Vec<bool> {
        let mut seen = vec![false; nodes];
        let mut is_new = |node: &Node| !std::mem::replace(&mut seen[*node as usize], true);
        // A queue keeps to nodes with neighbouring numbers, which a stack would not.
        let mut queue: std::collections::VecDeque<_> =
            roots.into_iter().filter(&mut is_new).collect();
        while let Some(node) = queue.pop_front() {
            if is_passable(node) {
                for next in self.successors(node) {
                    if is_new(next) {
                        queue.push_back(*next);
                    }
                }
            }
        }
        seen
    }

    /// Marks all that one more root leads to, and gives what was not marked yet.
    pub fn mark_reachable(&self, seen: &mut [bool], root: Node) -> Vec<Node> {
        let mut is_new = |node: &Node| !std::mem::replace(&mut seen[*node as usize], true);
        let (mut added, mut next) = (Vec::from_iter([root].into_iter().filter(&mut is_new)), 0);
        while let Some(&node) = added.get(next) {
            added.extend(self.successors(node).iter().copied().filter(&mut is_new));
            next += 1;
        }
        added
    }

    /// As [`Self::reachable`], but it remembers the way.
    pub fn tree(&self, nodes: usize, roots: Node, is_passable: impl Fn(Node) -> bool) -> Tree {
        let mut order = Vec::from_iter(0..roots);
        let mut parents = order.clone();
        parents.resize(nodes, UNREACHED);
        let mut next = 0;
        while let Some(&node) = order.get(next) {
            next += 1;
            for &to in self.successors(node).iter().filter(|_| is_passable(node)) {
                if parents[to as usize] == UNREACHED {
                    parents[to as usize] = node;
                    order.push(to);
                }
            }
        }
        Tree { parents, order }
    }

    /// For each node that lies on a cycle, one node of its strongly connected component.
    pub fn cycles(&self) -> Vec<Option<Node>> {
        self.condensed().leaders
    }

    pub fn condensed(&self) -> Condensation {
        let mut order = self.postorder();
        order.reverse();
        let (reversed, mut leaders) = (self.reversed(self.nodes()), vec![None; self.nodes()]);
        let mut is_taken = vec![false; self.nodes()];
        for &leader in &order {
            let members = reversed.mark_reachable(&mut is_taken, leader);
            if members.len() > 1 || self.successors(leader).contains(&leader) {
                for member in members {
                    leaders[member as usize] = Some(leader);
                }
            }
        }
        Condensation { leaders, order }
    }

    fn postorder(&self) -> Vec<Node> {
        let (mut order, mut seen) = (vec![], vec![false; self.nodes()]);
        let mut path = vec![];
        for root in 0..self.nodes() as Node {
            if !std::mem::replace(&mut seen[root as usize], true) {
                path.push((root, self.successors(root).iter()));
            }
            while let Some((node, rest)) = path.last_mut() {
                match rest.find(|&&to| !std::mem::replace(&mut seen[to as usize], true)) {
                    Some(&to) => path.push((to, self.successors(to).iter())),
                    None => {
                        order.push(*node);
                        path.pop();
                    }
                }
            }
        }
        order
    }
}

impl Tree {
    /// From a root to a node that was reached.
    pub fn path(&self, end: Node) -> Vec<Node> {
        let parent = |&node: &Node| Some(self.parents[node as usize]).filter(|&up| up != node);
        let mut path = Vec::from_iter(std::iter::successors(Some(end), parent));
        path.reverse();
        path
    }
}

#[test]
fn only_nodes_on_cycles_have_a_leader() {
    let graph = Graph::from_edges(6, &[(0, 1), (1, 2), (2, 1), (2, 3), (4, 4), (3, 5)]);
    let leaders = graph.cycles();
    let on_cycles = leaders.iter().map(Option::is_some);
    assert_eq!(Vec::from_iter(on_cycles), [false, true, true, false, true, false]);
    assert_eq!(leaders[1], leaders[2]);
    assert_ne!(leaders[1], leaders[4]);
}
