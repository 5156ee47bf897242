//! `master-not-multisource`: the first entity with a master's name is of a class that cannot lock.
//!
//! The game looks no further than that one, and takes the master as unlocked.

use crate::lint::key_links::KeyLink;
use crate::lint::wiring::LinkKind;
use crate::lint::{Level, Wiring};
use crate::program::Trait;
use crate::syntax::Diagnostic;

/// How many entities of the name are searched for the one that was meant.
const LOOKAHEAD: usize = 100;

pub(super) fn check(level: Level, wiring: &Wiring) -> Vec<Diagnostic> {
    let warn = |link: KeyLink| {
        let mut matches = wiring.named(link.names).take(LOOKAHEAD);
        // A mod's class may well be a master.
        let first =
            matches.next().filter(|&it| !level.has(it, Trait::Lock) && level.is_stock(it))?;
        let (source, master) = (level.describe(link.source), level.describe(first));
        let message =
            format!("{source} is never locked: its master is {master}, not a multisource");
        let hint = match matches.find(|&later| level.has(later, Trait::Lock)) {
            Some(later) => {
                format!("{} comes later; give it a name of its own", level.describe(later))
            }
            None => "name a multisource, and have that entity fire it".into(),
        };
        let warning = Diagnostic::warning("master-not-multisource", link.span, message);
        Some(warning.hint(hint).note(level.head_of(first), "the first entity of that name"))
    };
    let masters = wiring.key_links(LinkKind::Master);
    masters
        .filter(|link| !wiring.is_handled(level, link.source, link.key))
        .filter_map(warn)
        .collect()
}
