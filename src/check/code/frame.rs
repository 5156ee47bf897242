//! The function that is being checked: what it may do, and the locals in scope.

use rustc_hash::FxHashMap;

use super::BodyChecker;
use super::narrow::Fact;
use crate::check::index::Symbol;
use crate::check::tree::{Body, Expr, ExprKind, Local, LocalId};
use crate::id;
use crate::program::{About, FnId, FnKind, Function, InputId, KeyId, OutputId, PlacedId, StateId};
use crate::syntax::Span;
use crate::syntax::ast::{Name, Param};
use crate::value::{ClassId, TypeId};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::check) enum Role {
    Fn,
    Input(InputId),
    /// Without an output for `every` and `when`, and for one that is in error.
    Reaction(Option<OutputId>),
    /// It has no `self`, and reads no key.
    #[default]
    Constant,
    /// The first value of a key, in the body of a class or of a placed entity.
    Setting {
        key: KeyId,
        is_placed: bool,
    },
    /// A condition on its own, or the source of a listener.
    Expression,
    /// The guard and arguments of a run-time wire.
    Wire,
    Command,
}

#[derive(Debug, Default)]
pub(in crate::check) struct Frame {
    pub class: ClassId,
    pub state: Option<StateId>,
    /// What `self` is, in the copy of a goal or an invariant that one entity has.
    pub instance: Option<PlacedId>,
    /// In a row's `if`, which runs before there is a member: the variable, and what stands for it.
    pub row_item: Option<(KeyId, Expr)>,
    pub role: Role,
    pub name: String,
    /// The bare name of a `fn`, for `super`.
    pub fn_name: Option<String>,
    pub result: TypeId,
    pub locals: Vec<Local>,
    pub(super) param_count: usize,
    pub(super) loops: u32,
    /// In a lambda or a condition, which no jump may leave.
    pub(super) is_inline: bool,
    /// In the guard of an input, where `super` is the guard that it overrides.
    pub(super) is_input_guard: bool,
    pub(super) facts: Vec<Fact>,
    pub(super) bindings: Vec<Binding>,
    innermost: FxHashMap<String, usize>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Binding {
    pub local: LocalId,
    pub is_assignable: bool,
    pub span: Span,
    shadows: Option<usize>,
}

impl Frame {
    pub fn new(class: ClassId, state: Option<StateId>, role: Role, name: String) -> Self {
        Self { class, state, role, name, result: TypeId::VOID, ..Self::default() }
    }

    pub(super) fn lookup(&self, name: &str) -> Option<Binding> {
        Some(self.bindings[*self.innermost.get(name)?])
    }

    /// A local that no source can name.
    pub fn temporary(&mut self, ty: TypeId) -> LocalId {
        id::push(&mut self.locals, Local { name: String::new(), ty, mutable: false })
    }

    pub fn local(&self, local: LocalId, at: Span) -> Expr {
        Expr::new(ExprKind::Local(local), self.locals[local].ty, at)
    }

    /// Gives the statement that keeps a value, and the local that then holds it.
    pub(super) fn spill(&mut self, value: Expr) -> (Expr, Expr) {
        let (local, at) = (self.temporary(value.ty), value.span);
        (Expr::void(ExprKind::Let { local, value: value.into() }, at), self.local(local, at))
    }

    /// Puts a local in the place of a value, and gives the statement that fills it.
    pub(super) fn spill_in_place(&mut self, value: &mut Expr) -> Expr {
        let (keep, local) = self.spill(std::mem::replace(value, Expr::error(value.span)));
        *value = local;
        keep
    }

    /// `None` for a local that the checker made up.
    pub(super) fn binding_of(&self, local: LocalId) -> Option<Binding> {
        self.lookup(&self.locals[local].name).filter(|binding| binding.local == local)
    }

    /// Where each was bound, and its type. The latest comes first.
    pub fn visible_locals(&self) -> impl Iterator<Item = (Span, TypeId)> {
        self.bindings.iter().rev().map(|binding| (binding.span, self.locals[binding.local].ty))
    }

    pub(super) fn visible_names(&self) -> impl Iterator<Item = &str> {
        self.innermost.keys().map(String::as_str)
    }
}

impl BodyChecker<'_> {
    /// Adds a function for the frame in hand. Its body follows with [`Self::finish_function`].
    pub fn add_function(
        &mut self,
        kind: FnKind,
        params: Vec<TypeId>,
        result: TypeId,
        span: Span,
    ) -> FnId {
        let name = if self.env.is_command() {
            format!("{}#{}", self.frame.name, self.env.schema.functions.len())
        } else {
            self.env.names.unique(self.frame.name.clone(), span)
        };
        let (class, state, params) = (self.frame.class, self.frame.state, self.env.tuple(params));
        self.env.bodies.push(Body { locals: vec![], code: Expr::nothing(span) });
        let function =
            Function { name, kind, class, state, params, result, span, about: About::default() };
        id::push(&mut self.env.schema.functions, function)
    }

    pub fn finish_function(&mut self, id: FnId, code: Expr) {
        let locals = std::mem::take(&mut self.frame.locals);
        *self.env.body_mut(id) = Body { locals, code };
    }

    /// Brings a new local into scope. `_` stays out of it.
    pub fn bind(&mut self, name: &Name, ty: TypeId, is_assignable: bool) -> LocalId {
        let local = self.frame.temporary(ty);
        if name.text == "self" {
            self.env.report.duplicate(name, None);
        } else if name.text != "_" {
            self.env.mention_declaration(name.span, Symbol::Local(name.span, ty));
            let frame = &mut self.frame;
            frame.locals[local].name = name.text.clone();
            let shadows = frame.innermost.insert(name.text.clone(), frame.bindings.len());
            frame.bindings.push(Binding { local, is_assignable, span: name.span, shadows });
        }
        local
    }

    /// The types say how many there are. Those at the end need not be named.
    pub fn bind_params(&mut self, params: &[Param], types: &[TypeId]) {
        for (index, &ty) in types.iter().enumerate() {
            // An entity stays put, so that what `is` has shown about it stays true.
            let is_assignable = self.env.class_of(ty).is_none();
            match params.get(index) {
                Some(param) => self.bind(&param.name, ty, is_assignable),
                None => self.frame.temporary(ty),
            };
        }
        self.frame.param_count = types.len();
    }

    /// The locals and facts that `check` adds are gone afterwards.
    pub(super) fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let (bindings, facts) = (self.frame.bindings.len(), self.frame.facts.len());
        let result = check(self);
        let frame = &mut self.frame;
        for binding in frame.bindings.drain(bindings..).rev() {
            let name = &frame.locals[binding.local].name;
            match binding.shadows {
                Some(outer) => frame.innermost.insert(name.clone(), outer),
                None => frame.innermost.remove(name),
            };
        }
        frame.facts.truncate(facts);
        result
    }

    /// Checks a lambda or a condition.
    pub fn inline<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let was_inline = std::mem::replace(&mut self.frame.is_inline, true);
        let loops = std::mem::take(&mut self.frame.loops);
        let result = self.scoped(check);
        self.frame.is_inline = was_inline;
        self.frame.loops = loops;
        result
    }
}
