//! Finds what a name means at the top level or in a class, and reports one that means nothing.

use super::Env;
use super::index::{Symbol, Wanted};
use super::names::{FnName, Members, Table, TypeName, ValueName};
use super::tree::Expr;
use crate::program::{Builtin, InputId, Key, KeyId, KeyRole, OutputId, StateId};
use crate::syntax::ast::Name;
use crate::syntax::{Diagnostic, Span};
use crate::value::{ClassId, TypeId};

#[derive(Clone, Copy)]
pub(super) enum MemberKind {
    Key,
    KeyOrPart,
    Fn,
    Input,
    Output,
    State,
}

impl Env {
    /// What a class and its bases declare, its own first.
    pub fn lineage(&self, class: ClassId) -> impl Iterator<Item = &Members> {
        self.schema.lineage(class).map(|class| &self.names.members[class.index()])
    }

    /// Looks a name up in one of the tables of a class, and then of its bases.
    fn member<T: Copy>(&self, class: ClassId, name: &str, table: Table<T>) -> Option<T> {
        self.lineage(class).find_map(|members| table(members).get(name).copied())
    }

    pub fn input_named(&self, class: ClassId, name: &str) -> Option<InputId> {
        self.member(class, name, |all| &all.inputs)
    }

    pub fn output_named(&self, class: ClassId, name: &str) -> Option<OutputId> {
        self.member(class, name, |all| &all.outputs)
    }

    /// As [`Self::input_named`], but an input at the top level of a module goes by its path.
    pub fn input_on(&self, class: ClassId, name: &Name) -> Option<InputId> {
        self.input_at(class, &self.signal_on(class, name)?, name.span)
    }

    pub fn output_on(&self, class: ClassId, name: &Name) -> Option<OutputId> {
        self.output_at(class, &self.signal_on(class, name)?, name.span)
    }

    fn signal_on(&self, class: ClassId, name: &Name) -> Option<String> {
        let has_paths = class == ClassId::WORLD && !self.names.modules.is_empty();
        if has_paths { self.names.signal_named(name) } else { Some(name.text.clone()) }
    }

    pub fn fn_named(&self, class: ClassId, name: &str) -> Option<FnName> {
        self.member(class, name, |all| &all.fns)
    }

