//! Calls of functions, of `super` and of the host.

use super::Object;
use super::analysis::{Analysis, Val};
use super::bound::Bound;
use super::control::{Frame, JumpScope};
use super::dependence::{MAX_INSTANCES, NOTHING};
use super::places::{Aspect, Pin, Port, Signal};
use super::sites::{Effect, Run};
use super::value_set::{Sort, ValueSet};
use crate::check::tree::{Expr, ExprKind};
use crate::digraph::Node;
use crate::program::{Candidate, FnId, FnKind, HostId, InputId};
use crate::value::TypeId;

/// Calls this deep are still read anew for each caller.
const INLINE_DEPTH: usize = 8;
/// In a real play, no number that a game or a player passes in is larger.
const LARGEST_FROM_OUTSIDE: f64 = 1e7;

impl<'a> Analysis<'a> {
    /// Reads a function's code as part of the running job.
    pub fn inline(&mut self, this: Object, function: FnId, args: &[Val]) -> Val {
        let body = &self.code.bodies[function.index()];
        self.is_read[function.index()] = true;
        let waits = |expr: &Expr| {
            use ExprKind::{Super, Wait, WaitUntil};
            matches!(expr.kind, Wait(_) | WaitUntil { .. } | Super { .. })
        };
        let may_wait = !self.wants_sites()
            && self.schema.functions[function].kind != FnKind::Plain
            && body.code.contains(waits);
        let locals = vec![None; body.locals.len()];
        self.walk.frames.push(Frame { function, this, locals, may_wait, result: Val::default() });
        for (index, arg) in args.iter().enumerate() {
            self.bind(index.into(), arg.clone(), false);
        }
        let before = (self.walk.is_live, self.walk.is_instant, self.walk.pace);
        let had_left = self.walk.may_have_left;
        self.scope(Some(JumpScope::Function), |this| this.value(&body.code));
        // A `fn` cannot wait, and its `return` leads back here.
        if self.schema.functions[function].kind == FnKind::Plain {
            self.walk.may_have_left = had_left;
        }
        (self.walk.is_live, self.walk.is_instant, self.walk.pace) = before;
        self.walk.frames.pop().map(|frame| frame.result).unwrap_or_default()
    }

    fn inline_call(&mut self, code: &'a Expr, callee: Run, args: &[Val]) -> Val {
        self.walk.calls.push((code, callee));
        let result = self.inline(callee.this, callee.function, args);
        self.walk.calls.pop();
        result
    }

    fn call(&mut self, code: &'a Expr, this: Object, function: FnId, args: &[Val]) -> Val {
        let (callee, frames) = (&self.schema.functions[function], &self.walk.frames);
        let is_recursive = frames.iter().any(|frame| frame.function == function);
        // Such a function does the same whoever calls it.
        let is_alike = this == Object::WORLD && args.is_empty() && callee.result == TypeId::VOID;
        let is_too_much = frames.len() >= INLINE_DEPTH || self.budget <= 0;
        if !is_recursive && !is_alike && !is_too_much {
            return self.inline_call(code, Run { this, function }, args);
        }
        self.site(code, Effect::Call(function), &this.into());
        let port = Port::Function(function);
        let roles = self.walk.roles().passed_to(Val::fixed(this));
        self.send(this, port, &Signal { args: args.to_vec(), ..self.walk.signal(roles) });
        if !self.is_in_scope(None) {
            let escape = self.node(this.port(port, Pin::Escape));
            self.cut_short(escape);
        }
        self.read(this.port(port, Pin::Result))
    }

    /// `callee` gives the function that an entity runs.
    pub fn call_on(
        &mut self,
        code: &'a Expr,
        receiver: &'a Expr,
        args: &'a [Expr],
        callee: impl Fn(Object) -> Option<FnId>,
    ) -> Val {
        let (receiver, args) = (self.present(receiver), self.values(args));
        let mut result = Val { node: receiver.node, values: ValueSet::default() };
        for &object in receiver.values.objects() {
            let Some(function) = callee(object) else { continue };
            let call = |this: &mut Self| this.call(code, object, function, &args);
            let value =
                self.read_unguarded(receiver.node, receiver.values.objects().len() > 1, call);
            result = self.either(result, &value);
        }
        result
    }

