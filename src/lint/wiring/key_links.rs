//! The links in entities' keys: what the code does with each name, and what attributes say of it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::resolve::KeyTarget;
use super::site_links::KeyUses;
use super::{Cause, Delay, End, Link, LinkKind, Via, Wiring, is_pattern};
use crate::lint::Level;
use crate::lint::managers::Manager;
use crate::program::{InputId, KeyId, PlacedId, Purpose, Trait};
use crate::syntax::Span;
use crate::value::Text;
use crate::value::map_text::read_time;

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
    pub delay: Delay,
    pub span: Span,
}

impl<'a> KeyLink<'a> {
    pub fn of(link: &'a Link) -> Option<Self> {
        let (End::Entity(source), Via::Key(key), End::Name(names)) =
            (&link.source, link.via, &link.target)
        else {
            return None;
        };
        Some(Self {
            source: *source,
            key,
            kind: link.kind,
            names,
            delay: link.delay,
            span: link.span,
        })
    }

    pub fn is_entry(self, level: Level) -> bool {
        level.schema.keys[self.key].attributes.cues.is_some()
    }

    /// Whether the game looks the name up, and must find it.
    pub fn is_needed(self, level: Level) -> bool {
        let attributes = &level.schema.keys[self.key].attributes;
        attributes.has(Purpose::Needs)
            && attributes.conditions.iter().all(|it| level.holds(self.source, it))
    }

    /// Whether it kills, and thereby keeps its source from firing.
    pub fn replaces_fire(self, level: Level) -> bool {
        let mut purposes = level.schema.keys[self.key].attributes.purposes.iter();
        purposes.any(|purpose| matches!(purpose, Purpose::Kills { instead: true, .. }))
    }
}

impl Wiring {
    pub fn all_key_links(&self) -> impl Iterator<Item = KeyLink<'_>> {
        self.links.iter().filter_map(KeyLink::of)
    }

    pub fn key_links(&self, kind: LinkKind) -> impl Iterator<Item = KeyLink<'_>> {
        self.all_key_links().filter(move |link| link.kind == kind)
    }

    pub fn key_links_from(&self, source: PlacedId) -> impl Iterator<Item = KeyLink<'_>> {
        let starts = &self.key_link_starts[source.index()..];
        self.links[starts[0]..starts[1]].iter().filter_map(KeyLink::of)
    }

    /// The keys that fire each name. A pattern is listed under every name that it matches.
    pub fn fires_by_name<'a>(&'a self, level: Level<'a>) -> FxHashMap<&'a Text, Vec<KeyLink<'a>>> {
        let mut incoming = FxHashMap::<_, Vec<_>>::default();
        let mut uses = FxHashMap::<_, usize>::default();
        for link in self.key_links(LinkKind::Fire) {
            let uses = uses.entry(link.names).or_default();
            *uses += usize::from(is_pattern(link.names));
            if *uses <= USES_OF_A_PATTERN {
                for name in self.names_matching(level, link.names) {
                    incoming.entry(name).or_default().push(link);
                }
            }
        }
        incoming
    }

    /// Whether another entity rewrites a key or reads it as data, so that its text proves little.
    pub fn is_accessed(&self, level: Level, owner: PlacedId, key: KeyId) -> bool {
        let keys = level.name(owner).and_then(|name| self.accessed.get(name));
        let spelling = level.schema.keys[key].spelling.as_ref();
        keys.zip(spelling)
            .is_some_and(|(keys, key)| keys.contains(&key.as_bytes().to_ascii_lowercase()))
    }

    fn names_matching<'a>(&self, level: Level<'a>, pattern: &Text) -> Vec<&'a Text> {
        let most = if is_pattern(pattern) { usize::MAX } else { 1 };
        let mut names: Vec<_> =
            self.named(pattern).take(most).filter_map(|it| level.name(it)).collect();
        names.dedup();
        names
    }
}

