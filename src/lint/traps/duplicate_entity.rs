//! `duplicate-entity`: an entity has the class, the place and the keys of an earlier one.
//!
//! Brushes are known only by their bounds, so a brush entity counts only if it fires something.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::check::Written;
use crate::lint::wiring::LinkKind;
use crate::lint::{Level, Wiring};
use crate::program::{KeyRole, PlacedId};
use crate::syntax::Diagnostic;
use crate::value::Value;

pub(super) fn check(level: Level, wiring: &Wiring) -> Vec<Diagnostic> {
    let has =
        |entity, key| level.value_named(entity, key).is_some_and(|value| *value != Value::None);
    let counts = |&entity: &PlacedId| {
        let fires = || wiring.key_links_from(entity).any(|link| link.kind == LinkKind::Fire);
        let is_placed = if has(entity, "brush_mins") {
            fires()
        } else {
            has(entity, "origin")
                && !level
                    .text_named(entity, "model")
                    .is_some_and(|it| it.as_bytes().starts_with(b"*"))
        };
        is_placed && level.is_stock(entity) && level.computed(entity).next().is_none()
    };
    let mut alike = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
    for entity in level.entities().filter(counts) {
        alike.entry((level.class_of(entity), settings(level, entity))).or_default().push(entity);
    }
    let warn = |all: Vec<PlacedId>| {
        let &[first, second, ..] = &all[..] else { return None };
        let times = if all.len() == 2 { "twice".into() } else { format!("{} times", all.len()) };
        let message = format!("{} is placed {times}, with the same keys", level.describe(second));
        let warning = Diagnostic::warning("duplicate-entity", level.head_of(second), message);
        Some(warning.note(level.head_of(first), "the first one"))
    };
    alike.into_values().filter_map(warn).collect()
}

/// An entity's keys and values in a fixed order, but for those that tell any two copies apart.
fn settings(level: Level, entity: PlacedId) -> Vec<String> {
    let mut all = vec![];
    for (key, value) in &level.schema.placed[entity].constants {
        let key = &level.schema.keys[*key];
        let is_brush_number = matches!(value, Value::Text(text) if key.name == "model" && text.as_bytes().starts_with(b"*"));
        if key.role != KeyRole::Rest && !is_brush_number {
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
    all.sort_unstable();
    all
}
