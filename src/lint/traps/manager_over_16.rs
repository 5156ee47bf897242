//! `manager-over-16`: a manager has more targets than Half-Life keeps. The rest never fire.

use crate::lint::cues::Cues;
use crate::lint::{Level, Wiring};
use crate::syntax::Diagnostic;
use crate::value::escape::Shown;

pub(super) fn check(level: Level, _: &Wiring) -> Vec<Diagnostic> {
    let warn = |(manager, cues): (_, Cues)| {
        let (limit, count) = (cues.limit?, cues.all.len());
        let lost = cues.all.get(limit)?;
        let (manager, name) = (level.describe(manager), Shown(lost.names));
        let message =
            format!("{manager} has {count} targets, and the game drops them from {name} on");
        let hint = format!("it keeps {limit}; move the rest to a second manager of the same name");
        Some(Diagnostic::warning("manager-over-16", lost.span, message).hint(hint))
    };
    Cues::all(level).filter_map(warn).collect()
}
