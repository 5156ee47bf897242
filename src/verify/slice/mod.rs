//! Finds what can matter to a search, so that all else can be left out of it.
//!
//! Whatever a goal, an invariant, a guard or a possible fault depends on, however indirectly,
//! matters. docs/search.md says why nothing else does.

mod clock;
mod footprint;
mod load;
mod overload;
mod plan;
mod whole;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::compile::Level;
use crate::digraph::{Graph, Node};
use crate::flow::{Aspect, Code, Dependences, Object, Pin, Place, Port, Scope};
use crate::limits::Limits;
use crate::program::{FnId, Home, HostId, InputId};
use crate::runtime::snapshot::Plan;
use crate::syntax::Span;
pub use footprint::Footprint;

pub struct Slice {
    pub plan: Plan,
    /// By part: the actions that are worth trying, each with whether it can affect what matters.
    pub actions: Vec<Vec<(InputId, bool)>>,
    /// Whether a tick can change anything that matters.
    pub is_timed: bool,
    /// The host functions whose results matter.
    pub hosts: Vec<HostId>,
    /// By part: those of the conditions and actions that have one.
    pub footprints: FxHashMap<(usize, FnId), Footprint>,
    /// Whether a `when` or a `wait until` may ask the host.
    pub polls_host: bool,
    /// By part, and by key or for the entity itself: the code for whose sake alone it is kept.
    pub risks: FxHashMap<(usize, Option<Home>), Span>,
    /// The level's, less what the things that were left out may use up.
    pub limits: Limits,
}

/// The dependences, with what has been found about each node.
struct Relevance<'a> {
    code: Code<'a>,
    graph: Dependences,
    matters: Vec<bool>,
    /// For one that matters only because some code may fault or grow: that code.
    risks: FxHashMap<Node, Span>,
    /// Whether a `when` or a `wait until` may read it.
    is_watched: Vec<bool>,
    /// The entities that matter, in order. Each will be a part of the plan.
    kept: Vec<Object>,
}

impl Slice {
    /// With `is_focused`, an action is tried only if it can affect a property or a fault. Gives
    /// nothing if a slice cannot hold all that matters.
    pub fn new(level: &Level, properties: &[FnId], is_focused: bool, scope: Scope) -> Option<Self> {
        let (code, graph) = (level.code(), dependences(level, properties, scope, []));
        let (notes, nodes) = (&graph.notes, graph.nodes);
        let needs = Graph::from_edges(nodes, &notes.needs);
        let (overloads, limits) = overload::find(code, &graph, scope.limits)?;

        let mut seeds = unsettled(&needs, &notes.conditions);
        seeds.extend(properties.iter().flat_map(|&property| results(&graph, property)));
        seeds.extend(graph.cells.get(&Object::WORLD.at(Aspect::Exists)).map(|cell| cell.node));
        if !is_focused {
            seeds.extend(notes.actions.iter().map(|action| action.guard));
        }
        let mut matters = needs.reachable(nodes, seeds, |_| true);
        let mut risks = FxHashMap::default();
        for &(seed, span) in notes.faults.iter().chain(&overloads) {
            let added = needs.mark_reachable(&mut matters, seed);
            if let Some(span) = span {
                risks.extend(added.into_iter().map(|node| (node, span)));
            }
        }
        // A chain that is too deep is abandoned whole, with the handlers that began it.
        let causes = Graph::from_edges(nodes, &notes.causes);
        let is_deep = overload::deep_chains(&causes, scope.limits);
        let (mut is_reached, mut has_grown) = (vec![false; nodes], true);
        let mut roots = notes.handlers.clone();
        while std::mem::take(&mut has_grown) {
            let entries = notes.starts.iter().map(|start| start.1);
            roots.extend(entries.filter(|&entry| matters[entry as usize]));
            let reached =
                roots.drain(..).flat_map(|root| causes.mark_reachable(&mut is_reached, root));
            for entry in reached.filter(|&entry| is_deep[entry as usize]) {
                has_grown |= !needs.mark_reachable(&mut matters, entry).is_empty();
            }
        }

        let (mut is_key, mut kept) = (vec![false; nodes], vec![]);
        for (&place, cell) in &graph.cells {
            is_key[cell.node as usize] = matches!(place, Place::Of(_, Aspect::Key(_)));
            if let Place::Of(object, Aspect::Exists) = place
                && matters[cell.node as usize]
            {
                kept.push(object);
            }
        }
        kept.sort_unstable();
        let watched = notes.watched.iter().copied();
        let is_watched = needs.reachable(nodes, watched, |node| !is_key[node as usize]);
        let relevance = Relevance { code, graph, matters, risks, is_watched, kept };
        Some(relevance.slice(properties, is_focused, limits))
    }
}

