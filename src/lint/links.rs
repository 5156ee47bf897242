//! The links that a library declares with attributes on its keys.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cues::Cues;
use super::level::text_of;
use super::wiring::{Cause, Delay, End, Link, LinkKind, Via};
use super::{Level, Wiring};
use crate::program::{InputId, KeyId, PlacedId, Purpose, Trait};
use crate::syntax::Span;
use crate::value::map_text::read_time;
use crate::value::{Text, Value};

/// The lints follow only this many links with the same pattern, each of which may match every name.
const USES_OF_A_PATTERN: usize = 16;

/// A link from a placed entity's key to a name.
#[derive(Clone, Copy)]
pub struct KeyLink<'a> {
    pub source: PlacedId,
    /// For one of a manager's, its `as "*"` list.
    pub key: KeyId,
    pub kind: LinkKind,
    pub names: &'a Text,
    pub span: Span,
}

impl<'a> KeyLink<'a> {
    pub fn of(link: &'a Link) -> Option<Self> {
        let (End::Entity(source), Via::Key(key), End::Name(names)) =
            (&link.source, link.via, &link.target)
        else {
            return None;
        };
        Some(Self { source: *source, key, kind: link.kind, names, span: link.span })
    }

    pub fn is_cue(self, level: Level) -> bool {
        level.schema.keys[self.key].attributes.cues.is_some()
    }

    /// Whether it kills, and thereby keeps its source from firing.
    pub fn replaces_fire(self, level: Level) -> bool {
        let mut purposes = level.schema.keys[self.key].attributes.purposes.iter();
        purposes.any(|purpose| matches!(purpose, Purpose::Kills { instead: true, .. }))
    }
}

impl Wiring {
    pub fn key_links(&self, kind: LinkKind) -> impl Iterator<Item = KeyLink<'_>> {
        self.links.iter().filter_map(KeyLink::of).filter(move |link| link.kind == kind)
    }

    pub fn key_links_from(&self, source: PlacedId) -> impl Iterator<Item = KeyLink<'_>> {
        let starts = &self.attribute_links;
        self.links[starts[source.index()]..starts[source.index() + 1]]
            .iter()
            .filter_map(KeyLink::of)
    }

    /// The keys that fire each name. A pattern is listed under every name that it matches.
    pub fn fires_by_name<'a>(&'a self, level: Level<'a>) -> FxHashMap<&'a Text, Vec<KeyLink<'a>>> {
        let mut incoming = FxHashMap::<_, Vec<_>>::default();
        let mut uses = FxHashMap::<_, usize>::default();
        for link in self.key_links(LinkKind::Fire) {
            let uses = uses.entry(link.names).or_default();
            *uses += usize::from(link.names.as_bytes().contains(&b'*'));
            if *uses <= USES_OF_A_PATTERN {
                let names = self.names_matching(level, link.names);
                names.into_iter().for_each(|name| incoming.entry(name).or_default().push(link));
            }
        }
        incoming
    }

    /// Whether another entity rewrites a key or reads it as data, so that its text proves little.
    pub fn is_handled(&self, level: Level, owner: PlacedId, key: KeyId) -> bool {
        let keys = level.name(owner).and_then(|name| self.handled.get(name));
        let spelling = level.schema.keys[key].spelling.as_ref();
        keys.zip(spelling)
            .is_some_and(|(keys, key)| keys.contains(&key.as_bytes().to_ascii_lowercase()))
    }

    fn names_matching<'a>(&self, level: Level<'a>, pattern: &Text) -> Vec<&'a Text> {
        let most = if pattern.as_bytes().contains(&b'*') { usize::MAX } else { 1 };
        let mut names: Vec<_> =
            self.named(pattern).take(most).filter_map(|it| level.name(it)).collect();
        names.dedup();
        names
    }
}

