//! `manager-self-target`: a manager lists itself, but is not threaded, so it runs only once.
//!
//! It ignores uses while it runs, and that includes its own last fire.

use super::Context;
use crate::lint::wiring::LinkKind;
use crate::program::Trait;
use crate::syntax::Diagnostic;

pub(super) fn check(Context { level, wiring, .. }: Context, found: &mut Vec<Diagnostic>) {
    for link in wiring.key_links(LinkKind::Fire).filter(|link| link.is_entry(level)) {
        // Where others share its name, they may be what is meant.
        if wiring.named(link.names).eq([link.source]) && !level.has(link.source, Trait::Relays) {
            let fact = "lists itself, but ignores uses while it runs";
            let warning = level.warning("manager-self-target", link.span, link.source, fact);
            found.push(warning.hint("to make it loop, set spawnflag 1 (threaded)"));
        }
    }
}
