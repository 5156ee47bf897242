//! All that can hold a value or be depended on, and how it is read and written.

use super::{Analysis, Atom, Job, Maybe, NOTHING, Node, Object, Val};
use crate::program::{Builtin, FnId, Home, InputId, KeyId, OutputId, StateId};
use crate::syntax::Span;
use crate::value::Value;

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
    Port(Gate, Pin),
    /// What one handler uses of its port.
    Handler(FnId, Pin),
    /// The locals that share a name with the one of this number.
    Local(FnId, usize),
    Wait(Span),
    Draw(Span),
}

/// A way into an entity's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    Input(InputId),
    Output(OutputId),
    Enter(StateId),
    Function(FnId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pin {
    /// It is marked once anything goes through the gate.
    Entry,
    Caller,
    Activator,
    Arg(usize),
    Result,
    /// It is marked if a function may end the handler that called it.
    Escape,
}

#[derive(Default)]
pub struct Cell {
    pub node: Node,
    pub maybe: Maybe,
    pub is_written: bool,
    /// Whether anything but a moment is ever written to it.
    pub is_given_a_number: bool,
    readers: Vec<usize>,
}

impl Object {
    pub fn at(self, aspect: Aspect) -> Place {
        Place::Of(self, aspect)
    }

    pub fn port(self, gate: Gate, pin: Pin) -> Place {
        self.at(Aspect::Port(gate, pin))
    }
}

impl Analysis<'_> {
    fn cell(&mut self, place: Place) -> usize {
        self.cells.get_index_of(&place).unwrap_or_else(|| {
            let maybe = match place {
                Place::Of(object, Aspect::Key(home)) => self.first_value(object, home),
                _ => Maybe::default(),
            };
            self.nodes += 1;
            self.cells.insert_full(place, Cell { node: self.nodes - 1, maybe, ..Cell::default() }).0
        })
    }

    pub(super) fn key_at(&self, object: Object, home: Home) -> KeyId {
        let keys = &self.schema.classes[self.class_of(object)].keys;
        keys.iter().copied().find(|&key| self.schema.keys[key].home == home).unwrap_or_default()
    }

    fn first_value(&self, object: Object, home: Home) -> Maybe {
        if home == Home::Builtin(Builtin::Id) {
            return Atom::AnyNumber.into();
        }
        let ty = self.schema.keys[self.key_at(object, home)].ty;
        Maybe::constant(&self.schema.types, ty, self.constant(object, home))
    }

    /// What a key holds before any code has run.
    pub(super) fn constant(&self, object: Object, home: Home) -> &Value {
        let (schema, placed) = (self.schema, self.placed(object));
        let own = placed.into_iter().flat_map(|placed| &placed.constants);
        let mut constants = schema.classes[self.class_of(object)].constants.iter().chain(own);
        let found = constants.rfind(|constant| schema.keys[constant.0].home == home);
        found.map_or(&Value::None, |constant| &constant.1)
    }

    pub(super) fn node(&mut self, place: Place) -> Node {
        let cell = self.cell(place);
        self.cells[cell].node
    }

    /// The running job is read again if the value grows.
    pub(super) fn read(&mut self, place: Place) -> Val {
        let index = self.cell(place);
        let cell = &mut self.cells[index];
        if self.readings.insert((index, self.walk.job)) {
            cell.readers.push(self.walk.job);
        }
        Val { node: cell.node, maybe: cell.maybe.clone() }
    }

    pub(super) fn write(&mut self, place: Place, value: &Val) {
        let index = self.cell(place);
        let cell = &mut self.cells[index];
        cell.is_written = true;
        cell.is_given_a_number |= value.maybe.atoms() != [Atom::Stamp];
        if cell.maybe.absorb(&value.maybe) {
            for &job in &cell.readers {
                if !std::mem::replace(&mut self.jobs[job], true) {
                    self.queue.push_back(job);
                }
            }
        }
        let node = cell.node;
        self.need(node, value.node);
    }

    pub(super) fn mark(&mut self, place: Place, cause: Node) {
        self.write(place, &Val { node: cause, maybe: Atom::AnyNumber.into() });
    }

    pub(super) fn is_marked(&mut self, place: Place) -> bool {
        !self.read(place).maybe.is_empty()
    }

    pub(super) fn depend(&mut self, place: Place, needed: Node) {
        let node = self.node(place);
        self.need(node, needed);
    }

    pub(super) fn builtin(&mut self, object: Object, key: Builtin) -> Val {
        self.read(object.at(Aspect::Key(Home::Builtin(key))))
    }

    /// Whether they exist.
    pub(super) fn presence(&mut self, objects: &Maybe) -> Node {
        self.aspect_of_all(objects, Aspect::Exists)
    }

    pub(super) fn aspect_of_all(&mut self, objects: &Maybe, aspect: Aspect) -> Node {
        if self.notes.is_none() || objects.objects().next().is_none() {
            return NOTHING;
        }
        let all = self.fresh(NOTHING);
        for object in objects.objects() {
            let node = self.node(object.at(aspect));
            self.need(all, node);
        }
        all
    }

    /// `value` depends on whatever decides that it is stored. A store that `resizes` may change
    /// which items the key has.
    pub(super) fn write_key(&mut self, object: Object, home: Home, value: &Val, resizes: bool) {
        self.write(object.at(Aspect::Key(home)), value);
        if resizes {
            self.mark(object.at(Aspect::Extent(home)), NOTHING);
        }
        let is_a_name = || value.maybe.names().is_none_or(|names| !names.is_empty());
        if home == Home::Builtin(Builtin::Name) && is_a_name() {
            self.write(Place::Renamed, &Val::fixed(Atom::Object(object)));
        }
    }

    /// Goes through a gate, and has whatever lies behind it read.
    pub(super) fn send(&mut self, object: Object, gate: Gate, signal: &Signal) {
        let entry = self.cell(object.port(gate, Pin::Entry));
        if !self.cells[entry].is_written {
            for function in self.behind(object, gate) {
                self.schedule(Job::Run(object, function, gate));
            }
        }
        self.mark(object.port(gate, Pin::Entry), signal.flow);
        self.write(object.port(gate, Pin::Caller), &signal.caller);
        self.write(object.port(gate, Pin::Activator), &signal.activator);
        for (index, arg) in signal.args.iter().enumerate() {
            self.write(object.port(gate, Pin::Arg(index)), arg);
        }
        let entry = self.cells[entry].node;
        if let Some(cause) = signal.cause {
            self.note(|notes| notes.causes.push((cause, entry)));
        }
    }
}

/// What goes through a gate.
#[derive(Clone)]
pub struct Signal {
    /// It decides whether and when.
    pub flow: Node,
    pub caller: Val,
    pub activator: Val,
    pub args: Vec<Val>,
    /// The entry of the handler that sent it, if no time need have passed since.
    pub cause: Option<Node>,
}

impl Signal {
    /// For what an entity does of itself.
    pub fn alone(object: Object, flow: Node) -> Self {
        let itself = Val::fixed(Atom::Object(object));
        Self { flow, caller: itself.clone(), activator: itself, args: vec![], cause: None }
    }
}