impl Relevance<'_> {
    fn matters(&self, place: Place) -> bool {
        self.graph.cells.get(&place).is_some_and(|cell| self.matters[cell.node as usize])
    }

    fn part_of(&self, object: Object) -> Option<usize> {
        self.kept.binary_search(&object).ok()
    }

    fn slice(&self, properties: &[FnId], is_focused: bool, mut limits: Limits) -> Slice {
        let (plan, notes) = (self.plan(), &self.graph.notes);
        let mut actions = vec![Vec::<(InputId, bool)>::new(); self.kept.len()];
        for action in &notes.actions {
            let matters = self.matters[action.effects as usize];
            let Some(part) = self.part_of(action.object).filter(|_| matters || !is_focused) else {
                continue;
            };
            match actions[part].iter_mut().find(|known| known.0 == action.input) {
                Some(known) => known.1 |= matters,
                None => actions[part].push((action.input, matters)),
            }
        }
        let left_out = self.code.schema.placed.len() - plan.placed().count();
        limits.entities = limits.entities.saturating_sub(left_out);
        let (mut hosts, mut polls_host, mut risks) = (vec![], false, FxHashMap::default());
        for (&place, cell) in &self.graph.cells {
            if let Place::Of(object, aspect @ (Aspect::Exists | Aspect::Key(_))) = place
                && let Some((part, &span)) = self.part_of(object).zip(self.risks.get(&cell.node))
            {
                let home = if let Aspect::Key(home) = aspect { Some(home) } else { None };
                risks.insert((part, home), span);
            }
            if let Place::Of(_, Aspect::Answer(host, _)) = place
                && self.matters[cell.node as usize]
            {
                polls_host |= self.is_watched[cell.node as usize];
                hosts.push(host);
            }
        }
        hosts.sort_unstable();
        hosts.dedup();
        Slice {
            footprints: self.footprints(&plan, properties, &actions),
            is_timed: notes.timed.iter().any(|&node| self.matters[node as usize])
                || plan.may_reenter
                || plan.clock != Default::default(),
            polls_host,
            plan,
            actions,
            hosts,
            risks,
            limits,
        }
    }
}

/// Something outside the code may fire any input of the entities that are `open`.
pub fn dependences(
    level: &Level,
    properties: &[FnId],
    scope: Scope,
    open: impl IntoIterator<Item = Object>,
) -> Dependences {
    let (loaded, open) = (load::record(level, scope.limits), open.into_iter().collect());
    Dependences::new(level.code(), properties, scope, loaded.as_ref(), open)
}

/// The nodes that say how a goal or an invariant comes out.
pub fn results(graph: &Dependences, property: FnId) -> impl Iterator<Item = Node> {
    let places =
        [Pin::Result, Pin::Escape].map(|pin| Object::WORLD.port(Port::Function(property), pin));
    places.into_iter().filter_map(|place| Some(graph.cells.get(&place)?.node))
}

/// The conditions that might keep waking each other.
fn unsettled(needs: &Graph, conditions: &[(Node, bool)]) -> Vec<Node> {
    if conditions.is_empty() {
        return vec![];
    }
    let leaders = needs.cycles();
    let mut rings: FxHashMap<Node, FxHashSet<Node>> = FxHashMap::default();
    for &(node, _) in conditions {
        if let Some(leader) = leaders[node as usize] {
            rings.entry(leader).or_default().insert(node);
        }
    }
    let may_not_settle = |&&(node, wakes_itself): &&(Node, bool)| {
        leaders[node as usize].is_some_and(|leader| wakes_itself || rings[&leader].len() > 1)
    };
    conditions.iter().filter(may_not_settle).map(|condition| condition.0).collect()
}
