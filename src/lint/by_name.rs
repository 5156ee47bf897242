//! The placed entities, by their first names.

use std::collections::BTreeMap;

use super::Level;
use crate::program::PlacedId;
use crate::value::{Text, matches_wildcard};

#[derive(Debug, Default)]
pub struct ByName(pub BTreeMap<Text, Vec<PlacedId>>);

impl ByName {
    pub fn new(level: Level) -> Self {
        let mut all = Self::default();
        for entity in level.entities() {
            if let Some(name) = level.name(entity) {
                all.0.entry(name.clone()).or_default().push(entity);
            }
        }
        all
    }

    /// The placed entities that a name or a pattern matches, by name and then in order of creation.
    pub fn named<'a>(&'a self, pattern: &'a Text) -> impl Iterator<Item = PlacedId> + 'a {
        let bytes = pattern.as_bytes();
        let star = bytes.iter().position(|&byte| byte == b'*');
        let prefix = &bytes[..star.unwrap_or(bytes.len())];
        let most = if star.is_some() { usize::MAX } else { 1 };
        self.0
            .range(Text::from(prefix)..)
            .take(most)
            .take_while(move |(name, _)| name.as_bytes().starts_with(prefix))
            .filter(move |(name, _)| matches_wildcard(bytes, name.as_bytes()))
            .flat_map(|(_, entities)| entities.iter().copied())
    }
}
