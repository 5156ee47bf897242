//! Decision diagrams: sets of states, and relations between states, that share what they have in common.
//!
//! A state gives a small number to each *level*. A node stands for one level, and has an edge for
//! each value that occurs there. A level that a path passes over is zero in a set, and in a relation
//! is left as it is. So a state may have any number of levels.

use hashbrown::HashTable;
use rustc_hash::FxHashMap;

use crate::verify::keys::ODD;

pub type Level = u32;
pub type Value = u16;
/// As the value before a change it matches any, and as the value after it keeps the one before.
pub const ANY: Value = Value::MAX;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Set(Id);
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Relation(Id);

type Id = u32;
/// A label and a child. The label of a relation's edge is two values, before and after.
type Edge = (u32, Id);

const NONE: Id = 0;
/// The end of every path.
const END: Id = 1;
const UNCHANGED: u32 = u32::MAX;

impl Set {
    pub const EMPTY: Self = Self(NONE);

    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }
}

impl Relation {
    pub const EMPTY: Self = Self(NONE);
    pub const IDENTITY: Self = Self(END);
}

/// The last levels, in blocks of one size. A block is a gap if it starts with a certain value, and is
/// then zero but for that. One [`Diagrams`] must always be given the same.
#[derive(Clone, Copy)]
pub struct Blocks {
    pub first: Level,
    pub size: Level,
    pub gap: Value,
}

impl Blocks {
    fn is_gap(self, level: Level, value: u32) -> bool {
        value == u32::from(self.gap)
            && level >= self.first
            && (level - self.first).is_multiple_of(self.size)
    }
}

#[derive(Clone, Copy)]
struct Node {
    level: Level,
    start: u32,
    len: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Union = 1,
    Either,
    Intersection,
    Difference,
    Image,
    Outside,
    Close,
    Open,
    Preimage,
}

/// A result that is remembered until another needs its place.
#[derive(Clone, Copy, Default)]
struct Cached {
    key: [u32; 3],
    result: Id,
}

pub struct Diagrams {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    table: HashTable<Id>,
    cache: Vec<Cached>,
    /// The edges of the nodes that are being made.
    stack: Vec<Edge>,
    /// How many results have been worked out.
    pub work: u64,
    most_work: u64,
    most_memory: usize,
    /// Once either has run out, every result is empty and means nothing.
    pub is_spent: bool,
}

const FIRST_CACHE: usize = 1 << 12;
const LARGEST_CACHE: usize = 1 << 21;
/// The operation takes the bits of a key that a node's number leaves.
const ID_BITS: u32 = 28;

fn label(from: Value, to: Value) -> u32 {
    u32::from(from) << 16 | u32::from(if from == to { ANY } else { to })
}

#[inline]
fn hash_of(level: Level, edges: &[Edge]) -> u64 {
    let mix = |hash: u64, &(label, child): &Edge| {
        (hash ^ (u64::from(label) << 32 | u64::from(child))).wrapping_mul(ODD).rotate_left(29)
    };
    edges.iter().fold(u64::from(level).wrapping_mul(ODD), mix).wrapping_mul(ODD).rotate_left(26)
}

/// What an edge of a relation makes of a value.
fn changed(label: u32, value: u32) -> u32 {
    if label as Value == ANY { value } else { label & 0xffff }
}

impl Diagrams {
    pub fn new(most_work: u64, most_memory: usize) -> Self {
        let ends = [Node { level: Level::MAX, start: 0, len: 0 }; 2];
        Self {
            nodes: ends.into(),
            edges: vec![],
            table: HashTable::new(),
            cache: vec![Cached::default(); FIRST_CACHE],
            stack: vec![],
            work: 0,
            most_work,
            most_memory,
            is_spent: false,
        }
    }

    pub fn memory(&self) -> usize {
        size_of_val(&self.nodes[..])
            + size_of_val(&self.edges[..])
            + size_of_val(&self.cache[..])
            + self.table.allocation_size()
    }

