//! Placed entities, by their first names.

use std::collections::BTreeMap;

use crate::program::PlacedId;
use crate::value::{Text, matches_wildcard};

#[derive(Debug, Default)]
pub struct ByName(BTreeMap<Text, Vec<PlacedId>>);

impl ByName {
    pub fn add(&mut self, name: Text, entity: PlacedId) {
        self.0.entry(name).or_default().push(entity);
    }

    /// In order, each once.
    #[cfg(feature = "tools")]
    pub fn names(&self) -> impl Iterator<Item = &Text> {
        self.0.keys()
    }

    /// Those that a name or a pattern matches, by name and then in the order of their adding.
    pub fn named<'a>(&'a self, pattern: &'a [u8]) -> impl Iterator<Item = PlacedId> + 'a {
        let star = pattern.iter().position(|&byte| byte == b'*');
        let prefix = &pattern[..star.unwrap_or(pattern.len())];
        let most = if star.is_some() { usize::MAX } else { 1 };
        self.0
            .range(Text::from(prefix)..)
            .take(most)
            .take_while(move |(name, _)| name.as_bytes().starts_with(prefix))
            .filter(move |(name, _)| matches_wildcard(pattern, name.as_bytes()))
            .flat_map(|(_, entities)| entities.iter().copied())
    }
}
