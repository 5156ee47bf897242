//! Which state a path such as `Fall.Bounce` means, for `goto` and `in`.

use super::BodyChecker;
use crate::check::index::{Symbol, Wanted};
use crate::check::lookup::MemberKind;
use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::program::StateId;
use crate::syntax::Span;
use crate::syntax::ast::{self, BinaryOp, Name};
use crate::value::{ClassId, TypeId};

/// A hint lists the states of a class that has no more than this.
const LISTED_STATES: usize = 12;

impl BodyChecker<'_> {
    pub(super) fn goto(&mut self, path: &[Name], at: Span) -> Expr {
        let state = self.state_at(self.frame.class, self.frame.state, path);
        Expr::void(ExprKind::Goto(state.unwrap_or_default()), at)
    }

    pub(super) fn in_state(&mut self, entity: Expr, path: &[Name], at: Span) -> Expr {
        let Some(class) = self.env.class_of(entity.ty) else {
            return Expr::error(self.coerce(entity, TypeId::MAYBE_ENTITY).span);
        };
        let from = self.frame.state.filter(|_| matches!(entity.kind, ExprKind::This));
        match self.state_at(class, from, path) {
            Some(state) => {
                Expr::new(ExprKind::InState { entity: entity.into(), state }, TypeId::BOOL, at)
            }
            None => Expr::error(at),
        }
    }

    /// Reads `lock.state == Fall` as `lock in Fall`. Anything else gives the left side back.
    pub(super) fn state_test(
        &mut self,
        op: BinaryOp,
        left: Expr,
        right: &ast::Expr,
        at: Span,
    ) -> Result<Expr, Box<Expr>> {
        let is_equality = matches!(op, BinaryOp::Equal | BinaryOp::NotEqual);
        let is_state = matches!(left.kind, ExprKind::Intrinsic { op: Intrinsic::StateName, .. });
        let path = if is_state && is_equality { dotted(right) } else { None };
        match (path.filter(|path| !self.is_value(&path[0])), left.kind) {
            (Some(path), ExprKind::Intrinsic { mut args, .. }) => {
                let test = self.in_state(args.swap_remove(0), &path, at);
                Ok(if op == BinaryOp::Equal { test } else { test.negated() })
            }
            (_, kind) => Err(Expr { kind, ..left }.into()),
        }
    }

    /// The path is looked for beside the state `from` and each one around it, and then anywhere.
    fn state_at(
        &mut self,
        class: ClassId,
        from: Option<StateId>,
        path: &[Name],
    ) -> Option<StateId> {
        let (first, last) = (path.first()?, path.last()?);
        self.env.offer(last, Wanted::State(class));
        let words: Vec<_> = path.iter().map(|name| name.text.as_str()).collect();
        let written = Name { text: words.join("."), span: first.span.to(last.span) };
        let ends_with_path = |&state: &StateId| {
            let backwards = self.env.schema.states[state].path.rsplit('.');
            let declared = self.env.schema.states[state].about.span.unwrap_or(last.span);
            backwards.take(words.len()).eq(words.iter().rev().copied())
                && self.env.names.levels_at(declared).meets(self.env.names.levels_at(last.span))
        };
        let within = |scope| {
            path.iter()
                .try_fold(scope, |outer, name| self.env.inner_state(class, outer, name).map(Some))?
        };
        let env = &*self.env;
        let found: Vec<_> =
            match env.schema.enclosing(from).map(Some).chain([None]).find_map(within) {
                Some(nearest) => vec![nearest],
                None if class == ClassId::ENTITY => {
                    let anywhere =
                        env.names.states.nearest_anywhere(&last.text, env.names.layer(last.span));
                    anywhere.into_iter().filter(ends_with_path).take(2).collect()
                }
                None => {
                    env.states_named(class, &last.text).filter(ends_with_path).take(2).collect()
                }
            };
        match found[..] {
            [state] => {
                let states: Vec<_> = self.env.schema.enclosing(Some(state)).collect();
                for (name, state) in path.iter().rev().zip(states) {
                    self.env.mention(name.span, Symbol::State(state));
                }
                return Some(state);
            }
            [] => self.unknown_state(class, &written),
            [a, b, ..] => {
                let [a, b] = [a, b].map(|state| &self.env.schema.states[state]);
                let [a, b] = [a, b]
                    .map(|state| format!("{}.{}", self.env.class_label(state.class), state.path));
                let hint = self.env.subclass_hint(class).unwrap_or("write more of its path".into());
                let message = format!("`{}` may be `{a}` or `{b}`", written.text);
                self.fail_with_hint("ambiguous", written.span, message, hint)
            }
        };
        None
    }

    fn unknown_state(&mut self, class: ClassId, path: &Name) -> Expr {
        let states = self.env.schema.classes[class].states.iter();
        let paths = states.map(|&state| self.env.schema.states[state].path.as_str());
        let paths = paths.filter(|path| !path.is_empty());
        let words = self.env.member_names(class, |all| &all.states);
        let anywhere = self.env.names.states.names().filter(|_| class == ClassId::ENTITY);
        let few: Vec<_> = paths.clone().take(LISTED_STATES + 1).collect();
        let listed = (1..=LISTED_STATES)
            .contains(&few.len())
            .then(|| format!("its states are `{}`", few.join("`, `")));
        let hint =
            self.env.report.did_you_mean(&path.text, paths.chain(words).chain(anywhere)).or(listed);
        self.env.unknown_member(class, MemberKind::State, path, hint)
    }
}

/// The words of `Fall.Bounce`, if that is all that an expression is.
pub(super) fn dotted(mut expr: &ast::Expr) -> Option<Vec<Name>> {
    let mut path = vec![];
    while let ast::ExprKind::Member { base, name, .. } = &expr.kind {
        path.push(name.clone());
        expr = base;
    }
    let ast::ExprKind::Name(text) = &expr.kind else { return None };
    path.push(Name { text: text.clone(), span: expr.span });
    path.reverse();
    Some(path)
}
