//! `dangling-path`, `dangling-name` and `skill-gap`: a stop, a destination or a beam's end is in the
//! map, but not in the game. Its class `@vanishes`, or it is left out on some skill.

use rustc_hash::FxHashMap;

use crate::lint::key_links::KeyLink;
use crate::lint::skills::{Skill, on_skills};
use crate::lint::wiring::LinkKind;
use crate::lint::{Level, Wiring};
use crate::program::Trait;
use crate::syntax::Diagnostic;

pub(super) fn check(level: Level, wiring: &Wiring) -> Vec<Diagnostic> {
    // For each name, the skills on which it is there.
    let mut presence = FxHashMap::<_, Vec<_>>::default();
    let warn = |link: KeyLink<'_>| {
        let place = wiring.named(link.names).next()?;
        let present = presence.entry(link.names.clone()).or_insert_with(|| {
            let lasting = || wiring.named(link.names).filter(|&it| !level.has(it, Trait::Vanishes));
            let is_present = |&skill: &Skill| lasting().any(|it| level.exists_on(it, skill));
            Skill::ALL.into_iter().filter(is_present).collect()
        });
        let gaps = Vec::from_iter(level.skills_of(link.source).filter(|it| !present.contains(it)));
        if gaps.is_empty() || wiring.made_names.binary_search(link.names).is_ok() {
            return None;
        }
        let needs = format!("{} needs {}", level.describe(link.source), level.describe(place));
        let warning = if level.has(place, Trait::Vanishes) {
            let code = if link.kind == LinkKind::Path { "dangling-path" } else { "dangling-name" };
            let message = format!("{needs}, which the game removes as the map loads");
            Diagnostic::warning(code, link.span, message).hint("give that one a class that stays")
        } else {
            let message = format!("{needs}, which is left out{}", on_skills(&gaps));
            Diagnostic::warning("skill-gap", link.span, message)
        };
        Some(warning.note(level.head_of(place), "the entity of that name"))
    };
    let links = wiring.links.iter().filter_map(KeyLink::of);
    links
        .filter(|link| link.kind == LinkKind::Path || link.is_needed(level))
        .filter_map(warn)
        .collect()
}
