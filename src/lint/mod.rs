//! Findings about a level's wiring. Each lint is one file, and its doc comment is its manual.

mod bad_changevalue;
mod campaign;
mod conditions;
mod cues;
mod dangling;
mod ends;
mod impossible_state;
mod key_links;
mod level;
mod likely_names;
mod made_names;
mod mentions;
mod never_fired;
mod senders;
mod site_links;
mod skills;
#[cfg(test)]
mod tests;
mod traps;
mod unreachable_state;
pub mod wiring;
mod zero_delay_loop;

pub use campaign::Campaign;
pub use dangling::{excused, without_spirit_syntax};
pub use level::Level;
pub use wiring::Wiring;

use crate::check::{Checked, map_site};
use crate::flow::Flow;
use crate::load::Loaded;
use crate::program::PlacedId;
use crate::syntax::{Diagnostic, Severity, WARNING_CODES};

type Lint = fn(Level, &Wiring, &Flow) -> Vec<Diagnostic>;

const LINTS: &[Lint] = &[
    |level, wiring, _| bad_changevalue::check(level, wiring),
    dangling::check,
    impossible_state::check,
    never_fired::check,
    traps::check,
    unreachable_state::check,
    zero_delay_loop::check,
];

/// Everything that `check` reports: the findings of loading and checking and, unless one of those
/// is an error, of the lints. Warnings whose code is allowed are left out.
pub fn findings(loaded: &Loaded, checked: &Checked, allowed: &[String]) -> Vec<Diagnostic> {
    let mut all = [loaded.diagnostics.as_slice(), &checked.diagnostics].concat();
    if !all.iter().any(Diagnostic::is_error) {
        let level = Level::new(loaded, checked);
        let flow = level.flow(&[]);
        let wiring = Wiring::from_flow(level, &flow);
        if level.is_game() {
            name_entities(level, &mut all);
        }
        all.extend(LINTS.iter().flat_map(|lint| lint(level, &wiring, &flow)));
    }
    settle(all, loaded, checked, allowed)
}

/// What keeps a level that has passed the checker from running. It costs little.
pub fn errors(loaded: &Loaded, checked: &Checked) -> Vec<Diagnostic> {
    let level = Level::new(loaded, checked);
    let mut found =
        settle(bad_changevalue::check(level, &Wiring::unwired(level)), loaded, checked, &[]);
    found.retain(Diagnostic::is_error);
    found
}

/// Says of each finding in an entity's text which entity that is, since a `.bsp` has no lines.
fn name_entities(level: Level, findings: &mut [Diagnostic]) {
    let span = |entity: PlacedId| level.schema.placed[entity].span;
    let mut entities: Vec<_> = level.entities().collect();
    entities.sort_by_key(|&entity| span(entity));
    for finding in findings {
        let at = finding.span;
        let before = &entities[..entities.partition_point(|&entity| span(entity) <= at)];
        let around =
            before.last().filter(|&&it| span(it).file == at.file && at.end <= span(it).end);
        if let Some(&entity) = around {
            finding.message = format!("{}: {}", level.describe(entity), finding.message);
        }
    }
}

fn settle(
    mut all: Vec<Diagnostic>,
    loaded: &Loaded,
    checked: &Checked,
    allowed: &[String],
) -> Vec<Diagnostic> {
    for finding in all.iter_mut().filter(|f| f.site.is_none() && WARNING_CODES.contains(&f.code)) {
        finding.site = map_site(loaded, finding.span).map(Box::new);
        if finding.site.is_some() {
            finding.severity = Severity::Warning;
        }
    }
    all.retain(|finding| {
        finding.is_error()
            || !(allowed.iter().any(|code| code == finding.code) || checked.remarks.allows(finding))
    });
    all.sort_by_key(|finding| finding.span);
    all.dedup();
    all
}
