//! Adds up a level's files. Their readers hold each to the limits, and this holds the sum to them.

use crate::limits::{Limit, Limits, MAP_ENTITIES, MAP_PAIRS, TOKENS_PER_MAP_ITEM};
use crate::syntax::{Diagnostic, Span};

/// What the files so far hold, or one more file.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// Of the text that is kept. In a `.bsp` that is only the entities.
    pub bytes: usize,
    pub tokens: usize,
    pub entities: usize,
    pub pairs: usize,
}

impl Tally {
    /// Adds a file, and says which limit the sum is now past.
    pub fn add(&mut self, file: Self, limits: &Limits, at: Span) -> Result<(), Box<Diagnostic>> {
        self.bytes += file.bytes;
        self.tokens += file.tokens + (file.entities + file.pairs) * TOKENS_PER_MAP_ITEM;
        self.entities += file.entities;
        self.pairs += file.pairs;
        let (tokens, bytes) = (Some(Limit::Tokens), Some(Limit::FileSize));
        let sums = [
            (self.entities, MAP_ENTITIES, "this map has too many entities", "", None),
            (self.pairs, MAP_PAIRS, "this map has too many pairs", "", None),
            (self.tokens, limits.tokens, "this file is too long", " tokens", tokens),
            (self.bytes, limits.file_size, "this file is too large", " bytes", bytes),
        ];
        match sums.into_iter().find(|(sum, limit, ..)| sum > limit) {
            Some((_, most, fact, unit, limit)) => {
                let message = format!("{fact}: the limit is {most}{unit} in the whole level");
                Err(Diagnostic { limit, ..Diagnostic::error("limit", at, message) }.into())
            }
            None => Ok(()),
        }
    }
}
