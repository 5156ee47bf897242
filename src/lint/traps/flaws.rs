//! `game-error`, `cannot-work` and `empty-name`: an entity is set up in a way that its class rules
//! out, with `@fatal`, `@broken` or `@empty_name`. The attribute has the words for it.

use rustc_hash::FxHashSet;

use crate::lint::Level;
use crate::lint::senders::Senders;
use crate::lint::skills::{Skill, on_skills};
use crate::program::{Fact, Flaw, Harm, PlacedId};
use crate::syntax::Diagnostic;

pub(super) fn check(level: Level, senders: &Senders) -> Vec<Diagnostic> {
    let mut placed = FxHashSet::default();
    for entity in level.entities() {
        placed.extend(level.skills_of(entity).map(|skill| (level.classname(entity), skill)));
    }
    let mut found = vec![];
    for entity in level.entities() {
        for flaw in &level.attributes(entity).flaws {
            // A changer may well fill in the missing key before it matters.
            if flaw.harm == Harm::Broken && senders.is_changed(entity) {
                continue;
            }
            let has_flaw = |&skill: &Skill| {
                level.holds_given(entity, &flaw.condition, &|fact| match fact {
                    Fact::Fired => senders.of(entity).is_none_or(|fires| !fires.is_empty()),
                    Fact::Placed(classname) => placed.contains(&(Some(classname), skill)),
                })
            };
            let skills: Vec<_> = level.skills_of(entity).filter(has_flaw).collect();
            if !skills.is_empty() {
                found.push(warn(level, entity, flaw, &skills));
            }
        }
    }
    found
}

fn warn(level: Level, entity: PlacedId, flaw: &Flaw, skills: &[Skill]) -> Diagnostic {
    let is_always = skills.len() == level.skills_of(entity).count();
    let when = if is_always { String::new() } else { on_skills(skills) };
    let fact = format!("{} {}{when}", level.describe(entity), flaw.text);
    let at = level.span_of_test(entity, &flaw.condition);
    match flaw.harm {
        Harm::Fatal => {
            Diagnostic::warning("game-error", at, fact + ", so the game stops with an error")
        }
        Harm::Broken => Diagnostic::warning("cannot-work", at, fact),
        Harm::EmptyName => Diagnostic::warning("empty-name", at, fact).hint("delete the key"),
    }
}
