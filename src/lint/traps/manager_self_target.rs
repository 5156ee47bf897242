//! `manager-self-target`: a manager lists itself, but is not threaded, so it runs only once.
//!
//! It ignores uses while it runs, and that includes its own last fire.

use crate::lint::key_links::KeyLink;
use crate::lint::wiring::LinkKind;
use crate::lint::{Level, Wiring};
use crate::program::Trait;
use crate::syntax::Diagnostic;

pub(super) fn check(level: Level, wiring: &Wiring) -> Vec<Diagnostic> {
    // Where others share its name, they may be what is meant.
    let names_only_itself = |link: &KeyLink| wiring.named(link.names).eq([link.source]);
    let warn = |link: KeyLink| {
        let message =
            format!("{} lists itself, but ignores uses while it runs", level.describe(link.source));
        Diagnostic::warning("manager-self-target", link.span, message)
            .hint("to make it loop, set spawnflag 1 (threaded)")
    };
    let cues = wiring.key_links(LinkKind::Fire).filter(|link| link.is_cue(level));
    cues.filter(|link| names_only_itself(link) && !level.has(link.source, Trait::Relays))
        .map(warn)
        .collect()
}
