//! `ignored-key`: an editor offers this key, but the entity's class does nothing with it.
//!
//! `delay` and `killtarget` on a `game_counter` or a `trigger_changetarget` are such keys.

use super::Context;
use crate::lint::level::text_of;
use crate::syntax::Diagnostic;

pub(super) fn check(Context { level, .. }: Context, found: &mut Vec<Diagnostic>) {
    for entity in level.entities() {
        for (id, value) in &level.schema.placed[entity].constants {
            let key = &level.schema.keys[*id];
            let is_set =
                text_of(value).is_some() || value.as_int().is_some_and(|number| number != 0);
            if is_set && key.attributes.is_ignored {
                let fact = format!("ignores its `{}`", key.name);
                let warning =
                    level.warning("ignored-key", level.span_of(entity, *id), entity, &fact);
                found.push(warning.hint("put the key on another entity of the same chain"));
            }
        }
    }
}
