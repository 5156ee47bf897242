//! `ignored-key`: an editor offers this key, but the entity's class does nothing with it.
//!
//! `delay` and `killtarget` on a `game_counter` or a `trigger_changetarget` are such keys.

use crate::lint::level::text_of;
use crate::lint::{Level, Wiring};
use crate::syntax::Diagnostic;

pub(super) fn check(level: Level, _: &Wiring) -> Vec<Diagnostic> {
    let mut found = vec![];
    for entity in level.entities() {
        for (id, value) in &level.schema.placed[entity].constants {
            let key = &level.schema.keys[*id];
            let is_set =
                text_of(value).is_some() || value.as_int().is_some_and(|number| number != 0);
            if is_set && key.attributes.is_ignored {
                let message = format!("{} ignores its `{}`", level.describe(entity), key.name);
                let warning =
                    Diagnostic::warning("ignored-key", level.span_of(entity, *id), message);
                found.push(warning.hint("put the key on another entity of the same chain"));
            }
        }
    }
    found
}
