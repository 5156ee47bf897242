//! Findings about a level's wiring. The lints are in `rules`; the rest is what they ask about.

mod bad_changevalue;
mod conditions;
#[cfg(feature = "tools")]
mod folder;
mod level;
#[cfg(feature = "tools")]
mod managers;
#[cfg(feature = "tools")]
mod mentions;
#[cfg(feature = "tools")]
mod queries;
#[cfg(feature = "tools")]
mod rules;
#[cfg(feature = "tools")]
mod senders;
#[cfg(feature = "tools")]
mod skills;
#[cfg(feature = "tools")]
mod suggestions;
#[cfg(test)]
mod tests;
#[cfg(feature = "tools")]
pub mod wiring;

#[cfg(feature = "tools")]
pub use folder::{FolderLints, FolderReport};
pub use level::Level;
#[cfg(feature = "tools")]
pub use rules::dangling::{excused, without_spirit_syntax};
#[cfg(feature = "tools")]
pub use senders::{Mode, Senders};
#[cfg(feature = "tools")]
pub use wiring::Wiring;

use rustc_hash::FxHashMap;
use tickwire_vm::sort::SharedSort;

use crate::check::{Checked, map_site};
use crate::load::Loaded;
use crate::program::LevelSet;
use crate::syntax::{Diagnostic, Severity, WARNING_CODES};

/// Looking for a likely name reads all the others, so each lint does it only this often.
#[cfg(feature = "tools")]
const SUGGESTIONS: usize = 200;

/// Everything that `check` reports: the findings of loading and checking and, unless one of those
/// is an error, of the lints.
#[cfg(feature = "tools")]
pub fn findings(loaded: &Loaded, checked: &Checked) -> Vec<Diagnostic> {
    let mut all = [loaded.diagnostics.as_slice(), &checked.diagnostics].concat();
    if !all.iter().any(Diagnostic::is_error) {
        let level = Level::new(loaded, checked);

        if level.is_game() {
            name_entities(level, &mut all);
        }
        all.extend(in_each_level(level, rules::run));
    }
    finish(all, loaded, checked)
}

/// What keeps a level that has passed the checker from running. It costs little.
pub fn errors(loaded: &Loaded, checked: &Checked) -> Vec<Diagnostic> {
    let found = in_each_level(Level::new(loaded, checked), |level| {
        bad_changevalue::find(level, &level.by_name(), &|_, _| false)
    });
    let mut found = finish(found, loaded, checked);
    found.retain(Diagnostic::is_error);
    found
}

/// A name in one level of a campaign finds nothing in another, so each is linted alone. That some
/// shared code is unused is reported only if every level that has it says so.
fn in_each_level(whole: Level, lint: impl Fn(Level) -> Vec<Diagnostic>) -> Vec<Diagnostic> {
    let Some(campaign) = &whole.schema.campaign else { return lint(whole) };
    let (mut all, mut reporters) = (vec![], FxHashMap::default());
    for level in campaign.levels() {
        let alone = whole.checked.alone(whole.loaded, level);
        let is_sound = alone.diagnostics.is_empty();
        for found in
            if is_sound { lint(Level::new(whole.loaded, &alone)) } else { alone.diagnostics }
        {
            let levels = reporters.entry((found.code, found.span, found.message.clone()));
            let levels = levels.or_insert_with(|| {
                all.push(found);
                LevelSet::NONE
            });
            *levels = levels.union(LevelSet::only(Some(level)));
        }
    }
    all.retain(|found| {
        let levels = reporters[&(found.code, found.span, found.message.clone())];
        let mut having = whole.schema.each_level(whole.schema.levels_at(found.span));
        !matches!(found.code, "never-fired" | "unreachable-state" | "impossible-state")
            || having.all(|level| levels.has(level))
    });
    all
}

/// Says of each finding in an entity's text which entity that is, since a `.bsp` has no lines.
#[cfg(feature = "tools")]
fn name_entities(level: Level, findings: &mut [Diagnostic]) {
    let span = |entity: crate::program::PlacedId| level.schema.placed[entity].span;
    let mut entities: Vec<_> = level.entities().collect();
    entities.shared_sort_by_key(|&entity| span(entity));
    for finding in findings {
        let at = finding.span;
        let before = &entities[..entities.partition_point(|&entity| span(entity) <= at)];
        if let Some(&entity) = before.last().filter(|&&it| span(it).contains(at)) {
            finding.message = format!("{}: {}", level.describe(entity), finding.message);
        }
    }
}

/// Places each finding in its map, drops those that are allowed, and sorts the rest.
fn finish(mut all: Vec<Diagnostic>, loaded: &Loaded, checked: &Checked) -> Vec<Diagnostic> {
    for finding in all.iter_mut().filter(|f| f.site.is_none() && WARNING_CODES.contains(&f.code)) {
        finding.site = map_site(loaded, finding.span).map(Box::new);
        if finding.site.is_some() {
            finding.severity = Severity::Warning;
        }
    }
    all.retain(|finding| finding.is_error() || !checked.remarks.allows(finding));
    all.shared_sort_by_key(|finding| finding.span);
    all.dedup();
    all
}
