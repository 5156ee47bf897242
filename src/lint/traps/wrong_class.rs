//! `cannot-work`: a key `@expects` some classes, and no entity of the name that it holds has one.

use rustc_hash::FxHashMap;

use crate::lint::key_links::KeyLink;
use crate::lint::{Level, Wiring};
use crate::syntax::Diagnostic;
use crate::value::{Text, matches_wildcard};

pub(super) fn check(level: Level, wiring: &Wiring) -> Vec<Diagnostic> {
    let mut verdicts = FxHashMap::default();
    let mut found = vec![];
    for link in wiring.links.iter().filter_map(KeyLink::of) {
        let expected = &level.schema.keys[link.key].attributes.expected;
        let (Some(wanted), Some(first)) = (expected.first(), wiring.named(link.names).next())
        else {
            continue;
        };
        let fits = |entity| {
            let classname = level.classname(entity).map_or(&[][..], Text::as_bytes);
            !level.is_stock(entity)
                || expected.iter().any(|it| matches_wildcard(it.as_bytes(), classname))
        };
        let is_met = *verdicts.entry((link.key, link.names)).or_insert_with(|| {
            wiring.made_names.binary_search(link.names).is_ok()
                || wiring.named(link.names).any(fits)
        });
        if !is_met && !wiring.is_handled(level, link.source, link.key) {
            let (source, named) = (level.describe(link.source), level.describe(first));
            let message = format!("{source} needs a `{wanted}`, and names {named}");
            let warning = Diagnostic::warning("cannot-work", link.span, message);
            found.push(warning.note(level.head_of(first), "the entity of that name"));
        }
    }
    found
}
