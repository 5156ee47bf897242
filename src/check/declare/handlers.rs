//! Checks the code of every fn, input, reaction and condition, in the order written.

use super::about;
use super::outline::Outline;
use crate::check::Checker;
use crate::check::code::{Frame, Role};
use crate::check::tree::{Body, Expr, ExprKind};
use crate::id;
use crate::program::{
    Action, FnId, FnKind, OutputId, PlacedId, Property, Reaction, ReactionId, StateId,
};
use crate::syntax::Span;
use crate::syntax::ast::{self, Decl, DeclKind, Name, Response, Trigger};
use crate::value::{ClassId, TypeId};

/// A declaration whose code has yet to be checked.
pub(super) struct Job<'a> {
    pub class: ClassId,
    pub state: Option<StateId>,
    pub decl: &'a Decl,
    /// For a `fn` or an input, which other code had to be able to name.
    pub function: Option<FnId>,
}

impl Checker<'_> {
    pub(super) fn handlers(&mut self, outline: &mut Outline) {
        let mut jobs = std::mem::take(&mut outline.jobs);
        jobs.sort_by_key(|job| {
            (outline.file_order[job.decl.span.file.index()], job.decl.span.start)
        });
        let mut properties = vec![];
        for job in &jobs {
            match (&job.decl.kind, job.function) {
                (DeclKind::Fn(function), Some(id)) => self.fn_body(id, function),
                (DeclKind::Input(input), Some(id)) => self.input_body(id, input, job.decl),
                (DeclKind::Reaction { trigger, response }, _) => {
                    self.reaction(job, trigger, response)
                }
                (DeclKind::Every { period, response }, _) => {
                    self.repeated(job, FnKind::Every, period, response)
                }
                (DeclKind::When { condition, response }, _) => {
                    self.repeated(job, FnKind::When, condition, response)
                }
                (
                    DeclKind::Goal { name, condition } | DeclKind::Invariant { name, condition },
                    _,
                ) => {
                    properties.push(name);
                    self.property(job.decl, name, condition);
                }
                _ => {}
            }
        }
        self.unique_names(properties.into_iter());
        for (id, placed) in id::enumerate::<PlacedId, _>(&outline.placed) {
            if let Some(condition) = placed.condition {
                let name =
                    format!("{}.if", self.schema.placed[id].identifier.as_deref().unwrap_or("_"));
                self.schema.placed[id].condition =
                    Some(self.world_condition(name, condition, condition.span));
            }
        }
    }

    /// Starts on a function that was declared earlier, with its parameters in scope.
    fn resume(&mut self, id: FnId, role: Role, params: &[ast::Param]) {
        let function = &self.schema.functions[id];
        self.frame = Frame::new(function.class, function.state, role, function.name.clone());
        self.frame.result = function.result;
        self.bind_params(params, &self.tuple_members(function.params));
    }

    fn fn_body(&mut self, id: FnId, function: &ast::Function) {
        let Some(block) = &function.body else { return };
        self.resume(id, Role::Fn, &function.params);
        self.frame.fn_name = Some(function.name.text.clone());
        let code = self.function_block(block, &function.name);
        self.finish_function(id, code);
    }

    fn input_body(&mut self, id: FnId, input: &ast::Input, decl: &Decl) {
        let FnKind::Input(input_id) = self.schema.functions[id].kind else { return };
        self.resume(id, Role::Input(input_id), &input.params);
        let guard = input.guard.as_ref().map(|guard| self.guard(guard));
        if input.is_action {
            let action = self.action(id, input, guard.clone(), decl);
            let place = self.names.handler_places[&id];
            self.schema.classes[self.frame.class].handlers[place].action = Some(action);
        }
        let code = self.guarded(guard, &input.response, false);
        self.finish_function(id, code);
    }

    fn action(
        &mut self,
        handler: FnId,
        input: &ast::Input,
        guard: Option<Expr>,
        decl: &Decl,
    ) -> Action {
        let types = self.tuple_members(self.schema.functions[handler].params);
        let guard = guard.map(|guard| {
            let id = self.add_function(FnKind::Condition, types.clone(), TypeId::BOOL, guard.span);
            self.schema.functions[id].name = format!("{}.if", self.frame.name);
            self.bodies[id.index()] =
                Body { locals: self.frame.locals.clone(), code: guard.returned() };
            id
        });
        Action { guard, choices: self.action_choices(&types, &input.params, decl) }
    }

    /// A response that runs if its guard holds.
    fn guarded(&mut self, guard: Option<Expr>, response: &Response, relayed: bool) -> Expr {
        if let Some(guard) = &guard {
            self.assume(guard, true);
        }
        let code = match response {
            Response::Block(block) => self.block(block),
            Response::Wire(fire) => self.fire(fire, relayed),
        };
        match guard {
            Some(guard) => code.only_if(guard),
            None => code,
        }
    }

    fn reaction(&mut self, job: &Job, trigger: &Trigger, response: &Response) {
        let Job { class, state, decl, .. } = *job;
        let name = &trigger.output;
        self.enter(class, state, Role::Expression, "listen");
        let source = trigger.source.as_ref().map(|source| self.source(source));
        let output = match &source {
            Some(source) => self.output_of(source, name),
            None => self.own_output(name),
        };
        let is_entity_body = state.is_none() && self.schema.classes[class].only_for.is_some();
        let takes_turns =
            is_entity_body && !matches!(output, Some(OutputId::ON_SPAWN | OutputId::ON_TICK));
        let listener = source.or_else(|| takes_turns.then(|| self.this(name.span))).map(|source| {
            let id = self.add_function(FnKind::Setup(None), vec![], TypeId::VOID, decl.span);
            let reaction = ReactionId::from(self.schema.reactions.len());
            self.finish_function(
                id,
                Expr::void(ExprKind::Listen { source: source.into(), reaction }, decl.span),
            );
            id
        });

        self.enter(class, state, Role::Reaction(output), &name.text);
        let params = self.bind_output_params(output, trigger);
        let output = output.unwrap_or_default();
        let function = self.add_function(FnKind::Reaction(output), params, TypeId::VOID, decl.span);
        self.schema.functions[function].about = about(decl, name.span);
        let guard = trigger.guard.as_ref().map(|guard| self.typed(guard, TypeId::BOOL));
        let code = self.guarded(guard, response, trigger.source.is_some());
        self.finish_function(function, code);
        let reaction = id::push(&mut self.schema.reactions, Reaction { output, function });
        match listener {
            Some(listener) => self.schema.classes[class].setup.push(listener),
            None => self.schema.classes[class].reactions.push(reaction),
        }
    }

    /// An `every` or a `when`. It starts with its entity, or with its state.
    fn repeated(&mut self, job: &Job, kind: FnKind, head: &ast::Expr, response: &Response) {
        let Job { class, state, decl, .. } = *job;
        let is_every = kind == FnKind::Every;
        self.enter(class, state, Role::Reaction(None), if is_every { "every" } else { "when" });
        let function = self.add_function(kind, vec![], TypeId::VOID, decl.span);
        self.schema.functions[function].about = about(decl, head.span);
        let head = if is_every {
            self.inline(|checker| checker.typed(head, TypeId::TIME))
        } else {
            self.guard(head)
        };
        if !is_every {
            self.assume(&head, true);
        }
        let (head, body) = (head.into(), self.guarded(None, response, false).into());
        let code = match is_every {
            true => ExprKind::Every { period: head, body },
            false => ExprKind::When { condition: head, body },
        };
        self.finish_function(function, Expr::void(code, decl.span));
        let output = if state.is_some() { OutputId::ON_ENTER } else { OutputId::ON_SPAWN };
        let reaction = id::push(&mut self.schema.reactions, Reaction { output, function });
        self.schema.classes[class].reactions.push(reaction);
    }

    fn property(&mut self, decl: &Decl, name: &Name, condition: &ast::Expr) {
        let is_goal = matches!(decl.kind, DeclKind::Goal { .. });
        let label = format!("{} {}", if is_goal { "goal" } else { "invariant" }, name.text);
        let condition = self.world_condition(label, condition, decl.span);
        self.schema.functions[condition].about = about(decl, name.span);
        let all = if is_goal { &mut self.schema.goals } else { &mut self.schema.invariants };
        all.push(Property { name: name.text.clone(), condition });
    }

    fn world_condition(&mut self, name: String, condition: &ast::Expr, at: Span) -> FnId {
        self.frame = Frame::new(ClassId::WORLD, None, Role::Expression, name);
        let id = self.add_function(FnKind::Condition, vec![], TypeId::BOOL, at);
        let code = self.guard(condition).returned();
        self.finish_function(id, code);
        id
    }
}
