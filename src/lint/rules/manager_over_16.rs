//! `manager-over-16`: a manager has more targets than Half-Life keeps. The rest never fire.

use super::Context;
use crate::lint::managers::Manager;
use crate::syntax::Diagnostic;
use crate::value::escape::Shown;

pub(super) fn check(Context { level, .. }: Context, found: &mut Vec<Diagnostic>) {
    for (entity, manager) in Manager::all(level) {
        let (Some(limit), count) = (manager.limit, manager.entries.len()) else { continue };
        let Some(lost) = manager.entries.get(limit) else { continue };
        let fact =
            format!("has {count} targets, and the game drops them from {} on", Shown(lost.names));
        let hint = format!("it keeps {limit}; move the rest to a second manager of the same name");
        found.push(level.warning("manager-over-16", lost.span, entity, &fact).hint(hint));
    }
}
