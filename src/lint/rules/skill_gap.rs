//! `skill-gap`: on some skill an entity exists, but everything that fires it is left out.
//!
//! In Quake, spawnflags 256, 512 and 1024 leave an entity out on easy, normal and hard. The usual
//! victim is a monster that nothing wakes, or that no teleporter brings in.

use super::Context;
use crate::lint::Level;
use crate::lint::skills::{Skill, on_skills};
use crate::program::{InputId, PlacedId};
use crate::syntax::Diagnostic;

pub(super) fn check(Context { level, wiring, senders, .. }: Context, found: &mut Vec<Diagnostic>) {
    for (name, fires) in &senders.fires {
        let is_fired =
            |&skill: &Skill| fires.iter().any(|link| level.exists_on(link.source, skill));
        let fired: Vec<_> = Skill::ALL.into_iter().filter(is_fired).collect();
        // What is left out on every skill is there for deathmatch.
        if fired.is_empty() {
            continue;
        }
        for entity in wiring.named(name).filter(|&entity| handles_use(level, entity)) {
            let gaps: Vec<_> = level.skills_of(entity).filter(|it| !fired.contains(it)).collect();
            if !gaps.is_empty() {
                let (sender, idle) = (fires[0].source, level.describe(entity));
                let message = format!("nothing fires {idle}{}", on_skills(&gaps));
                let note = format!("{} is left out there", level.describe(sender));
                let warning = Diagnostic::warning("skill-gap", level.head_of(entity), message);
                found.push(warning.note(level.span_named(sender, "spawnflags"), note));
            }
        }
    }
}

/// Whether it has a `Use` besides the empty one of the library's root. A path's corner has none.
fn handles_use(level: Level, entity: PlacedId) -> bool {
    let handlers = level.schema.all_handlers(level.class_of(entity));
    handlers.filter(|handler| handler.input == InputId::USE).count() > 1
}
