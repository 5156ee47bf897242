//! All that can hold a value or be depended on, and how it is read and written.

use super::Object;
use super::analysis::{Analysis, Job, Val};
use super::bound::Bound;
use super::dependence::{NOTHING, Pace, Resource, applies};
use super::set::Set;
use super::value_set::{Atom, ValueSet};
use crate::digraph::Node;
use crate::program::{Builtin, FnId, Home, HostId, InputId, OutputId, Roles, StateId};
use crate::syntax::Span;
use crate::value::{ClassId, TypeId};

/// Activators gather along every chain of fires. Past this many, the sites take them for anyone.
const MOST_ACTIVATORS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Of(Object, Aspect),
    /// The spawned classes, and the entities whose names are not fixed.
    Spawned,
    Renamed,
    /// The triggers, or the other shapes.
    Bodies {
        are_triggers: bool,
    },
    Solids,
    Ignores,
    Ids,
    Reenter,
    /// Code that reads `now` uses it. The clock works out how much of that matters.
    Now,
    /// What depends on it depends on the very number of the tick.
    ExactTime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aspect {
    /// It is marked if the entity may be missing.
    Exists,
    State,
    Key(Home),
    /// How many items a key has, or which. It is marked if that can change.
    Extent(Home),
    Cancel,
    Unwire(OutputId),
    Port(Port, Pin),
    /// What one handler uses of its port.
    Handler(FnId, Pin),
    /// The locals that share a name with the one of this number.
    Local(FnId, usize),
    Wait(Span),
    Draw(Span),
    /// The result of a call of a `host fn`.
    Answer(HostId, Span),
}

