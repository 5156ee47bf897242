//! What depends on what: a graph whose nodes are values, places and flows of control.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::analysis::{Analysis, Job, Purpose, Val};
use super::clock::{Demand, Marks};
use super::loaded::Loaded;
#[cfg(test)]
pub(super) use super::mutation::applies;
use super::places::{Cell, Place, Port};
use super::{Code, Object};
use crate::digraph::Node;
use crate::limits::Limits;
use crate::program::{FnId, InputId};
use crate::syntax::Span;

/// What depends on it depends on nothing.
pub const NOTHING: Node = 0;
/// The most entities of one spawned class, or items of a growing list, that are reckoned with. A
/// slice keeps a class that may have more, and a search gives up at about this many.
pub const MAX_INSTANCES: f64 = 4096.0;

/// Which faults matter in themselves.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub limits: &'a Limits,
    /// Without this, one in a library's code matters only to what it cuts short.
    pub has_libraries: bool,
}

impl Scope<'_> {
    /// What the engine does of itself has no span.
    pub fn includes(self, code: Code, span: Option<Span>) -> bool {
        self.has_libraries || span.is_some_and(|span| !code.is_library(span))
    }
}

pub struct Dependences {
    pub cells: IndexMap<Place, Cell, FxBuildHasher>,
    pub nodes: usize,
    pub notes: Notes,
}

#[derive(Default)]
pub struct Notes {
    /// Each is a node and one that it depends on.
    pub needs: Vec<(Node, Node)>,
    /// Each is a port's entry, and that of one that its code may go through without a delay.
    pub causes: Vec<(Node, Node)>,
    /// The entries of the handlers that are in scope.
    pub handlers: Vec<Node>,
    /// How often each port's entry may be gone through, from one place.
    pub starts: Vec<(Pace, Node)>,
    pub faults: Vec<Risk>,
    pub backlogs: Vec<Backlog>,
    /// The spawned classes whose entities surely remove themselves, within this many ticks.
    pub lifetimes: FxHashMap<Object, f64>,
    /// The `when`s and `wait until`s, each with whether it could keep waking itself.
    pub conditions: Vec<(Node, bool)>,
    /// What those read.
    pub watched: Vec<Node>,
    /// Whatever takes time.
    pub timed: Vec<Node>,
    pub actions: Vec<Offer>,
    pub demands: Vec<(Node, Demand)>,
    pub marks: Vec<Marks>,
    /// By entity and function: what it uses.
    pub accesses: FxHashMap<(Object, FnId), Accesses>,
    /// The node that depends on one aspect of each of a large set of entities.
    pub(super) unions: FxHashMap<(*const Object, super::Aspect), (super::set::Set<Object>, Node)>,
}

/// What decides whether some code faults, and where that stands.
pub type Risk = (Node, Option<Span>);

/// An action that a player may do.
pub struct Offer {
    pub object: Object,
    pub input: InputId,
    /// All that it does depends on this.
    pub effects: Node,
    pub guard: Node,
}

/// The cells that a function uses, with all that is read as a part of it.
#[derive(Default)]
pub struct Accesses {
    pub used: Vec<usize>,
    pub written: Vec<usize>,
    /// Whether it may get at its own object other than as `self`, and so at others of its class.
    pub is_aliased: bool,
    /// Whether it uses more than is listed: many entities, or whoever is its activator.
    pub is_partial: bool,
}

/// How often something may happen: so many times for each entry of a port, or else for the load.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    pub after: Node,
    pub times: f64,
    /// Whether it happens as often again on every later tick.
    pub repeats: bool,
}

impl Default for Pace {
    fn default() -> Self {
        Self { after: NOTHING, times: 1.0, repeats: false }
    }
}

impl Pace {
    pub(super) fn times(self, factor: f64) -> Self {
        Self { times: self.times * factor, ..self }
    }

    pub(super) fn repeated(self) -> Self {
        Self { repeats: true, ..self.times(if self.repeats { f64::INFINITY } else { 1.0 }) }
    }
}

/// What a level can run out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    Entities(Object),
    Fires,
    Waits,
    Wires,
    Contacts,
    Steps,
}

/// Things that some code makes, which pile up if they come faster than they end.
pub struct Backlog {
    pub resource: Resource,
    pub pace: Pace,
    /// In ticks.
    pub lifetime: f64,
    /// If this matters, a search sees them. `NOTHING` if no node would make it.
    pub node: Node,
    pub span: Option<Span>,
}

