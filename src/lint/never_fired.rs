//! `never-fired`: an input that no code fires, or an entity that does nothing until it is fired
//! (its class says `@needs_fire`) and that nothing names.
//!
//! `Use`, actions, and the inputs of classes without entities are not reported, nor those in a file
//! that the level only uses. In a map, a name counts wherever any key has it, since a mod's class
//! may fire it; a script or the map before may do so unseen.
//!
//! Put `@allow("never-fired")` on an input that the game or a test fires.

use rustc_hash::{FxHashMap, FxHashSet};

use super::mentions::Mentions;
use super::wiring::{End, LinkKind};
use super::{Level, Wiring};
use crate::check::tree::ExprKind;
use crate::program::{InputId, Trait};
use crate::syntax::Diagnostic;
use crate::value::{ClassId, Type, TypeId};

pub(super) fn check(level: Level, wiring: &Wiring) -> Vec<Diagnostic> {
    let mut found = inputs(level);
    found.extend(entities(level, wiring));
    found
}

/// For each input and class: whether it is fired at that very class, or only at a subclass.
fn fired(level: Level) -> FxHashMap<(InputId, ClassId), bool> {
    let (schema, mut fired) = (level.schema, FxHashMap::default());
    let mut add = |input, target: TypeId| {
        let class = if let Type::Target(class) = schema.types[target] {
            Some(class)
        } else {
            schema.types.entity_class(target)
        };
        for (steps, class) in schema.lineage(class.unwrap_or(ClassId::ENTITY)).enumerate() {
            *fired.entry((input, class)).or_default() |= steps == 0;
        }
    };
    for body in &level.checked.bodies {
        body.code.walk(&mut |expr| match &expr.kind {
            ExprKind::Fire(fire) => add(fire.input, fire.target.ty),
            ExprKind::Wire(wire) => add(wire.input, wire.target.ty),
            _ => {}
        });
    }
    fired
}

fn inputs(level: Level) -> Vec<Diagnostic> {
    let (schema, in_use, fired) = (level.schema, level.classes_in_use(), fired(level));
    let root = level.loaded.files.last().map(|file| file.id);
    let classes = || crate::id::enumerate::<ClassId, _>(&schema.classes);
    let handlers = || {
        classes().flat_map(|(id, class)| class.handlers.iter().map(move |handler| (id, handler)))
    };
    let declared: FxHashSet<_> =
        handlers().map(|(class, handler)| (handler.input, class)).collect();
    let actions = handlers().filter(|(_, handler)| handler.action.is_some());
    let mut settled: FxHashSet<_> = actions
        .flat_map(|(class, handler)| schema.lineage(class).map(|base| (handler.input, base)))
        .collect();
    let mut found = vec![];
    for (class, handler) in handlers().filter(|(class, _)| in_use.contains(class)) {
        let (input, about) = (handler.input, &schema.functions[handler.function].about);
        let Some(at) = about.span.filter(|at| Some(at.file) == root && !level.is_library(*at))
        else {
            continue;
        };
        let is_inherited_or_fired =
            |base| declared.contains(&(input, base)) || fired.get(&(input, base)) == Some(&true);
        let is_reached = input == InputId::USE
            || fired.contains_key(&(input, class))
            || schema.lineage(class).skip(1).any(is_inherited_or_fired);
        if !is_reached && settled.insert((input, class)) {
            let warning = Diagnostic::warning(
                "never-fired",
                at,
                format!("nothing fires the input `{}`", schema.inputs[input].name),
            );
            let hint = "if a player does, make it an `action`; \
                if the game or a test does, put `@allow(\"never-fired\")` before it";
            found.push(warning.hint(hint));
        }
    }
    found
}

fn entities(level: Level, wiring: &Wiring) -> Vec<Diagnostic> {
    let may_wake =
        wiring.links.iter().filter(|link| !matches!(link.kind, LinkKind::Kill | LinkKind::Master));
    let ends: FxHashSet<_> =
        may_wake.map(|link| &link.target).filter(|end| !matches!(end, End::Class(_))).collect();
    let reached: FxHashSet<_> = ends.into_iter().flat_map(|end| wiring.entities(end)).collect();
    let mentions = Mentions::new(level);
    let is_special =
        |name| wiring.made_names.binary_search(name).is_ok() || mentions.contains(name);
    let idle = level
        .entities()
        .filter(|&entity| !reached.contains(&entity) && level.has(entity, Trait::NeedsFire));
    let warn = |entity| {
        let why = if level.name(entity).is_some() {
            "nothing fires it"
        } else {
            "it has no name to be fired by"
        };
        let message =
            format!("{} does nothing until it is fired, and {why}", level.describe(entity));
        Diagnostic::warning("never-fired", level.head_of(entity), message)
    };
    idle.filter(|&entity| !level.name(entity).is_some_and(is_special)).map(warn).collect()
}
