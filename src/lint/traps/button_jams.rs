//! `button-jams`: a moving button has a master that can lock again.
//!
//! If that happens while the button is on its way in, it never fires and is stuck for good. A master
//! counts as able to lock again if one of its inputs can fire twice. `verify` tells for certain.

use rustc_hash::FxHashMap;

use crate::lint::key_links::KeyLink;
use crate::lint::wiring::LinkKind;
use crate::lint::{Level, Wiring};
use crate::program::{PlacedId, Trait};
use crate::syntax::Diagnostic;
use crate::value::Text;

/// How far back a chain of single fires is followed.
const LONGEST_CHAIN: usize = 32;

type Incoming<'a> = FxHashMap<&'a Text, Vec<KeyLink<'a>>>;

pub(super) fn check(level: Level, wiring: &Wiring) -> Vec<Diagnostic> {
    let incoming = wiring.fires_by_name(level);
    let mut relockers = FxHashMap::default();
    let warn = |link: KeyLink| {
        let master =
            wiring.named(link.names).next().filter(|&master| level.has(master, Trait::Gate))?;
        let input =
            (*relockers.entry(master).or_insert_with(|| relocker(level, &incoming, link.names)))?;
        let button = level.describe(link.source);
        let message = format!("{button} is stuck for good if its master locks while it moves in");
        let warning = Diagnostic::warning("button-jams", link.span, message);
        let note = format!("{} can lock it again", level.describe(input));
        Some(warning.hint("make it a button that does not move").note(level.head_of(input), note))
    };
    let masters = wiring.key_links(LinkKind::Master);
    masters.filter(|link| level.has(link.source, Trait::Jams)).filter_map(warn).collect()
}

/// An input that can flip the master back.
fn relocker(level: Level, incoming: &Incoming, master: &Text) -> Option<PlacedId> {
    let fires = incoming.get(master)?;
    let twice = fires.windows(2).find(|pair| pair[0].source == pair[1].source).map(|pair| &pair[0]);
    let repeating = || fires.iter().find(|link| repeats(level, incoming, link.source));
    Some(twice.or_else(repeating)?.source)
}

fn repeats(level: Level, incoming: &Incoming, mut sender: PlacedId) -> bool {
    for _ in 0..LONGEST_CHAIN {
        if level.has(sender, Trait::Once) {
            return false;
        }
        match level.name(sender).and_then(|name| incoming.get(name)).map(Vec::as_slice) {
            Some([only]) => sender = only.source,
            _ => return true,
        }
    }
    true
}
