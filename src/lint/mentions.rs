//! The words that stand anywhere in a map's keys. A mod or a script may fire any of them.

use rustc_hash::FxHashSet;

use super::Level;
use super::level::text_of;
use crate::program::{Builtin, Home, PlacedId, Purpose};
use crate::syntax::Span;
use crate::value::{Text, Value};

pub struct Mentions<'a> {
    words: FxHashSet<&'a [u8]>,
    /// Whether some entity may put a name together from a word and a number.
    builds_names: bool,
}

impl<'a> Mentions<'a> {
    pub fn new(level: Level<'a>) -> Self {
        Self::besides(level, &FxHashSet::default())
    }

    /// Without the keys that are written in these places.
    pub fn besides(level: Level<'a>, known: &FxHashSet<Span>) -> Self {
        let entities = level.entities().filter(|_| level.is_game());
        let texts = entities.flat_map(|entity| texts(level, entity, known));
        let words =
            texts.flat_map(|text| text.split(|byte| b" ;,+-~()#".contains(byte)).chain([text]));
        let builds_names = level.entities().any(|entity| appends(level, entity));
        Self { words: words.filter(|word| !word.is_empty()).collect(), builds_names }
    }

    pub fn contains(&self, name: &Text) -> bool {
        let name = name.as_bytes();
        let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let most_cut = if self.builds_names { digits } else { 0 };
        (0..=most_cut).any(|cut| self.words.contains(&name[..name.len() - cut]))
    }
}

/// The texts of an entity's keys, but for its own name and what it kills or has as master.
fn texts<'a>(
    level: Level<'a>,
    entity: PlacedId,
    known: &FxHashSet<Span>,
) -> impl Iterator<Item = &'a [u8]> {
    let each = level.written(entity).iter().filter(|set| !known.contains(&set.span)).filter_map(
        move |set| {
            let key = &level.schema.keys[set.key?];
            let is_link = key
                .attributes
                .purposes
                .iter()
                .any(|purpose| matches!(purpose, Purpose::Kills { .. } | Purpose::Master));
            match &set.pair {
                _ if is_link || key.home == Home::Builtin(Builtin::Name) => None,
                Some((spelling, value)) if key.spelling.is_none() => {
                    Some([Some(spelling), Some(value)])
                }
                _ => Some([None, level.value(entity, set.key?).and_then(text_of)]),
            }
        },
    );
    each.flatten().flatten().map(Text::as_bytes)
}

fn appends(level: Level, entity: PlacedId) -> bool {
    let action = level.attributes(entity).change.and_then(|keys| level.value(entity, keys.action));
    matches!(action, Some(Value::Enum { name, .. }) if name == "Append")
}
