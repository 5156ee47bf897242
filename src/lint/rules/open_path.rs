//! `game-error`: a train that is `@endless` sets off for a stop that has no next one.
//!
//! Quake reads the next stop's `target` before the train moves, so a `wait` of -1 there is too late.

use rustc_hash::FxHashSet;

use super::Context;
use crate::lint::skills::{Skill, on_skills};
use crate::lint::wiring::LinkKind;
use crate::lint::{Level, Wiring};
use crate::program::{PlacedId, Trait};
use crate::syntax::Diagnostic;

pub(super) fn check(Context { level, wiring, .. }: Context, found: &mut Vec<Diagnostic>) {
    let mut passed = FxHashSet::default();
    for train in level.entities_with(Trait::Endless) {
        let ends = level.skills_of(train).filter_map(|skill| {
            Some((skill, last_stop(level, wiring, train, skill, &mut passed)?))
        });
        let (skills, ends): (Vec<_>, Vec<_>) = ends.unzip();
        let Some(&end) = ends.first() else { continue };
        let (train, when) = (level.describe(train), on_skills(&skills));
        let fact = format!(
            "has no `target`, so the game stops with an error when {train} sets off for it{when}"
        );
        let hint =
            "give it a `target`, such as the first stop; a `wait` of -1 holds the train there";
        found.push(level.warning("game-error", level.head_of(end), end, &fact).hint(hint));
    }
}

/// Where a path breaks off. There is none if it joins the stops that have been `passed`.
fn last_stop(
    level: Level,
    wiring: &Wiring,
    train: PlacedId,
    skill: Skill,
    passed: &mut FxHashSet<(PlacedId, Skill)>,
) -> Option<PlacedId> {
    let first_named = |names| wiring.named(names).find(|&stop| level.exists_on(stop, skill));
    let path = wiring.key_links_from(train).find(|link| link.kind == LinkKind::Path)?;
    let start = first_named(path.names)?;
    let mut stop = start;
    loop {
        // Any entity can be a stop, so its key need not be a `@path`.
        let key = level.key_named(level.class_of(stop), &level.schema.keys[path.key].name)?;
        let Some(next) = level.text(stop, key) else {
            return (!level.is_computed(stop, key)).then_some(stop);
        };
        // A train is put on its first stop, and does not wait there.
        if stop != start && level.has(stop, Trait::Halts) {
            return None;
        }
        stop = first_named(next).filter(|&next| next != start && passed.insert((next, skill)))?;
    }
}
