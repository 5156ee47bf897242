//! Calls, fires, outputs, wires, and the coming and going of entities.

use super::places::{Aspect, Gate, Pin, Place, Signal};
use super::{Analysis, Atom, Job, Maybe, NOTHING, Node, Object, Val};
use crate::check::tree::{Expr, ExprKind, Fire, Wire};
use crate::program::{FnId, InputId, KeyId, OutputId, ReactionId, StateId};
use crate::value::{ClassId, TypeId};

impl Analysis<'_> {
    pub(super) fn any_call(&mut self, expr: &Expr) -> Val {
        let (schema, this) = (self.schema, self.walk.frame().this);
        let (callees, node, args): (Vec<(Object, FnId)>, _, _) = match &expr.kind {
            ExprKind::Call { receiver, function, args } => {
                let receiver = self.present(receiver);
                (
                    receiver.maybe.objects().map(|object| (object, *function)).collect(),
                    receiver.node,
                    args,
                )
            }
            ExprKind::Method { receiver, method, args } => {
                let receiver = self.present(receiver);
                let callee =
                    |object| Some((object, schema.method(self.class_of(object), *method)?));
                let callees = receiver.maybe.objects().filter_map(callee);
                (callees.collect(), receiver.node, args)
            }
            ExprKind::Host { host, args } => {
                let default = schema.hosts[*host].default;
                self.note(|notes| notes.hosts.extend(default.map(|_| *host)));
                (
                    default.map(|function| (Object::WORLD, function)).into_iter().collect(),
                    NOTHING,
                    args,
                )
            }
            ExprKind::Super { input, args } => return self.call_super(this, *input, args),
            _ => return Val::default(),
        };
        let (args, mut result) = (self.values(args), Val { node, maybe: Maybe::default() });
        for (object, function) in callees {
            let value = self.maybe_run(node, |this| this.call(object, function, &args));
            result = self.either(result, &value);
        }
        result
    }

    fn call_super(&mut self, this: Object, input: InputId, args: &[Expr]) -> Val {
        let (args, running) = (self.values(args), self.walk.frame().function);
        let (next, state) = self.dispatch(this, input, Some(running));
        for function in next {
            self.maybe_run(state, |analysis| analysis.inline(this, function, &args));
        }
        Val::default()
    }

    /// The handlers that may take an input, or that may come `after` one, and what decides which.
    pub(super) fn dispatch(
        &mut self,
        object: Object,
        input: InputId,
        after: Option<FnId>,
    ) -> (Vec<FnId>, Node) {
        let (schema, class) = (self.schema, self.class_of(object));
        let states = schema.classes[class].states.iter().copied().map(Some).chain([None]);
        let mut winners = Vec::from_iter(states.filter_map(|state| {
            let mut handlers = schema.handlers(class, state, input).map(|handler| handler.function);
            after.map_or(Some(FnId::default()), |running| {
                handlers.find(|&found| found == running)
            })?;
            Some(handlers.next())
        }));
        winners.sort_unstable();
        winners.dedup();
        let node = if winners.len() > 1 { self.node(object.at(Aspect::State)) } else { NOTHING };
        (winners.into_iter().flatten().collect(), node)
    }

    /// One in the name of `self`.
    fn own_signal(&self) -> Signal {
        Signal { caller: self.this(), ..self.signal() }
    }

    pub(super) fn fire(&mut self, fire: &Fire) {
        let (target, args) = (self.value(&fire.target), self.values(&fire.args));
        let delay = fire.delay.as_ref().map(|delay| self.delay(delay, |ticks| ticks >= 0.0));
        let by = fire.activator.as_ref().map(|by| self.value(by));
        let mut signal = if fire.relayed { self.signal() } else { self.own_signal() };
        signal.activator = by.map_or(signal.activator, |by| self.blend(TypeId::ENTITY, &[by]));
        signal.args = args;
        if let Some(delay) = delay {
            let sender = self.walk.frame().this;
            self.postpone(&mut signal, &delay, sender, self.schema.inputs[fire.input].params);
        }
        self.deliver(&target, fire.target.ty, fire.input, signal);
    }

    fn postpone(&mut self, signal: &mut Signal, delay: &Val, sender: Object, params: TypeId) {
        if delay.maybe.ints().is_some_and(|ticks| ticks == [0]) {
            return signal.flow = self.join(signal.flow, delay.node);
        }
        let (post, cancel) = (self.fresh(signal.flow), self.node(sender.at(Aspect::Cancel)));
        self.need(post, delay.node);
        self.need(post, cancel);
        self.note(|notes| notes.timed.push(post));
        signal.flow = post;
        signal.cause = signal.cause.filter(|_| !delay.maybe.is_always(|ticks| ticks > 0.0));
        // An argument that is left out arrives as zero.
        for (arg, (_, ty)) in signal.args.iter().zip(self.schema.types.members(params)) {
            if !arg.maybe.admits_zero(self.sort(ty)) {
                self.need(post, arg.node);
            }
        }
    }

    fn deliver(&mut self, target: &Val, ty: TypeId, input: InputId, mut signal: Signal) {
        let flow = signal.flow;
        for (object, node) in self.addressees(target, ty, &signal.activator.clone()) {
            signal.flow = self.join(flow, node);
            self.send(object, Gate::Input(input), &signal);
        }
    }

    pub(super) fn emit(&mut self, source: &Expr, output: OutputId, args: &[Expr]) {
        let (source, args) = (self.present(source), self.values(args));
        let mut signal = Signal { flow: self.flow_and(source.node), args, ..self.signal() };
        for object in source.maybe.objects() {
            signal.caller = Val::fixed(Atom::Object(object));
            self.send(object, Gate::Output(output), &signal);
        }
    }

    fn targets(&mut self, target: &Expr) -> Vec<(Object, Node)> {
        let (value, activator) = (self.value(target), self.walk.activator.clone());
        let found = self.addressees(&value, target.ty, &activator);
        found.into_iter().map(|(object, node)| (object, self.flow_and(node))).collect()
    }

    /// What comes out of a gate. It is heard only if `attached` says so.
    pub(super) fn received(
        &mut self,
        object: Object,
        gate: Gate,
        params: TypeId,
        attached: Node,
    ) -> Signal {
        let entry = self.node(object.port(gate, Pin::Entry));
        let [caller, activator] =
            [Pin::Caller, Pin::Activator].map(|pin| self.read(object.port(gate, pin)));
        let count = self.schema.types.members(params).len();
        let args = (0..count).map(|index| self.read(object.port(gate, Pin::Arg(index)))).collect();
        Signal { flow: self.join(entry, attached), caller, activator, args, cause: Some(entry) }
    }

    pub(super) fn listen(&mut self, source: &Expr, reaction: ReactionId) {
        let (reaction, this) = (&self.schema.reactions[reaction], self.walk.frame().this);
        let params = self.schema.outputs[reaction.output].params;
        for (source, attached) in self.targets(source) {
            let signal = self.received(source, Gate::Output(reaction.output), params, attached);
            self.send(this, Gate::Function(reaction.function), &signal);
        }
    }

    pub(super) fn wire(&mut self, wire: &Wire) {
        let (sources, target) = (self.targets(&wire.source), self.value(&wire.target));
        let delay = wire.delay.as_ref().map(|delay| self.delay(delay, |ticks| ticks >= 0.0));
        let delay = delay.unwrap_or(Val::fixed(Atom::Int(0)));
        let times = wire.times.as_ref().map_or(NOTHING, |times| self.value(times).node);
        let mut kept = vec![target, delay];
        for &local in wire.closure.iter().flat_map(|closure| &closure.1) {
            let binding = self.walk.frame().locals[local.index()].clone().unwrap_or_default();
            kept.push(self.untimed((binding.value, binding.line)));
        }
        let (maker, params) = (self.walk.frame().this, self.schema.outputs[wire.output].params);
        let made = self.blend(TypeId::BOOL, &kept).node;
        for (source, attached) in sources {
            let ends =
                [Aspect::Unwire(wire.output), Aspect::Cancel].map(|end| self.node(source.at(end)));
            let attached =
                self.join_all([self.walk.flow, attached, made, times].into_iter().chain(ends));
            let mut signal = self.received(source, Gate::Output(wire.output), params, attached);
            if let Some((function, _)) = wire.closure {
                signal.args.extend(kept.iter().cloned());
                self.send(maker, Gate::Function(function), &signal);
            } else {
                signal.args.clear();
                self.postpone(&mut signal, &kept[1], source, TypeId::NO_PARAMS);
                self.deliver(&kept[0], wire.target.ty, wire.input, signal);
            }
        }
    }

    pub(super) fn unwire(&mut self, source: &Expr, output: OutputId, target: &Expr) {
        let (sources, target) = (self.targets(source), self.value(target));
        for (source, flow) in sources {
            let cause = self.join(flow, target.node);
            self.mark(source.at(Aspect::Unwire(output)), cause);
        }
    }

    pub(super) fn remove(&mut self, target: &Expr) {
        for (object, flow) in self.targets(target) {
            if object == Object::WORLD {
                self.fault(target.span, flow);
                continue;
            }
            self.mark(object.at(Aspect::Exists), flow);
            let signal = Signal { flow, ..self.own_signal() };
            self.send(object, Gate::Output(OutputId::ON_EXIT), &signal);
            self.send(object, Gate::Output(OutputId::ON_REMOVE), &signal);
        }
    }

    pub(super) fn goto(&mut self, state: StateId) {
        let (this, signal) = (self.walk.frame().this, self.signal());
        self.mark(this.at(Aspect::State), signal.flow);
        self.send(this, Gate::Output(OutputId::ON_EXIT), &signal);
        let written_in = self.schema.functions[self.walk.frame().function].state;
        let (program, schema) = (&self.level.program, self.schema);
        let root = program.layouts[self.class_of(this).index()].root;
        let leaf = program.rows[program.rows[program.state_row(root, state)].leaf].state;
        // A state around both ends is not entered again.
        let is_shared = |outer: StateId| {
            [written_in, schema.states[state].parent]
                .iter()
                .all(|&end| schema.enclosing(end).any(|s| s == outer))
        };
        for entered in schema.enclosing(leaf).filter(|&outer| !is_shared(outer)) {
            self.send(this, Gate::Enter(entered), &signal);
        }
    }

    pub(super) fn spawn(&mut self, class: ClassId, keys: &[(KeyId, Expr)]) -> Val {
        let object = self.spawned(class);
        let new = Val::fixed(Atom::Object(object));
        for (key, expr) in keys {
            let value = self.stored(expr);
            let (value, home) =
                (Val { node: self.flow_and(value.node), ..value }, self.schema.keys[*key].home);
            self.write_key(object, home, &value, true);
        }
        self.depend(object.at(Aspect::Exists), self.walk.flow);
        self.write(Place::Spawned, &new);
        self.write(Place::Renamed, &new);
        self.schedule(Job::Exist(object));
        self.start(object, &self.schema.classes[class].setup, &self.own_signal());
        Val { node: self.walk.flow, ..new }
    }

    pub(super) fn start(&mut self, object: Object, setup: &[FnId], signal: &Signal) {
        setup.iter().for_each(|&step| self.send(object, Gate::Function(step), signal));
        self.send(object, Gate::Output(OutputId::ON_SPAWN), signal);
        let program = &self.level.program;
        let root = program.layouts[self.class_of(object).index()].root;
        for state in self.schema.enclosing(program.rows[program.rows[root].leaf].state) {
            self.send(object, Gate::Enter(state), signal);
        }
    }
}
