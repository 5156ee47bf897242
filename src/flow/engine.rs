//! What happens to an entity without any code asking for it: the load, ticks, space and the player.

use super::Object;
use super::analysis::{Analysis, Job, Val};
use super::control::JumpScope;
use super::dependence::{NOTHING, Offer, Pace, Resource};
use super::places::{Aspect, Pin, Place, Port, Signal};
use super::set::Set;
use super::value_set::{Atom, ValueSet};
use crate::digraph::Node;
use crate::program::{Action, Builtin, FnId, Home, InputId, OutputId, Roles};
use crate::value::TypeId;

impl Analysis<'_> {
    /// The functions that may run when something goes through a port.
    pub fn behind(&mut self, object: Object, port: Port) -> Vec<FnId> {
        let (output, state) = match port {
            Port::Function(function) => return vec![function],
            Port::Input(input) => return self.dispatch(object, input, None).0,
            Port::Output(output) => (output, None),
            Port::Enter(state) => (OutputId::ON_ENTER, Some(state)),
        };
        let schema = self.schema;
        let own =
            schema.own_reactions(self.code.class_of(object)).filter(|found| found.output == output);
        let is_its =
            |&function: &FnId| state.is_none() || schema.functions[function].state == state;
        own.map(|reaction| reaction.function).filter(is_its).collect()
    }

    pub fn run(&mut self, object: Object, function: FnId, port: Port) {
        if port == Port::Output(OutputId::ON_SPAWN) && self.replay_load(object, function) {
            return;
        }
        let code = &self.schema.functions[function];
        let state = if code.state.is_some() {
            self.node(object.at(Aspect::State))
        } else if let Port::Input(input) = port {
            self.dispatch(object, input, None).1
        } else {
            NOTHING
        };
        let signal = self.received(object, port, code.params, state);
        let mut own = |pin, needed| {
            let node = self.node(object.at(Aspect::Handler(function, pin)));
            self.need(node, needed);
            node
        };
        let ground = own(Pin::Entry, signal.flow);
        // A role that is left out comes back as `none`.
        let roles = [(Pin::Caller, signal.roles.caller), (Pin::Activator, signal.roles.activator)];
        let [caller, activator] = roles
            .map(|(pin, role)| Val { node: own(pin, role.node), values: role.values.or_none() });
        let walk = &mut self.walk;
        walk.entry = signal.pace.after;
        walk.flow = ground;
        (walk.caller, walk.activator) = (caller, activator);
        walk.handler = function;
        walk.pace = signal.pace;
        if self.is_in_scope(Some(code.span)) {
            self.note(|notes| notes.handlers.push(signal.pace.after));
        }
        let result = self.listing_accesses(object, function, &signal.args);
        if code.result != TypeId::VOID {
            self.write(object.port(port, Pin::Result), &result);
        }
    }

    /// Reads a function, and notes which cells it uses.
    fn listing_accesses(&mut self, object: Object, function: FnId, args: &[Val]) -> Val {
        let earlier =
            self.notes.as_mut().and_then(|notes| notes.accesses.remove(&(object, function)));
        self.walk.accesses = earlier.unwrap_or_default();
        let result = self.inline(object, function, args);
        let mut accesses = std::mem::take(&mut self.walk.accesses);
        for cells in [&mut accesses.used, &mut accesses.written] {
            cells.sort_unstable();
            cells.dedup();
        }
        self.note(|notes| _ = notes.accesses.insert((object, function), accesses));
        result
    }

    pub fn exist(&mut self, object: Object) {
        let exists = self.node(object.at(Aspect::Exists));
        self.load(object, exists);
        let paused = self.node(object.at(Aspect::Key(Home::Builtin(Builtin::Paused))));
        let (roles, pace) = (Roles::alone(Val::fixed(object)), self.each_tick(object));
        let signal = Signal { flow: paused, roles, pace, ..Signal::default() };
        let entry = self.send(object, Port::Output(OutputId::ON_TICK), &signal);
        self.takes_time(entry);
        self.follow_parent(object);
        self.take_up_space(object);
        for handler in self.schema.all_handlers(self.code.class_of(object)) {
            if handler.action.is_some() {
                self.schedule(Job::Offer(object, handler.input));
            }
            if self.wants_sites() || self.open.contains(&object) {
                let params = self.schema.inputs[handler.input].params;
                self.open_to_all(object, Port::Input(handler.input), params);
            }
        }
    }

    /// As a game or the prompt would go through a port.
    pub fn open_to_all(&mut self, object: Object, port: Port, params: TypeId) {
        let args = Vec::from_iter(self.params(params).map(|ty| self.any_value(ty)));
        let roles = self.player_roles(object);
        self.send(object, port, &Signal { roles, args, ..Signal::default() });
    }

    fn load(&mut self, object: Object, exists: Node) {
        let (schema, reenter, ids) =
            (self.schema, self.node(Place::Reenter), self.node(Place::Ids));
        self.need(exists, reenter);
        let placed = self.code.placed(object);
        if placed.is_none_or(|placed| placed.condition.is_some()) {
            self.need(ids, exists);
        }
        let Some(placed) = placed else { return };
        // The load itself runs the first values and the entities' `if`s.
        let loading = Roles::alone(Val::fixed(Object::WORLD));
        if let Some(owner) = placed.owner {
            self.load_part(object, owner.into());
        } else if let Some(condition) = placed.condition {
            self.walk.flow = exists;
            self.walk.set_roles(loading.clone());
            let holds = self.inline(Object::WORLD, condition, &[]);
            self.mark(object.at(Aspect::Exists), holds.node);
        }
        if let Some(row) = schema.row(placed.class).filter(|_| placed.owner.is_none()) {
            // The list has its members from the start, and this has a snapshot keep it.
            let list = Object::WORLD.at(Aspect::Key(schema.keys[row.list].home));
            self.write(list, &Val::default());
        }
        let early = if object == Object::WORLD { &schema.early_setup[..] } else { &[] };
        let roles = loading.passed_to(Val::fixed(object));
        let signal = Signal { flow: exists, roles, ..Signal::default() };
        for &step in early.iter().chain(&placed.setup) {
            self.send(object, Port::Function(step), &signal);
        }
        let signal = Signal { roles: Roles::alone(Val::fixed(object)), ..signal };
        self.start(object, &[], &signal);
        if object == Object::WORLD {
            self.enter_levels(exists, &signal);
        }
    }

    /// A load puts `world` in the state of the current level, which decides what code it has.
    fn enter_levels(&mut self, exists: Node, signal: &Signal) {
        let (schema, world) = (self.schema, Object::WORLD);
        let Some(campaign) = &schema.campaign else { return };
        let level = self.node(world.at(Aspect::Key(schema.keys[campaign.flag].home)));
        self.mark(world.at(Aspect::State), level);
        let state = self.node(world.at(Aspect::State));
        self.need(exists, state);
        for &level in &campaign.states {
            for state in schema.enclosing(self.code.leaf(world, Some(level))) {
                self.send(world, Port::Enter(state), signal);
            }
        }
    }

    /// A child's origin is its parent's plus its offset, whichever of the two is set.
    fn follow_parent(&mut self, child: Object) {
        let parents = self.builtin(child, Builtin::Parent);
        let [origin, offset, parent] =
            [Home::ORIGIN, Home::Builtin(Builtin::Offset), Home::Builtin(Builtin::Parent)]
                .map(Aspect::Key);
        let ancestors = self.aspect_of_all(&parents.values, parent);
        self.need(parents.node, ancestors);
        for &parent in parents.values.objects() {
            let base = self.read(parent.at(origin));
            for (key, other) in [(origin, offset), (offset, origin)] {
                let other = self.read(child.at(other));
                let node = self.join_all([parents.node, base.node, other.node]);
                let size = base.values.size.plus(other.values.size);
                if size.may_reach(f64::MAX) {
                    self.seed(node);
                }
                self.write(child.at(key), &Val { node, values: ValueSet::default().sized(size) });
            }
        }
    }

    /// What decides where it is, and as what.
    fn placement(&mut self, object: Object) -> Node {
        let [shape, origin] = [Home::Builtin(Builtin::Shape), Home::ORIGIN]
            .map(|home| self.node(object.at(Aspect::Key(home))));
        self.join(shape, origin)
    }

    fn take_up_space(&mut self, object: Object) {
        if !self.builtin(object, Builtin::Shape).values.has(&Atom::AnyNumber) {
            return;
        }
        let [trigger, solid] =
            [Builtin::Trigger, Builtin::Solid].map(|key| self.builtin(object, key));
        let placement = self.placement(object);
        if solid.values.may_be(true) {
            let node = self.join(placement, solid.node);
            self.write(Place::Solids, &Val { node, values: object.into() });
        }
        let ignores = self.node(Place::Ignores);
        let node = self.join_all([placement, trigger.node, ignores]);
        for are_triggers in [false, true].into_iter().filter(|&side| trigger.values.may_be(side)) {
            self.write(Place::Bodies { are_triggers }, &Val { node, values: object.into() });
        }
        // By its turn most shapes are known, so that all triggers share one set of bodies.
        self.schedule(Job::Overlap(object));
    }

    pub fn overlap(&mut self, object: Object) {
        let (trigger, placement) = (self.builtin(object, Builtin::Trigger), self.placement(object));
        for is_trigger in [false, true].into_iter().filter(|&side| trigger.values.may_be(side)) {
            let other = self.read(Place::Bodies { are_triggers: !is_trigger });
            let Some(&last) = other.values.objects().last() else { continue };
            let others = other.values.objects().len() as f64 - 1.0 + self.instances(last);
            let signal = Signal {
                // One that may change sides is among the others too.
                flow: self.join(placement, other.node),
                roles: Roles::overlapping(Val::fixed(object), other.clone()),
                args: vec![other],
                cause: None,
                pace: self.each_tick(object).times(others),
            };
            let entries = OutputId::ON_TRIGGERS
                .map(|output| self.send(object, Port::Output(output), &signal));
            for entry in entries {
                self.takes_time(entry);
            }
            if is_trigger {
                self.backlog(Resource::Contacts, signal.pace, 0.0, entries[0]);
            }
        }
    }

    pub fn offer(&mut self, object: Object, input: InputId) {
        let (schema, class) = (self.schema, self.code.class_of(object));
        for handler in schema.all_handlers(class).filter(|handler| handler.input == input) {
            let Some(action) = &handler.action else { continue };
            let is_in_a_state = schema.functions[handler.function].state.is_some();
            let state = if is_in_a_state { self.node(object.at(Aspect::State)) } else { NOTHING };
            let exists = self.node(object.at(Aspect::Exists));
            let ground = self.fresh(exists);
            self.need(ground, state);
            self.walk.flow = ground;
            self.walk.handler = handler.function;
            self.walk.pace = Pace::default().repeated();
            let (guard, _) =
                self.scope(Some(JumpScope::Handler), |this| this.perform(object, input, action));
            self.note(|notes| notes.actions.push(Offer { object, input, effects: ground, guard }));
        }
    }

    /// Gives the guard's node.
    fn perform(&mut self, object: Object, input: InputId, action: &Action) -> Node {
        let mut args = vec![];
        for (index, ty) in self.params(self.schema.inputs[input].params).enumerate() {
            let arg = match &action.choices {
                Some(choices) => self.candidates(&choices[index].values, ty),
                None => self.any_value(ty),
            };
            // An entity can be chosen only while it exists.
            self.narrow(arg.node);
            args.push(arg);
        }
        let roles = self.player_roles(object);
        self.walk.set_roles(roles.clone());
        let guard = action.guard.map(|guard| self.listing_accesses(object, guard, &args));
        let guard = guard.unwrap_or_default();
        if guard.values.may_be(true) {
            self.narrow(guard.node);
            self.send(object, Port::Input(input), &Signal { args, ..self.walk.signal(roles) });
        }
        guard.node
    }

    fn player_roles(&mut self, object: Object) -> Roles<Val> {
        if !self.follows_roles {
            return Roles::default();
        }
        let mut players = Vec::from_iter(self.directory.players.iter().map(|&it| Object::from(it)));
        if players.is_empty() || self.schema.campaign.is_some() {
            players.extend(self.entities_named(&Atom::text(b"player").into()));
        }
        let player = ValueSet::from(Set::from_iter(players));
        let node = self.aspect_of_all(&player, Aspect::Key(Home::Builtin(Builtin::Name)));
        let player = Val { node, values: player.or_none() };
        Roles::acted_on(Val::fixed(object), Val::fixed(Atom::None), player)
    }
}
