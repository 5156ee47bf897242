//! `never-fired`: an input that no code fires, or an entity that does nothing until it is fired
//! (its class says `@needs_fire`) and that nothing names.
//!
//! `Use`, actions, and the inputs of classes without entities are not reported, nor those in a file
//! that the level only uses. In a map, a name counts wherever any key has it, since a mod's class
//! may fire it; a script or the map before may do so unseen.
//!
//! Put `@allow("never-fired")` on an input that the game or a test fires.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use crate::check::tree::ExprKind;
use crate::flow::{Flow, SAMPLE};
use crate::lint::mentions::Mentions;
use crate::lint::wiring::{Link, LinkKind};
use crate::lint::{Level, Wiring};
use crate::program::{InputId, Trait};
use crate::syntax::Diagnostic;
use crate::value::ClassId;

pub(super) fn check(Context { level, wiring, flow, .. }: Context, found: &mut Vec<Diagnostic>) {
    inputs(level, flow, found);
    entities(level, wiring, found);
}

/// For each input and class: whether it is fired at any entity of the class, or only at some.
fn fired(level: Level, flow: &Flow) -> FxHashMap<(InputId, ClassId), bool> {
    let (schema, mut fired) = (level.schema, FxHashMap::default());
    let mut add = |input, class, is_any: bool| {
        for (steps, class) in schema.lineage(class).enumerate() {
            *fired.entry((input, class)).or_default() |= is_any && steps == 0;
        }
    };
    for site in flow.sites() {
        let (input, target) = match &site.code.kind {
            ExprKind::Fire(fire) => (fire.input, &fire.target),
            ExprKind::Wire(wire) => (wire.input, &wire.target),
            _ => continue,
        };
        // A game may pass in entities and names of which the flow knows nothing.
        let is_named =
            target.as_constant().is_some() || matches!(target.bare().kind, ExprKind::Placed(_));
        if is_named
            && matches!(site.code.kind, ExprKind::Fire(_))
            && (1..SAMPLE).contains(&site.subjects().len())
        {
            for &subject in site.subjects() {
                add(input, flow.code.class_of(subject), false);
            }
        } else {
            let class =
                schema.types.target_class(target.ty).or(schema.types.entity_class(target.ty));
            add(input, class.unwrap_or(ClassId::ENTITY), true);
        }
    }
    fired
}

fn inputs(level: Level, flow: &Flow, found: &mut Vec<Diagnostic>) {
    let (schema, in_use, fired) = (level.schema, level.classes_in_use(flow), fired(level, flow));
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
            let message = format!("nothing fires the input `{}`", schema.inputs[input].name);
            let hint = "if a player does, make it an `action`; \
                if the game or a test does, put `@allow(\"never-fired\")` before it";
            found.push(Diagnostic::warning("never-fired", at, message).hint(hint));
        }
    }
}

fn entities(level: Level, wiring: &Wiring, found: &mut Vec<Diagnostic>) {
    let may_wake = |link: &&Link| !matches!(link.kind, LinkKind::Kill | LinkKind::Master);
    let reached = wiring.reached_by(wiring.links.iter().filter(may_wake));
    let mentions = Mentions::new(level, &FxHashSet::default());
    for entity in level.entities_with(Trait::NeedsFire).filter(|it| !reached.contains(it)) {
        let why = match level.name(entity) {
            Some(name) if wiring.is_made(name) || mentions.contains(name) => continue,
            Some(_) => "nothing fires it",
            None => "it has no name to be fired by",
        };
        let fact = format!("does nothing until it is fired, and {why}");
        found.push(level.warning("never-fired", level.head_of(entity), entity, &fact));
    }
}