    /// A game may give any result. A search tries those that are listed, and the default body.
    pub fn call_host(&mut self, code: &'a Expr, id: HostId, args: &'a [Expr]) -> Val {
        let (host, args) = (&self.schema.hosts[id], self.values(args));
        let mut answer = Val::default();
        if host.result != TypeId::VOID {
            let asked = self.blend(TypeId::BOOL, &args).node;
            let (asked, this) = (self.flow_and(asked), self.walk.frame().this);
            answer.node = self.node(this.at(Aspect::Answer(id, code.span)));
            self.need(answer.node, asked);
            self.takes_time(answer.node);
            let given = match &host.results {
                Some(results) => self.candidates(&results.values, host.result),
                None => self.any_value(host.result),
            };
            self.need(answer.node, given.node);
            answer.values = given.values;
        }
        let Some(default) = host.default else { return answer };
        let value = self.read_unguarded(answer.node, true, |this| {
            this.call(code, Object::WORLD, default, &args)
        });
        // What the default body gives depends on its running, and so on the answer.
        Val { values: answer.values.or(&value.values), ..value }
    }

    pub fn candidates(&mut self, candidates: &[Candidate], ty: TypeId) -> Val {
        let mut all = Val::default();
        for candidate in candidates {
            let one = match *candidate {
                Candidate::Value(ref value) => {
                    Val::fixed(ValueSet::constant(&self.schema.types, ty, value))
                }
                Candidate::Each(class) => {
                    let values = self.members(class);
                    Val { node: self.presence(&values), values }
                }
                Candidate::Entity(placed) => {
                    let object = Object::from(placed);
                    let node = self.node(object.at(Aspect::Exists));
                    let entity = Val { node, values: ValueSet::from(object).or_none() };
                    if self.sort(ty) == Sort::Text { self.name_of(&entity) } else { entity }
                }
            };
            all = self.either(all, &one);
        }
        all
    }

    /// Any that could come from outside the level.
    pub fn any_value(&mut self, ty: TypeId) -> Val {
        let mut any = ValueSet::number(Bound::of(LARGEST_FROM_OUTSIDE));
        // One name from outside would put every entity within reach of every site.
        if !self.wants_sites() && self.sort(ty) != Sort::Number {
            any.absorb(&ValueSet::any_text(Bound::of(MAX_INSTANCES)));
            if self.schema.types.holds_entities(ty) {
                any.absorb(&self.any_entity());
            }
        }
        self.assemble(ty, &[Val::fixed(any)])
    }

    pub fn call_super(&mut self, code: &'a Expr, input: InputId, args: &'a [Expr]) {
        let (args, run) = (self.values(args), self.walk.run());
        let (next, state) = self.dispatch(run.this, input, Some(run.function));
        for &function in &next {
            self.read_unguarded(state, next.len() > 1, |analysis| {
                analysis.inline_call(code, Run { function, ..run }, &args)
            });
        }
    }

    /// The handlers that may take an input, or that may come `after` one, and what decides which.
    pub fn dispatch(
        &mut self,
        object: Object,
        input: InputId,
        after: Option<FnId>,
    ) -> (Vec<FnId>, Node) {
        let (schema, class) = (self.schema, self.code.class_of(object));
        let mut winners = vec![];
        for state in schema.classes[class].states.iter().copied().map(Some).chain([None]) {
            let mut handlers = schema.handlers(class, state, input).map(|handler| handler.function);
            if after.is_none_or(|running| handlers.any(|found| found == running)) {
                winners.push(handlers.next());
            }
        }
        winners.sort_unstable();
        winners.dedup();
        let node = if winners.len() > 1 { self.node(object.at(Aspect::State)) } else { NOTHING };
        (winners.into_iter().flatten().collect(), node)
    }
}
