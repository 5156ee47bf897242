//! Declares what each class has, in the order written. The code is checked later.

use rustc_hash::FxHashMap;

use super::{Declarer, Member, about};

use crate::check::copies::ID;
use crate::check::index::Symbol;
use crate::check::names::{ConstId, Constant, ValueName};
use crate::check::new_key;
use crate::id;
use crate::program::{KeyRole, State, StateId};
use crate::syntax::ast::{Decl, DeclKind, Name};
use crate::syntax::{Diagnostic, Span};
use crate::value::{ClassId, TypeId};

/// Where each input, or each state, of one body was declared.
type Seen<'a> = FxHashMap<&'a str, Span>;

impl<'a> Declarer<'a> {
    pub(super) fn members(&mut self) {
        for class in self.outline.base_first.clone() {
            self.inherit(class);
            if class == ClassId::WORLD {
                self.restore_levels();
            }
            self.body(class, None, &self.outline.bodies[class.index()].clone());
            self.link_keys(class);
            self.row_keys(class);
        }
        self.outline.placed[0].body = self.outline.bodies[ClassId::WORLD.index()].clone();
        for &(name, id) in &self.outline.map_identifiers {
            let (layer, values) = (self.env.names.layer(name.span), &mut self.env.names.values);
            if values.get(&name.text, layer).or(values.in_layer(&name.text, layer)).is_none() {
                values.add(&name.text, layer, ValueName::Entity(id));
            }
        }
    }

    fn inherit(&mut self, class: ClassId) {
        let Some(base) = self.env.schema.classes[class].base else { return };
        let count =
            self.env.schema.classes[base].keys.len() + self.env.schema.classes[base].states.len();
        if self.env.may_copy(self.env.class_span(class), |_| count * ID) {
            let classes = &mut self.env.schema.classes;
            classes[class].keys = classes[base].keys.clone();
            classes[class].states = classes[base].states.clone();
        }
    }