    /// "Did you mean", from one of the tables of a class and of its bases.
    pub fn similar_member<T: 'static>(
        &self,
        class: ClassId,
        name: &Name,
        table: Table<T>,
    ) -> Option<String> {
        self.report.did_you_mean(&name.text, self.member_names(class, table))
    }

    pub fn member_names<T: 'static>(
        &self,
        class: ClassId,
        table: Table<T>,
    ) -> impl Iterator<Item = &str> {
        self.lineage(class).flat_map(move |all| table(all).keys().map(String::as_str))
    }

    pub fn global(&self, name: &Name) -> Option<ValueName> {
        let from = self.names.layer(name.span);
        self.names.values.get(&name.text, from).or_else(|| self.carried_flag(&name.text, from))
    }

    /// A key or constant of a class. Those of `world` include what is at top level.
    pub fn member_value(&self, class: ClassId, name: &Name) -> Option<ValueName> {
        let top_level = if class == ClassId::WORLD { self.global(name) } else { None };
        let top_level = top_level.filter(|found| !matches!(found, ValueName::Entity(_)));
        top_level.or_else(|| self.member(class, &name.text, |all| &all.values))
    }

    /// Whether a top-level name is the level's, and so hides what a class has from a library.
    pub fn shadows(&self, top_level: Option<Span>, member: Option<Span>) -> bool {
        top_level.zip(member).is_some_and(|(top_level, member)| {
            self.names.is_level(top_level) && !self.names.is_level(member)
        })
    }

    pub fn declared_at(&self, value: ValueName) -> Option<Span> {
        match value {
            ValueName::Key(key) => self.schema.keys[key].about.span,
            ValueName::Const(id) => Some(self.names.consts[id].span),
            ValueName::Entity(id) => self.schema.placed[id].about.span,
        }
    }

    pub fn type_declared_at(&self, ty: TypeName) -> Option<Span> {
        match ty {
            TypeName::Class(class) => self.schema.classes[class].about.span,
            TypeName::Struct(id) => self.schema.types.structs[id].span,
            TypeName::Enum(ty) => self.schema.types.enums[self.enum_id(ty)?].span,
        }
    }

    /// One that the class lacks is reported.
    pub fn key_by_name(&mut self, class: ClassId, name: &Name) -> Option<KeyId> {
        self.offer(name, Wanted::Setting(self.entity_type(class)));
        let Some(ValueName::Key(key)) = self.member_value(class, name) else {
            let hint = self.similar_member(class, name, |all| &all.values);
            self.unknown_member(class, MemberKind::Key, name, hint);
            return None;
        };
        self.mention(name.span, Symbol::Value(ValueName::Key(key)));
        Some(key)
    }

    pub fn is_settable(&mut self, key: KeyId, at: Span) -> bool {
        let is_id = self.names.original(key) == Builtin::Id.key();
        if is_id {
            let message = "an entity's `id` is its order of creation, and cannot be set";
            self.report.error("not-assignable", at, message);
        }
        let Key { name, role, .. } = &self.schema.keys[key];
        if role.is_read_only() {
            let error = Diagnostic::error("not-assignable", at, format!("`{name}` cannot be set"));
            self.report.add(error.hint(match role {
                KeyRole::RowVariable => "it is the variable of a row: copy it into a key".into(),
                _ if self.schema.row_in(key).is_some() => "it is a row: copy it into a list".into(),
                KeyRole::Part => format!("it is a part: `entity {name} {{ ... }}` sets its keys"),
                _ => "a part keeps its owner, though it may take another `parent`".into(),
            }));
        }
        let is_read_only = role.is_read_only();
        let is_level = Some(key) == self.names.level_flag();
        if is_level {
            let error = Diagnostic::error("not-assignable", at, "`current_level` cannot be set");
            self.report.add(error.hint("`leave` goes to another level"));
        }
        !is_id && !is_read_only && !is_level
    }

    /// The `fn` of this name in a class. Those of `world` include what is at top level.
    pub fn function_of(&self, class: ClassId, name: &Name) -> Option<FnName> {
        let own = self.fn_named(class, &name.text);
        own.or_else(|| self.top_level_fn(name).filter(|_| class == ClassId::WORLD))
    }

    pub fn top_level_fn(&self, name: &Name) -> Option<FnName> {
        self.names.fns.get(&name.text, self.names.layer(name.span))
    }

    pub fn signature_of(&self, function: FnName) -> (TypeId, TypeId, Option<Span>) {
        match function {
            FnName::Host(id) => {
                let host = &self.schema.hosts[id];
                (host.params, host.result, host.about.span)
            }
            FnName::TopLevel(id) | FnName::Method(_, id) => {
                let function = &self.schema.functions[id];
                (function.params, function.result, function.about.span)
            }
        }
    }

    /// The states of a class whose path ends in this word.
    pub fn states_named(&self, class: ClassId, word: &str) -> impl Iterator<Item = StateId> {
        self.lineage(class).filter_map(move |members| members.states.get(word)).flatten().copied()
    }

    /// Whether a type is a class with a state of this name.
    pub fn has_state(&self, ty: TypeId, word: &str) -> bool {
        self.class_of(ty).is_some_and(|class| self.states_named(class, word).next().is_some())
    }

    /// The state of this name that lies directly in another, or at the top of the class.
    pub fn inner_state(
        &self,
        class: ClassId,
        outer: Option<StateId>,
        name: &Name,
    ) -> Option<StateId> {
        let outer = outer.or(self.level_state(class, name.span));
        let declared_by = |class| self.names.inner_states.get(&(class, outer, name.text.clone()));
        self.schema.lineage(class).find_map(declared_by).copied()
    }

    pub fn subclass_hint(&self, class: ClassId) -> Option<String> {
        (class == ClassId::ENTITY)
            .then(|| "its class is not known here: test it, as in `if let d = e as Door`".into())
    }

    pub fn is_broken(&self, class: ClassId) -> bool {
        self.lineage(class).any(|members| members.is_broken)
    }

    pub fn is_flag(&self, key: KeyId) -> bool {
        matches!(self.schema.keys[key].role, KeyRole::Flag { .. })
    }

    pub fn class_span(&self, class: ClassId) -> Span {
        self.schema.classes[class].about.span.unwrap_or_default()
    }

    /// A class's name, or its entity's if it is the body of one that has an identifier.
    pub fn class_label(&self, class: ClassId) -> &str {
        self.schema.class_label(class)
    }

    pub fn find_type(&mut self, name: &Name) -> Option<TypeName> {
        let found = self.names.types.get(&name.text, self.names.layer(name.span))?;
        self.mention_modules(&name.text, name.span);
        self.mention(name.span, Symbol::Type(found));
        Some(found)
    }

    /// It reports nothing.
    pub fn class_named(&self, name: &Name) -> Option<ClassId> {
        let found = self.names.types.get(&name.text, self.names.layer(name.span))?;
        if let TypeName::Class(class) = found { Some(class) } else { None }
    }

    pub fn class_by_name(&mut self, name: &Name) -> Option<ClassId> {
        match self.find_type(name) {
            Some(TypeName::Class(class)) => return Some(class),
            Some(_) => {
                self.report.error("bad-type", name.span, format!("`{}` is not a class", name.text))
            }
            None => self.unknown_class(name),
        }
        None
    }

    pub fn unknown_class(&mut self, name: &Name) {
        self.offer(name, Wanted::Class);
        let has_library = self.names.layers.iter().any(|layer| !layer.is_level());
        let known = self.names.types.visible_names(self.names.layer(name.span));
        let hint = self.report.did_you_mean(&name.text, known).or_else(|| {
            (!has_library).then(|| "declare it, or add `use std.logic` if it is from there".into())
        });
        self.unknown("unknown-class", name, format!("there is no class `{}`", name.text), hint);
    }

    /// Reports a name that stands for nothing, unless an earlier error explains that.
    pub fn unknown(
        &mut self,
        code: &'static str,
        name: &Name,
        message: String,
        hint: Option<String>,
    ) -> Expr {
        let hint = self
            .other_level_hint(&name.text, name.span)
            .or_else(|| self.module_hint(name))
            .or(hint);
        self.unknown_here(code, name, message, hint)
    }

    /// The same for a name that no other module could supply.
    pub fn unknown_here(
        &mut self,
        code: &'static str,
        name: &Name,
        message: String,
        hint: Option<String>,
    ) -> Expr {
        let is_broken = name.text.split('.').any(|word| self.names.broken.contains(word));
        if !self.names.is_incomplete && !is_broken {
            self.report.add(Diagnostic::error(code, name.span, message).maybe_hint(hint));
        }
        Expr::error(name.span)
    }

    /// The same for a member of a class.
    pub fn unknown_member(
        &mut self,
        class: ClassId,
        kind: MemberKind,
        name: &Name,
        hint: Option<String>,
    ) -> Expr {
        if self.is_broken(class) {
            return Expr::error(name.span);
        }
        let (code, noun) = match kind {
            MemberKind::Key => ("unknown-key", "key"),
            MemberKind::KeyOrPart => ("unknown-key", "key or part"),
            MemberKind::Fn => ("unknown-name", "fn"),
            MemberKind::Input => ("unknown-input", "input"),
            MemberKind::Output => ("unknown-output", "output"),
            MemberKind::State => ("unknown-state", "state"),
        };
        let in_module = name.text.rsplit_once('.').filter(|_| class == ClassId::WORLD);
        let (owner, word) = in_module.unwrap_or((self.class_label(class), &name.text));
        let message = format!("`{owner}` has no {noun} `{word}`");
        match class {
            ClassId::WORLD => self.unknown(code, name, message, hint),
            _ => self.unknown_here(code, name, message, hint),
        }
    }
}
