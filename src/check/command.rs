//! A line typed at the prompt, checked against the level that is running.

use super::code::{Frame, Role};
use super::tree::{Body, Expr};
use super::{Checker, Names};
use crate::id;
use crate::program::{
    About, FnId, FnKind, Home, Key, KeyId, KeyRole, PROMPT_SLOTS, Schema, StateId,
};
use crate::syntax::Diagnostic;
use crate::syntax::ast::{self, Name, StmtKind};
use crate::value::{ClassId, TypeId};

/// Where a command runs, and what is asked of it.
#[derive(Clone, Debug)]
pub struct CommandContext {
    /// The class of `self`.
    pub class: ClassId,
    pub state: Option<StateId>,
    /// The locals at a breakpoint. They become the command's parameters.
    pub locals: Vec<(String, TypeId)>,
    pub expected: Option<TypeId>,
    pub pure: bool,
    /// The entities of the running level that the command's words may stand for.
    pub present: Vec<Present>,
}

/// An entity that exists now, and a word for it: its name, or its id as in `#12`.
#[derive(Clone, Debug)]
pub struct Present {
    pub word: String,
    pub id: u32,
    pub class: ClassId,
}

impl Default for CommandContext {
    fn default() -> Self {
        Self {
            class: ClassId::WORLD,
            state: None,
            locals: vec![],
            expected: None,
            pure: false,
            present: vec![],
        }
    }
}

/// Appends the command's functions to the schema, and gives their bodies: the command itself, then
/// any that it needs. Its result is that of a last expression. A failed command changes nothing.
pub fn check_command(
    schema: &mut Schema,
    names: &mut Names,
    block: &ast::Block,
    context: &CommandContext,
) -> Result<Vec<(FnId, Body)>, Vec<Diagnostic>> {
    let first_key = schema.keys.len();
    let (variables, variable_slots) = (names.variables.clone(), names.variable_slots);
    let mut checker = Checker::new(schema, names);
    checker.present = &context.present;
    checker.command(block, context);
    let Checker { bodies, first_function, diagnostics, copies, .. } = checker;
    let diagnostics = copies.error().map_or(diagnostics, |error| vec![error]);
    if diagnostics.iter().any(Diagnostic::is_error) {
        schema.functions.truncate(first_function);
        schema.keys.truncate(first_key);
        (names.variables, names.variable_slots) = (variables, variable_slots);
        return Err(diagnostics);
    }
    adopt_variables(schema, names, first_key, variables.into_values());
    Ok((first_function..).map(FnId::from).zip(bodies).collect())
}

/// Makes the keys from `first_key` on keys of `world`. `earlier` are the variables before them.
pub(super) fn adopt_variables(
    schema: &mut Schema,
    names: &Names,
    first_key: usize,
    earlier: impl Iterator<Item = (KeyId, bool)>,
) {
    let new_keys = first_key..schema.keys.len();
    schema.classes[ClassId::WORLD].keys.extend(new_keys.clone().map(KeyId::from));
    // A variable that was declared again with another type gives up its name.
    for key in earlier.map(|variable| variable.0).chain(new_keys.map(KeyId::from)) {
        let name = &mut schema.keys[key].name;
        if names.variables[name.as_str()].0 != key {
            *name = format!("{name}#{}", key.0);
        }
    }
}

impl Checker<'_> {
    fn command(&mut self, block: &ast::Block, context: &CommandContext) {
        self.frame = Frame::new(context.class, context.state, Role::Command, "command".into());
        let params = context.locals.iter().map(|local| local.1).collect();
        let id = self.add_function(FnKind::Command, params, TypeId::VOID, block.span);
        for (name, ty) in &context.locals {
            self.bind(&Name { text: name.clone(), span: block.span }, *ty, false);
        }
        let mut code = vec![];
        let mut result = Expr::nothing(block.span);
        for (index, stmt) in block.stmts.iter().enumerate() {
            match &stmt.kind {
                StmtKind::Expr(last) if index + 1 == block.stmts.len() => {
                    result = self.expr(last, context.expected);
                }
                StmtKind::Let { name, mutable, ty, value } => {
                    let value = self.let_value(name, *mutable, ty.as_ref(), value.as_ref());
                    code.push(self.variable(name, *mutable, value));
                }
                _ => code.push(self.stmt(stmt)),
            }
        }
        if let Some(expected) = context.expected {
            result = self.coerce(result, expected);
        }
        self.schema.functions[id].result = result.ty;
        code.push(if result.ty == TypeId::VOID { result } else { result.returned() });
        let code = Expr::statements(code, block.span);
        if context.pure {
            self.diagnostics.extend(self.impurity(&code, "a condition"));
        }
        self.finish_function(id, code);
        self.require_purity();
    }

    /// A `let` or `var` that outlasts its line, as a key of `world`.
    fn variable(&mut self, name: &Name, mutable: bool, value: Expr) -> Expr {
        let Some(key) = self.variable_key(name, mutable, value.ty) else {
            let message = format!("the variables at the prompt fill their {PROMPT_SLOTS} slots");
            let hint = "declare one of them again, with the type that it has";
            return self.fail_with_hint("limit", name.span, message, hint);
        };
        self.key_of(self.world(name.span), key, name.span).assigned(value)
    }

    pub(super) fn variable_key(&mut self, name: &Name, mutable: bool, ty: TypeId) -> Option<KeyId> {
        let earlier = self.names.variables.get(&name.text).map(|variable| variable.0);
        let reused = earlier.filter(|&key| self.schema.keys[key].ty == ty);
        let key = reused.or_else(|| self.new_variable(name, ty))?;
        self.names.variables.insert(name.text.clone(), (key, mutable));
        Some(key)
    }

    fn new_variable(&mut self, name: &Name, ty: TypeId) -> Option<KeyId> {
        let slot = self.schema.classes[ClassId::WORLD].size + self.names.variable_slots;
        self.names.variable_slots += self.schema.types.size(ty) as u32;
        let key = Key {
            name: name.text.clone(),
            spelling: None,
            ty,
            home: Home::Slot(slot),
            role: KeyRole::Variable,
            class: ClassId::WORLD,
            attributes: Default::default(),
            about: About { span: Some(name.span), ..About::default() },
        };
        (self.names.variable_slots <= PROMPT_SLOTS).then(|| id::push(&mut self.schema.keys, key))
    }
}