    fn body(&mut self, class: ClassId, state: Option<StateId>, decls: &[&'a Decl]) {
        let (mut inputs, mut states) = (Seen::default(), Seen::default());
        for &decl in decls {
            let member = Member { class, state, decl };
            if let Some(message) = misplacement(member) {
                self.env.report.error("misplaced", decl.span, message);
                continue;
            }
            let is_top_level = class == ClassId::WORLD && state.is_none();
            if is_top_level && !self.admit_to_world(decl, &mut inputs) {
                continue;
            }

            match &decl.kind {
                DeclKind::Fn(function) => {
                    let id = self.declare_fn(member, function);
                    self.outline.unchecked.push((member, id));
                    if function.is_host {
                        self.outline.hosts.push((class, decl));
                    }
                }
                DeclKind::Input(input) if self.is_first(&mut inputs, "an input", &input.name) => {
                    let id = self.declare_input(member, input);
                    self.outline.unchecked.push((member, Some(id)));
                }
                DeclKind::Reaction { .. }
                | DeclKind::Every { .. }
                | DeclKind::When { .. }
                | DeclKind::Goal { .. }
                | DeclKind::Invariant { .. } => self.outline.unchecked.push((member, None)),
                DeclKind::State { name, is_history, timeout, members }
                    if self.is_first(&mut states, "a state", name) =>
                {
                    let inner = self.declare_state(member, name);
                    if *is_history {
                        self.declare_history(class, inner);
                    }
                    if timeout.is_some() {
                        self.outline
                            .unchecked
                            .push((Member { state: Some(inner), ..member }, None));
                    }
                    self.env.mention_declaration(name.span, Symbol::State(inner));
                    self.body(class, Some(inner), &members.iter().collect::<Vec<_>>());
                }
                DeclKind::Output { name, params } => self.declare_output(member, name, params),
                DeclKind::Const { name, .. } => {
                    let constant = Constant { span: name.span, meaning: None };
                    let id: ConstId = id::push(&mut self.env.names.consts, constant);
                    self.outline.consts.push((class, decl));
                    self.name_member(class, name, ValueName::Const(id));
                }
                DeclKind::Key { .. } | DeclKind::Flag { .. } => self.declare_key(class, decl),
                DeclKind::Error(name) => {
                    self.env.names.broken.extend(name.iter().map(|n| n.text.clone()))
                }
                // A repeat, which is reported.
                DeclKind::Input(_) | DeclKind::State { .. } => {}
                // These have a step of their own.
                DeclKind::Set { .. } | DeclKind::Pair { .. } | DeclKind::Entity(_) => {}
                // These are misplaced.
                DeclKind::UseLibrary(_)
                | DeclKind::UseFile(..)
                | DeclKind::Tickrate(_)
                | DeclKind::Enum { .. }
                | DeclKind::Struct { .. }
                | DeclKind::Class(_) => {}
            }
        }
    }

    /// The top levels of all modules are the body of `world`, which has only one set of states.
    /// Each module has its own inputs and outputs there.
    fn admit_to_world(&mut self, decl: &Decl, inputs: &mut Seen) -> bool {
        let names = &mut self.env.names;
        let name = match &decl.kind {
            _ if names.modules.is_empty() => return true,
            DeclKind::State { name, .. } if names.modules.path(name.span.file).is_some() => {
                let message = "the top level of a module cannot have states";
                let hint = "put them in an entity, as in `entity room { state Dark { } }`";
                self.env.report.add(Diagnostic::error("misplaced", name.span, message).hint(hint));
                return false;
            }
            DeclKind::Input(input) => &input.name,
            DeclKind::Output { name, .. } => name,
            _ => return true,
        };
        let layer = names.layer(name.span);
        if let Some(other) = names.signals.in_layer(&name.text, layer) {
            self.env.report.duplicate(name, Some(other));
            return false;
        }
        names.signals.add(&name.text, layer, name.span);
        // The one of this name that came before is in another module.
        inputs.remove(name.text.as_str());
        true
    }

    fn is_first(&mut self, seen: &mut Seen<'a>, what: &str, name: &'a Name) -> bool {
        self.env.report.require_capital(name, what);
        let levels = |at| self.env.names.levels_at(at);
        let earlier =
            seen.insert(&name.text, name.span).filter(|&at| levels(at).meets(levels(name.span)));
        if earlier.is_some() {
            self.env.report.duplicate(name, earlier);
        }
        earlier.is_none()
    }

    /// Gives a state its memory, unless a base has.
    fn declare_history(&mut self, class: ClassId, state: StateId) {
        if self.env.schema.histories(class).all(|(known, _)| known != state) {
            let name = format!("history state {}", self.env.schema.states[state].path);
            self.env.add_key(new_key(class, name, TypeId::INT, KeyRole::History(state), None));
        }
    }

    /// Declares a state, or reopens the one that a base has in the same place.
    fn declare_state(&mut self, member: Member, name: &Name) -> StateId {
        let Member { class, state: parent, decl } = member;
        let parent = parent.or(self.env.level_state(class, name.span));
        if class == ClassId::WORLD && parent.is_none() && self.env.schema.campaign.is_some() {
            self.refuse_shared_state(name.span);
        }
        if let Some(inherited) = self.env.inner_state(class, parent, name) {
            return inherited;
        }
        let path = match parent.map_or("", |parent| &self.env.schema.states[parent].path) {
            "" => name.text.clone(),
            outer => format!("{outer}.{}", name.text),
        };
        let state = State { path, parent, class, about: about(decl, name.span) };
        let id = id::push(&mut self.env.schema.states, state);
        self.env.schema.classes[class].states.push(id);
        self.env.names.members[class.index()].states.entry(name.text.clone()).or_default().push(id);
        self.env.names.inner_states.insert((class, parent, name.text.clone()), id);
        self.env.names.states.add(&name.text, self.env.names.layer(name.span), id);
        id
    }
}

/// Why a declaration cannot stand in this body, if it cannot.
fn misplacement(Member { class, state, decl }: Member) -> Option<String> {
    let (what, belongs_to_class) = match &decl.kind {
        DeclKind::UseLibrary(_) | DeclKind::UseFile(..) => ("`use`", false),
        DeclKind::Tickrate(_) => ("`tickrate`", false),
        DeclKind::Enum { is_bits: false, .. } => ("an enum", false),
        DeclKind::Enum { .. } => ("`bits`", false),
        DeclKind::Struct { .. } => ("a struct", false),
        DeclKind::Class(_) => ("a class", false),
        DeclKind::Entity(_) if class == ClassId::WORLD => ("an entity", false),
        DeclKind::Entity(_) => ("a part", true),
        DeclKind::Flag { .. } if class == ClassId::WORLD && state.is_none() => return None,
        DeclKind::Flag { .. } => ("a flag", false),
        DeclKind::Goal { .. } => ("a goal", class != ClassId::WORLD || state.is_none()),
        DeclKind::Invariant { .. } => ("an invariant", class != ClassId::WORLD || state.is_none()),
        DeclKind::Set { .. } | DeclKind::Pair { .. } if state.is_some() => {
            return Some("a state sets keys in its `OnEnter { }`".into());
        }
        DeclKind::Key { .. } => ("a key", true),
        DeclKind::Const { .. } => ("a `const`", true),
        DeclKind::Fn(_) => ("a `fn`", true),
        DeclKind::Output { .. } => ("an output", true),
        DeclKind::Set { .. }
        | DeclKind::Pair { .. }
        | DeclKind::Input(_)
        | DeclKind::Reaction { .. }
        | DeclKind::Every { .. }
        | DeclKind::When { .. }
        | DeclKind::State { .. }
        | DeclKind::Error(_) => return None,
    };
    if !belongs_to_class {
        return Some(format!("{what} belongs at the top level of a file"));
    }
    state.map(|_| format!("{what} belongs in the class itself, not in a state"))
}
