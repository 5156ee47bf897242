//! Finds what can matter to a search, so that all else can be left out of it.
//!
//! The typed code is read once for each entity that can run it, with the values that its keys may
//! have, until those stop growing. A last reading notes what depends on what. Whatever a goal, an
//! invariant, a guard or a possible fault depends on, however indirectly, matters.

mod builtins;
mod clock;
mod control;
mod engine;
mod events;
mod maybe;
mod names;
mod places;
mod result;
mod stores;
mod values;

use std::collections::VecDeque;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::digraph::Node;
use crate::level::Level;
use crate::program::{FnId, HostId, InputId, KeyId, Placed, Schema};
use crate::syntax::{FileKind, Span};
use crate::value::{ClassId, TypeId};
use clock::{Demand, Line};
use control::Walk;
use maybe::{Atom, Maybe, Object, Sort};
use names::Directory;
use places::{Cell, Gate, Place};
pub use result::Slice;

/// What depends on it depends on nothing.
const NOTHING: Node = 0;

/// The value of an expression.
#[derive(Clone, Default)]
struct Val {
    /// It depends on all that decides the value.
    node: Node,
    maybe: Maybe,
}

impl Val {
    fn fixed(maybe: impl Into<Maybe>) -> Self {
        Self { node: NOTHING, maybe: maybe.into() }
    }
}

/// Something to read, and to read again whenever a value that it used has grown.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Job {
    /// What the engine and the player do to an entity.
    Exist(Object),
    Run(Object, FnId, Gate),
}

/// What the last reading notes.
#[derive(Default)]
struct Notes {
    /// Each is a node and one that it depends on.
    needs: Vec<(Node, Node)>,
    /// Each is a handler and one that it may start without a delay.
    causes: Vec<(Node, Node)>,
    /// What matters in itself.
    seeds: Vec<Node>,
    /// The handlers whose endless ring would count as a fault.
    handlers: Vec<Node>,
    /// The `when`s and `wait until`s, each with whether it could keep waking itself.
    conditions: Vec<(Node, bool)>,
    /// What those read.
    watched: Vec<Node>,
    /// Whatever takes time.
    timed: Vec<Node>,
    actions: Vec<(Object, InputId, Node)>,
    hosts: IndexSet<HostId, FxBuildHasher>,
    demands: Vec<(Node, Demand)>,
}

struct Analysis<'a> {
    level: &'a Level,
    schema: &'a Schema,
    /// Whether guards, and faults in libraries, count only where they can affect a property.
    is_focused: bool,
    directory: Directory,
    cells: IndexMap<Place, Cell, FxBuildHasher>,
    nodes: Node,
    /// Each with whether it is in the queue.
    jobs: IndexMap<Job, bool, FxBuildHasher>,
    queue: VecDeque<usize>,
    /// Each is a cell and a job that has read it.
    readings: FxHashSet<(usize, usize)>,
    /// How many more expressions may be read with full care.
    patience: isize,
    walk: Walk,
    notes: Option<Notes>,
}

/// Past this many expressions, calls and loops are read once for all their uses.
const PATIENCE: isize = 30_000_000;

pub fn slice(level: &Level, properties: &[FnId], is_focused: bool) -> Slice {
    let schema = &level.program.schema;
    let mut analysis = Analysis {
        level,
        schema,
        is_focused,
        directory: Directory::new(schema),
        cells: IndexMap::default(),
        nodes: NOTHING + 1,
        jobs: IndexMap::default(),
        queue: VecDeque::new(),
        readings: FxHashSet::default(),
        patience: PATIENCE,
        walk: Walk::default(),
        notes: None,
    };
    (0..schema.placed.len()).for_each(|id| analysis.schedule(Job::Exist(Object(id as u32))));
    for &property in properties {
        analysis.schedule(Job::Run(Object::WORLD, property, Gate::Function(property)));
    }
    let notes = analysis.read_all();
    analysis.conclude(notes, properties)
}

impl Analysis<'_> {
    fn schedule(&mut self, job: Job) {
        if !self.jobs.contains_key(&job) {
            self.queue.push_back(self.jobs.insert_full(job, true).0);
        }
    }

    fn read_all(&mut self) -> Notes {
        loop {
            while let Some(job) = self.queue.pop_front() {
                self.jobs[job] = false;
                self.read_job(job);
            }
            self.patience = if self.patience > 0 { isize::MAX } else { 0 };
            self.notes = Some(Notes::default());
            (0..self.jobs.len()).for_each(|job| self.read_job(job));
            if let Some(notes) = self.notes.take().filter(|_| self.queue.is_empty()) {
                return notes;
            }
        }
    }

    fn read_job(&mut self, index: usize) {
        self.walk = Walk::new(index);
        match self.jobs.get_index(index).map(|job| *job.0) {
            Some(Job::Exist(object)) => self.exist(object),
            Some(Job::Run(object, function, gate)) => self.run(object, function, gate),
            None => {}
        }
    }

    fn note(&mut self, write: impl FnOnce(&mut Notes)) {
        self.notes.as_mut().map(write);
    }

    fn need(&mut self, node: Node, needed: Node) {
        if needed != NOTHING && needed != node {
            self.note(|notes| notes.needs.push((node, needed)));
        }
    }

    /// A node to which more needs may be added.
    fn fresh(&mut self, needed: Node) -> Node {
        if self.notes.is_none() {
            return NOTHING;
        }
        let node = self.nodes;
        self.nodes += 1;
        self.need(node, needed);
        node
    }

    fn join(&mut self, a: Node, b: Node) -> Node {
        if a == NOTHING || b == NOTHING || a == b {
            return a.max(b);
        }
        let node = self.fresh(a);
        self.need(node, b);
        node
    }

    fn join_all(&mut self, nodes: impl IntoIterator<Item = Node>) -> Node {
        nodes.into_iter().fold(NOTHING, |all, node| self.join(all, node))
    }

    fn either(&mut self, a: Val, b: &Val) -> Val {
        Val { node: self.join(a.node, b.node), maybe: a.maybe.or(&b.maybe) }
    }

    fn sort(&self, ty: TypeId) -> Sort {
        Sort::of(&self.schema.types, ty)
    }

    fn spawned(&self, class: ClassId) -> Object {
        Object(self.schema.placed.len() as u32 + class.0)
    }

    fn placed(&self, object: Object) -> Option<&Placed> {
        self.schema.placed.get(object.0 as usize)
    }

    fn class_of(&self, object: Object) -> ClassId {
        let spawned = || ClassId(object.0 - self.schema.placed.len() as u32);
        self.placed(object).map_or_else(spawned, |placed| placed.class)
    }

    fn is_a(&self, object: Object, class: ClassId) -> bool {
        self.level.program.is_subclass(self.class_of(object), class)
    }

    fn has_key(&self, object: Object, key: KeyId) -> bool {
        self.is_a(object, self.schema.keys[key].class)
    }

    /// Whether a fault here matters in itself.
    fn counts_faults(&self, span: Span) -> bool {
        !self.is_focused || self.level.sources.file(span.file).kind != FileKind::Library
    }
}
