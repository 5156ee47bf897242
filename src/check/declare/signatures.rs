//! Declares what takes parameters: fns, inputs and outputs.

use super::about;
use crate::check::Checker;
use crate::check::code::Role;
use crate::check::index::{Symbol, Wanted};
use crate::check::names::{FnName, Layer};
use crate::id;
use crate::program::{FnId, FnKind, Handler, Host, InputId, OutputId, Signature, StateId};
use crate::syntax::Diagnostic;
use crate::syntax::ast::{self, Decl, Name, Param, TypeKind};
use crate::value::{ClassId, TypeId};

impl Checker<'_> {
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

    pub(super) fn declare_fn(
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
                let host = Host {
                    name: name.text.clone(),
                    params,
                    result,
                    default: id,
                    results: None,
                    about,
                };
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
            _ => id::push(&mut self.names.methods, id),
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

    pub(super) fn declare_input(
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

    pub(super) fn declare_output(
        &mut self,
        class: ClassId,
        decl: &Decl,
        name: &Name,
        params: &[Param],
    ) {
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
}
