//! `dangling-path`, `dangling-name` and `skill-gap`: a stop, a destination or a beam's end is in the
//! map, but not in the game. Its class `@vanishes`, or it is left out on some skill.

use rustc_hash::FxHashMap;

use super::Context;
use crate::lint::skills::{Skill, on_skills};
use crate::lint::wiring::LinkKind;
use crate::program::Trait;
use crate::syntax::Diagnostic;

pub(super) fn check(Context { level, wiring, .. }: Context, found: &mut Vec<Diagnostic>) {
    // For each name, the skills on which it is there.
    let mut presence = FxHashMap::<_, Vec<_>>::default();
    for link in wiring.all_key_links().filter(|it| it.kind == LinkKind::Path || it.is_needed(level))
    {
        let Some(place) = wiring.named(link.names).next() else { continue };
        let present = presence.entry(link.names).or_insert_with(|| {
            let lasting = || wiring.named(link.names).filter(|&it| !level.has(it, Trait::Vanishes));
            let is_present = |&skill: &Skill| lasting().any(|it| level.exists_on(it, skill));
            Skill::ALL.into_iter().filter(is_present).collect()
        });
        let gaps = Vec::from_iter(level.skills_of(link.source).filter(|it| !present.contains(it)));
        if gaps.is_empty() || wiring.is_made(link.names) {
            continue;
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
        found.push(warning.note(level.head_of(place), "the entity of that name"));
    }
}
