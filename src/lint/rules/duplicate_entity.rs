//! `duplicate-entity`: an entity has the class, the place and the keys of an earlier one.
//!
//! Brushes are known only by their bounds, so a brush entity counts only if it fires something.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use tickwire_vm::sort::SharedSort;

use super::Context;
use crate::check::Written;
use crate::lint::Level;
use crate::lint::level::text_of;
use crate::lint::wiring::LinkKind;
use crate::program::{KeyRole, PlacedId};
use crate::syntax::Diagnostic;
use crate::value::{Text, Value};

pub(super) fn check(Context { level, wiring, .. }: Context, found: &mut Vec<Diagnostic>) {
    let has =
        |entity, key| level.value_named(entity, key).is_some_and(|value| *value != Value::None);
    let counts = |&entity: &PlacedId| {
        let fires = || wiring.key_links_from(entity).any(|link| link.kind == LinkKind::Fire);
        let is_brush = level.text_named(entity, "model").is_some_and(is_brush_number);
        let is_placed =
            if has(entity, "brush_mins") { fires() } else { has(entity, "origin") && !is_brush };
        is_placed && level.is_stock(entity) && level.computed(entity).next().is_none()
    };
    let mut alike = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
    for entity in level.entities().filter(counts) {
        alike.entry((level.class_of(entity), settings(level, entity))).or_default().push(entity);
    }
    for all in alike.into_values() {
        let &[first, second, ..] = &all[..] else { continue };
        let times = if all.len() == 2 { "twice".into() } else { format!("{} times", all.len()) };
        let fact = format!("is placed {times}, with the same keys");
        let warning = level.warning("duplicate-entity", level.head_of(second), second, &fact);
        found.push(warning.note(level.head_of(first), "the first one"));
    }
}

/// An entity's keys and values in a fixed order, but for those that tell any two copies apart.
fn settings(level: Level, entity: PlacedId) -> Vec<String> {
    let mut all = vec![];
    for (key, value) in &level.schema.placed[entity].constants {
        let key = &level.schema.keys[*key];
        let is_brush = key.name == "model" && text_of(value).is_some_and(is_brush_number);
        if key.role != KeyRole::Rest && !is_brush {
            all.push(format!("{} {value:?}", key.name));
        }
    }
    let is_unspelled =
        |set: &&Written| set.key.is_none_or(|key| level.schema.keys[key].role == KeyRole::Rest);
    for (key, value) in level.written(entity).iter().filter(is_unspelled).flat_map(|set| &set.pair)
    {
        // TrenchBroom numbers its groups and layers.
        if !key.as_bytes().starts_with(b"_tb_") {
            all.push(format!("{key:?} {value:?}"));
        }
    }
    all.shared_sort();
    all
}

fn is_brush_number(model: &Text) -> bool {
    model.as_bytes().starts_with(b"*")
}