    #[inline]
    fn level(&self, id: Id) -> Level {
        self.nodes[id as usize].level
    }

    #[inline]
    fn edges_of(&self, id: Id) -> &[Edge] {
        let Node { start, len, .. } = self.nodes[id as usize];
        &self.edges[start as usize..][..len as usize]
    }

    /// A node's edges at a level, which may be one that it passes over with the label `skip`.
    #[inline]
    fn cursor(&self, id: Id, level: Level, skip: u32) -> Cursor {
        let node = self.nodes[id as usize];
        if node.level == level {
            Cursor { at: node.start, end: node.start + node.len, only: None }
        } else {
            Cursor { at: 0, end: u32::from(id != NONE), only: Some((skip, id)) }
        }
    }

    #[inline]
    fn child(&self, id: Id, level: Level, value: u32) -> Id {
        if self.level(id) != level {
            return if value == 0 { id } else { NONE };
        }
        let edges = self.edges_of(id);
        edges.binary_search_by_key(&value, |edge| edge.0).map_or(NONE, |at| edges[at].1)
    }

    /// The edges of a relation that start from a value.
    #[inline]
    fn starting(&self, relation: Id, level: Level, value: u32) -> Cursor {
        let all = self.cursor(relation, level, UNCHANGED);
        if all.only.is_some() {
            return Cursor { end: u32::from(value == u32::from(ANY)), ..all };
        }
        let edges = self.edges_of(relation);
        let first = edges.partition_point(|edge| edge.0 >> 16 < value);
        let count = edges[first..].iter().take_while(|edge| edge.0 >> 16 == value).count();
        Cursor { at: all.at + first as u32, end: all.at + (first + count) as u32, only: None }
    }

    #[inline]
    fn push(&mut self, label: u32, child: Id) {
        if child != NONE {
            self.stack.push((label, child));
        }
    }

    /// Makes a node of the edges above `mark` on the stack, which are in order.
    fn make(&mut self, level: Level, mark: usize, skip: u32) -> Id {
        let id = match self.stack[mark..] {
            [] => NONE,
            [(label, child)] if label == skip => child,
            _ => self.intern(level, mark),
        };
        self.stack.truncate(mark);
        id
    }

    /// The same, where it is often one of the nodes that it was worked out from.
    #[inline]
    fn remake(&mut self, level: Level, mark: usize, skip: u32, sources: [Id; 2]) -> Id {
        let is_it = |&id: &Id| self.level(id) == level && *self.edges_of(id) == self.stack[mark..];
        let Some(id) = sources.into_iter().find(is_it) else { return self.make(level, mark, skip) };
        self.stack.truncate(mark);
        id
    }

    fn intern(&mut self, level: Level, mark: usize) -> Id {
        let Self { nodes, edges, table, stack, .. } = self;
        let new = &stack[mark..];
        let view = |nodes: &[Node], id: Id| {
            let Node { level, start, len } = nodes[id as usize];
            (level, start as usize..(start + len) as usize)
        };
        let hash = hash_of(level, new);
        let is_it = |&id: &Id| {
            let (own, range) = view(nodes, id);
            own == level && edges[range] == *new
        };
        if let Some(&id) = table.find(hash, is_it) {
            return id;
        }
        let id = nodes.len() as Id;
        nodes.push(Node { level, start: edges.len() as u32, len: new.len() as u32 });
        edges.extend_from_slice(new);
        table.insert_unique(hash, id, |&id| {
            let (level, range) = view(nodes, id);
            hash_of(level, &edges[range])
        });
        self.is_spent |= self.memory() > self.most_memory
            || id >> ID_BITS != 0
            || self.edges.len() > u32::MAX as usize / 2;
        id
    }

