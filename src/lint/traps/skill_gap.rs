//! `skill-gap`: on some skill an entity exists, but everything that fires it is left out.
//!
//! In Quake, spawnflags 256, 512 and 1024 leave an entity out on easy, normal and hard. The usual
//! victim is a monster that nothing wakes, or that no teleporter brings in.

use crate::lint::{Level, Wiring};
use crate::program::{InputId, PlacedId};
use crate::syntax::Diagnostic;

/// In the order of the masks of `@absent`.
const SKILLS: [&str; 3] = ["easy", "normal", "hard"];

pub(super) fn check(level: Level, wiring: &Wiring) -> Vec<Diagnostic> {
    let mut found = vec![];
    for (name, fires) in wiring.fires_by_name(level) {
        let unfired =
            [0, 1, 2].map(|skill| fires.iter().all(|link| is_absent(level, link.source, skill)));
        // What is left out on every skill is there for deathmatch.
        if !unfired.contains(&true) || !unfired.contains(&false) {
            continue;
        }
        for entity in wiring.named(name).filter(|&entity| heeds_fires(level, entity)) {
            let gaps = (0..SKILLS.len())
                .filter(|&skill| unfired[skill] && !is_absent(level, entity, skill));
            let skills = gaps.map(|skill| SKILLS[skill]).collect::<Vec<_>>().join(" or ");
            if !skills.is_empty() {
                let (sender, idle) = (fires[0].source, level.describe(entity));
                let message = format!("nothing fires {idle} on {skills}");
                let note = format!("{} is left out there", level.describe(sender));
                let warning = Diagnostic::warning("skill-gap", level.head_of(entity), message);
                found.push(warning.note(level.span_named(sender, "spawnflags"), note));
            }
        }
    }
    found
}

fn is_absent(level: Level, entity: PlacedId, skill: usize) -> bool {
    let absence = level.attributes(entity).absence;
    absence.is_some_and(|it| level.number(entity, it.key) & it.masks[skill] != 0)
}

/// Whether it has a `Use` besides the empty one of the library's root. A path's corner has none.
fn heeds_fires(level: Level, entity: PlacedId) -> bool {
    let handlers = level.schema.all_handlers(level.class_of(entity));
    handlers.filter(|handler| handler.input == InputId::USE).count() > 1
}
