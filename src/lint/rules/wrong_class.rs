//! `cannot-work`: a key `@expects` some classes, and no entity of the name that it holds has one.

use rustc_hash::FxHashMap;

use super::Context;
use crate::syntax::Diagnostic;
use crate::value::{Text, matches_wildcard};

pub(super) fn check(Context { level, wiring, .. }: Context, found: &mut Vec<Diagnostic>) {
    let mut verdicts = FxHashMap::default();
    for link in wiring.all_key_links() {
        let expected = &level.schema.keys[link.key].attributes.expected;
        let Some(wanted) = expected.first() else { continue };
        let Some(first) = wiring.named(link.names).next() else { continue };
        let fits = |entity| {
            let classname = level.classname(entity).map_or(&[][..], Text::as_bytes);
            !level.is_stock(entity)
                || expected.iter().any(|it| matches_wildcard(it.as_bytes(), classname))
        };
        let is_met = *verdicts
            .entry((link.key, link.names))
            .or_insert_with(|| wiring.is_made(link.names) || wiring.named(link.names).any(fits));
        if !is_met && !wiring.is_accessed(level, link.source, link.key) {
            let fact = format!("needs a `{wanted}`, and names {}", level.describe(first));
            let warning = level.warning("cannot-work", link.span, link.source, &fact);
            found.push(warning.note(level.head_of(first), "the entity of that name"));
        }
    }
}
