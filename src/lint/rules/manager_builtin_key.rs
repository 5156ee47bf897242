//! `manager-builtin-key`: a manager lists an entity whose name is also one of its own keys.
//!
//! The engine takes a pair such as `"message" "1"` for itself, so that entity is never fired.

use super::Context;
use crate::check::Written;
use crate::lint::managers::Manager;
use crate::lint::{Level, Wiring};
use crate::program::PlacedId;
use crate::syntax::Diagnostic;
use crate::value::map_text::read_float;

pub(super) fn check(Context { level, wiring, .. }: Context, found: &mut Vec<Diagnostic>) {
    for (manager, list) in Manager::all(level) {
        let taken = level.written(manager).iter().filter(|set| set.key != Some(list.key));
        found.extend(taken.filter_map(|set| warn(level, wiring, manager, set)));
    }
}

fn warn(level: Level, wiring: &Wiring, manager: PlacedId, set: &Written) -> Option<Diagnostic> {
    let key = &level.schema.keys[set.key?];
    let name = match &set.pair {
        Some((name, _)) => name,
        None => key.spelling.as_ref()?,
    };
    let text = level.text_named(manager, &key.name).or(set.pair.as_ref().map(|pair| &pair.1));
    if text.is_some_and(|text| read_float(text.as_bytes()).is_junk()) {
        return None;
    }
    let (manager, meant) = (level.describe(manager), level.describe(wiring.named(name).next()?));
    let message = format!("{manager} never fires {meant}, since `{name}` is a built-in key");
    let hint = format!("rename that entity, or write the key as `{name}#1`");
    Some(Diagnostic::warning("manager-builtin-key", set.span, message).hint(hint))
}
