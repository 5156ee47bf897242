//! `missing-landmark`: a level change names a landmark that its own map lacks. The game then cannot
//! carry the player over. [`FolderLints`](crate::lint::FolderLints) looks for it in the next map.

use rustc_hash::FxHashMap;
use tickwire_vm::sort::SharedSort;

use super::Context;
use crate::lint::{Level, SUGGESTIONS};
use crate::program::{Crossing, KeyId, PlacedId};
use crate::syntax::{Diagnostic, did_you_mean};
use crate::value::Text;
use crate::value::escape::Shown;

/// The names of a map's landmarks, in order, by their classname.
#[derive(Default)]
pub struct Landmarks(FxHashMap<Text, Vec<Text>>);

/// A landmark that a key asks for.
#[derive(Clone)]
pub struct Landmark {
    pub key: KeyId,
    class: Text,
    name: Text,
}

impl Landmark {
    pub fn of(level: Level, entity: PlacedId) -> Option<Self> {
        level.crossings(entity).find_map(|(key, crossing, name)| {
            let Crossing::Landmark { class } = crossing else { return None };
            Some(Self { key, class: class.clone(), name: name.clone() })
        })
    }

    /// The end of a message about a map that lacks it.
    pub fn lack(&self) -> String {
        format!("has no {} {}", self.class, Shown(self.name.as_bytes()))
    }
}

impl Landmarks {
    pub fn new(level: Level) -> Self {
        let mut all = Self::default();
        for key in &level.schema.keys {
            if let Some(Crossing::Landmark { class }) = &key.attributes.crossing {
                all.0.insert(class.clone(), vec![]);
            }
        }
        for entity in level.entities() {
            if let Some(names) = level.classname(entity).and_then(|class| all.0.get_mut(class)) {
                names.extend(level.name(entity).cloned());
            }
        }
        for names in all.0.values_mut() {
            names.shared_sort();
        }
        all
    }

    fn names(&self, class: &Text) -> &[Text] {
        self.0.get(class).map_or(&[], Vec::as_slice)
    }

    pub fn contain(&self, wanted: &Landmark) -> bool {
        self.names(&wanted.class).binary_search(&wanted.name).is_ok()
    }

    /// `found` is how many findings came before.
    pub fn hint(&self, wanted: &Landmark, found: usize) -> String {
        let names = if found < SUGGESTIONS { self.names(&wanted.class) } else { &[] };
        let names: Vec<_> = names.iter().map(Text::to_str).collect();
        did_you_mean(&wanted.name.to_str(), names.iter().map(AsRef::as_ref))
            .unwrap_or("the game needs it in both maps, to carry the player over".into())
    }
}

pub(super) fn check(Context { level, wiring, .. }: Context, found: &mut Vec<Diagnostic>) {
    let landmarks = Landmarks::new(level);
    for entity in level.entities() {
        if let Some(wanted) = Landmark::of(level, entity)
            && !landmarks.contain(&wanted)
            && !wiring.is_accessed(level, entity, wanted.key)
        {
            let fact = format!("needs a landmark, but this map {}", wanted.lack());
            let at = level.span_of(entity, wanted.key);
            let warning = level.warning("missing-landmark", at, entity, &fact);
            found.push(warning.hint(landmarks.hint(&wanted, found.len())));
        }
    }
}
