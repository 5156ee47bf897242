//! A manager's list: the pairs of a class whose `as "*"` key says `@cues`.

use super::Level;
use crate::check::Written;
use crate::program::{CueFormat, KeyId, KeyRole, PlacedId};
use crate::syntax::Span;

pub struct Manager<'a> {
    pub key: KeyId,
    /// How many the game keeps, from `@cues(16)`.
    pub limit: Option<usize>,
    /// Whether a value may end in a use type, from `@cues(modes)`.
    pub has_modes: bool,
    pub entries: Vec<Entry<'a>>,
}

pub struct Entry<'a> {
    pub names: &'a [u8],
    /// What follows a `#` in the key.
    pub suffix: &'a [u8],
    pub value: &'a [u8],
    pub span: Span,
}

impl<'a> Manager<'a> {
    pub fn of(level: Level<'a>, entity: PlacedId) -> Option<Self> {
        let mut keys = level.schema.classes[level.class_of(entity)].keys.iter().copied();
        let key = keys.find(|&key| level.schema.keys[key].role == KeyRole::Rest)?;
        let CueFormat { limit, has_modes } = level.schema.keys[key].attributes.cues?;
        let listed = level.written(entity).iter().filter(|written| written.key == Some(key));
        let entries = listed.filter_map(Entry::new).collect();
        Some(Self { key, limit, has_modes, entries })
    }

    /// Every manager, with its list.
    pub fn all(level: Level<'a>) -> impl Iterator<Item = (PlacedId, Self)> {
        level.entities().filter_map(move |entity| Some((entity, Self::of(level, entity)?)))
    }
}

impl<'a> Entry<'a> {
    /// The engine drops a pair without a value, and one whose key starts with `_`.
    fn new(written: &'a Written) -> Option<Self> {
        let (key, value) = written.pair.as_ref()?;
        let mut parts = key.as_bytes().splitn(2, |&byte| byte == b'#');
        let (names, suffix) = (parts.next()?, parts.next().unwrap_or_default());
        let is_kept = !value.as_bytes().is_empty() && !names.starts_with(b"_");
        is_kept.then_some(Self { names, suffix, value: value.as_bytes(), span: written.span })
    }
}
