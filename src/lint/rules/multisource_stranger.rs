//! `multisource-stranger`: a multisource with two or more inputs is fired by a caller that it does
//! not know, and so flips its last input.
//!
//! Its inputs are the entities whose `target` names it, then the managers that list it. A fire
//! through any other key, after a `delay` or from a threaded manager comes from a stranger.

use rustc_hash::FxHashMap;

use super::Context;
use crate::lint::wiring::{KeyLink, LinkKind};
use crate::lint::{Level, Wiring};
use crate::program::{PlacedId, Purpose, Trait};
use crate::syntax::Diagnostic;
use crate::value::Text;

pub(super) fn check(Context { level, wiring, senders, .. }: Context, found: &mut Vec<Diagnostic>) {
    let mut inputs = inputs_by_name(level, wiring);
    for gate in level.entities_with(Trait::Gate) {
        let Some(name) = level.name(gate) else { continue };
        let all = inputs.remove(name).unwrap_or_default();
        let [_, .., last] = all[..] else { continue };
        for &link in senders.fires.get(name).into_iter().flatten() {
            let Some(cause) = why_unknown(level, link, name) else { continue };
            let (gate, count) = (level.describe(gate), all.len());
            let fact = format!("fires {gate} {cause}, which flips the last of its {count} inputs");
            let warning = level
                .warning("multisource-stranger", link.span, link.source, &fact)
                .hint("fire it through a trigger_relay of its own, without a delay");
            let note = format!("the last input is {}", level.describe(last));
            found.push(warning.note(level.head_of(last), note));
        }
    }
}

/// Why the multisource does not know the caller.
pub(super) fn why_unknown(level: Level, link: KeyLink, gate: &Text) -> Option<&'static str> {
    if link.is_entry(level) && link.names == gate {
        return level.has(link.source, Trait::Relays).then_some("from a threaded copy of itself");
    }
    if level.text_named(link.source, "target") != Some(gate) {
        return Some("without being an input");
    }
    let is_delayed = level.schema.keys[link.key].attributes.purposes.iter().any(|purpose| {
        matches!(*purpose, Purpose::Fires { delay: Some(key) } if level.number(link.source, key) != 0)
    });
    is_delayed.then_some("after a delay")
}

/// The inputs that a multisource of each name would have, in the game's order.
pub(super) fn inputs_by_name<'a>(
    level: Level<'a>,
    wiring: &'a Wiring,
) -> FxHashMap<&'a Text, Vec<PlacedId>> {
    let mut inputs = FxHashMap::<_, Vec<_>>::default();
    let targeting = level.entities().filter_map(|id| Some((level.text_named(id, "target")?, id)));
    let list = wiring.key_links(LinkKind::Fire).filter(|link| link.is_entry(level));
    for (name, source) in targeting.chain(list.map(|link| (link.names, link.source))) {
        let list = inputs.entry(name).or_default();
        if list.last() != Some(&source) {
            list.push(source);
        }
    }
    inputs
}
