//! Declares what takes parameters: fns, inputs and outputs.

use super::{Declarer, Member, about};
use crate::check::code::Role;
use crate::check::index::{Symbol, Wanted};
use crate::check::names::{FnName, Layer};
use crate::id;
use crate::program::{FnId, FnKind, Handler, Host, InputId, OutputId, Signature};
use crate::syntax::Diagnostic;
use crate::syntax::ast::{self, DeclKind, Name, Param, TypeKind};
use crate::value::{ClassId, Plain, TypeId};

impl Declarer<'_> {
    fn param_types(&mut self, params: &[Param], may_range: bool) -> Vec<TypeId> {
        self.env.report.unique_names(params.iter().map(|param| &param.name));
        let type_of = |param: &Param| match &param.ty {
            Some(ast::Type { kind: TypeKind::Range { .. }, .. }) if may_range => TypeId::INT,
            Some(ty) => self.env.resolve_type(ty),
            None => {
                let name = &param.name;
                let message = format!("the parameter `{}` needs a type", name.text);
                self.env.bad_type(name.span, message, Some(&format!("as in `{}: int`", name.text)))
            }
        };
        params.iter().map(type_of).collect()
    }

    pub(super) fn declare_fn(&mut self, member: Member, function: &ast::Function) -> Option<FnId> {
        let Member { class, decl, .. } = member;
        let name = &function.name;
        let params = self.param_types(&function.params, false);
        let result = function.result.as_ref().map_or(TypeId::VOID, |ty| self.env.resolve_type(ty));
        let owner = if function.is_host { ClassId::WORLD } else { class };
        let id = (function.body.is_some() || !function.is_host).then(|| {
            let member = Member { class: owner, state: None, ..member };
            let mut body = member.checker(self.env, Role::Fn, &name.text);
            let id = body.add_function(FnKind::Plain, params.clone(), result, decl.span);
            self.env.schema.functions[id].about = about(decl, name.span);
            id
        });
        if function.body.is_none() && (!function.is_host || result != TypeId::VOID) {
            let hint = "only a `host fn` that gives no result can do without one";
            let message = format!("`{}` needs a body", name.text);
            self.env.report.add(Diagnostic::error("missing-body", name.span, message).hint(hint));
        }
        let meaning = match id.filter(|_| !function.is_host) {
            Some(id) => self.method(class, name, id),
            None => {
                let is_plain = params.iter().all(|ty| Plain::TYPES.contains(ty));
                let plain_params = is_plain.then(|| params.clone());
                let params = self.env.tuple(params);
                let (name, about) = (self.env.names.path_of(name), about(decl, name.span));
                let host =
                    Host { name, params, plain_params, result, default: id, results: None, about };
                FnName::Host(id::push(&mut self.env.schema.hosts, host))
            }
        };
        self.name_fn(class, name, meaning);
        id
    }

    fn method(&mut self, class: ClassId, name: &Name, id: FnId) -> FnName {
        let method = match self.env.fn_named(class, &name.text) {
            Some(FnName::Method(method, inherited)) => {
                let [old, new] = [inherited, id].map(|id| &self.env.schema.functions[id]);
                let result_fits =
                    old.result == new.result || self.env.has_same_slots(new.result, old.result);
                if old.class != class && !(result_fits && self.same_params(old.params, new.params))
                {
                    let message =
                        format!("`{}` must keep the signature that it inherits", name.text);
                    let error = Diagnostic::error("signature", name.span, message);
                    let inherited = old.about.span.unwrap_or(old.span);
                    self.env.report.add(error.note(inherited, "it is inherited from here"));
                }
                method
            }
            _ if class == ClassId::WORLD => return FnName::TopLevel(id),
            _ => id::push(&mut self.env.names.methods, id),
        };
        self.env.schema.classes[class].methods.push((method, id));
        FnName::Method(method, id)
    }

    fn name_fn(&mut self, class: ClassId, name: &Name, meaning: FnName) {
        self.env.mention_declaration(name.span, Symbol::Fn(meaning));
        let layer = self.env.names.layer(name.span);
        let other = if class == ClassId::WORLD && !matches!(meaning, FnName::Method(..)) {
            let other = self.env.names.fns.in_layer(&name.text, layer);
            if other.is_none() {
                self.env.names.fns.add(&name.text, layer, meaning);
            }
            other
        } else {
            self.env.names.members[class.index()].fns.insert(name.text.clone(), meaning)
        };
        if let Some(other) = other {
            let (.., declared) = self.env.signature_of(other);
            self.env.report.duplicate(name, declared);
        }
    }

    /// Parameters whose types are in error agree with any others.
    fn same_params(&self, a: TypeId, b: TypeId) -> bool {
        a == b
            || [a, b].iter().any(|&params| self.env.tuple_members(params).contains(&TypeId::ERROR))
    }

    /// `world` knows what is at the top level of a module by its path.
    fn member_name(&self, class: ClassId, name: &Name) -> String {
        if class == ClassId::WORLD { self.env.names.path_of(name) } else { name.text.clone() }
    }

    fn signature(&mut self, member: Member, name: &Name, params: &[Param]) -> Signature {
        let Member { class, decl, .. } = member;
        let may_range = matches!(&decl.kind, DeclKind::Input(input) if input.is_action);
        let types = self.param_types(params, may_range);
        Signature {
            name: self.member_name(class, name),
            params: self.env.tuple(types),
            param_names: params.iter().map(|param| param.name.text.clone()).collect(),
            about: about(decl, name.span),
        }
    }

    pub(super) fn declare_input(&mut self, member: Member, input: &ast::Input) -> FnId {
        let Member { class, decl, .. } = member;
        let name = &input.name;
        self.env.offer(name, Wanted::Input(Some(class)));
        let path = self.member_name(class, name);
        // A `Use` that does not care about the mode need not name it.
        let signature = if name.text == "Use"
            && input.params.iter().all(|param| param.ty.is_none())
            && input.params.len() <= 1
        {
            Signature { name: path.clone(), ..self.env.schema.inputs[InputId::USE].clone() }
        } else {
            self.signature(member, name, &input.params)
        };
        let id = match path == name.text {
            true => self.intern_input(class, name, signature),
            false => id::push(&mut self.env.schema.inputs, signature),
        };
        if self.env.input_at(class, &path, name.span).is_none() {
            self.env.add_input(class, path, name.span, id);
        }
        for base in self.env.schema.lineage(class).filter(|_| id == InputId::USE) {
            self.env.names.members[base.index()].is_used_below = true;
        }
        self.env.mention_declaration(name.span, Symbol::Input(id, Some(class)));

        let params = self.env.tuple_members(self.env.schema.inputs[id].params);
        let mut body = member.checker(self.env, Role::Input(id), &name.text);
        let function = body.add_function(FnKind::Input(id), params, TypeId::VOID, decl.span);
        self.env.schema.functions[function].about = about(decl, name.span);
        self.env.guards.declare(function, input);
        let handlers = &mut self.env.schema.classes[class].handlers;
        self.env.names.handler_places.insert(function, handlers.len());
        handlers.push(Handler { input: id, function, action: None });
        function
    }

    /// A name has one signature in a module, but that a level may shadow an input that it does not inherit.
    fn intern_input(&mut self, class: ClassId, name: &Name, new: Signature) -> InputId {
        let layer = self.env.names.layer(name.span);
        let binding = self.env.input_at(class, &name.text, name.span);
        let binding = binding.or(self.env.names.inputs.in_layer(&name.text, layer));
        let binding = binding.or(self.env.names.inputs.get(&name.text, Layer::BUILT_IN));
        let agrees =
            |id: &InputId| self.same_params(self.env.schema.inputs[*id].params, new.params);
        if let Some(old) = binding.filter(|id| !agrees(id)) {
            let (text, old) = (&name.text, &self.env.schema.inputs[old]);
            let [was, is] = [old.params, new.params].map(|params| self.env.type_name(params));
            let message = format!("`{text}` takes `{is}` here, but `{was}` elsewhere");
            let error = Diagnostic::error("signature", name.span, message).hint(
                "an input's name has one signature in a module: rename this one, or match it",
            );
            self.env.report.add(error.maybe_note(old.about.span, "it is first declared here"));
            self.env.names.broken.insert(text.clone());
            return id::push(&mut self.env.schema.inputs, new);
        }
        let any_layer = self.env.names.inputs.everywhere(&name.text).map(|entry| entry.1);
        let known = binding
            .into_iter()
            .chain(any_layer)
            .find(|id| self.env.schema.inputs[*id].params == new.params);
        let id = known.unwrap_or_else(|| id::push(&mut self.env.schema.inputs, new));
        if self.env.names.inputs.in_layer(&name.text, layer).is_none_or(|other| other == id) {
            self.env.names.inputs.add_once(&name.text, layer, id);
        }
        id
    }

    pub(super) fn declare_output(&mut self, member: Member, name: &Name, params: &[Param]) {
        let class = member.class;
        if !name.text.starts_with("On") {
            let hint = format!("call it `On{}`", name.text);
            let message = "an output's name must start with `On`";
            self.env.report.add(Diagnostic::error("bad-name", name.span, message).hint(hint));
        }
        let new = self.signature(member, name, params);
        let path = new.name.clone();
        let known = if OutputId::BUILT_IN.contains(&&*name.text) { &name.text } else { &path };
        if let Some(old) = self.env.output_at(class, known, name.span) {
            self.env.mention_declaration(name.span, Symbol::Output(old, Some(class)));
            let is_own = self.env.names.members[class.index()].outputs.contains_key(&name.text);
            let old = &self.env.schema.outputs[old];
            if is_own || old.about.span.is_none() || !self.same_params(old.params, new.params) {
                self.env.report.duplicate(name, old.about.span);
            }
            return;
        }
        let layer = self.env.names.layer(name.span);
        let key = (path.clone(), new.params);
        let outputs = &mut self.env.schema.outputs;
        let id: OutputId =
            *self.env.names.output_ids.entry(key).or_insert_with(|| id::push(outputs, new));
        if path == name.text {
            self.env.names.outputs.add_once(&path, layer, id);
        }
        self.env.add_output(class, path, name.span, id);
        self.env.mention_declaration(name.span, Symbol::Output(id, Some(class)));
        self.env.schema.classes[class].outputs.push(id);
    }
}