/// A way into an entity's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Port {
    Input(InputId),
    Output(OutputId),
    Enter(StateId),
    Function(FnId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pin {
    /// It counts as written once anything goes through the port.
    Entry,
    Caller,
    Activator,
    Arg(u16),
    Result,
    /// Whether a fault that is out of scope ends a function, and so the handler that called it.
    Escape,
}

#[derive(Default)]
pub struct Cell {
    pub node: Node,
    pub values: ValueSet,
    pub is_written: bool,
    /// Whether anything but a moment is ever written to it.
    pub is_given_a_number: bool,
    readers: Vec<u32>,
}

impl Object {
    pub fn at(self, aspect: Aspect) -> Place {
        Place::Of(self, aspect)
    }

    pub fn port(self, port: Port, pin: Pin) -> Place {
        self.at(Aspect::Port(port, pin))
    }
}

/// What goes through a port.
#[derive(Clone, Default)]
pub struct Signal {
    /// It decides whether and when.
    pub flow: Node,
    pub roles: Roles<Val>,
    pub args: Vec<Val>,
    /// The entry of the handler that sent it, if no time need have passed since.
    pub cause: Option<Node>,
    pub pace: Pace,
}

impl Analysis<'_> {
    fn cell(&mut self, place: Place) -> usize {
        let index = self.cells.get_index_of(&place).unwrap_or_else(|| {
            let values = if let Place::Of(object, Aspect::Key(home)) = place {
                self.first_value(object, home)
            } else {
                ValueSet::default()
            };
            self.nodes += 1;
            let cell = Cell { node: self.nodes - 1, values, ..Cell::default() };
            self.cells.insert_full(place, cell).0
        });
        self.access(|accesses| accesses.used.push(index));
        index
    }

    pub fn access(&mut self, write: impl FnOnce(&mut super::dependence::Accesses)) {
        if self.notes.is_some() {
            write(&mut self.walk.accesses);
        }
    }

    fn first_value(&self, object: Object, home: Home) -> ValueSet {
        if home == Home::Builtin(Builtin::Id) {
            return ValueSet::number(Bound::of(u32::MAX.into()));
        }
        let id = self.code.key_at(object, home);
        let key = &self.schema.keys[id];
        if key.role.is_link() {
            let row = self.code.placed_id(object).zip(self.schema.row_in(id));
            return row.map(|(owner, row)| self.listed_members(owner, row)).unwrap_or_default();
        }
        ValueSet::constant(&self.schema.types, key.ty, self.code.constant(object, home))
    }

    pub fn node(&mut self, place: Place) -> Node {
        if self.notes.is_none() {
            return NOTHING;
        }
        let cell = self.cell(place);
        self.cells[cell].node
    }

    /// The running job is read again if the value grows.
    pub fn read(&mut self, place: Place) -> Val {
        let index = self.cell(place);
        let cell = &mut self.cells[index];
        if cell.readers.last() != Some(&(self.walk.job as u32)) {
            cell.readers.push(self.walk.job as u32);
        }
        Val { node: cell.node, values: cell.values.clone() }
    }

    #[cfg_attr(test, track_caller)]
    pub fn write(&mut self, place: Place, value: &Val) {
        if applies(0) {
            self.write_cell(place, value);
        }
    }

    fn write_cell(&mut self, place: Place, value: &Val) {
        if self.walk.dead_since.is_some() {
            return;
        }
        // What outlasts a handler can be added to on every tick.
        if value.values.length.degree() > 0 {
            let kept = self.node(place);
            self.seed(kept);
        }
        let (index, mut values) = (self.cell(place), self.measured(&value.values));
        if self.cells[index].values.objects().len() >= self.directory.limit
            && place != Place::Spawned
        {
            values = values.with_objects(Set::Empty).or(&Atom::AnyEntity.into());
        }
        self.access(|accesses| accesses.written.push(index));
        let cell = &mut self.cells[index];
        cell.is_written = true;
        cell.is_given_a_number |= values.atoms() != [Atom::Stamp];
        let keeps_rising = |degree| {
            let (count, reading) = self.rises.entry((index, self.walk.job)).or_default();
            *count +=
                u8::from(std::mem::replace(reading, self.readings_begun) != self.readings_begun);
            super::loops::is_time_to_widen(count, degree)
        };
        if cell.values.store(&values, keeps_rising) {
            for job in cell.readers.drain(..) {
                if !std::mem::replace(&mut self.jobs[job as usize], true) {
                    self.queue.push_back(job as usize);
                }
            }
        }
        let node = cell.node;
        self.need(node, value.node);
    }

    /// Only a proof needs bounds, and they take many readings to settle.
    pub fn measured(&self, values: &ValueSet) -> ValueSet {
        let values = values.clone();
        if self.wants_sites() { values.sized(Bound::ZERO).with_length(Bound::ZERO) } else { values }
    }

    #[cfg_attr(test, track_caller)]
    pub fn mark(&mut self, place: Place, cause: Node) {
        self.write(place, &Val { node: cause, values: ValueSet::number(Bound::ZERO) });
    }

    pub fn is_marked(&mut self, place: Place) -> bool {
        !self.wants_sites() && !self.read(place).values.is_empty()
    }

    pub fn builtin(&mut self, object: Object, key: Builtin) -> Val {
        self.read(object.at(Aspect::Key(Home::Builtin(key))))
    }

    /// Whether they exist.
    pub fn presence(&mut self, objects: &ValueSet) -> Node {
        self.aspect_of_all(objects, Aspect::Exists)
    }

    pub fn aspect_of_all(&mut self, objects: &ValueSet, aspect: Aspect) -> Node {
        let (Some(notes), set) = (&self.notes, &objects.objects) else { return NOTHING };
        let is_large = set.len() > super::value_set::MOST_NUMBERS;
        if is_large && let Some(&(_, known)) = notes.unions.get(&(set.as_ptr(), aspect)) {
            self.access(|accesses| accesses.is_partial = true);
            return known;
        }
        let nodes = Vec::from_iter(set.iter().map(|object| self.node(object.at(aspect))));
        let all = self.join_all(nodes);
        if is_large {
            self.note(|notes| _ = notes.unions.insert((set.as_ptr(), aspect), (set.clone(), all)));
        }
        all
    }

    /// `value` depends on whatever decides that it is stored. A store that `resizes` may change
    /// which items the key has.
    pub fn write_key(&mut self, object: Object, home: Home, value: &Val, resizes: bool) {
        self.write(object.at(Aspect::Key(home)), value);
        if resizes && !self.wants_sites() {
            self.mark(object.at(Aspect::Extent(home)), NOTHING);
        }
        let is_a_name = || value.values.names().is_none_or(|names| !names.is_empty());
        if home == Home::Builtin(Builtin::Name) && is_a_name() {
            self.write(Place::Renamed, &Val::fixed(object));
        }
    }

    /// Goes through a port, and has whatever lies behind it read. Gives the port's entry.
    #[cfg_attr(test, track_caller)]
    pub fn send(&mut self, object: Object, port: Port, signal: &Signal) -> Node {
        if applies(0) { self.pass(object, port, signal) } else { NOTHING }
    }

    fn pass(&mut self, object: Object, port: Port, signal: &Signal) -> Node {
        if self.walk.dead_since.is_some() {
            return NOTHING;
        }
        let entry = self.cell(object.port(port, Pin::Entry));
        if !self.cells[entry].is_written {
            for function in self.behind(object, port) {
                self.schedule(Job::Run(object, function, port));
            }
        }
        self.cells[entry].is_written = true;
        self.access(|accesses| accesses.written.push(entry));
        self.need(self.cells[entry].node, signal.flow);
        if self.follows_roles {
            self.write(object.port(port, Pin::Caller), &signal.roles.caller);
            self.write(object.port(port, Pin::Activator), &signal.roles.activator);
        }
        for (index, arg) in (0..).zip(&signal.args) {
            self.write(object.port(port, Pin::Arg(index)), arg);
        }
        let entry = self.cells[entry].node;
        self.note(|notes| {
            notes.causes.extend(signal.cause.map(|cause| (cause, entry)));
            notes.starts.push((signal.pace, entry));
        });
        self.backlog(Resource::Steps, signal.pace, 0.0, entry);
        entry
    }

    /// What comes out of a port. It is heard only if `attached` says so.
    pub fn received(
        &mut self,
        object: Object,
        port: Port,
        params: TypeId,
        attached: Node,
    ) -> Signal {
        let entry = self.node(object.port(port, Pin::Entry));
        let [caller, mut activator] = [Pin::Caller, Pin::Activator].map(|pin| {
            if self.follows_roles { self.read(object.port(port, pin)) } else { Val::default() }
        });
        if self.wants_sites() && activator.values.objects().len() > MOST_ACTIVATORS {
            activator.values = self.any_entity();
        }
        let pins = (0..).zip(self.params(params)).map(|(index, _)| Pin::Arg(index));
        let args = pins.map(|pin| self.read(object.port(port, pin))).collect();
        Signal {
            flow: self.join(entry, attached),
            roles: Roles { this: Val::fixed(object), caller, activator },
            args,
            cause: Some(entry),
            pace: Pace { after: entry, ..Pace::default() },
        }
    }

    /// Code has asked who its caller or activator is.
    pub fn use_roles(&mut self) {
        self.access(|accesses| accesses.is_partial = true);
        if self.walk.dead_since.is_none() && !std::mem::replace(&mut self.follows_roles, true) {
            for is_queued in self.jobs.values_mut() {
                *is_queued = true;
            }
            self.queue = (0..self.jobs.len()).collect();
        }
    }

    pub fn any_entity(&mut self) -> ValueSet {
        self.members(ClassId::ENTITY).or(&[Atom::AnyEntity, Atom::None].into_iter().collect())
    }

    /// Nothing about an entity can be kept without the entity.
    pub fn tie_to_owners(&mut self) {
        let may_shift = self.schema.placed.iter().any(|placed| placed.condition.is_some());
        let all = Vec::from_iter(self.cells.iter().map(|(place, cell)| (*place, cell.node)));
        for (place, node) in all {
            let Place::Of(object, aspect) = place else { continue };
            let exists = self.node(object.at(Aspect::Exists));
            self.need(node, exists);
            if let Aspect::Port(port, Pin::Arg(_)) = aspect {
                let entry = self.node(object.port(port, Pin::Entry));
                self.need(node, entry);
            }
            let is_id = aspect == Aspect::Key(Home::Builtin(Builtin::Id));
            if is_id && (may_shift || self.code.placed(object).is_none()) {
                let ids = self.node(Place::Ids);
                self.need(node, ids);
            }
        }
    }
}

/// The entities of a list in which each has a node.
pub fn subjects(found: &[(Object, Node)]) -> Set<Object> {
    found.iter().map(|one| one.0).collect()
}
