//! What happens to an entity without any code asking for it: the load, ticks, space and the player.

use super::control::Reach;
use super::places::{Aspect, Gate, Pin, Place, Signal};
use super::{Analysis, Atom, Maybe, NOTHING, Node, Object, Val};
use crate::program::{Action, Builtin, FnId, Home, InputId, OutputId};
use crate::value::ClassId;

pub const TRIGGER_OUTPUTS: [OutputId; 3] =
    [OutputId::ON_TRIGGER_ENTER, OutputId::ON_TRIGGER_STAY, OutputId::ON_TRIGGER_EXIT];

impl Analysis<'_> {
    /// The functions that may run when something goes through a gate.
    pub(super) fn behind(&mut self, object: Object, gate: Gate) -> Vec<FnId> {
        let (output, state) = match gate {
            Gate::Function(function) => return vec![function],
            Gate::Input(input) => return self.dispatch(object, input, None).0,
            Gate::Output(output) => (output, None),
            Gate::Enter(state) => (OutputId::ON_ENTER, Some(state)),
        };
        let schema = self.schema;
        let own = schema
            .lineage(self.class_of(object))
            .flat_map(|class| &schema.classes[class].reactions);
        let own =
            own.map(|&reaction| &schema.reactions[reaction]).filter(|found| found.output == output);
        let is_its =
            |&function: &FnId| state.is_none() || schema.functions[function].state == state;
        own.map(|reaction| reaction.function).filter(is_its).collect()
    }

    pub(super) fn run(&mut self, object: Object, function: FnId, gate: Gate) {
        let code = &self.schema.functions[function];
        let state = match gate {
            _ if code.state.is_some() => self.node(object.at(Aspect::State)),
            Gate::Input(input) => self.dispatch(object, input, None).1,
            _ => NOTHING,
        };
        let signal = self.received(object, gate, code.params, state);
        let mut own = |pin, needed| {
            let node = self.node(object.at(Aspect::Handler(function, pin)));
            self.need(node, needed);
            node
        };
        let ground = own(Pin::Entry, signal.flow);
        // A role that is left out comes back as `none`.
        let roles = [(Pin::Caller, signal.caller), (Pin::Activator, signal.activator)];
        let [caller, activator] = roles.map(|(pin, role)| Val {
            node: own(pin, role.node),
            maybe: role.maybe.or(&Atom::Nobody.into()),
        });
        let (walk, entry) = (&mut self.walk, signal.cause.unwrap_or(NOTHING));
        (walk.entry, walk.ground, walk.flow) = (entry, ground, ground);
        (walk.caller, walk.activator) = (caller, activator);
        walk.escape = matches!(gate, Gate::Function(_)).then(|| object.port(gate, Pin::Escape));
        if self.counts_faults(code.span) {
            self.note(|notes| notes.handlers.push(entry));
        }
        let result = self.inline(object, function, &signal.args);
        if !result.maybe.is_empty() || result.node != NOTHING {
            self.write(object.port(gate, Pin::Result), &result);
        }
    }

    pub(super) fn exist(&mut self, object: Object) {
        let exists = self.node(object.at(Aspect::Exists));
        self.load(object, exists);
        let paused = self.builtin(object, Builtin::Paused).node;
        let ticks = Gate::Output(OutputId::ON_TICK);
        self.send(object, ticks, &Signal::alone(object, paused));
        self.takes_time(object, ticks);
        self.follow_parent(object);
        self.overlap(object);
        self.offer_actions(object);
    }

    fn takes_time(&mut self, object: Object, gate: Gate) {
        let entry = self.node(object.port(gate, Pin::Entry));
        self.note(|notes| notes.timed.push(entry));
    }

    fn load(&mut self, object: Object, exists: Node) {
        let (schema, reenter, ids) =
            (self.schema, self.node(Place::Reenter), self.node(Place::Ids));
        self.need(exists, reenter);
        let placed = schema.placed.get(object.0 as usize);
        if placed.is_none_or(|placed| placed.condition.is_some()) {
            self.need(ids, exists);
        }
        let Some(placed) = placed else { return };
        if let Some(condition) = placed.condition {
            (self.walk.ground, self.walk.flow) = (exists, exists);
            let holds = self.inline(Object::WORLD, condition, &[]);
            let cause = self.flow_and(holds.node);
            self.mark(object.at(Aspect::Exists), cause);
        }
        let early = if object == Object::WORLD { &schema.early_setup[..] } else { &[] };
        self.start(object, &[early, &placed.setup].concat(), &Signal::alone(object, exists));
    }

    fn follow_parent(&mut self, child: Object) {
        let parents = self.builtin(child, Builtin::Parent);
        if parents.maybe.objects().next().is_none() {
            return;
        }
        let [origin, offset, parent] =
            [Home::ORIGIN, Home::Builtin(Builtin::Offset), Home::Builtin(Builtin::Parent)]
                .map(Aspect::Key);
        let ancestors = self.aspect_of_all(&parents.maybe, parent);
        self.need(parents.node, ancestors);
        let (base, own) = (
            self.aspect_of_all(&parents.maybe, origin),
            [origin, offset].map(|key| self.node(child.at(key))),
        );
        let node = self.join_all([parents.node, base].into_iter().chain(own));
        for key in [origin, offset] {
            self.write(child.at(key), &Val { node, maybe: Maybe::default() });
        }
    }

    fn overlap(&mut self, object: Object) {
        let shape = self.builtin(object, Builtin::Shape);
        if !shape.maybe.has(&Atom::AnyNumber) {
            return;
        }
        let [trigger, solid] =
            [Builtin::Trigger, Builtin::Solid].map(|key| self.builtin(object, key));
        let origin = self.node(object.at(Aspect::Key(Home::ORIGIN)));
        let (placement, itself) =
            (self.join(shape.node, origin), Maybe::from(Atom::Object(object)));
        if solid.maybe.may_be(true) {
            let node = self.join(placement, solid.node);
            self.write(Place::Solids, &Val { node, maybe: itself.clone() });
        }
        let ignores = self.node(Place::Ignores);
        let node = self.join_all([placement, trigger.node, ignores]);
        for are_triggers in [false, true].into_iter().filter(|&side| trigger.maybe.may_be(side)) {
            self.write(Place::Bodies { are_triggers }, &Val { node, maybe: itself.clone() });
            let other = self.read(Place::Bodies { are_triggers: !are_triggers });
            if other.maybe.is_empty() {
                continue;
            }
            let alone = Signal::alone(object, self.join(node, other.node));
            let signal = Signal { activator: other.clone(), args: vec![other], ..alone };
            for gate in TRIGGER_OUTPUTS.map(Gate::Output) {
                self.send(object, gate, &signal);
                self.takes_time(object, gate);
            }
        }
    }

    fn offer_actions(&mut self, object: Object) {
        let (schema, class) = (self.schema, self.class_of(object));
        for handler in schema.all_handlers(class) {
            let Some(action) = &handler.action else { continue };
            let is_in_a_state = schema.functions[handler.function].state.is_some();
            let state = if is_in_a_state { self.node(object.at(Aspect::State)) } else { NOTHING };
            let exists = self.node(object.at(Aspect::Exists));
            let ground = self.fresh(exists);
            self.need(ground, state);
            self.note(|notes| notes.actions.push((object, handler.input, ground)));
            (self.walk.ground, self.walk.flow) = (ground, ground);
            self.scope(Some(Reach::Handler), |this| this.offer(object, handler.input, action));
        }
    }

    fn offer(&mut self, object: Object, input: InputId, action: &Action) {
        let types = &self.schema.types;
        let Some(choices) = action.constants() else {
            // It is never tried. The report says so if it would matter.
            let everyone = Val::fixed(self.members(ClassId::ENTITY).or(&Atom::AnyText.into()));
            let params = types.members(self.schema.inputs[input].params).into_iter();
            let args =
                params.map(|(_, ty)| Val::fixed(everyone.maybe.fitted(self.sort(ty)))).collect();
            return self.perform(object, input, action, args);
        };
        let params = types.members(self.schema.inputs[input].params).into_iter().zip(choices);
        let args = params.map(|((_, ty), values)| {
            let each = values.iter().map(|value| Maybe::constant(types, ty, value));
            Val::fixed(each.fold(Maybe::default(), |all, one| all.or(&one)))
        });
        self.perform(object, input, action, args.collect());
    }

    fn perform(&mut self, object: Object, input: InputId, action: &Action, args: Vec<Val>) {
        (self.walk.caller, self.walk.activator) = (Val::fixed(Atom::Nobody), self.player());
        let guard = action.guard.map(|guard| self.inline(object, guard, &args)).unwrap_or_default();
        if !self.is_focused {
            self.note(|notes| notes.seeds.push(guard.node));
        }
        if guard.maybe.may_be(true) {
            self.narrow(guard.node);
            self.send(object, Gate::Input(input), &Signal { args, ..self.signal() });
        }
    }

    fn player(&mut self) -> Val {
        let placed = self.directory.player.map(|placed| Object(placed.0));
        let named = self.bearers(&Atom::text(b"player").into());
        let maybe: Maybe =
            placed.into_iter().chain(named).map(Atom::Object).chain([Atom::Nobody]).collect();
        Val { node: self.aspect_of_all(&maybe, Aspect::Key(Home::Builtin(Builtin::Name))), maybe }
    }
}
