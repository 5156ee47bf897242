//! `master-not-multisource`: the first entity with a master's name is of a class that cannot lock.
//!
//! The game looks no further than that one, and takes the master as unlocked.

use super::Context;
use crate::lint::wiring::LinkKind;
use crate::program::Trait;
use crate::syntax::Diagnostic;

/// How many entities of the name are searched for the one that was meant.
const LOOKAHEAD: usize = 100;

pub(super) fn check(Context { level, wiring, .. }: Context, found: &mut Vec<Diagnostic>) {
    for link in wiring.key_links(LinkKind::Master) {
        let mut matches = wiring.named(link.names).take(LOOKAHEAD);
        // A mod's class may well be a master.
        let Some(first) = matches.next().filter(|&it| level.is_stock(it)) else { continue };
        if level.has(first, Trait::Lock) || wiring.is_accessed(level, link.source, link.key) {
            continue;
        }
        let master = level.describe(first);
        let fact = format!("is never locked: its master is {master}, not a multisource");
        let hint = match matches.find(|&it| level.has(it, Trait::Lock)) {
            Some(it) => format!("{} comes later; give it a name of its own", level.describe(it)),
            None => "name a multisource, and have that entity fire it".into(),
        };
        let warning = level.warning("master-not-multisource", link.span, link.source, &fact);
        found.push(warning.hint(hint).note(level.head_of(first), "the first entity of that name"));
    }
}
