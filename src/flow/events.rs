//! Fires, outputs, wires, and the coming and going of entities.

use super::Object;
use super::analysis::{Analysis, Job, Val};
use super::dependence::{NOTHING, Pace, Resource};
use super::places::{Aspect, Pin, Place, Port, Signal, subjects};
use super::sites::Effect;
use super::value_set::{Atom, ValueSet};
use crate::check::tree::{Expr, ExprKind, Fire, Wire};
use crate::digraph::Node;
use crate::program::{FnId, FnKind, InputId, KeyId, OutputId, ReactionId, StateId};
use crate::value::{ClassId, TypeId};

/// A fire on its way out.
struct Sending<'s> {
    target: &'s Val,
    target_type: TypeId,
    input: InputId,
    delay: &'s Val,
    /// Who can cancel it.
    sender: Object,
}

impl<'a> Analysis<'a> {
    pub fn fire(&mut self, code: &'a Expr, fire: &'a Fire) {
        let (target, args) = (self.value(&fire.target), self.values(&fire.args));
        let delay = self.delay_or_none(fire.delay.as_ref());
        let mut roles = self.walk.roles();
        if let Some(by) = &fire.activator {
            let by = self.value(by);
            roles.activator = self.blend(TypeId::ENTITY, &[by]);
        }
        let roles = if fire.relayed {
            roles.passed_to(target.clone())
        } else {
            roles.sent_to(target.clone())
        };
        let (target_type, input, sender) = (fire.target.ty, fire.input, self.walk.frame().this);
        let sending = Sending { target: &target, target_type, input, delay: &delay, sender };
        self.deliver(code, &sending, Signal { args, ..self.walk.signal(roles) });
    }

    fn delay_or_none(&mut self, delay: Option<&'a Expr>) -> Val {
        delay.map_or(Val::fixed(Atom::Int(0)), |delay| self.delay(delay, |ticks| ticks >= 0.0))
    }

    /// Gives a node that depends on the entries of all whom it may reach.
    fn deliver(&mut self, code: &'a Expr, sending: &Sending, mut signal: Signal) -> Node {
        let Sending { target, target_type, input, delay, sender } = *sending;
        let is_delayed = !delay.values.is_always(|ticks| ticks == 0.0);
        let mut flow = self.join(signal.flow, delay.node);
        if is_delayed {
            let cancel = self.node(sender.at(Aspect::Cancel));
            flow = self.fresh(flow);
            self.need(flow, cancel);
            self.takes_time(flow);
            signal.cause = signal.cause.filter(|_| !delay.values.is_always(|ticks| ticks > 0.0));
            // An argument that is left out arrives as zero.
            for (arg, ty) in signal.args.iter().zip(self.params(self.schema.inputs[input].params)) {
                if !arg.values.admits_zero(self.sort(ty)) {
                    self.need(flow, arg.node);
                }
            }
        }
        let found = self.receivers(target, target_type, &signal.roles.activator.clone());
        self.aimed_site(code, Effect::Fire(input), &target.values, subjects(&found), &delay.values);
        let (mut entries, pace) = (NOTHING, signal.pace);
        for &(object, node) in &found {
            signal.flow = self.join(flow, node);
            // A name may be shared by all the entities of a spawned class.
            let is_by_name = self.schema.types.target_class(target_type).is_some();
            signal.pace = if is_by_name { pace.times(self.instances(object)) } else { pace };
            let entry = self.send(object, Port::Input(input), &signal);
            entries = self.join(entries, entry);
        }
        let is_aimed = !found.is_empty() || target.values.has_text();
        if is_delayed && is_aimed {
            self.backlog(Resource::Fires, pace, delay.values.size.limit(), entries);
        }
        entries
    }

    pub fn emit(&mut self, code: &'a Expr, source: &'a Expr, output: OutputId, args: &'a [Expr]) {
        let (source, args) = (self.present(source), self.values(args));
        self.site(code, Effect::Emit(output), &source.values);
        let flow = self.flow_and(source.node);
        for &object in source.values.objects() {
            let signal = self.walk.signal(self.walk.roles().emitted_by(Val::fixed(object)));
            self.send(object, Port::Output(output), &Signal { flow, args: args.clone(), ..signal });
        }
    }