    /// Sorts the edges above `mark`, and joins those that have the same label.
    fn gather(&mut self, mark: usize) {
        self.stack[mark..].sort_unstable();
        let mut end = mark;
        for at in mark..self.stack.len() {
            let (label, child) = self.stack[at];
            if end > mark && self.stack[end - 1].0 == label {
                self.stack[end - 1].1 = self.merge(Operation::Union, self.stack[end - 1].1, child);
            } else {
                self.stack[end] = (label, child);
                end += 1;
            }
        }
        self.stack.truncate(end);
    }

    #[inline]
    fn place(&self, key: [u32; 3]) -> usize {
        let mixed = (u64::from(key[0]) << 32 | u64::from(key[1])).wrapping_mul(ODD);
        let mixed = (mixed.rotate_left(32) ^ u64::from(key[2])).wrapping_mul(ODD);
        (mixed >> 32) as usize & (self.cache.len() - 1)
    }

    #[inline]
    fn cached(
        &mut self,
        operation: Operation,
        [a, b, c]: [u32; 3],
        work_out: impl FnOnce(&mut Self) -> Id,
    ) -> Id {
        let key = [a | (operation as u32) << ID_BITS, b, c];
        let known = self.cache[self.place(key)];
        if known.key == key {
            return known.result;
        }
        self.work += 1;
        self.is_spent |= self.work > self.most_work;
        if self.is_spent {
            return NONE;
        }
        if self.work as usize > 4 * self.cache.len() && self.cache.len() < LARGEST_CACHE {
            self.grow_cache();
        }
        let result = work_out(self);
        let place = self.place(key);
        self.cache[place] = Cached { key, result };
        result
    }

    #[cold]
    fn grow_cache(&mut self) {
        let larger = vec![Cached::default(); 2 * self.cache.len()];
        for known in std::mem::replace(&mut self.cache, larger) {
            let place = self.place(known.key);
            self.cache[place] = known;
        }
    }

    fn merge(&mut self, operation: Operation, a: Id, b: Id) -> Id {
        let (keeps_a, keeps_b) = match operation {
            Operation::Intersection => (false, false),
            Operation::Difference => (true, false),
            _ => (true, true),
        };
        if a == b {
            return if operation == Operation::Difference { NONE } else { a };
        } else if a == NONE || b == NONE {
            return if keeps_a && b == NONE || keeps_b && a == NONE { a | b } else { NONE };
        }
        let (a, b) = if keeps_a == keeps_b { (a.min(b), a.max(b)) } else { (a, b) };
        self.cached(operation, [a, b, 0], |this| {
            let skip = if operation == Operation::Either { UNCHANGED } else { 0 };
            let (level, mark) = (this.level(a).min(this.level(b)), this.stack.len());
            let (mut left, mut right) = (this.cursor(a, level, skip), this.cursor(b, level, skip));
            let (mut x, mut y) = (left.next(this), right.next(this));
            while let Some(label) = x.into_iter().chain(y).map(|edge| edge.0).min() {
                let child =
                    |edge: Option<Edge>| edge.filter(|it| it.0 == label).map_or(NONE, |it| it.1);
                let (first, second) = (child(x), child(y));
                let child = this.merge(operation, first, second);
                this.push(label, child);
                if first != NONE {
                    x = left.next(this);
                }
                if second != NONE {
                    y = right.next(this);
                }
            }
            this.remake(level, mark, skip, [a, b])
        })
    }

    pub fn union(&mut self, a: Set, b: Set) -> Set {
        Set(self.merge(Operation::Union, a.0, b.0))
    }

    pub fn intersection(&mut self, a: Set, b: Set) -> Set {
        Set(self.merge(Operation::Intersection, a.0, b.0))
    }

    pub fn difference(&mut self, a: Set, b: Set) -> Set {
        Set(self.merge(Operation::Difference, a.0, b.0))
    }

    /// The relation that holds where any of these does.
    pub fn any(&mut self, relations: &[Relation]) -> Relation {
        match *relations {
            [] => Relation::EMPTY,
            [only] => only,
            _ => {
                let (left, right) = relations.split_at(relations.len() / 2);
                let (left, right) = (self.any(left), self.any(right));
                Relation(self.merge(Operation::Either, left.0, right.0))
            }
        }
    }

