//! Declares what each class has, in the order written. The code is checked later.

use rustc_hash::FxHashMap;

use super::about;
use super::handlers::Job;
use super::outline::Outline;
use crate::check::Checker;
use crate::check::code::{Frame, Role};
use crate::check::copies::ID;
use crate::check::index::Symbol;
use crate::check::names::{ConstId, Constant, Layer, ValueName};
use crate::id;
use crate::program::{State, StateId};
use crate::syntax::Span;
use crate::syntax::ast::{Decl, DeclKind, Name};
use crate::value::ClassId;

/// Where the inputs and states of one body were declared.
type Seen<'a> = FxHashMap<(bool, &'a str), Span>;

impl Checker<'_> {
    pub(super) fn members(&mut self, outline: &mut Outline) {
        for class in outline.base_first.clone() {
            self.inherit(class);
            self.body(class, None, &outline.bodies[class.index()].clone(), outline);
        }
        outline.placed[0].body = outline.bodies[ClassId::WORLD.index()].clone();
        for &(name, id) in &outline.map_identifiers {
            if self.names.values.get(name, Layer::LEVEL).is_none() {
                self.names.values.add(name, Layer::LEVEL, ValueName::Entity(id));
            }
        }
    }

    fn inherit(&mut self, class: ClassId) {
        let Some(base) = self.schema.classes[class].base else { return };
        let count = self.schema.classes[base].keys.len() + self.schema.classes[base].states.len();
        if self.may_copy(self.class_span(class), |_| count * ID) {
            let base = &self.schema.classes[base];
            let inherited = (base.keys.clone(), base.states.clone());
            let class = &mut self.schema.classes[class];
            (class.keys, class.states) = inherited;
        }
    }

    fn body<'a>(
        &mut self,
        class: ClassId,
        state: Option<StateId>,
        decls: &[&'a Decl],
        outline: &mut Outline<'a>,
    ) {
        let mut seen = Seen::default();
        for &decl in decls {
            if let Some(message) = misplacement(decl, class, state) {
                self.fail("misplaced", decl.span, message);
                continue;
            }
            let mut queue = |function| outline.jobs.push(Job { class, state, decl, function });
            match &decl.kind {
                DeclKind::Fn(function) => {
                    queue(self.declare_fn(class, decl, function));
                    if function.is_host {
                        outline.hosts.push((class, decl));
                    }
                }
                DeclKind::Input(input) if self.is_first(&mut seen, false, &input.name) => {
                    queue(Some(self.declare_input(class, state, decl, input)));
                }
                DeclKind::Reaction { .. }
                | DeclKind::Every { .. }
                | DeclKind::When { .. }
                | DeclKind::Goal { .. }
                | DeclKind::Invariant { .. } => queue(None),
                DeclKind::State { name, members } if self.is_first(&mut seen, true, name) => {
                    let inner = self.declare_state(class, state, decl, name);
                    self.mention_declaration(name.span, Symbol::State(inner));
                    self.body(class, Some(inner), &members.iter().collect::<Vec<_>>(), outline);
                }
                DeclKind::Output { name, params } => self.declare_output(class, decl, name, params),
                DeclKind::Const { name, .. } => {
                    let constant = Constant { span: name.span, meaning: None };
                    let id: ConstId = id::push(&mut self.names.consts, constant);
                    outline.consts.push((class, decl));
                    self.name_member(class, name, ValueName::Const(id));
                }
                DeclKind::Key { .. } | DeclKind::Flag { .. } => {
                    self.declare_key(class, decl, outline)
                }
                DeclKind::Error(name) => {
                    self.names.broken.extend(name.iter().map(|n| n.text.clone()))
                }
                _ => {}
            }
        }
    }

    pub(super) fn require_capital(&mut self, name: &Name, what: &str) {
        if name.text.starts_with(char::is_lowercase) {
            let message = format!("the name of {what} must start with a capital letter");
            self.fail("bad-name", name.span, message);
        }
    }

    fn is_first<'a>(&mut self, seen: &mut Seen<'a>, is_state: bool, name: &'a Name) -> bool {
        self.require_capital(name, if is_state { "a state" } else { "an input" });
        let earlier = seen.insert((is_state, &name.text), name.span);
        earlier.inspect(|&earlier| self.duplicate(name, Some(earlier))).is_none()
    }

    /// The start of the names of the functions that are written in a class or state.
    pub(super) fn owner_name(&self, class: ClassId, state: Option<StateId>) -> String {
        let owner = self.class_label(class);
        match state {
            Some(state) => format!("{owner}.{}", self.schema.states[state].path),
            None => owner.to_owned(),
        }
    }

    /// Starts on a function that is written in a class or state.
    pub(super) fn enter(&mut self, class: ClassId, state: Option<StateId>, role: Role, name: &str) {
        let name = format!("{}.{name}", self.owner_name(class, state));
        self.frame = Frame::new(class, state, role, name);
    }

    /// Declares a state, or reopens the one that a base has in the same place.
    fn declare_state(
        &mut self,
        class: ClassId,
        parent: Option<StateId>,
        decl: &Decl,
        name: &Name,
    ) -> StateId {
        if let Some(inherited) = self.inner_state(class, parent, name) {
            return inherited;
        }
        let path = match parent {
            Some(parent) => format!("{}.{}", self.schema.states[parent].path, name.text),
            None => name.text.clone(),
        };
        let state = State { path, parent, class, about: about(decl, name.span) };
        let id = id::push(&mut self.schema.states, state);
        self.schema.classes[class].states.push(id);
        self.names.members[class.index()].states.entry(name.text.clone()).or_default().push(id);
        self.names.inner_states.insert((class, parent, name.text.clone()), id);
        self.names.states.add(&name.text, self.names.layer(name.span), id);
        id
    }
}

/// Why a declaration cannot stand in this body, if it cannot.
fn misplacement(decl: &Decl, class: ClassId, state: Option<StateId>) -> Option<String> {
    let (what, belongs_to_class) = match &decl.kind {
        DeclKind::UseLibrary(_) | DeclKind::UseFile(_) => ("`use`", false),
        DeclKind::Tickrate(_) => ("`tickrate`", false),
        DeclKind::Enum { is_bits: false, .. } => ("an enum", false),
        DeclKind::Enum { .. } => ("`bits`", false),
        DeclKind::Struct { .. } => ("a struct", false),
        DeclKind::Class(_) => ("a class", false),
        DeclKind::Entity(_) => ("an entity", false),
        DeclKind::Flag { .. } | DeclKind::Goal { .. } | DeclKind::Invariant { .. }
            if class == ClassId::WORLD && state.is_none() =>
        {
            return None;
        }
        DeclKind::Flag { .. } => ("a flag", false),
        DeclKind::Goal { .. } => ("a goal", false),
        DeclKind::Invariant { .. } => ("an invariant", false),
        DeclKind::Set { .. } | DeclKind::Pair { .. } if state.is_some() => {
            return Some("a state sets keys in its `OnEnter { }`".into());
        }
        DeclKind::Key { .. } => ("a key", true),
        DeclKind::Const { .. } => ("a `const`", true),
        DeclKind::Fn(_) => ("a `fn`", true),
        DeclKind::Output { .. } => ("an output", true),
        _ => return None,
    };
    match belongs_to_class {
        true => state.map(|_| format!("{what} belongs in the class itself, not in a state")),
        false => Some(format!("{what} belongs at the top level of a file")),
    }
}