pub(super) fn add(level: Level, wiring: &mut Wiring) {
    // Each name whose entities have a key read or rewritten, with that key.
    let mut handled = FxHashSet::default();
    for entity in level.entities() {
        wiring.attribute_links.push(wiring.links.len());
        for (key, value) in level.constants(entity) {
            let attributes = &level.schema.keys[key].attributes;
            for name in names_in(value) {
                if attributes.gives_name {
                    wiring.made_names.push(name.clone());
                }
                for &purpose in &attributes.purposes {
                    wiring.links.push(link(level, entity, key, purpose, name));
                    handled.extend(handled_key(level, entity, purpose, name));
                }
            }
        }
        handled.extend(level.attributes(entity).change.and_then(|keys| {
            Some((level.text(entity, keys.target)?, level.text(entity, keys.key)?.as_bytes()))
        }));
        wiring.links.extend(cue_links(level, entity));
        wiring.made_names.extend(names_given_by_class(level, entity));
    }
    wiring.attribute_links.push(wiring.links.len());
    for (pattern, key) in handled {
        for name in wiring.names_matching(level, pattern) {
            wiring.handled.entry(name.clone()).or_default().insert(key.to_ascii_lowercase());
        }
    }
}

fn names_in(value: &Value) -> Vec<&Text> {
    match value {
        Value::List(items) => items.iter().flat_map(names_in).collect(),
        _ => Vec::from_iter(text_of(value)),
    }
}

/// The name of the entities whose key a link reads or rewrites, and that key's spelling.
fn handled_key<'a>(
    level: Level<'a>,
    entity: PlacedId,
    purpose: Purpose,
    name: &'a Text,
) -> Option<(&'a Text, &'a [u8])> {
    match purpose {
        Purpose::Edits { key } => Some((name, level.text(entity, key?)?.as_bytes())),
        Purpose::Retargets { target } => {
            Some((level.text(entity, target)?, level.schema.keys[target].name.as_bytes()))
        }
        _ => None,
    }
}

fn link(level: Level, entity: PlacedId, key: KeyId, purpose: Purpose, name: &Text) -> Link {
    let conditions = &level.schema.keys[key].attributes.conditions;
    let (kind, delay) = match purpose {
        _ if !conditions.iter().all(|&it| level.holds(entity, it)) => (LinkKind::Mention, None),
        Purpose::Fires { delay } => (LinkKind::Fire, delay),
        Purpose::Kills { delay, .. } => (LinkKind::Kill, delay),
        Purpose::Master => (LinkKind::Master, None),
        Purpose::Path => (LinkKind::Path, None),
        Purpose::Edits { .. } => (LinkKind::Edit, None),
        Purpose::Retargets { .. } | Purpose::Mentions => (LinkKind::Mention, None),
    };
    let link = KeyLink { source: entity, key, kind, names: name, span: level.span_of(entity, key) };
    widen(level, link, delay.map_or(0, |delay| level.number(entity, delay)))
}

fn cue_links(level: Level, source: PlacedId) -> Vec<Link> {
    let Some(Cues { key, has_modes, all, .. }) = Cues::of(level, source) else { return vec![] };
    let links = all.iter().filter(|cue| !cue.names.is_empty()).map(|cue| {
        let kills = has_modes && cue.value.ends_with(b"#2");
        let kind = if kills { LinkKind::Kill } else { LinkKind::Fire };
        let link = KeyLink { source, key, kind, names: &cue.names.into(), span: cue.span };
        widen(level, link, read_time(cue.value, level.schema.tickrate).value)
    });
    links.collect()
}

fn widen(level: Level, KeyLink { source, key, kind, names, span }: KeyLink, delay: i64) -> Link {
    Link {
        cause: if level.has(source, Trait::Relays) {
            Cause::Input(InputId::USE)
        } else {
            Cause::Other
        },
        delay: Delay::of(delay),
        is_limited: level.has(source, Trait::Once),
        ..Link::new(End::Entity(source), kind, End::Name(names.clone()), Via::Key(key), span)
    }
}

/// The names that an entity's class makes special, and the one that a changer gives to others.
fn names_given_by_class(level: Level<'_>, entity: PlacedId) -> impl Iterator<Item = Text> {
    let attributes = level.attributes(entity);
    let renames = attributes.change.filter(|keys| {
        level.text(entity, keys.key).is_some_and(|key| {
            ["targetname", "name"]
                .iter()
                .any(|name| key.as_bytes().eq_ignore_ascii_case(name.as_bytes()))
        })
    });
    let given = renames.and_then(|keys| level.text(entity, keys.value?));
    attributes.special_names.iter().chain(given).cloned()
}
