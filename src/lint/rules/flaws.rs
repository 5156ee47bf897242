//! `game-error`, `cannot-work` and `empty-name`: an entity is set up in a way that its class rules
//! out, with `@fatal`, `@broken` or `@empty_name`. The attribute has the words for it.

use rustc_hash::FxHashSet;

use super::Context;
use crate::lint::Level;
use crate::lint::skills::{Skill, on_skills};
use crate::program::{Fact, Flaw, Harm, PlacedId};
use crate::syntax::Diagnostic;

pub(super) fn check(Context { level, senders, .. }: Context, found: &mut Vec<Diagnostic>) {
    let mut placed = FxHashSet::default();
    for entity in level.entities() {
        placed.extend(level.skills_of(entity).map(|skill| (level.classname(entity), skill)));
    }
    for entity in level.entities() {
        for flaw in &level.attributes(entity).flaws {
            // A changer may well fill in the missing key before it matters.
            if flaw.harm == Harm::Broken && senders.is_changed(entity) {
                continue;
            }
            let has_flaw = |&skill: &Skill| {
                level.holds_given(entity, &flaw.condition, &|fact| match fact {
                    Fact::Fired => senders.may_fire(entity),
                    Fact::Placed(classname) => placed.contains(&(Some(classname), skill)),
                })
            };
            let skills: Vec<_> = level.skills_of(entity).filter(has_flaw).collect();
            if !skills.is_empty() {
                found.push(warn(level, entity, flaw, &skills));
            }
        }
    }
}

fn warn(level: Level, entity: PlacedId, flaw: &Flaw, skills: &[Skill]) -> Diagnostic {
    let is_always = skills.len() == level.skills_of(entity).count();
    let when = if is_always { String::new() } else { on_skills(skills) };
    let at = level.span_of_test(entity, &flaw.condition);
    let warning = |code, end| level.warning(code, at, entity, &format!("{}{when}{end}", flaw.text));
    match flaw.harm {
        Harm::Fatal => warning("game-error", ", so the game stops with an error"),
        Harm::Broken => warning("cannot-work", ""),
        Harm::EmptyName => warning("empty-name", "").hint("delete the key"),
    }
}
