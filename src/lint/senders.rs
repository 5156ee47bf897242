//! All that fires each entity of a map, where that can be known.

use rustc_hash::{FxHashMap, FxHashSet};

use super::managers::Manager;
use super::mentions::Mentions;
use super::wiring::{KeyLink, LinkKind, is_pattern};
use super::{Level, Wiring};
use crate::program::{PlacedId, Trait};
use crate::syntax::Span;
use crate::value::Text;

pub struct Senders<'a> {
    level: Level<'a>,
    wiring: &'a Wiring,
    /// The keys that fire each name.
    pub fires: FxHashMap<&'a Text, Vec<KeyLink<'a>>>,
    /// The words of the keys that are no links. A mod or a script may fire them.
    mentions: Mentions<'a>,
    /// Those that the level's own code or a pattern may reach.
    reached: FxHashSet<PlacedId>,
    /// By where a manager lists a name.
    entry_modes: FxHashMap<Span, Mode>,
}

/// The use type of a fire.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mode {
    Off,
    On,
    Set,
    /// Toggle, or one that only the run knows.
    Other,
}

impl<'a> Senders<'a> {
    pub fn new(level: Level<'a>, wiring: &'a Wiring) -> Self {
        let (mut known, mut others) = (FxHashSet::default(), vec![]);
        for link in &wiring.links {
            match KeyLink::of(link).filter(|link| !is_pattern(link.names)) {
                Some(link) if link.kind == LinkKind::Mention && !link.is_needed(level) => {}
                Some(link) => _ = known.insert(link.span),
                None => others.push(link),
            }
        }
        let reached = wiring.reached_by(others.into_iter());
        let (fires, mentions) = (wiring.fires_by_name(level), Mentions::new(level, &known));
        let list = Manager::all(level)
            .filter(|(_, list)| list.has_modes)
            .flat_map(|(_, list)| list.entries);
        let entry_modes = list.map(|entry| match entry.value {
            [.., b'#', b'0'] => (entry.span, Mode::Off),
            [.., b'#', b'1'] => (entry.span, Mode::On),
            _ => (entry.span, Mode::Other),
        });
        Self { level, wiring, fires, mentions, reached, entry_modes: entry_modes.collect() }
    }

    /// The keys that fire an entity. `None` if something else may fire or change it too.
    pub fn of(&self, entity: PlacedId) -> Option<&[KeyLink<'a>]> {
        if self.reached.contains(&entity) {
            return None;
        }
        let Some(name) = self.level.name(entity) else { return Some(&[]) };
        let is_open =
            self.mentions.contains(name) || self.wiring.is_made(name) || self.is_changed(entity);
        (!is_open).then(|| self.fires.get(name).map_or(&[][..], Vec::as_slice))
    }

    /// Whether anything is seen to fire an entity, or may.
    pub fn may_fire(&self, entity: PlacedId) -> bool {
        self.of(entity).is_none_or(|fires| !fires.is_empty())
    }

    /// Whether another entity may rewrite its keys, so that their first values prove little.
    pub fn is_changed(&self, entity: PlacedId) -> bool {
        self.level.name(entity).is_some_and(|name| self.wiring.accessed.contains_key(name))
    }

    pub fn mode(&self, link: KeyLink) -> Mode {
        let has = |wanted| self.level.has(link.source, wanted);
        if has(Trait::Sets) {
            Mode::Set
        } else if self.is_changed(link.source) {
            Mode::Other
        } else if has(Trait::SendsOff) {
            Mode::Off
        } else if has(Trait::SendsOn) {
            Mode::On
        } else {
            self.entry_modes.get(&link.span).copied().unwrap_or(Mode::Other)
        }
    }
}
