//! `super` in the guard of an input or an action, which is the guard that it overrides.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use tickwire_vm::sort::SharedSort;

use super::BodyChecker;
use crate::check::tree::{Body, Expr, ExprKind};
use crate::check::{Env, without_number};
use crate::id;
use crate::program::{About, FnId, FnKind, Function, InputId, StateId};
use crate::syntax::Span;
use crate::syntax::ast::{self, BinaryOp};
use crate::value::TypeId;

/// By handler. An override may be checked before what it overrides.
#[derive(Default)]
pub(in crate::check) struct Guards(FxHashMap<FnId, Guard>);

#[derive(Clone, Copy, Default)]
struct Guard {
    is_action: bool,
    /// `None` if the handler has no guard.
    span: Option<Span>,
    /// A copy of it as a `fn`, once a `super` asks for one.
    function: Option<FnId>,
}

impl Guards {
    pub fn declare(&mut self, handler: FnId, input: &ast::Input) {
        let span = input.guard.as_ref().map(|guard| guard.span);
        self.0.insert(handler, Guard { is_action: input.is_action, span, function: None });
    }

    fn is_action(&self, handler: FnId) -> bool {
        self.0.get(&handler).is_some_and(|guard| guard.is_action)
    }
}

impl Env {
    /// `None` if the handler has no guard. The function gets its body later.
    fn guard_function(&mut self, handler: FnId) -> Option<FnId> {
        let guard = self.guards.0.get_mut(&handler)?;
        let span = guard.span?;
        Some(*guard.function.get_or_insert_with(|| {
            let handler = self.schema.functions[handler].clone();
            let name = format!("{}.super", without_number(&handler.name));
            let (kind, result, about) = (FnKind::Plain, TypeId::BOOL, About::default());
            self.bodies.push(Body { locals: vec![], code: Expr::nothing(span) });
            id::push(
                &mut self.schema.functions,
                Function { name, kind, result, span, about, ..handler },
            )
        }))
    }

    /// Copies those guards out of their handlers, once all of those are checked.
    pub(in crate::check) fn finish_guards(&mut self) {
        for (handler, guard) in std::mem::take(&mut self.guards.0) {
            let Body { locals, code } = &self.bodies[handler.index()];
            if let Some(function) = guard.function
                && let ExprKind::If { branches, .. } = &code.kind
            {
                let code = branches[0].0.clone().returned();
                *self.body_mut(function) = Body { locals: locals.clone(), code };
            }
        }
    }
}

impl BodyChecker<'_> {
    pub fn input_guard(&mut self, condition: &ast::Expr) -> Expr {
        self.frame.is_input_guard = true;
        let guard = self.guard(condition);
        self.frame.is_input_guard = false;
        guard
    }

    /// Whether the overridden input would run: there is one in the present state, and its guard holds.
    pub(super) fn inherited_guard(&mut self, input: InputId, args: &[Expr], at: Span) -> Expr {
        let all = self.overridden(input);
        let own = self.first_guard(&all, args, false, at);
        // An input that overrides an action is one too, and the player is held by both guards.
        let mut actions = all.clone();
        actions.retain(|&(handler, _)| self.env.guards.is_action(handler));
        let mut rivals = all.iter().take(all.iter().take_while(|it| it.1.is_some()).count() + 1);
        if actions.is_empty() || rivals.all(|&(handler, _)| self.env.guards.is_action(handler)) {
            return own;
        }
        own.combined(BinaryOp::And, self.first_guard(&actions, args, true, at), TypeId::BOOL)
    }

    /// The handlers that may come after the one in hand, in the order of lookup. Each has the state
    /// that the entity must be in for it, unless it surely is.
    fn overridden(&self, input: InputId) -> Vec<(FnId, Option<StateId>)> {
        let (schema, here) = (&self.env.schema, self.frame.state);
        let mut found = vec![];
        for class in schema.lineage(self.frame.class) {
            let is_own = class == self.frame.class;
            let handlers = schema.classes[class].handlers.iter().filter(|it| it.input == input);
            let mut handlers = Vec::from_iter(
                handlers.map(|it| (it.function, schema.functions[it.function].state)),
            );
            handlers.shared_sort_by_key(|&(_, state)| Reverse(schema.enclosing(state).count()));
            let holds = |outer: Option<StateId>, inner| {
                outer.is_none() || schema.enclosing(inner).any(|it| Some(it) == outer)
            };
            for (handler, state) in handlers {
                if holds(state, here) && !(is_own && state == here) {
                    found.push((handler, None));
                } else if holds(here, state) && !is_own {
                    found.push((handler, state));
                }
            }
        }
        found
    }

    /// The guard of the first of these handlers that applies, and `otherwise` if none does.
    fn first_guard(
        &mut self,
        handlers: &[(FnId, Option<StateId>)],
        args: &[Expr],
        otherwise: bool,
        at: Span,
    ) -> Expr {
        let (mut branches, mut last) = (vec![], Expr::bool(otherwise, at));
        for &(handler, state) in handlers {
            let guard = self.env.guard_function(handler).map_or(Expr::bool(true, at), |function| {
                let (receiver, args) = (self.this(at).into(), args.to_vec());
                Expr::new(ExprKind::Call { receiver, function, args }, TypeId::BOOL, at)
            });
            let Some(state) = state else {
                last = guard;
                break;
            };
            let test = ExprKind::InState { entity: self.this(at).into(), state };
            branches.push((Expr::new(test, TypeId::BOOL, at), guard));
        }
        if branches.is_empty() {
            return last;
        }
        Expr::new(ExprKind::If { branches, otherwise: Some(last.into()) }, TypeId::BOOL, at)
    }
}
