//! The words that stand anywhere in a map's keys. A mod or a script may fire any of them.

use rustc_hash::FxHashSet;

use super::Level;
use super::bad_changevalue::action_of;
use crate::check::Written;
use crate::program::{Builtin, Home, PlacedId, Purpose};
use crate::syntax::Span;
use crate::value::Text;
use crate::value::change::Change;

pub struct Mentions<'a> {
    words: FxHashSet<&'a [u8]>,
    /// Whether some entity may put a name together from a word and a number.
    builds_names: bool,
}

impl<'a> Mentions<'a> {
    /// It leaves out the keys that are written in the `known` places.
    pub fn new(level: Level<'a>, known: &FxHashSet<Span>) -> Self {
        let mut texts = vec![];
        for entity in level.entities().filter(|_| level.is_game()) {
            let unknown = level.written(entity).iter().filter(|set| !known.contains(&set.span));
            texts.extend(unknown.flat_map(|set| texts_in(level, entity, set)).map(Text::as_bytes));
        }
        let words = texts
            .into_iter()
            .flat_map(|text| text.split(|byte| b" ;,+-~()#".contains(byte)).chain([text]));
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

/// The texts of a key, unless it is its entity's name, or what that kills or has as master.
fn texts_in<'a>(level: Level<'a>, entity: PlacedId, set: &'a Written) -> Vec<&'a Text> {
    let Some(id) = set.key else { return vec![] };
    let key = &level.schema.keys[id];
    let is_no_fire = |it: &Purpose| matches!(it, Purpose::Kills { .. } | Purpose::Master);
    if key.attributes.purposes.iter().any(is_no_fire) || key.home == Home::Builtin(Builtin::Name) {
        return vec![];
    }
    match &set.pair {
        Some((spelling, value)) if key.spelling.is_none() => vec![spelling, value],
        _ => Vec::from_iter(level.text(entity, id)),
    }
}

fn appends(level: Level, entity: PlacedId) -> bool {
    let action = level.attributes(entity).change.and_then(|keys| level.value(entity, keys.action));
    action.and_then(action_of) == Some(Change::Append)
}
