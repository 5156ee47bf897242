//! From what depends on what, to what a search keeps and tries.

use rustc_hash::{FxHashMap, FxHashSet};

use super::engine::TRIGGER_OUTPUTS;
use super::places::{Aspect, Cell, Gate, Pin, Place};
use super::{Analysis, Atom, Node, Notes, Object, clock};
use crate::digraph::Graph;
use crate::program::{Builtin, FnId, Home, HostId, InputId, KeyId, PlacedId};
use crate::runtime::snapshot::{Clock, Hearing, Local, Needs, Origin, Part, Plan};
use crate::value::ClassId;

const ID: Aspect = Aspect::Key(Home::Builtin(Builtin::Id));

pub struct Slice {
    pub plan: Plan,
    /// By part: the actions that are worth trying.
    pub actions: Vec<Vec<InputId>>,
    /// Whether a tick can change anything that matters.
    pub is_timed: bool,
    /// The keys that can change but do not matter, each with its owner.
    pub left_out: Vec<(Origin, ClassId, KeyId)>,
    /// The host functions whose default bodies may run.
    pub hosts: Vec<HostId>,
}

/// What has been found about each node.
struct Marks {
    matters: Vec<bool>,
    is_watched: Vec<bool>,
}

impl Analysis<'_> {
    pub(super) fn conclude(mut self, notes: Notes, properties: &[FnId]) -> Slice {
        self.notes = Some(notes);
        self.tie_to_owners();
        let mut seeds = vec![self.node(Object::WORLD.at(Aspect::Exists))];
        for &property in properties {
            let pins = [Pin::Result, Pin::Escape];
            seeds.extend(
                pins.map(|pin| self.node(Object::WORLD.port(Gate::Function(property), pin))),
            );
        }
        let notes = self.notes.take().unwrap_or_default();
        let marks = self.marks(&notes, seeds);
        let matters = |node: Node| marks.matters[node as usize];

        let mut kept = Vec::from_iter(self.cells.iter().filter_map(|(place, cell)| match place {
            Place::Of(object, Aspect::Exists) if matters(cell.node) => Some(*object),
            _ => None,
        }));
        kept.sort_unstable();
        let mut slice = self.outline(&kept, &notes, &marks);
        for (place, cell) in &self.cells {
            let &Place::Of(object, aspect) = place else { continue };
            if let Ok(part) = kept.binary_search(&object) {
                self.describe(&mut slice.plan, part, (object, aspect, cell), &marks);
            }
            if let Aspect::Key(home) = aspect
                && cell.is_written
                && !matters(cell.node)
            {
                slice.left_out.push((
                    self.origin(object),
                    self.class_of(object),
                    self.key_at(object, home),
                ));
            }
        }
        for &(object, input, node) in &notes.actions {
            let part =
                kept.binary_search(&object).ok().filter(|_| matters(node) || !self.is_focused);
            if let Some(tried) = part.map(|part| &mut slice.actions[part])
                && !tried.contains(&input)
            {
                tried.push(input);
            }
        }
        self.set_clock(&mut slice.plan, &notes, &marks);
        slice.is_timed |= slice.plan.may_reenter || slice.plan.clock != Clock::default();
        slice
    }

    /// Nothing about an entity can be kept without the entity.
    fn tie_to_owners(&mut self) {
        let may_shift = self.schema.placed.iter().any(|placed| placed.condition.is_some());
        let all = Vec::from_iter(self.cells.iter().map(|(place, cell)| (*place, cell.node)));
        for (place, node) in all {
            let Place::Of(object, aspect) = place else { continue };
            let exists = self.node(object.at(Aspect::Exists));
            self.need(node, exists);
            if aspect == ID && (may_shift || self.placed(object).is_none()) {
                let ids = self.node(Place::Ids);
                self.need(node, ids);
            }
        }
    }

    fn marks(&self, notes: &Notes, mut seeds: Vec<Node>) -> Marks {
        let nodes = self.nodes as usize;
        let needs = Graph::from_edges(nodes, &notes.needs);
        let rings = Graph::from_edges(nodes, &notes.causes).cycles();
        seeds.extend(&notes.seeds);
        seeds.extend(notes.handlers.iter().filter(|&&entry| rings[entry as usize].is_some()));
        if !self.is_focused {
            seeds.extend(restless(&needs, &notes.conditions));
        }
        let mut is_key = vec![false; nodes];
        for (place, cell) in &self.cells {
            is_key[cell.node as usize] = matches!(place, Place::Of(_, Aspect::Key(_)));
        }
        Marks {
            matters: needs.flood(nodes, seeds, |_| true),
            is_watched: needs
                .flood(nodes, notes.watched.iter().copied(), |node| !is_key[node as usize]),
        }
    }

    fn matters(&self, place: Place, marks: &Marks) -> bool {
        self.cells.get(&place).is_some_and(|cell| marks.matters[cell.node as usize])
    }

    fn origin(&self, object: Object) -> Origin {
        self.placed(object).map_or(Origin::Spawned, |_| Origin::Placed(PlacedId(object.0)))
    }

    fn outline(&self, kept: &[Object], notes: &Notes, marks: &Marks) -> Slice {
        let matters = |place| self.matters(place, marks);
        let part = |&object: &Object| {
            let name = self.cells.get(&object.at(Aspect::Key(Home::Builtin(Builtin::Name))));
            let hears = |output| matters(object.port(Gate::Output(output), Pin::Entry));
            Part {
                origin: self.origin(object),
                class: self.class_of(object),
                keys: vec![],
                has_state: matters(object.at(Aspect::State)),
                cancels: false,
                overlaps: TRIGGER_OUTPUTS.into_iter().any(hears),
                // A name that nothing reads is one that no fire looks for.
                names: name.map_or(Some(vec![]), |name| name.maybe.names()),
                handlers: FxHashMap::default(),
                locals: FxHashMap::default(),
                idle_waits: vec![],
                idle_draws: FxHashSet::default(),
            }
        };
        let bodies = [false, true].map(|are_triggers| Place::Bodies { are_triggers });
        let plan = Plan {
            parts: kept.iter().map(part).collect(),
            has_ids: matters(Place::Ids),
            has_space: bodies.into_iter().chain([Place::Solids]).any(matters),
            may_reenter: self.cells.get(&Place::Reenter).is_some_and(|cell| cell.is_written),
            ..Plan::default()
        };
        Slice {
            plan,
            actions: vec![vec![]; kept.len()],
            is_timed: notes.timed.iter().any(|&node| marks.matters[node as usize]),
            left_out: vec![],
            hosts: notes.hosts.iter().copied().collect(),
        }
    }

    fn describe(
        &self,
        plan: &mut Plan,
        index: usize,
        found: (Object, Aspect, &Cell),
        marks: &Marks,
    ) {
        let ((object, aspect, cell), part) = (found, &mut plan.parts[index]);
        let (matters, is_stamp) = (marks.matters[cell.node as usize], cell.maybe.has(&Atom::Stamp));
        let needs = |aspect: &dyn Fn(Pin) -> Aspect| Needs {
            caller: self.matters(object.at(aspect(Pin::Caller)), marks),
            activator: self.matters(object.at(aspect(Pin::Activator)), marks),
        };
        match aspect {
            Aspect::Key(home) if matters && cell.is_written => {
                let is_watched = marks.is_watched[cell.node as usize];
                part.keep(&self.level.program, self.key_at(object, home), is_stamp, is_watched);
            }
            Aspect::Cancel => part.cancels = matters && cell.is_written,
            Aspect::Wait(span) if !matters => part.idle_waits.push(span),
            Aspect::Draw(span) if !matters => _ = part.idle_draws.insert(span),
            Aspect::Handler(function, Pin::Entry) if matters => {
                part.handlers.insert(function, needs(&|pin| Aspect::Handler(function, pin)));
            }
            Aspect::Local(function, local) if !matters || is_stamp => {
                let name = &self.level.bodies[function.index()].locals[local].name;
                let treatment = if matters { Local::Stamp } else { Local::Dropped };
                let named = (!name.is_empty()).then(|| (name.clone(), treatment));
                part.locals.entry(function).or_default().extend(named);
            }
            Aspect::Port(gate @ Gate::Input(input), Pin::Entry) if matters => {
                let params = self.schema.types.members(self.schema.inputs[input].params);
                let is_kept = |(at, (_, ty))| {
                    let arg = self.cells.get(&object.port(gate, Pin::Arg(at)));
                    arg.is_some_and(|arg| {
                        marks.matters[arg.node as usize] || !arg.maybe.admits_zero(self.sort(ty))
                    })
                };
                let args = params.into_iter().enumerate().map(is_kept).collect();
                let hearing =
                    Hearing { part: index, needs: needs(&|pin| Aspect::Port(gate, pin)), args };
                plan.hearers.entry(input).or_default().push(hearing);
            }
            _ => {}
        }
    }

    fn set_clock(&self, plan: &mut Plan, notes: &Notes, marks: &Marks) {
        let mut resets = vec![];
        for (place, cell) in &self.cells {
            if let Place::Of(object, Aspect::Key(_)) = place
                && cell.maybe.has(&Atom::Stamp)
                && marks.matters[cell.node as usize]
            {
                let constants = cell.maybe.filter(|atom| *atom != Atom::Stamp);
                let is_reset =
                    cell.is_given_a_number || plan.may_reenter || self.placed(*object).is_none();
                resets.extend(is_reset.then(|| clock::magnitude(&constants).unwrap_or(i64::MAX)));
            }
        }
        let demands = notes.demands.iter().filter(|demand| marks.matters[demand.0 as usize]);
        let bounded = clock::clock(demands.map(|demand| demand.1), resets.into_iter().max());
        plan.clock =
            bounded.filter(|_| !self.matters(Place::ExactTime, marks)).unwrap_or(Clock::EXACT);
        if plan.clock == Clock::EXACT {
            for part in &mut plan.parts {
                part.keys.iter_mut().for_each(|key| key.is_stamp = false);
                part.locals
                    .values_mut()
                    .for_each(|locals| locals.retain(|local| local.1 != Local::Stamp));
            }
        }
    }
}

/// The conditions that might keep waking each other.
fn restless(needs: &Graph, conditions: &[(Node, bool)]) -> Vec<Node> {
    if conditions.is_empty() {
        return vec![];
    }
    let leaders = needs.cycles();
    let mut rings: FxHashMap<Node, FxHashSet<Node>> = FxHashMap::default();
    for &(node, _) in conditions {
        leaders[node as usize]
            .into_iter()
            .for_each(|leader| _ = rings.entry(leader).or_default().insert(node));
    }
    let is_restless = |&&(node, wakes_itself): &&(Node, bool)| {
        leaders[node as usize].is_some_and(|leader| wakes_itself || rings[&leader].len() > 1)
    };
    conditions.iter().filter(is_restless).map(|condition| condition.0).collect()
}