    /// Those to whom a site is done, each with the flow for it.
    fn targets(&mut self, code: &'a Expr, effect: Effect, target: &'a Expr) -> Vec<(Object, Node)> {
        let (value, activator) = (self.value(target), self.walk.activator.clone());
        let found = self.receivers(&value, target.ty, &activator);
        self.aimed_site(code, effect, &value.values, subjects(&found), &ValueSet::default());
        found.into_iter().map(|(object, node)| (object, self.flow_and(node))).collect()
    }

    pub fn listen(&mut self, code: &'a Expr, source: &'a Expr, reaction: ReactionId) {
        let (reaction, this) = (&self.schema.reactions[reaction], self.walk.frame().this);
        let (output, function) = (reaction.output, reaction.function);
        let is_own = matches!(source.bare().kind, ExprKind::This);
        for (source, attached) in self.targets(code, Effect::Listen(output, function), source) {
            let params = self.schema.outputs[output].params;
            let mut signal = self.received(source, Port::Output(output), params, attached);
            signal.roles = signal.roles.passed_to(Val::fixed(this));
            signal.pace = signal.pace.times(if is_own { 1.0 } else { self.instances(this) });
            self.send(this, Port::Function(function), &signal);
        }
    }

    pub fn wire(&mut self, code: &'a Expr, wire: &'a Wire) {
        let sources = self.targets(code, Effect::Wire(wire.output), &wire.source);
        let (target, delay) = (self.value(&wire.target), self.delay_or_none(wire.delay.as_ref()));
        let times = wire.times.as_ref().map_or(NOTHING, |times| self.value(times).node);
        let mut kept = vec![target, delay];
        for &local in wire.closure.iter().flat_map(|closure| &closure.1) {
            let value = self.local(local);
            kept.push(self.untimed(value));
        }
        let (maker, params) = (self.walk.frame().this, self.schema.outputs[wire.output].params);
        let made = self.blend(TypeId::BOOL, &kept).node;
        for (source, attached) in sources {
            let [unwired, cancelled] =
                [Aspect::Unwire(wire.output), Aspect::Cancel].map(|end| self.node(source.at(end)));
            let attached = self.join_all([attached, made, times, unwired, cancelled]);
            let mut signal = self.received(source, Port::Output(wire.output), params, attached);
            signal.pace = signal.pace.times(self.walk.pace.times);
            let effect = if let Some((function, _)) = wire.closure {
                signal.roles = signal.roles.passed_to(Val::fixed(maker));
                signal.args.extend(kept.iter().cloned());
                self.send(maker, Port::Function(function), &signal);
                self.node(maker.at(Aspect::Handler(function, Pin::Entry)))
            } else {
                signal.roles = signal.roles.passed_to(kept[0].clone());
                signal.args.clear();
                let (target, delay, input) = (&kept[0], &kept[1], wire.input);
                let sending =
                    Sending { target, target_type: wire.target.ty, input, delay, sender: source };
                self.deliver(code, &sending, signal)
            };
            self.backlog(Resource::Wires, self.walk.pace, f64::INFINITY, effect);
        }
    }

    pub fn unwire(&mut self, code: &'a Expr, source: &'a Expr, output: OutputId, target: &'a Expr) {
        let sources = self.targets(code, Effect::Unwire(output), source);
        let target = self.value(target);
        for (source, flow) in sources {
            let cause = self.join(flow, target.node);
            self.mark(source.at(Aspect::Unwire(output)), cause);
        }
    }

