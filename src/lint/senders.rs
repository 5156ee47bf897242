//! All that fires each entity of a map, where that can be known.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cues::Cues;
use super::key_links::KeyLink;
use super::mentions::Mentions;
use super::wiring::{End, LinkKind};
use super::{Level, Wiring};
use crate::program::{PlacedId, Trait};
use crate::syntax::Span;
use crate::value::{ClassId, Text};

pub struct Senders<'a> {
    level: Level<'a>,
    wiring: &'a Wiring,
    fires: FxHashMap<&'a Text, Vec<KeyLink<'a>>>,
    /// The words of the keys that are no links. A mod or a script may fire them.
    mentions: Mentions<'a>,
    /// Those that the level's own code or a pattern may reach.
    reached: FxHashSet<PlacedId>,
    /// By where a manager lists a name.
    cue_modes: FxHashMap<Span, Mode>,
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
        let (mut known, mut ends) = (FxHashSet::default(), FxHashSet::default());
        for link in &wiring.links {
            match KeyLink::of(link).filter(|link| !link.names.as_bytes().contains(&b'*')) {
                Some(link) if link.kind == LinkKind::Mention && !link.is_needed(level) => {}
                Some(link) => _ = known.insert(link.span),
                None => _ = ends.insert(&link.target),
            }
        }
        let entities = |end: &End| match *end {
            End::Some(class) if class != ClassId::ENTITY => wiring.instances(class).to_vec(),
            _ => wiring.entities(end),
        };
        let reached = ends.into_iter().flat_map(entities).collect();
        let (fires, mentions) = (wiring.fires_by_name(level), Mentions::besides(level, &known));
        let cues =
            Cues::all(level).filter(|(_, cues)| cues.has_modes).flat_map(|(_, cues)| cues.all);
        let cue_modes = cues.map(|cue| match cue.value {
            [.., b'#', b'0'] => (cue.span, Mode::Off),
            [.., b'#', b'1'] => (cue.span, Mode::On),
            _ => (cue.span, Mode::Other),
        });
        Self { level, wiring, fires, mentions, reached, cue_modes: cue_modes.collect() }
    }

    /// The keys that fire an entity. `None` if something else may fire or change it too.
    pub fn of(&self, entity: PlacedId) -> Option<&[KeyLink<'a>]> {
        if self.reached.contains(&entity) {
            return None;
        }
        let Some(name) = self.level.name(entity) else { return Some(&[]) };
        let is_open = self.mentions.contains(name)
            || self.wiring.made_names.binary_search(name).is_ok()
            || self.is_changed(entity);
        (!is_open).then(|| self.fires.get(name).map_or(&[][..], Vec::as_slice))
    }

    /// Whether another entity may rewrite its keys, so that their first values prove little.
    pub fn is_changed(&self, entity: PlacedId) -> bool {
        self.level.name(entity).is_some_and(|name| self.wiring.handled.contains_key(name))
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
            self.cue_modes.get(&link.span).copied().unwrap_or(Mode::Other)
        }
    }
}