pub(super) fn add(level: Level, targets: &[Vec<KeyTarget>], uses: &KeyUses, wiring: &mut Wiring) {
    // Each name whose entities have a key read or rewritten, with that key.
    let mut accessed = FxHashSet::default();
    for entity in level.entities() {
        wiring.key_link_starts.resize(entity.index() + 1, wiring.links.len());
        for held in &targets[entity.index()] {
            wiring.links.extend(links_of(level, entity, held, uses));
            let End::Name(name) = &held.end else { continue };
            let purposes = level.schema.keys[held.key].attributes.purposes.iter();
            accessed.extend(purposes.filter_map(|&it| accessed_key(level, entity, it, name)));
        }
        accessed.extend(level.attributes(entity).change.and_then(|keys| {
            Some((level.text(entity, keys.target)?, level.text(entity, keys.key)?.as_bytes()))
        }));
        wiring.links.extend(entry_links(level, entity));
    }
    wiring.key_link_starts.resize(level.schema.placed.len() + 1, wiring.links.len());
    for (pattern, key) in accessed {
        for name in wiring.names_matching(level, pattern) {
            wiring.accessed.entry(name.clone()).or_default().insert(key.to_ascii_lowercase());
        }
    }
}

/// Where code and an attribute say the same of a key, the code knows it better.
fn links_of(level: Level, entity: PlacedId, held: &KeyTarget, uses: &KeyUses) -> Vec<Link> {
    let (key, info) = (held.key, &level.schema.keys[held.key]);
    let in_code = uses.get(&(entity, key, held.end.clone()));
    let mut links = Vec::from_iter(in_code.into_iter().flatten().cloned());
    for &purpose in &info.attributes.purposes {
        let said = link(level, entity, held, purpose);
        if links.iter().all(|link| link.kind != said.kind) {
            links.push(said);
        }
    }
    // A map's key that its class does nothing with is no link, whatever it holds.
    let is_map_key = level.is_game() && info.about.span.is_some_and(|at| level.is_library(at));
    if links.is_empty()
        && in_code.is_none()
        && !held.is_string
        && !is_map_key
        && entity != PlacedId::WORLD
    {
        let at = level.span_of(entity, key);
        links.push(Link::in_key(entity, key, LinkKind::Edit, held.end.clone(), at));
    }
    links
}

/// The name of the entities whose key a link reads or rewrites, and that key's spelling.
fn accessed_key<'a>(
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
        Purpose::Fires { .. } | Purpose::Kills { .. } | Purpose::Master | Purpose::Path => None,
        Purpose::Mentions | Purpose::Needs => None,
    }
}

fn link(level: Level, entity: PlacedId, held: &KeyTarget, purpose: Purpose) -> Link {
    let conditions = &level.schema.keys[held.key].attributes.conditions;
    let (kind, delay) = match purpose {
        _ if !conditions.iter().all(|it| level.holds(entity, it)) => (LinkKind::Mention, None),
        Purpose::Fires { delay } => (LinkKind::Fire, delay),
        Purpose::Kills { delay, .. } => (LinkKind::Kill, delay),
        Purpose::Master => (LinkKind::Master, None),
        Purpose::Path => (LinkKind::Path, None),
        Purpose::Edits { .. } => (LinkKind::Edit, None),
        Purpose::Retargets { .. } | Purpose::Mentions | Purpose::Needs => (LinkKind::Mention, None),
    };
    let at = level.span_of(entity, held.key);
    let link = Link::in_key(entity, held.key, kind, held.end.clone(), at);
    let link = timed(level, entity, link, delay.map_or(0, |delay| level.number(entity, delay)));
    let is_computed = delay.is_some_and(|delay| level.is_computed(entity, delay));
    if is_computed { Link { delay: Delay::Computed, ..link } } else { link }
}

fn entry_links(level: Level, source: PlacedId) -> Vec<Link> {
    let Some(Manager { key, has_modes, entries, .. }) = Manager::of(level, source) else {
        return vec![];
    };
    let links = entries.iter().filter(|entry| !entry.names.is_empty()).map(|entry| {
        let kills = has_modes && entry.value.ends_with(b"#2");
        let kind = if kills { LinkKind::Kill } else { LinkKind::Fire };
        let link = Link::in_key(source, key, kind, End::Name(entry.names.into()), entry.span);
        timed(level, source, link, read_time(entry.value, level.schema.tickrate).value)
    });
    links.collect()
}

/// Adds what sets a link off, after how long and how often, as its source's class tells it.
fn timed(level: Level, source: PlacedId, link: Link, delay: i64) -> Link {
    let relays = level.has(source, Trait::Relays);
    let cause = if relays { Cause::Input(InputId::USE) } else { Cause::Other };
    Link { cause, delay: Delay::of(delay), is_limited: level.has(source, Trait::Once), ..link }
}
