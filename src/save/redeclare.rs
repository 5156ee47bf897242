//! Restores a save together with what the prompt had added to its level: variables, and the code of wires.

use super::code::CodeIndex;
use super::format::TypeName;
use super::labels::Labels;
use super::{Restored, Save, SaveError, v1};
use crate::check::{self, CommandContext};
use crate::compile::Level;
use crate::limits::{self, Limits};
use crate::program::{LevelId, PROMPT_SLOTS};
use crate::runtime::Observer;
use crate::syntax::ast::Snippet;
use crate::syntax::{FileKind, PROMPT, Span, is_name, parse_snippet};
use crate::value::{ClassId, Type, TypeId};

impl Save {
    /// As [`Self::restore_without_prompt`]. Even one that fails may add variables to the level.
    pub fn restore(
        &self,
        level: &mut Level,
        limits: Limits,
        force: bool,
        observer: &mut dyn Observer,
    ) -> Result<Restored, SaveError> {
        if self.version == 1 {
            return v1::upgrade(self, level).restore(level, limits, force, observer);
        }
        if !self.variables.is_empty() || self.code.iter().any(|code| !code.command.is_empty()) {
            redeclare(self, level, &limits);
        }
        self.restore_without_prompt(level, limits, force, observer)
    }
}

/// What no longer fits the level is left out, and the restore then finds it missing.
fn redeclare(save: &Save, level: &mut Level, limits: &Limits) {
    let Ok(current) = save.level_in(level) else { return };
    let mut index = CodeIndex::new(level, current);
    let commands = save.code.iter().filter(|code| !code.command.is_empty());
    let commands: Vec<_> = commands.filter(|code| index.find(code, None).is_none()).collect();
    declare_variables(save, level, current);
    for code in &commands {
        compile(level, current, &code.command, limits);
    }
    // A command may have declared one with the type that it had then.
    if !commands.is_empty() {
        declare_variables(save, level, current);
    }
}

fn declare_variables(save: &Save, level: &mut Level, current: Option<LevelId>) {
    let classes = Labels::new(level, current).classes;
    let room = PROMPT_SLOTS as usize;
    for variable in save.variables.iter().take(room).filter(|variable| is_name(&variable.name)) {
        let class =
            |label: &str| classes.find_moved(label).or(classes.namesakes(label).last().copied());
        if let Some(ty) = find_type(level, &class, &variable.ty, limits::TYPE_DEPTH) {
            let (schema, names) = (&mut level.program.schema, &mut level.names);
            check::declare_variable(schema, names, &variable.name, ty, variable.mutable);
        }
    }
}

fn find_type(
    level: &mut Level,
    named_class: &impl Fn(&str) -> Option<ClassId>,
    name: &TypeName,
    depth: usize,
) -> Option<TypeId> {
    let depth = depth.checked_sub(1)?;
    let class = |label: &str| {
        let mut placed = level.program.schema.placed.iter();
        let mut parts = level.program.schema.classes.iter().map(|class| class.part.as_ref());
        let mut part = || parts.position(|part| part.is_some_and(|part| part.path == label));
        named_class(label).or_else(|| part().map(ClassId::from)).or_else(|| {
            Some(placed.find(|placed| placed.identifier.as_deref() == Some(label))?.class)
        })
    };
    let ty = match name {
        TypeName::Named(name) => return level.names.plain_type(&level.program.schema, name),
        TypeName::Entity(label) => Type::Entity(class(label)?),
        TypeName::Target(label) => Type::Target(class(label)?),
        TypeName::Optional(inner) if matches!(**inner, TypeName::Optional(_)) => return None,
        TypeName::Optional(inner) => Type::Optional(find_type(level, named_class, inner, depth)?),
        TypeName::List(item) => Type::List(find_type(level, named_class, item, depth)?),
        TypeName::Map(key, value) => {
            let key = find_type(level, named_class, key, depth)?;
            if !level.program.schema.types.can_be_key(key) {
                return None;
            }
            Type::Map(key, find_type(level, named_class, value, depth)?)
        }
    };
    Some(level.program.schema.types.intern(ty))
}

/// Compiles a line without running it.
fn compile(level: &mut Level, current: Option<LevelId>, text: &str, limits: &Limits) {
    let file = level.sources.add(PROMPT, FileKind::Command, text.into());
    level.sources.typed.push(file);
    let (whole, mut errors) = (Span { file, start: 0, end: text.len() as u32 }, vec![]);
    if let Snippet::Statements(block) = parse_snippet(text, whole, limits, &mut errors)
        && errors.is_empty()
    {
        _ = level
            .add_command(&block, &CommandContext { level: current, ..CommandContext::default() });
    }
}