    /// What a relation leads to from a set.
    pub fn image(&mut self, Set(set): Set, Relation(relation): Relation) -> Set {
        if set == NONE || relation <= END {
            return Set(if relation == END { set } else { NONE });
        }
        Set(self.cached(Operation::Image, [set, relation, 0], |this| {
            let (level, mark) = (this.level(set).min(this.level(relation)), this.stack.len());
            let (mut edges, any) =
                (this.cursor(set, level, 0), this.starting(relation, level, ANY.into()));
            while let Some((value, child)) = edges.next(this) {
                for mut changes in [this.starting(relation, level, value), any] {
                    while let Some((label, rest)) = changes.next(this) {
                        let image = this.image(Set(child), Relation(rest));
                        this.push(changed(label, value), image.0);
                    }
                }
            }
            this.gather(mark);
            this.remake(level, mark, 0, [set, NONE])
        }))
    }

    /// Those states of `from` that a relation leads to `to`.
    pub fn preimage(&mut self, from: Set, relation: Relation, to: Set) -> Set {
        if from.is_empty() || to.is_empty() || relation.0 <= END {
            return if relation.0 == END { self.intersection(from, to) } else { Set::EMPTY };
        }
        let (Set(from), Relation(relation), Set(to)) = (from, relation, to);
        Set(self.cached(Operation::Preimage, [from, relation, to], |this| {
            let level = this.level(from).min(this.level(relation)).min(this.level(to));
            let (mut edges, mark) = (this.cursor(from, level, 0), this.stack.len());
            let any = this.starting(relation, level, ANY.into());
            while let Some((value, child)) = edges.next(this) {
                let mut all = Set::EMPTY;
                for mut changes in [this.starting(relation, level, value), any] {
                    while let Some((label, rest)) = changes.next(this) {
                        let next = this.child(to, level, changed(label, value));
                        let some = this.preimage(Set(child), Relation(rest), Set(next));
                        all = this.union(all, some);
                    }
                }
                this.push(value, all.0);
            }
            this.remake(level, mark, 0, [from, to])
        }))
    }

    /// Those states of a set from which a relation leads nowhere.
    pub fn outside(&mut self, Set(set): Set, Relation(relation): Relation) -> Set {
        if set == NONE || relation <= END {
            return Set(if relation == END { NONE } else { set });
        }
        Set(self.cached(Operation::Outside, [set, relation, 0], |this| {
            let (level, mark) = (this.level(set).min(this.level(relation)), this.stack.len());
            let (mut edges, any) =
                (this.cursor(set, level, 0), this.starting(relation, level, ANY.into()));
            while let Some((value, mut child)) = edges.next(this) {
                for mut changes in [this.starting(relation, level, value), any] {
                    while let Some((_, rest)) = changes.next(this) {
                        child = this.outside(Set(child), Relation(rest)).0;
                    }
                }
                this.push(value, child);
            }
            this.remake(level, mark, 0, [set, NONE])
        }))
    }

    /// Drops the blocks that are gaps, and moves the later ones up. `moved` levels have gone already.
    pub fn close_gaps(&mut self, Set(set): Set, blocks: Blocks, moved: Level) -> Set {
        if set <= END {
            return Set(set);
        }
        Set(self.cached(Operation::Close, [set, moved, 0], |this| {
            let (level, mark) = (this.level(set), this.stack.len());
            let (mut edges, mut closed) = (this.cursor(set, level, 0), Set::EMPTY);
            while let Some((value, child)) = edges.next(this) {
                if blocks.is_gap(level, value) {
                    closed = this.close_gaps(Set(child), blocks, moved + blocks.size);
                } else {
                    let child = this.close_gaps(Set(child), blocks, moved);
                    this.push(value, child.0);
                }
            }
            let rest = this.make(level - moved, mark, 0);
            this.union(Set(rest), closed).0
        }))
    }

