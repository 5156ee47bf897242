//! Which state a path such as `Fall.Bounce` means, for `goto` and `in`.

use crate::check::Checker;
use crate::check::index::{Symbol, Wanted};
use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::program::StateId;
use crate::syntax::Span;
use crate::syntax::ast::{self, BinaryOp, Name, UnaryOp};
use crate::value::{ClassId, TypeId};

/// A hint lists the states of a class that has no more than this.
const LISTED_STATES: usize = 12;

impl Checker<'_> {
    /// The states of a class whose path ends in this word.
    pub(in crate::check) fn states_named(
        &self,
        class: ClassId,
        word: &str,
    ) -> impl Iterator<Item = StateId> {
        self.names
            .lineage(self.schema, class)
            .filter_map(move |members| members.states.get(word))
            .flatten()
            .copied()
    }

    /// Whether a type is a class with a state of this name.
    pub(super) fn has_state(&self, ty: TypeId, word: &str) -> bool {
        self.class_of(ty).is_some_and(|class| self.states_named(class, word).next().is_some())
    }

    /// The state of this name that lies directly in another, or at the top of the class.
    pub(in crate::check) fn inner_state(
        &self,
        class: ClassId,
        outer: Option<StateId>,
        name: &Name,
    ) -> Option<StateId> {
        let declared_by = |class| self.names.inner_states.get(&(class, outer, name.text.clone()));
        self.schema.lineage(class).find_map(declared_by).copied()
    }

    pub(super) fn goto(&mut self, path: &[Name], at: Span) -> Expr {
        let state = self.state_at(self.frame.class, self.frame.state, path);
        Expr::void(ExprKind::Goto(state.unwrap_or_default()), at)
    }

    pub(super) fn in_operator(&mut self, value: &ast::Expr, path: &[Name], at: Span) -> Expr {
        if let ast::ExprKind::Unary { op: UnaryOp::Not, .. } = value.kind {
            let hint = "write `!(gate in Opened)`";
            return self.fail_with_hint("type-mismatch", at, "`!` binds tighter than `in`", hint);
        }
        let entity = self.receiver(value);
        self.in_state(entity, path, at)
    }

    fn in_state(&mut self, entity: Expr, path: &[Name], at: Span) -> Expr {
        let Some(class) = self.class_of(entity.ty) else {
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
        let is_state = matches!(left.kind, ExprKind::Intrinsic { op: Intrinsic::StateName, .. });
        let path = if is_state && matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) {
            dotted(right)
        } else {
            None
        };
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
        self.offer(last, Wanted::State(class));
        let words: Vec<_> = path.iter().map(|name| name.text.as_str()).collect();
        let written = Name { text: words.join("."), span: first.span.to(last.span) };
        let ends_so = |&state: &StateId| {
            self.schema.states[state]
                .path
                .rsplit('.')
                .take(words.len())
                .eq(words.iter().rev().copied())
        };
        let within = |scope| {
            path.iter()
                .try_fold(scope, |outer, name| self.inner_state(class, outer, name).map(Some))?
        };
        let found: Vec<_> =
            match self.schema.enclosing(from).map(Some).chain([None]).find_map(within) {
                Some(nearest) => vec![nearest],
                None if class == ClassId::ENTITY => {
                    let layer = self.names.layer(last.span);
                    self.names.states.nearest(&last.text, layer).filter(ends_so).take(2).collect()
                }
                None => self.states_named(class, &last.text).filter(ends_so).take(2).collect(),
            };
        match found[..] {
            [state] => {
                let states: Vec<_> = self.schema.enclosing(Some(state)).collect();
                for (name, state) in path.iter().rev().zip(states) {
                    self.mention(name.span, Symbol::State(state));
                }
                return Some(state);
            }
            [] => self.unknown_state(class, &written),
            [a, b, ..] => {
                let [a, b] = [a, b].map(|state| &self.schema.states[state]);
                let [a, b] =
                    [a, b].map(|state| format!("{}.{}", self.class_label(state.class), state.path));
                let hint = self.subclass_hint(class).unwrap_or("write more of its path".into());
                self.fail_with_hint(
                    "ambiguous",
                    written.span,
                    format!("`{}` may be `{a}` or `{b}`", written.text),
                    hint,
                )
            }
        };
        None
    }

    fn unknown_state(&mut self, class: ClassId, path: &Name) -> Expr {
        let paths = self.schema.classes[class]
            .states
            .iter()
            .map(|&state| self.schema.states[state].path.as_str());
        let words = self.names.member_names(self.schema, class, |all| &all.states);
        let anywhere = self.names.states.names().filter(|_| class == ClassId::ENTITY);
        let few: Vec<_> = paths.clone().take(LISTED_STATES + 1).collect();
        let listed = (1..=LISTED_STATES)
            .contains(&few.len())
            .then(|| format!("its states are `{}`", few.join("`, `")));
        let hint = self.did_you_mean(&path.text, paths.chain(words).chain(anywhere)).or(listed);
        self.unknown_member(class, "state", path, hint)
    }
}

/// The words of `Fall.Bounce`, if that is all that an expression is.
fn dotted(mut expr: &ast::Expr) -> Option<Vec<Name>> {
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
