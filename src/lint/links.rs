//! The links that a library declares with attributes on its keys.

use super::level::{attribute, text_of};
use super::wiring::{Cause, Delay, End, Link, LinkKind, Via};
use super::{Level, Wiring};
use crate::program::{InputId, KeyId, PlacedId};
use crate::value::Text;

const KINDS: [(&str, LinkKind); 6] = [
    ("fires", LinkKind::Fire),
    ("kills", LinkKind::Kill),
    ("master", LinkKind::Master),
    ("path", LinkKind::Path),
    ("edits", LinkKind::Edit),
    ("mentions", LinkKind::Mention),
];

pub(super) fn add(level: Level, wiring: &mut Wiring) {
    for entity in level.entities() {
        for (key, value) in level.constants(entity) {
            let Some(name) = text_of(value) else { continue };
            if attribute(&level.schema.keys[key].about, "names").is_some() {
                wiring.made_names.push(name.clone());
            }
            wiring.links.extend(link(level, entity, key, name));
        }
    }
}

fn link(level: Level, entity: PlacedId, key: KeyId, name: &Text) -> Option<Link> {
    let about = &level.schema.keys[key].about;
    let (said, kind) =
        KINDS.iter().find_map(|&(word, kind)| Some((attribute(about, word)?, kind)))?;
    if attribute(about, "if").is_some_and(|condition| !level.holds(entity, condition)) {
        return None;
    }
    let (source, target) = (End::Entity(entity), End::Name(name.clone()));
    Some(Link {
        cause: if level.has(entity, "relays") { Cause::Input(InputId::USE) } else { Cause::Other },
        delay: Delay::of(said.args.first().map_or(0, |key| level.number_named(entity, &key.text))),
        is_limited: level.has(entity, "once"),
        ..Link::new(source, kind, target, Via::Key(key), level.span_of(entity, key))
    })
}