impl Dependences {
    /// In any play of the level. The conditions are tested between its steps.
    /// Something outside the code may fire any input of the entities that are `open`.
    pub fn new(
        code: Code,
        conditions: &[FnId],
        scope: Scope,
        loaded: Option<&Loaded>,
        open: FxHashSet<Object>,
    ) -> Self {
        let mut analysis = Analysis::new(code, Purpose::Dependences(scope));
        analysis.loaded = loaded;
        analysis.open = open;
        for &condition in conditions {
            analysis.schedule(Job::Run(Object::WORLD, condition, Port::Function(condition)));
        }
        loop {
            analysis.read_queue();
            // A later load may go another way than the first.
            let may_reenter = analysis.cells.get(&Place::Reenter).is_some_and(|it| it.is_written);
            if may_reenter && loaded.is_some() {
                return Self::new(code, conditions, scope, None, analysis.open);
            }
            analysis.budget = if analysis.budget > 0 { isize::MAX } else { 0 };
            analysis.notes = Some(Notes::default());
            for job in 0..analysis.jobs.len() {
                analysis.read_job(job);
            }
            analysis.tie_to_owners();
            if let Some(notes) = analysis.notes.take().filter(|_| analysis.queue.is_empty()) {
                return Self { cells: analysis.cells, nodes: analysis.nodes as usize, notes };
            }
        }
    }
}

/// A test deletes each rule in turn. See `mutation`.
#[cfg(not(test))]
pub(super) fn applies(_operand: usize) -> bool {
    true
}

#[cfg_attr(test, track_caller)]
fn operand(node: Node, index: usize) -> Node {
    if node == NOTHING || applies(index.min(4)) { node } else { NOTHING }
}

impl Analysis<'_> {
    pub fn note(&mut self, write: impl FnOnce(&mut Notes)) {
        if let Some(notes) = &mut self.notes {
            write(notes);
        }
    }

    #[cfg_attr(test, track_caller)]
    pub fn need(&mut self, node: Node, needed: Node) {
        self.link(node, operand(needed, 0));
    }

    pub fn link(&mut self, node: Node, needed: Node) {
        if needed != NOTHING && needed != node {
            self.note(|notes| notes.needs.push((node, needed)));
        }
    }

    /// A node to which more needs may be added.
    #[cfg_attr(test, track_caller)]
    pub fn fresh(&mut self, needed: Node) -> Node {
        if self.notes.is_none() {
            return NOTHING;
        }
        let node = self.nodes;
        self.nodes += 1;
        self.need(node, needed);
        node
    }

    #[cfg_attr(test, track_caller)]
    pub fn join(&mut self, a: Node, b: Node) -> Node {
        if self.notes.is_some() { self.join_all([a, b]) } else { NOTHING }
    }

    #[cfg_attr(test, track_caller)]
    pub fn join_all(&mut self, nodes: impl IntoIterator<Item = Node>) -> Node {
        let (mut all, mut is_fresh) = (NOTHING, false);
        for (index, node) in nodes.into_iter().enumerate() {
            let node = operand(node, index);
            if all == NOTHING {
                all = node;
            } else if node != NOTHING && node != all {
                if !std::mem::replace(&mut is_fresh, true) {
                    let first = std::mem::replace(&mut all, self.fresh(NOTHING));
                    self.link(all, first);
                }
                self.link(all, node);
            }
        }
        all
    }

    #[cfg_attr(test, track_caller)]
    pub fn either(&mut self, a: Val, b: &Val) -> Val {
        Val { node: self.join(a.node, b.node), values: a.values.or(&b.values) }
    }

    pub fn is_in_scope(&self, span: Option<Span>) -> bool {
        matches!(self.purpose, Purpose::Dependences(scope) if scope.includes(self.code, span))
    }

    /// The code may fault here, as `cause` decides, which ends its handler.
    #[cfg_attr(test, track_caller)]
    pub fn fault(&mut self, cause: Node) {
        let fault = self.join(self.walk.flow, cause);
        if self.is_in_scope(self.walk.span) {
            self.keep(fault);
        } else {
            self.cut_short(fault);
        }
    }

    /// Something that depends on this node alone may fault, or grow without end.
    #[cfg_attr(test, track_caller)]
    pub fn seed(&mut self, node: Node) {
        self.keep(operand(node, 0));
    }

    fn keep(&mut self, node: Node) {
        let span = self.walk.span;
        if self.is_in_scope(span) {
            self.note(|notes| notes.faults.push((node, span)));
        }
    }

    #[cfg_attr(test, track_caller)]
    pub fn takes_time(&mut self, node: Node) {
        let node = operand(node, 0);
        self.note(|notes| notes.timed.push(node));
    }

    #[cfg_attr(test, track_caller)]
    pub fn backlog(&mut self, resource: Resource, pace: Pace, lifetime: f64, node: Node) {
        let span = self.walk.span;
        if self.notes.is_some() && self.is_in_scope(span) && applies(0) {
            let backlog = Backlog { resource, pace, lifetime, node, span };
            self.note(|notes| notes.backlogs.push(backlog));
        }
    }

    /// The pace of what an entity does once on every tick.
    pub fn each_tick(&self, object: Object) -> Pace {
        Pace::default().times(self.instances(object)).repeated()
    }

    pub fn instances(&self, object: Object) -> f64 {
        if self.code.placed(object).is_some() { 1.0 } else { MAX_INSTANCES }
    }
}