    /// Those states of `from` that come to be in `to` when their gaps are closed.
    pub fn open_gaps(
        &mut self,
        Set(from): Set,
        Set(mut to): Set,
        blocks: Blocks,
        moved: Level,
    ) -> Set {
        let level = self.level(from);
        while to > END && self.level(to) + moved < level {
            to = self.child(to, self.level(to), 0);
        }
        if from <= END || to == NONE {
            return Set(from.min(to));
        }
        Set(self.cached(Operation::Open, [from, to, moved], |this| {
            let (mut edges, mark) = (this.cursor(from, level, 0), this.stack.len());
            while let Some((value, child)) = edges.next(this) {
                let (to, moved) = match blocks.is_gap(level, value) {
                    true => (to, moved + blocks.size),
                    false => (this.child(to, level - moved, value), moved),
                };
                let child = this.open_gaps(Set(child), Set(to), blocks, moved);
                this.push(value, child.0);
            }
            this.remake(level, mark, 0, [from, to])
        }))
    }

    /// Puts one more level above a relation, with these changes.
    pub fn prefix(
        &mut self,
        level: Level,
        changes: impl IntoIterator<Item = (Value, Value)>,
        rest: Relation,
    ) -> Relation {
        let mark = self.stack.len();
        for (from, to) in changes {
            self.push(label(from, to), rest.0);
        }
        self.stack[mark..].sort_unstable();
        Relation(self.make(level, mark, UNCHANGED))
    }

    /// The set of one state, which is given in the order of its levels.
    pub fn single(&mut self, state: &[Value]) -> Set {
        let mut id = END;
        for (level, &value) in state.iter().enumerate().rev() {
            let mark = self.stack.len();
            self.push(value.into(), id);
            id = self.make(level as Level, mark, 0);
        }
        Set(id)
    }

    /// `levels` are those at which the state is not zero, in order, each with its value.
    pub fn contains(&self, Set(mut id): Set, levels: &[(Level, Value)]) -> bool {
        for &(level, value) in levels {
            while self.level(id) < level {
                id = self.child(id, self.level(id), 0);
            }
            id = self.child(id, level, value.into());
            if id == NONE {
                return false;
            }
        }
        while id > END {
            id = self.child(id, self.level(id), 0);
        }
        id == END
    }

    /// One state of a set, by some of its levels. It is zero at the others.
    pub fn pick(
        &self,
        Set(mut id): Set,
        mut choose: impl FnMut(usize) -> usize,
    ) -> Option<Vec<(Level, Value)>> {
        let mut levels = vec![];
        while id > END {
            let edges = self.edges_of(id);
            let (value, child) = edges[choose(edges.len())];
            levels.push((self.level(id), value as Value));
            id = child;
        }
        (id == END).then_some(levels)
    }

    /// How many states a set has, and how many nodes.
    pub fn count(&self, set: Set) -> (u64, usize) {
        fn count(diagrams: &Diagrams, id: Id, known: &mut FxHashMap<Id, u64>) -> u64 {
            if let Some(&count) = known.get(&id) {
                return count;
            }
            let children = diagrams.edges_of(id).iter().map(|edge| count(diagrams, edge.1, known));
            let total = children.fold(u64::from(id == END), u64::saturating_add);
            known.insert(id, total);
            total
        }
        let mut known = FxHashMap::default();
        (count(self, set.0, &mut known), known.len())
    }
}

/// Goes along a node's edges while more nodes are made.
#[derive(Clone, Copy)]
struct Cursor {
    at: u32,
    end: u32,
    only: Option<Edge>,
}

impl Cursor {
    #[inline]
    fn next(&mut self, diagrams: &Diagrams) -> Option<Edge> {
        let at = Some(self.at).filter(|&at| at < self.end)?;
        self.at += 1;
        Some(self.only.unwrap_or_else(|| diagrams.edges[at as usize]))
    }
}