    pub fn remove(&mut self, code: &'a Expr, target: &'a Expr) {
        let mut pending = self.targets(code, Effect::Remove, target);
        while let Some((object, flow)) = pending.pop() {
            let parts = self.parts_of(object);
            if !parts.is_empty() {
                self.site(code, Effect::Remove, &subjects(&parts).into());
            }
            pending.extend(parts);
            if object == Object::WORLD {
                self.fault(flow);
                continue;
            }
            self.mark(object.at(Aspect::Exists), flow);
            let signal = self.walk.signal(self.walk.roles().emitted_by(Val::fixed(object)));
            let signal = Signal { flow, ..signal };
            self.send(object, Port::Output(OutputId::ON_EXIT), &signal);
            self.send(object, Port::Output(OutputId::ON_REMOVE), &signal);
        }
        let (walk, handler) = (&self.walk, &self.schema.functions[self.walk.handler]);
        let is_sure = walk.conditions + walk.loops == 0
            && handler.kind == FnKind::Reaction(OutputId::ON_SPAWN)
            && matches!(target.bare().kind, ExprKind::This);
        if is_sure && let (object, Some(ticks)) = (walk.object, walk.elapsed) {
            self.note(|notes| _ = notes.lifetimes.insert(object, ticks));
        }
    }

    pub fn goto(&mut self, code: &'a Expr, state: StateId) {
        let (run, schema) = (self.walk.run(), self.schema);
        let signal = self.walk.signal(self.walk.roles().passed_to(self.walk.this()));
        self.site(code, Effect::Goto(state), &run.this.into());
        self.mark(run.this.at(Aspect::State), signal.flow);
        self.send(run.this, Port::Output(OutputId::ON_EXIT), &signal);
        let recalled = self.code.recalled(run.this, state);
        self.use_history(run.this, &recalled);
        for entered in schema
            .enclosing(self.code.leaf(run.this, Some(state)))
            .filter(|it| !recalled.contains(it))
            .chain(recalled.iter().copied())
        {
            // A state around both ends is entered only if it had not been, or was being left.
            if self.code.stays_in(entered, schema.functions[run.function].state, state) {
                let rarely = Signal { cause: None, pace: Pace::default(), ..signal.clone() };
                self.send(run.this, Port::Enter(entered), &rarely);
            } else {
                self.send(run.this, Port::Enter(entered), &signal);
            }
        }
    }

    /// A memory follows the state, but decides it only if a `goto` may recall one of its states.
    fn use_history(&mut self, object: Object, recalled: &[StateId]) {
        let schema = self.schema;
        for (history, key) in schema.histories(self.code.class_of(object)) {
            let (memory, state) =
                (object.at(Aspect::Key(schema.keys[key].home)), object.at(Aspect::State));
            let node = self.node(state);
            self.mark(memory, node);
            if recalled.iter().any(|&inner| schema.states[inner].parent == Some(history)) {
                let memory = self.node(memory);
                self.mark(state, memory);
            }
        }
    }

    pub fn spawn(&mut self, code: &'a Expr, class: ClassId, keys: &'a [(KeyId, Expr)]) -> Val {
        let object = self.code.spawned(class);
        let new = Val::fixed(object);
        for (key, expr) in keys {
            let (value, home) = (self.stored(expr), self.schema.keys[*key].home);
            self.write_site(expr, home, &new.values, &value);
            self.write_key(object, home, &value, true);
        }
        self.site(code, Effect::Spawn, &new.values);
        let exists = self.node(object.at(Aspect::Exists));
        self.need(exists, self.walk.flow);
        self.backlog(Resource::Entities(object), self.walk.pace, f64::INFINITY, exists);
        self.add_spawned(object);
        let signal = self.walk.signal(self.walk.roles().sent_to(new.clone()));
        self.start(object, &self.schema.classes[class].setup, &signal);
        self.spawn_parts(code, object, &signal);
        Val { node: self.walk.flow, ..new }
    }

    pub fn add_spawned(&mut self, object: Object) {
        if self.walk.dead_since.is_none() {
            self.write(Place::Spawned, &Val::fixed(object));
            self.write(Place::Renamed, &Val::fixed(object));
            self.schedule(Job::Exist(object));
        }
    }

    pub fn start(&mut self, object: Object, setup: &[FnId], signal: &Signal) {
        for &step in setup {
            self.send(object, Port::Function(step), signal);
        }
        self.send(object, Port::Output(OutputId::ON_SPAWN), signal);
        for state in self.schema.enclosing(self.code.leaf(object, None)) {
            self.send(object, Port::Enter(state), signal);
        }
    }
}
