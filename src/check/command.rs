//! A line typed at the prompt, checked against the level that is running.

use std::mem::take;

use super::code::{BodyChecker, Frame, Role};
use super::names::{Layer, TypeName};
use super::tree::{Body, Expr};
use super::{Env, Names, Present, new_key};
use crate::id;
use crate::program::{
    FnId, FnKind, Home, Key, KeyId, KeyRole, LevelId, LevelSet, PROMPT_SLOTS, Schema, StateId,
};
use crate::syntax::ast::{self, Name, StmtKind};
use crate::syntax::{Diagnostic, FileId, Span};
use crate::value::{ClassId, TypeId};

/// Where a command runs, and what is asked of it.
#[derive(Clone, Debug)]
pub struct CommandContext {
    /// The class of `self`.
    pub class: ClassId,
    pub state: Option<StateId>,
    /// The file whose module's names it sees before the level's.
    pub file: Option<FileId>,
    /// The locals at a breakpoint. They become the command's parameters.
    pub locals: Vec<(String, TypeId)>,
    pub expected: Option<TypeId>,
    pub pure: bool,
    /// The level of a campaign whose names it sees. Without one it sees what all of them have.
    pub level: Option<LevelId>,
    /// Whether it is a goal, which may be tested in any level.
    pub is_goal: bool,
    /// The entities of the running level that the command's words may stand for.
    pub present: Vec<Present>,
}

impl Default for CommandContext {
    fn default() -> Self {
        Self {
            class: ClassId::WORLD,
            state: None,
            file: None,
            locals: vec![],
            expected: None,
            pure: false,
            level: None,
            is_goal: false,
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
    let first_function = schema.functions.len();
    names.command_view = context.file.and_then(|file| names.modules.view(file)).unwrap_or_default();
    names.command_levels = LevelSet::only(context.level);
    let mut env = Env {
        schema: take(schema),
        names: take(names),
        first_function,
        present: context.present.clone(),
        ..Env::default()
    };
    let frame = Frame::new(context.class, context.state, Role::Command, "command".into());
    BodyChecker::new(&mut env, frame).command(block, context);
    env.require_purity();
    *schema = env.schema;
    *names = env.names;
    let diagnostics = env.copies.error().map_or(env.report.finish(), |error| vec![error]);
    if diagnostics.iter().any(Diagnostic::is_error) {
        schema.functions.truncate(first_function);
        schema.keys.truncate(first_key);
        names.variables = variables;
        names.variable_slots = variable_slots;
        return Err(diagnostics);
    }
    adopt_variables(schema, names, first_key);
    Ok((first_function..).map(FnId::from).zip(env.bodies).collect())
}

/// Makes the keys from `first_key` on keys of `world`.
fn adopt_variables(schema: &mut Schema, names: &Names, first_key: usize) {
    let world = &mut schema.classes[ClassId::WORLD];
    world.keys.extend((first_key..schema.keys.len()).map(KeyId::from));
    // A variable that was declared again with another type gives up its name.
    for &id in &world.keys {
        let key = &mut schema.keys[id];
        if key.role == KeyRole::Variable
            && names.variables.get(&key.name).is_some_and(|latest| latest.0 != id)
        {
            key.name = format!("{}#{}", key.name, id.0);
        }
    }
}

impl BodyChecker<'_> {
    fn command(&mut self, block: &ast::Block, context: &CommandContext) {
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
        self.env.schema.functions[id].result = result.ty;
        code.push(if result.ty == TypeId::VOID { result } else { result.returned() });
        let code = Expr::statements(code, block.span);
        if context.pure {
            self.env.report.extend(self.env.impurity(&code, "a condition"));
        }
        self.finish_function(id, code);
        if context.is_goal {
            self.env.confine_goal(id, LevelSet::only(context.level), block.span);
        }
    }

    /// A `let` or `var` that outlasts its line, as a key of `world`.
    fn variable(&mut self, name: &Name, mutable: bool, value: Expr) -> Expr {
        let Env { schema, names, .. } = self.env;
        let Some(key) = variable_key(schema, names, name, mutable, value.ty) else {
            let message = format!("the variables at the prompt fill their {PROMPT_SLOTS} slots");
            let hint = "declare one of them again, with the type that it has";
            return self.fail_with_hint("limit", name.span, message, hint);
        };
        self.key_of(self.world(name.span), key, name.span).assigned(value)
    }
}

/// `None` if there is no room for it. A variable that is declared again may keep its key.
pub(super) fn variable_key(
    schema: &mut Schema,
    names: &mut Names,
    name: &Name,
    mutable: bool,
    ty: TypeId,
) -> Option<KeyId> {
    let key = match names.variables.get(&name.text) {
        Some(&(earlier, _)) if schema.keys[earlier].ty == ty => earlier,
        _ => {
            let home = Home::Slot(schema.classes[ClassId::WORLD].size + names.variable_slots);
            names.variable_slots += schema.types.size(ty) as u32;
            if names.variable_slots > PROMPT_SLOTS {
                return None;
            }
            let span = Some(name.span);
            let key = new_key(ClassId::WORLD, name.text.clone(), ty, KeyRole::Variable, span);
            id::push(&mut schema.keys, Key { home, ..key })
        }
    };
    names.variables.insert(name.text.clone(), (key, mutable));
    Some(key)
}

impl Names {
    /// A type that one word names, other than a class.
    pub fn plain_type(&self, schema: &Schema, name: &str) -> Option<TypeId> {
        match self.types.get(name, Layer::LEVEL) {
            Some(TypeName::Enum(ty)) => Some(ty),
            Some(TypeName::Struct(id)) => self.structs[id.index()].ty,
            _ => (TypeId::BOOL.0..=TypeId::FLAG_REF.0)
                .map(TypeId)
                .find(|&ty| schema.type_name(ty) == name),
        }
    }
}

/// Declares a variable as `let` or `var` does at the prompt, if there is room for it.
pub fn declare_variable(
    schema: &mut Schema,
    names: &mut Names,
    name: &str,
    ty: TypeId,
    mutable: bool,
) {
    let first_key = schema.keys.len();
    let name = Name { text: name.into(), span: Span::default() };
    variable_key(schema, names, &name, mutable, ty);
    adopt_variables(schema, names, first_key);
}
