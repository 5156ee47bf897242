//! Checks the code of every fn, input, reaction and condition, in the order written.

use tickwire_vm::sort::SharedSort;

use super::{Declarer, Member, about};
use crate::check::attributes::action_choices;
use crate::check::code::{BodyChecker, Frame, Role};
use crate::check::tree::{Body, Expr, ExprKind};
use crate::id;
use crate::program::{Action, FnId, FnKind, OutputId, PlacedId, Reaction, ReactionId};
use crate::syntax::Span;
use crate::syntax::ast::{self, Decl, DeclKind, Response, Trigger};
use crate::value::{ClassId, TypeId};

impl Declarer<'_> {
    pub(super) fn handlers(&mut self) {
        let mut members = std::mem::take(&mut self.outline.unchecked);
        members.shared_sort_by_key(|(member, _)| {
            (self.outline.file_order[member.decl.span.file.index()], member.decl.span.start)
        });
        let mut properties = vec![];
        for (member @ Member { decl, .. }, declared) in members {
            use DeclKind::*;
            match (&decl.kind, declared) {
                (Fn(function), Some(id)) => self.fn_body(id, function),
                (Input(input), Some(id)) => self.input_body(id, input, decl),
                (Reaction { trigger, response }, _) => self.reaction(member, trigger, response),
                (Every { period: head, response } | When { condition: head, response }, _) => {
                    self.repeated(member, head, response)
                }
                (State { timeout: Some(timeout), .. }, _) => self.timeout(member, timeout),
                (Goal { .. } | Invariant { .. }, _) => properties.push(member),
                _ => {}
            }
        }
        self.env.finish_guards();
        for id in (0..self.outline.placed.len()).map(PlacedId::from) {
            if let Some(condition) = self.outline.placed[id.index()].condition {
                let owner = self.env.schema.placed[id].identifier.as_deref().unwrap_or("_");
                let name = format!("{owner}.if");
                self.env.schema.placed[id].condition =
                    Some(self.world_condition(name, condition, condition.span));
            }
        }
        self.part_conditions();
        self.row_conditions();
        self.properties(&properties);
    }

    /// For a function that was declared earlier, with its parameters in scope.
    fn checker_for(&mut self, id: FnId, role: Role, params: &[ast::Param]) -> BodyChecker<'_> {
        let function = &self.env.schema.functions[id];
        let mut frame = Frame::new(function.class, function.state, role, function.name.clone());
        frame.result = function.result;
        let types = self.env.tuple_members(function.params);
        let mut body = BodyChecker::new(self.env, frame);
        body.bind_params(params, &types);
        body
    }

    fn fn_body(&mut self, id: FnId, function: &ast::Function) {
        let Some(block) = &function.body else { return };
        let mut body = self.checker_for(id, Role::Fn, &function.params);
        body.frame.fn_name = Some(function.name.text.clone());
        let code = body.function_block(block, &function.name);
        body.finish_function(id, code);
    }

    fn input_body(&mut self, id: FnId, input: &ast::Input, decl: &Decl) {
        let FnKind::Input(input_id) = self.env.schema.functions[id].kind else { return };
        let mut body = self.checker_for(id, Role::Input(input_id), &input.params);
        let guard = input.guard.as_ref().map(|guard| body.input_guard(guard));
        if input.is_action {
            let guard = guard.clone().map(|guard| action_guard(&mut body, id, guard));
            let types = body.env.tuple_members(body.env.schema.functions[id].params);
            let choices = action_choices(body.env, body.frame.class, &types, &input.params, decl);
            let action = Action { guard, choices };
            let place = body.env.names.handler_places[&id];
            body.env.schema.classes[body.frame.class].handlers[place].action = Some(action);
        }
        let code = body.guarded(guard, |body| body.response(&input.response, false));
        body.finish_function(id, code);
    }

    fn reaction(&mut self, member: Member, trigger: &Trigger, response: &Response) {
        let Member { class, state, decl } = member;
        let name = &trigger.output;
        let is_entity_body = state.is_none() && !self.env.schema.classes[class].is_named();
        let reaction = ReactionId::from(self.env.schema.reactions.len());
        let mut body = member.checker(self.env, Role::Expression, "listen");
        let (source, each, output) = match trigger.source.as_ref().map(|it| body.source(it, name)) {
            Some((source, each, output)) => (Some(source), each, output),
            None => match body.owner_with_output(name) {
                Some(owner) => (Some(owner.clone()), None, body.output_of(&owner, name)),
                None => (None, None, body.own_output(name)),
            },
        };
        let is_relayed = source.is_some();
        let takes_turns =
            is_entity_body && !matches!(output, Some(OutputId::ON_SPAWN | OutputId::ON_TICK));
        let listener = source.or_else(|| takes_turns.then(|| body.this(name.span))).map(|source| {
            let id = body.add_function(FnKind::Setup(None), vec![], TypeId::VOID, decl.span);
            let listen = ExprKind::Listen { source: source.into(), reaction };
            body.finish_function(id, Expr::void(listen, decl.span).for_each(each));
            id
        });

        let mut body = member.checker(self.env, Role::Reaction(output), &name.text);
        let params = body.bind_output_params(output, trigger);
        let output = output.unwrap_or_default();
        let function = body.add_function(FnKind::Reaction(output), params, TypeId::VOID, decl.span);
        body.env.schema.functions[function].about = about(decl, name.span);
        let guard = trigger.guard.as_ref().map(|guard| body.typed(guard, TypeId::BOOL));
        let code = body.guarded(guard, |body| body.response(response, is_relayed));
        body.finish_function(function, code);
        self.env.schema.reactions.push(Reaction { output, function });
        match listener {
            Some(listener) => self.env.schema.classes[class].setup.push(listener),
            None => self.env.schema.classes[class].reactions.push(reaction),
        }
    }

    /// The member's state is the one that ends.
    fn timeout(&mut self, member: Member, ast::Timeout { wait, goto }: &ast::Timeout) {
        let (output, at) = (OutputId::ON_ENTER, wait.span.to(goto.span));
        let mut body = member.checker(self.env, Role::Reaction(Some(output)), "timeout");
        let function = body.add_function(FnKind::Reaction(output), vec![], TypeId::VOID, at);
        let code = Expr::statements(vec![body.stmt(wait), body.stmt(goto)], at);
        body.finish_function(function, code);
        let reaction = id::push(&mut self.env.schema.reactions, Reaction { output, function });
        self.env.schema.classes[member.class].timeouts.push(reaction);
    }

    /// An `every` or a `when`. It starts with its entity, or with its state.
    fn repeated(&mut self, member: Member, head: &ast::Expr, response: &Response) {
        let Member { class, state, decl } = member;
        let is_every = matches!(decl.kind, DeclKind::Every { .. });
        let (kind, name) = if is_every { (FnKind::Every, "every") } else { (FnKind::When, "when") };
        let mut body = member.checker(self.env, Role::Reaction(None), name);
        let function = body.add_function(kind, vec![], TypeId::VOID, decl.span);
        body.env.schema.functions[function].about = about(decl, head.span);
        let code = if is_every {
            let period = body.inline(|checker| checker.typed(head, TypeId::TIME)).into();
            ExprKind::Every { period, body: body.response(response, false).into() }
        } else {
            let condition = body.guard(head);
            body.assume(&condition, true);
            let response = body.response(response, false);
            ExprKind::When { condition: condition.into(), body: response.into() }
        };
        body.finish_function(function, Expr::void(code, decl.span));
        let output = if state.is_some() { OutputId::ON_ENTER } else { OutputId::ON_SPAWN };
        let reaction = id::push(&mut self.env.schema.reactions, Reaction { output, function });
        self.env.schema.classes[class].reactions.push(reaction);
    }

    fn world_condition(&mut self, name: String, condition: &ast::Expr, at: Span) -> FnId {
        let frame = Frame::new(ClassId::WORLD, None, Role::Expression, name);
        let mut body = BodyChecker::new(self.env, frame);
        let id = body.add_function(FnKind::Condition, vec![], TypeId::BOOL, at);
        let code = body.guard(condition).returned();
        body.finish_function(id, code);
        id
    }
}

/// A function of its own, so that a search can ask whether the action is open.
fn action_guard(body: &mut BodyChecker, handler: FnId, guard: Expr) -> FnId {
    let types = body.env.tuple_members(body.env.schema.functions[handler].params);
    let id = body.add_function(FnKind::Condition, types, TypeId::BOOL, guard.span);
    body.env.schema.functions[id].name = format!("{}.if", body.frame.name);
    *body.env.body_mut(id) = Body { locals: body.frame.locals.clone(), code: guard.returned() };
    id
}
