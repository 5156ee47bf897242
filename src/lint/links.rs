//! The links that a library declares with attributes on its keys.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cues::Cues;
use super::level::{argument, attribute, text_of};
use super::wiring::{Cause, Delay, End, Link, LinkKind, Via};
use super::{Level, Wiring};
use crate::program::{InputId, KeyId, PlacedId};
use crate::syntax::Span;
use crate::syntax::ast::Attribute;
use crate::value::Text;
use crate::value::map_text::read_time;

const KINDS: [(&str, LinkKind); 7] = [
    ("fires", LinkKind::Fire),
    ("kills", LinkKind::Kill),
    ("master", LinkKind::Master),
    ("path", LinkKind::Path),
    ("edits", LinkKind::Edit),
    ("mentions", LinkKind::Mention),
    ("retargets", LinkKind::Mention),
];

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

    /// An attribute of its key.
    pub fn attribute<'l>(self, level: Level<'l>, name: &str) -> Option<&'l Attribute> {
        attribute(&level.schema.keys[self.key].about, name)
    }

    pub fn is_cue(self, level: Level) -> bool {
        self.attribute(level, "cues").is_some()
    }

    /// Whether it kills, and thereby keeps its source from firing.
    pub fn replaces_fire(self, level: Level) -> bool {
        self.attribute(level, "kills").is_some_and(|kills| argument(kills, 1) == "instead")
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
            let Some(name) = text_of(value) else { continue };
            let about = &level.schema.keys[key].about;
            wiring.made_names.extend(attribute(about, "names").map(|_| name.clone()));
            wiring.links.extend(link(level, entity, key, name));
            handled.extend(attribute(about, "edits").and_then(|edits| {
                Some((name, level.text_named(entity, argument(edits, 0))?.as_bytes()))
            }));
            handled.extend(attribute(about, "retargets").and_then(|retargets| {
                let key = argument(retargets, 0);
                Some((level.text_named(entity, key)?, key.as_bytes()))
            }));
        }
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

fn link(level: Level, entity: PlacedId, key: KeyId, name: &Text) -> Option<Link> {
    let about = &level.schema.keys[key].about;
    let (said, kind) =
        KINDS.iter().find_map(|&(word, kind)| Some((attribute(about, word)?, kind)))?;
    let is_within = |count: &Attribute| {
        let place = argument(count, 1).parse().unwrap_or(0);
        place <= level.number_named(entity, argument(count, 0))
    };
    let is_live = attribute(about, "if").is_none_or(|condition| level.holds(entity, condition))
        && attribute(about, "within").is_none_or(is_within);
    let kind = if is_live { kind } else { LinkKind::Mention };
    let is_sent = matches!(kind, LinkKind::Fire | LinkKind::Kill);
    let delay = if is_sent { level.number_named(entity, argument(said, 0)) } else { 0 };
    let link = KeyLink { source: entity, key, kind, names: name, span: level.span_of(entity, key) };
    Some(widen(level, link, delay))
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
        cause: if level.has(source, "relays") { Cause::Input(InputId::USE) } else { Cause::Other },
        delay: Delay::of(delay),
        is_limited: level.has(source, "once"),
        ..Link::new(End::Entity(source), kind, End::Name(names.clone()), Via::Key(key), span)
    }
}

/// The names that an entity's class makes special, and the one that a changer gives to others.
fn names_given_by_class(level: Level<'_>, entity: PlacedId) -> impl Iterator<Item = Text> {
    let said = |name| level.class_attribute(level.class_of(entity), name);
    let special = said("special_names").into_iter().flat_map(|names| &names.args);
    let renames = said("change").filter(|roles| {
        let key = level.text_named(entity, argument(roles, 1)).map(Text::as_bytes);
        key.is_some_and(|key| {
            ["targetname", "name"].iter().any(|name| key.eq_ignore_ascii_case(name.as_bytes()))
        })
    });
    let given = renames.and_then(|roles| level.text_named(entity, argument(roles, 3)));
    special.map(|name| name.text.as_str().into()).chain(given.cloned())
}
