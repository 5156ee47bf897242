//! Declares what each class has: fns, inputs, outputs and states. Their code is checked later.

use rustc_hash::FxHashMap;

use super::about;
use super::handlers::Job;
use super::outline::Outline;
use crate::check::Checker;
use crate::check::code::{Frame, Role};
use crate::check::index::{Symbol, Wanted};
use crate::check::names::{ConstId, Constant, FnName, Layer, ValueName};
use crate::id;
use crate::program::{
    FnId, FnKind, Handler, Host, InputId, MethodId, OutputId, Signature, State, StateId,
};
use crate::syntax::ast::{self, Decl, DeclKind, Name, Param, TypeKind};
use crate::syntax::{Diagnostic, Span};
use crate::value::{ClassId, TypeId};

/// Where the inputs and states of one body were declared.
type Seen<'a> = FxHashMap<(bool, &'a str), Span>;

impl Checker<'_> {
    pub(super) fn members(&mut self, outline: &mut Outline) {
        for class in outline.base_first.clone() {
            if let Some(base) = self.schema.classes[class].base {
                let base = &self.schema.classes[base];
                let inherited = (base.keys.clone(), base.states.clone());
                let class = &mut self.schema.classes[class];
                (class.keys, class.states) = inherited;
            }
            self.body(class, None, &outline.bodies[class.index()].clone(), outline);
        }
        outline.placed[0].body = outline.bodies[ClassId::WORLD.index()].clone();
        for &(name, id) in &outline.map_identifiers {
            if self.names.values.get(name, Layer::LEVEL).is_none() {
                self.names.values.add(name, Layer::LEVEL, ValueName::Entity(id));
            }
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
                DeclKind::Fn(function) => queue(self.declare_fn(class, decl, function)),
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

    fn is_first<'a>(&mut self, seen: &mut Seen<'a>, is_state: bool, name: &'a Name) -> bool {
        if !name.text.starts_with(char::is_uppercase) {
            let what = if is_state { "a state" } else { "an input" };
            let message = format!("the name of {what} must start with a capital letter");
            self.fail("bad-name", name.span, message);
        }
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

    fn param_types(&mut self, params: &[Param], may_range: bool) -> Vec<TypeId> {
        self.unique_names(params.iter().map(|param| &param.name));
        let type_of = |param: &Param| match &param.ty {
            Some(ast::Type { kind: TypeKind::Range { .. }, .. }) if may_range => TypeId::INT,
            Some(ty) => self.resolve_type(ty),
            None => {
                let name = &param.name;
                let message = format!("the parameter `{}` needs a type", name.text);
                self.fail_with_hint(
                    "bad-type",
                    name.span,
                    message,
                    format!("as in `{}: int`", name.text),
                )
                .ty
            }
        };
        params.iter().map(type_of).collect()
    }

    fn declare_fn(
        &mut self,
        class: ClassId,
        decl: &Decl,
        function: &ast::Function,
    ) -> Option<FnId> {
        let name = &function.name;
        let params = self.param_types(&function.params, false);
        let result = function.result.as_ref().map_or(TypeId::VOID, |ty| self.resolve_type(ty));
        self.enter(
            if function.is_host { ClassId::WORLD } else { class },
            None,
            Role::Fn,
            &name.text,
        );
        let id = (function.body.is_some() || !function.is_host).then(|| {
            let id = self.add_function(FnKind::Plain, params.clone(), result, decl.span);
            self.schema.functions[id].about = about(decl, name.span);
            id
        });
        if function.body.is_none() && (!function.is_host || result != TypeId::VOID) {
            let hint = "only a `host fn` that gives no result can do without one";
            self.fail_with_hint(
                "missing-body",
                name.span,
                format!("`{}` needs a body", name.text),
                hint,
            );
        }
        let meaning = match id.filter(|_| !function.is_host) {
            Some(id) => self.method(class, name, id),
            None => {
                let params = self.tuple(params);
                let about = about(decl, name.span);
                let host = Host { name: name.text.clone(), params, result, default: id, about };
                FnName::Host(id::push(&mut self.schema.hosts, host))
            }
        };
        self.name_fn(class, name, meaning);
        id
    }

    fn method(&mut self, class: ClassId, name: &Name, id: FnId) -> FnName {
        let method = match self.names.member(self.schema, class, &name.text, |all| &all.fns) {
            Some(FnName::Method(method, inherited)) => {
                let [old, new] = [inherited, id].map(|id| &self.schema.functions[id]);
                let result_fits =
                    old.result == new.result || self.has_same_slots(new.result, old.result);
                if old.class != class && !(result_fits && self.same_params(old.params, new.params))
                {
                    let message =
                        format!("`{}` must keep the signature that it inherits", name.text);
                    let error = Diagnostic::error("signature", name.span, message);
                    self.report(
                        error.note(old.about.span.unwrap_or(old.span), "it is inherited from here"),
                    );
                }
                method
            }
            _ if class == ClassId::WORLD => return FnName::TopLevel(id),
            _ => {
                self.names.method_count += 1;
                MethodId(self.names.method_count - 1)
            }
        };
        self.schema.classes[class].methods.push((method, id));
        FnName::Method(method, id)
    }

    fn name_fn(&mut self, class: ClassId, name: &Name, meaning: FnName) {
        self.mention_declaration(name.span, Symbol::Fn(meaning));
        let layer = self.names.layer(name.span);
        let other = if class == ClassId::WORLD && !matches!(meaning, FnName::Method(..)) {
            let other = self.names.fns.in_layer(&name.text, layer);
            if other.is_none() {
                self.names.fns.add(&name.text, layer, meaning);
            }
            other
        } else {
            self.names.members[class.index()].fns.insert(name.text.clone(), meaning)
        };
        match other {
            Some(FnName::Host(host)) => self.duplicate(name, self.schema.hosts[host].about.span),
            Some(FnName::TopLevel(id) | FnName::Method(_, id)) => {
                self.duplicate(name, self.schema.functions[id].about.span);
            }
            None => {}
        }
    }

    /// Parameters whose types are in error agree with any others.
    fn same_params(&self, a: TypeId, b: TypeId) -> bool {
        a == b || [a, b].iter().any(|&params| self.tuple_members(params).contains(&TypeId::ERROR))
    }

    fn signature(
        &mut self,
        decl: &Decl,
        name: &Name,
        params: &[Param],
        may_range: bool,
    ) -> Signature {
        let types = self.param_types(params, may_range);
        Signature {
            name: name.text.clone(),
            params: self.tuple(types),
            param_names: params.iter().map(|param| param.name.text.clone()).collect(),
            about: about(decl, name.span),
        }
    }

    fn declare_input(
        &mut self,
        class: ClassId,
        state: Option<StateId>,
        decl: &Decl,
        input: &ast::Input,
    ) -> FnId {
        let name = &input.name;
        self.offer(name, Wanted::Input(Some(class)));
        // A `Use` that does not care about the mode need not name it.
        let id = if name.text == "Use"
            && input.params.iter().all(|param| param.ty.is_none())
            && input.params.len() <= 1
        {
            InputId::USE
        } else {
            let signature = self.signature(decl, name, &input.params, input.is_action);
            self.intern_input(class, name, signature)
        };
        if self.names.member(self.schema, class, &name.text, |all| &all.inputs).is_none() {
            self.names.members[class.index()].inputs.insert(name.text.clone(), id);
        }
        for base in self.schema.lineage(class).filter(|_| id == InputId::USE) {
            self.names.members[base.index()].is_used_below = true;
        }
        self.mention_declaration(name.span, Symbol::Input(id, Some(class)));
        self.enter(class, state, Role::Input(id), &name.text);
        let params = self.tuple_members(self.schema.inputs[id].params);
        let function = self.add_function(FnKind::Input(id), params, TypeId::VOID, decl.span);
        self.schema.functions[function].about = about(decl, name.span);
        let handlers = &mut self.schema.classes[class].handlers;
        self.names.handler_places.insert(function, handlers.len());
        handlers.push(Handler { input: id, function, action: None });
        function
    }

    /// A name has one signature, but that a level may shadow an input that it does not inherit.
    fn intern_input(&mut self, class: ClassId, name: &Name, new: Signature) -> InputId {
        let layer = self.names.layer(name.span);
        let binding = self.names.member(self.schema, class, &name.text, |all| &all.inputs);
        let binding = binding.or(self.names.inputs.in_layer(&name.text, layer));
        let binding = binding.or(self.names.inputs.get(&name.text, Layer::BUILT_IN));
        let agrees = |id: &InputId| self.same_params(self.schema.inputs[*id].params, new.params);
        if let Some(old) = binding.filter(|id| !agrees(id)) {
            let (text, old) = (&name.text, &self.schema.inputs[old]);
            let [was, is] = [old.params, new.params].map(|params| self.type_name(params));
            let message = format!("`{text}` takes `{is}` here, but `{was}` elsewhere");
            let mut error = Diagnostic::error("signature", name.span, message)
                .hint("an input's name has one signature in a level: rename this one, or match it");
            error.notes.extend(old.about.span.map(|at| (at, "it is first declared here".into())));
            self.report(error);
            self.names.broken.insert(text.clone());
            return id::push(&mut self.schema.inputs, new);
        }
        let any_layer = self.names.inputs.all(&name.text, Layer::LEVEL).map(|entry| entry.1);
        let known = binding
            .into_iter()
            .chain(any_layer)
            .find(|id| self.schema.inputs[*id].params == new.params);
        let id = known.unwrap_or_else(|| id::push(&mut self.schema.inputs, new));
        if self.names.inputs.in_layer(&name.text, layer).is_none() {
            self.names.inputs.add(&name.text, layer, id);
        }
        id
    }

    fn declare_output(&mut self, class: ClassId, decl: &Decl, name: &Name, params: &[Param]) {
        if !name.text.starts_with("On") {
            let hint = format!("call it `On{}`", name.text);
            self.fail_with_hint(
                "bad-name",
                name.span,
                "an output's name must start with `On`",
                hint,
            );
        }
        let new = self.signature(decl, name, params, false);
        if let Some(old) = self.names.member(self.schema, class, &name.text, |all| &all.outputs) {
            self.mention_declaration(name.span, Symbol::Output(old, Some(class)));
            let is_own = self.names.members[class.index()].outputs.contains_key(&name.text);
            let old = &self.schema.outputs[old];
            if is_own || old.about.span.is_none() || !self.same_params(old.params, new.params) {
                self.duplicate(name, old.about.span);
            }
            return;
        }
        let layer = self.names.layer(name.span);
        let key = (name.text.clone(), new.params);
        let outputs = &mut self.schema.outputs;
        let id: OutputId =
            *self.names.output_ids.entry(key).or_insert_with(|| id::push(outputs, new));
        if !self.names.outputs.nearest(&name.text, layer).any(|known| known == id) {
            self.names.outputs.add(&name.text, layer, id);
        }
        self.names.members[class.index()].outputs.insert(name.text.clone(), id);
        self.mention_declaration(name.span, Symbol::Output(id, Some(class)));
        self.schema.classes[class].outputs.push(id);
    }

    /// Declares a state, or reopens the one that a base has in the same place.
    fn declare_state(
        &mut self,
        class: ClassId,
        parent: Option<StateId>,
        decl: &Decl,
        name: &Name,
    ) -> StateId {
        let in_place = |state: &StateId| self.schema.states[*state].parent == parent;
        if let Some(inherited) = self.states_named(class, &name.text).find(in_place) {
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
