//! `button-jams`: a moving button has a master that can lock again.
//!
//! If that happens while the button is on its way in, it never fires and is stuck for good. A master
//! counts as able to lock again if one of its inputs can fire twice. `verify` tells for certain.

use rustc_hash::FxHashMap;

use super::Context;
use crate::lint::Level;
use crate::lint::senders::Senders;
use crate::lint::wiring::LinkKind;
use crate::program::{PlacedId, Trait};
use crate::syntax::Diagnostic;
use crate::value::Text;

/// How far back a chain of single fires is followed.
const LONGEST_CHAIN: usize = 32;

pub(super) fn check(Context { level, wiring, senders, .. }: Context, found: &mut Vec<Diagnostic>) {
    let mut relockers = FxHashMap::default();
    for link in wiring.key_links(LinkKind::Master).filter(|it| level.has(it.source, Trait::Jams)) {
        let Some(master) = wiring.named(link.names).next() else { continue };
        let find = || relocker(level, senders, link.names);
        if level.has(master, Trait::Gate)
            && let Some(input) = *relockers.entry(master).or_insert_with(find)
        {
            let fact = "is stuck for good if its master locks while it moves in";
            let note = format!("{} can lock it again", level.describe(input));
            let warning = level.warning("button-jams", link.span, link.source, fact);
            let hint = "make it a button that does not move";
            found.push(warning.hint(hint).note(level.head_of(input), note));
        }
    }
}

/// An input that can flip the master back.
fn relocker(level: Level, senders: &Senders, master: &Text) -> Option<PlacedId> {
    let fires = senders.fires.get(master)?;
    let twice = fires.windows(2).find(|pair| pair[0].source == pair[1].source).map(|pair| &pair[0]);
    let repeating = || fires.iter().find(|link| repeats(level, senders, link.source));
    Some(twice.or_else(repeating)?.source)
}

fn repeats(level: Level, senders: &Senders, mut sender: PlacedId) -> bool {
    for _ in 0..LONGEST_CHAIN {
        if level.has(sender, Trait::Once) {
            return false;
        }
        match level.name(sender).and_then(|name| senders.fires.get(name)).map(Vec::as_slice) {
            Some([only]) => sender = only.source,
            _ => return true,
        }
    }
    true
}
